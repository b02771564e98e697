/* The role of each of a table's columns. */
#include "models/learn/learn.h"

#include "base/error.h"
#include "base/text.h"
#include "table/tables.h"

static const char USUAL_TARGETS[] = "y,target,label,class,actual,observed,outcome";

static bool is_listed(const char *list, const char *folded, struct arena *arena) {
    struct patterns patterns;
    return bregman_patterns_init(&patterns, list, arena) &&
           bregman_patterns_match(&patterns, folded);
}

static bool is_named(const char *name, const char *folded, struct arena *arena) {
    const char *wanted = name ? bregman_fold(arena, name, strlen(name)) : NULL;
    return wanted && strcmp(wanted, folded) == 0;
}

/* The roles, in their order of precedence. */
static enum role first_role(const struct options *options, const char *folded, size_t index,
                            struct arena *arena) {
    const char *target = bregman_options_text(options, "target");
    const char *id = bregman_options_text(options, "id");
    if (is_named(target, folded, arena))
        return TARGET;
    if (is_named(bregman_options_text(options, "weight"), folded, arena))
        return WEIGHT;
    if (is_named(id, folded, arena))
        return ID;
    if (!*folded)
        return index > 0 ? UNTYPED : id ? UNUSED : ID;
    if (is_listed(bregman_options_text(options, "ignore"), folded, arena))
        return UNUSED;
    if (!target && is_listed(USUAL_TARGETS, folded, arena))
        return TARGET;
    if (is_listed(bregman_options_text(options, "categorical"), folded, arena))
        return CATEGORY;
    return UNTYPED;
}

/* What the options alone make of a column. */
static enum role given_role(const struct options *options, const char *folded, size_t index) {
    struct arena arena = {0};
    const enum role role = first_role(options, folded, index, &arena);
    bregman_arena_clear(&arena);
    return role;
}

enum role bregman_role_of(const bregman_model *model, const char *folded, size_t index) {
    const struct columns *columns = &((const struct learn *)model->state)->columns;
    if (columns->names.count == 0)
        return given_role(&model->options, folded, index);
    const size_t place = *folded ? bregman_names_find(&columns->names, folded) : BREGMAN_NOWHERE;
    if (place != BREGMAN_NOWHERE && columns->roles[place] != UNUSED && columns->roles[place] != ID)
        return (enum role)columns->roles[place];
    const enum role role = given_role(&model->options, folded, index);
    return role == ID || role == UNUSED ? role : place == BREGMAN_NOWHERE ? STRANGER : UNUSED;
}

bregman_use bregman_learn_column_use(const bregman_model *model, const char *folded, size_t index) {
    const struct learn *learn = model->state;
    char number[LABEL_SIZE];
    switch (bregman_role_of(
        model, folded ? folded : bregman_format_label((double)index + 1, NULL, number), index)) {
    case TARGET:
        return learn->has_loss && is_quantity(loss_of(learn)) ? BREGMAN_USE_NUMBERS
               : is_softmax(learn)                            ? BREGMAN_USE_LABEL
                                                              : BREGMAN_USE_ANY;
    case ID:
        return BREGMAN_USE_TEXT;
    case WEIGHT:
    case NUMBER:
        return BREGMAN_USE_NUMBERS;
    case CATEGORY:
        return BREGMAN_USE_LABEL;
    case UNTYPED:
        return BREGMAN_USE_ANY;
    default:
        return BREGMAN_USE_NOTHING;
    }
}

const char *bregman_id_column(const bregman_model *model) {
    const struct columns *columns = &((const struct learn *)model->state)->columns;
    const char *id = bregman_options_text(&model->options, "id");
    return id || columns->names.count == 0 ? id : "id";
}

bregman_status bregman_name_columns(const bregman_table *table, struct names *names,
                                    struct arena *arena, bregman_error *error) {
    if (has_header(table))
        return bregman_read_header(table, names, arena, error);
    const char **numbers = bregman_allocate(arena, table->width, sizeof *numbers);
    char *rooms = bregman_allocate(arena, table->width, LABEL_SIZE);
    for (size_t i = 0; !arena->failed && i < table->width; i++)
        numbers[i] = bregman_format_label((double)i + 1, NULL, rooms + i * LABEL_SIZE);
    return !arena->failed && bregman_names_init(names, numbers, table->width, arena)
               ? BREGMAN_OK
               : OUT_OF_MEMORY(error);
}

bregman_status bregman_adopt_columns(bregman_model *model, const char *const *names,
                                     const size_t *roles, size_t count, bregman_error *error) {
    struct learn *learn = model->state;
    struct arena *arena = &model->lasting;
    struct columns columns = learn->columns;
    columns.roles = bregman_allocate(arena, count, sizeof *columns.roles);
    columns.folded = bregman_allocate(arena, count, sizeof *columns.folded);
    for (size_t i = 0; !arena->failed && i < count; i++) {
        columns.roles[i] = roles[i];
        columns.folded[i] = bregman_fold(arena, names[i], strlen(names[i]));
    }
    if (arena->failed || !bregman_names_init(&columns.names, names, count, arena))
        return OUT_OF_MEMORY(error);
    learn->columns = columns;
    learn->learner.plan.recipe.folds_spaces = true;
    return BREGMAN_OK;
}

bregman_status bregman_check_columns(bregman_model *model, bregman_error *error) {
    const struct columns *columns = &((const struct learn *)model->state)->columns;
    for (size_t i = 0; i < columns->names.count; i++) {
        const enum role given = given_role(&model->options, columns->folded[i], i);
        if (columns->roles[i] >= UNTYPED && (given == ID || given == UNUSED))
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "--%s contradicts the saved state, in which '%.80s' is a feature: leave "
                        "the option out, or start afresh",
                        given == ID ? "id" : "ignore", columns->names.written[i]);
    }
    return BREGMAN_OK;
}

/* ---- Settling ---- */

static bregman_status check_lists(bregman_model *model, const char *const *folded, size_t count,
                                  bregman_error *error) {
    static const char *const options[] = {"target", "id", "weight", "ignore", "categorical"};
    for (size_t option = 0; option < sizeof options / sizeof *options; option++) {
        const char *value = bregman_options_text(&model->options, options[option]);
        const char *whole = value ? bregman_fold(&model->passing, value, strlen(value)) : NULL;
        struct patterns patterns = {whole != NULL, &whole};
        if (option >= 3 && !bregman_patterns_init(&patterns, value, &model->passing))
            return OUT_OF_MEMORY(error);
        for (size_t p = 0; p < patterns.count; p++) {
            size_t i = 0;
            while (i < count &&
                   !(option >= 3 ? bregman_pattern_matches(patterns.folded[p], folded[i])
                                 : strcmp(whole, folded[i]) == 0))
                i++;
            if (i == count)
                return FAIL(error, BREGMAN_BAD_DATA,
                            "--%s names '%.80s', but there is no such column: check the spelling",
                            options[option], patterns.folded[p]);
        }
    }
    return BREGMAN_OK;
}

static bregman_status find_target(const bregman_table *table, const struct names *names,
                                  const size_t *roles, size_t *target, bregman_error *error) {
    *target = BREGMAN_NOWHERE;
    for (size_t i = 0; i < names->count; i++) {
        if (roles[i] == TARGET && *target != BREGMAN_NOWHERE)
            return FAIL(error, BREGMAN_BAD_DATA,
                        "both '%.80s' and '%.80s' could be the target: choose with --target",
                        names->written[*target], names->written[i]);
        *target = roles[i] == TARGET ? i : *target;
    }
    if (*target != BREGMAN_NOWHERE)
        return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_DATA,
                has_header(table)
                    ? "no column is plainly the one to predict: name it with --target"
                    : "the table has no header: give the number of the column to predict, as in "
                      "--target 1");
}

bregman_status bregman_settle_columns(bregman_model *model, const bregman_table *table,
                                      bregman_error *error) {
    const struct learn *learn = model->state;
    struct arena *arena = &model->passing;
    struct names names;
    if (learn->columns.names.count > 0 || table->width == 0)
        return BREGMAN_OK;
    if (learn->learner.rounds > 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the model learned from named features, as in VW or LIBSVM text, so it cannot "
                    "take a table: give it the same kind of input");
    TRY(bregman_name_columns(table, &names, arena, error));
    size_t *roles = bregman_allocate(arena, names.count, sizeof *roles), target = 0;
    const char **folded = bregman_allocate(arena, names.count, sizeof *folded);
    for (size_t i = 0; !arena->failed && i < names.count; i++)
        folded[i] = bregman_fold(arena, names.written[i], strlen(names.written[i]));
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    TRY(check_lists(model, folded, names.count, error));
    for (size_t i = 0; i < names.count; i++) {
        roles[i] = given_role(&model->options, folded[i], i);
        if (*folded[i] || roles[i] != UNTYPED)
            continue;
        if (bregman_first_value(&table->columns[i], table->rows) != BREGMAN_NOWHERE)
            return at_cell(error, BREGMAN_NOWHERE, i,
                           FAIL(error, BREGMAN_BAD_DATA, "the column has no name: give it one"));
        roles[i] = UNUSED;
    }
    TRY(find_target(table, &names, roles, &target, error));
    TRY(bregman_options_settle(&model->options, "target", names.written[target], error));
    return bregman_adopt_columns(model, names.written, roles, names.count, error);
}
