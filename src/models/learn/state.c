/* A linear model's life: opening, saving and closing, and the table of its job. */
#include "models/learn/learn.h"

#include "base/error.h"

#include <stdlib.h>

static void exchange_columns(bregman_model *model, struct archive *archive) {
    struct columns *columns = &((struct learn *)model->state)->columns;
    struct names names = columns->names;
    bregman_archive_names(archive, &names);
    size_t *kinds = archive->source ? bregman_allocate(archive->arena, names.count, sizeof *kinds)
                                    : columns->kinds;
    for (size_t i = 0; kinds && i < names.count; i++) {
        bregman_archive_count(archive, &kinds[i]);
        archive->damaged = archive->damaged || kinds[i] == STRANGER || kinds[i] > LAST_KIND;
    }
    if (archive->source && kinds && !archive->damaged && names.count > 0)
        bregman_adopt_columns(model, names.written, kinds, names.count, NULL);
    if (is_version_1(archive))
        return;
    for (size_t i = 0; i < columns->names.count; i++)
        bregman_archive_flag(archive, &columns->filled[i]);
    bregman_archive_codes(archive, &columns->codes);
}

/* A bit for each option that is not both fixed and without a value. Nothing reads it back. */
static size_t options_with_values(const struct options *options) {
    size_t bits = 0;
    for (size_t i = 0; options->specs[i].shown.name; i++)
        bits |= (size_t)(options->specs[i].life != OPTION_FIXED ||
                         bregman_options_text(options, options->specs[i].shown.name))
                << i;
    return bits;
}

static void exchange(bregman_model *model, struct archive *archive) {
    struct learn *learn = model->state;
    bregman_archive_count(archive, &(size_t){options_with_values(&model->options)});
    exchange_columns(model, archive);
    bregman_archive_dictionary(archive, &learn->classes);
    bregman_archive_flag(archive, &learn->closed);
    bregman_archive_text(archive, &learn->sides[0]);
    bregman_archive_text(archive, &learn->sides[1]);
    archive_number(archive, &learn->mass);
    archive_number(archive, &learn->mean);
    const size_t classes = learn->classes.count;
    archive->damaged = archive->damaged || classes > MOST_CLASSES;
    if (!archive->damaged)
        bregman_archive_numbers(archive, learn->class_masses, classes > 2 ? classes : 2);
    bregman_archive_count(archive, &learn->source_count);
    bregman_archive_words(archive, learn->sources,
                          learn->source_count < MOST_SOURCES ? learn->source_count : MOST_SOURCES);
    if (!archive->damaged)
        bregman_learner_archive(&learn->learner, archive);
    if (learn->learner.scores != (is_softmax(learn) ? classes + !learn->closed : 1))
        archive->damaged = true;
}

static bregman_status open_learn(bregman_model *model, struct archive *saved,
                                 bregman_error *error) {
    struct learn *learn = model->state;
    struct learner_plan plan;
    learn->class_masses = new_vector(&model->lasting, MOST_CLASSES + 1);
    if (!learn->class_masses)
        return OUT_OF_MEMORY(error);
    TRY(bregman_open_columns(model, error));
    TRY(bregman_plan_learner(model, &plan, error));
    TRY(bregman_learner_init(&learn->learner, &plan, error));
    if (!saved)
        return bregman_take_classes(model, error);
    if (bregman_options_text(&model->options, "loss"))
        TRY(bregman_take_loss(model, error));
    exchange(model, saved);
    learn->rounds_before = learn->learner.rounds;
    return saved->damaged ? BREGMAN_OK : bregman_check_columns(model, error);
}

static void close_learn(bregman_model *model) {
    struct learn *learn = model->state;
    bregman_learner_free(&learn->learner);
    bregman_sample_free(&learn->sample);
    bregman_arena_clear(&learn->columns.examples);
    free(learn->columns.features.values);
}

static bregman_status certify(bregman_model *model, bregman_guarantee *guarantee,
                              bregman_error *error) {
    return bregman_learner_certify(&((struct learn *)model->state)->learner, true, guarantee,
                                   error);
}

const struct job bregman_learn_job = {
    .kind = "learn",
    .options = bregman_learn_options,
    .roles = bregman_learn_roles,
    .state_size = sizeof(struct learn),
    .open = open_learn,
    .write = exchange,
    .close = close_learn,
    .guess = bregman_learn_guess,
    .feed = bregman_learn_feed,
    .certify = certify,
    .add_to_certificate = bregman_learn_add_to_certificate,
    .summarise = bregman_learn_summarise,
    .chart = bregman_learn_chart,
};
