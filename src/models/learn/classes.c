/* From an example's label to the learner's: a quantity, a side or a class's number. */
#include "models/learn/learn.h"

#include "base/error.h"
#include "base/text.h"

static const double LARGEST_LABEL = 1e24; /* the default rule's weights are floats */

bregman_status bregman_refuse_text_label(const char *text, bregman_error *error) {
    return FAIL(error, BREGMAN_BAD_DATA,
                "the label '%.80s' is not a number: correct it, or use --loss softmax if the "
                "labels are classes",
                text);
}

static bregman_status read_quantity(const struct learn *learn, const bregman_example *example,
                                    struct label *label, bregman_error *error) {
    label->value = example->label;
    if (example->label_text)
        return bregman_refuse_text_label(example->label_text, error);
    if (fabs(label->value) > LARGEST_LABEL)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the label %g is beyond the limit of %g: scale it down", label->value,
                    LARGEST_LABEL);
    if (is_count(loss_of(learn)) && label->value < 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the label %g is negative, but --loss poisson is for counts: correct it, or "
                    "use --loss squared",
                    label->value);
    return BREGMAN_OK;
}

static bool is_zero_or_minus_one(const char *name) {
    return is_same_name("0", name) || is_same_name("-1", name);
}

/* The side that a label never seen before can take, or 0. */
static int vacant_side(const bregman_model *model, const char *name) {
    const char *const *sides = ((const struct learn *)model->state)->sides;
    if (!sides[0] && !sides[1])
        return bregman_truth_of(name);
    if (!sides[1])
        return bregman_compare_sides(name, sides[0]) > 0;
    if (sides[0])
        return 0;
    return -(bregman_options_text(&model->options, "positive") ||
             bregman_compare_sides(name, sides[1]) < 0);
}

static bool is_side(const char *name, const char *side) {
    return is_same_name(name, side) ||
           (side && bregman_same_word(name, side) && bregman_truth_of(name));
}

static bregman_status read_side(bregman_model *model, struct label *label, bregman_error *error) {
    struct learn *learn = model->state;
    const char *const *sides = learn->sides, *name = label->name;
    const char *negative = learn->negative_in_run ? learn->negative_in_run : sides[0];
    label->value = is_side(name, sides[1]) ? 1 : is_side(name, negative) ? -1 : 0;
    if (label->value == 0 && !learn->negative_in_run && is_zero_or_minus_one(name) &&
        is_zero_or_minus_one(sides[0]))
        label->value = -1;
    if (label->value == 0) {
        label->value = vacant_side(model, name);
        label->is_new = true;
    }
    if (label->value != 0)
        return BREGMAN_OK;
    learn->surprised = learn->guessed_loss || !sides[0] || !sides[1];
    if (sides[0] && sides[1])
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the label '%.80s' is neither '%.80s' nor '%.80s': correct it, or use --loss "
                    "softmax for more classes, or squared for quantities",
                    name, negative, sides[1]);
    return FAIL(error, BREGMAN_BAD_DATA,
                "it is not clear whether the label '%.80s' is the positive one: say which is with "
                "--positive",
                name);
}

static bregman_status read_class(const struct learn *learn, const bregman_example *example,
                                 struct label *label, bregman_error *error) {
    const size_t index = bregman_look_up(&learn->classes, label->name, strlen(label->name));
    label->is_new = index == BREGMAN_NOWHERE;
    label->value = (double)(label->is_new ? learn->classes.count : index);
    if (label->is_new && learn->closed)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the label '%.80s' is not among --classes: correct one or the other",
                    label->name);
    if (label->is_new && (learn->classes.count == MOST_CLASSES ||
                          (!example->label_text && example->label != floor(example->label))))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the label '%.80s' cannot be a class, of which there are at most %d, whole "
                    "numbers or text: use --loss squared for quantities",
                    label->name, MOST_CLASSES);
    return BREGMAN_OK;
}

bregman_status bregman_read_label(bregman_model *model, const bregman_example *example,
                                  struct label *label, bregman_error *error) {
    const struct learn *learn = model->state;
    label->name = NULL;
    label->is_new = false;
    if (is_quantity(loss_of(learn)) || (!example->label_text && isinf(example->label)))
        return read_quantity(learn, example, label, error);
    label->name = bregman_format_label(example->label, example->label_text, label->room);
    return is_binary(learn) ? read_side(model, label, error)
                            : read_class(learn, example, label, error);
}

void bregman_count_awaited(struct learn *learn) {
    const struct dictionary *scanned = &learn->scanned.names;
    learn->awaited = 0;
    for (size_t i = 0; is_softmax(learn) && !learn->closed && i < scanned->count; i++)
        learn->awaited += bregman_look_up(&learn->classes, scanned->entries[i].key,
                                          scanned->entries[i].size) == BREGMAN_NOWHERE;
}

static bregman_status add_class(bregman_model *model, const char *name, bregman_error *error) {
    struct learn *learn = model->state;
    if (bregman_enter(&learn->classes, name, strlen(name), &model->lasting) == BREGMAN_NOWHERE)
        return OUT_OF_MEMORY(error);
    bregman_learner_add_score(&learn->learner);
    return BREGMAN_OK;
}

bregman_status bregman_keep_label(bregman_model *model, const struct label *label,
                                  bregman_error *error) {
    struct learn *learn = model->state;
    if (is_softmax(learn))
        return label->is_new ? add_class(model, label->name, error) : BREGMAN_OK;
    const bool first_negative = label->name && label->value < 0 && !learn->negative_in_run;
    if (!label->is_new && !first_negative)
        return BREGMAN_OK;
    const char *copy = bregman_format(&model->lasting, "%s", label->name);
    if (!copy)
        return OUT_OF_MEMORY(error);
    if (label->is_new)
        learn->sides[label->value > 0] = copy;
    if (first_negative)
        learn->negative_in_run = copy;
    return BREGMAN_OK;
}

bregman_status bregman_scan_labels(bregman_model *model, const bregman_example *examples,
                                   size_t count, bregman_error *error) {
    struct learn *learn = model->state;
    const bool quantities = learn->has_loss && is_quantity(loss_of(learn));
    for (const bregman_example *example = examples; example < examples + count; example++) {
        char room[LABEL_SIZE];
        learn->has_tags = learn->has_tags || example->tag;
        if (!isnan(example->label))
            add_to_course(&learn->scanned_numbers, example->label);
        if (has_label(example) && !quantities &&
            !bregman_census_add(&learn->scanned, example,
                                bregman_format_label(example->label, example->label_text, room),
                                &model->lasting))
            return OUT_OF_MEMORY(error);
    }
    return BREGMAN_OK;
}

bregman_label_facts bregman_linear_labels(const bregman_model *model) {
    const struct learn *learn = model->state;
    if (model->job != &bregman_learn_job)
        return (bregman_label_facts){0};
    const struct label_census *census =
        learn->scanned.rows > learn->learned.rows ? &learn->scanned : &learn->learned;
    const char *loss = learn->has_loss ? NULL : bregman_suggest_loss(census, NULL);
    const bool classes = learn->has_loss
                             ? !is_quantity(loss_of(learn))
                             : !is_same_name("squared", loss) || census->names.count < 2;
    const struct course *numbers = learn->scanned_numbers.rows > learn->learned_numbers.rows
                                       ? &learn->scanned_numbers
                                       : &learn->learned_numbers;
    const bool sorted =
        classes ? bregman_is_sorted(&census->course) && bregman_is_grouped(&census->course)
                : bregman_is_sorted(numbers);
    const bool open =
        !learn->has_loss || (is_binary(learn) && !(learn->sides[0] && learn->sides[1]));
    return (bregman_label_facts){classes,
                                 learn->surprised || (!learn->has_loss && !loss) ||
                                     (open && (census->names.count < 2 || (classes && sorted))),
                                 learn->sample.spoiled ||
                                     (sorted && !bregman_time_rises(&learn->clocks))};
}

const char *bregman_linear_class(const bregman_model *model, size_t index) {
    const struct learn *learn = model->state;
    if (model->job != &bregman_learn_job)
        return NULL;
    if (is_binary(learn))
        return index < 2 ? learn->sides[index] : NULL;
    return index < learn->classes.count ? learn->classes.entries[index].key : NULL;
}
