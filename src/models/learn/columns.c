/* The roles of a table's columns. The model keeps those of its first table. */
#include "models/learn/learn.h"

#include "base/error.h"
#include "table/tables.h"

static bregman_use type_of_target(const void *state, const char *folded) {
    (void)folded;
    const struct learn *learn = state;
    return learn->has_loss && is_quantity(loss_of(learn)) ? BREGMAN_USE_NUMBERS
           : bregman_has_mark_as_class(learn)             ? BREGMAN_USE_TEXT
           : is_softmax(learn)                            ? BREGMAN_USE_LABEL
                                                          : BREGMAN_USE_ANY;
}

static enum column_kind kind_of_feature(const struct columns *columns, const char *folded) {
    if (columns->names.count == 0)
        return UNTYPED + (int)bregman_kind_by_options(&columns->rules, folded);
    const size_t place = bregman_names_find(&columns->names, folded);
    return place == BREGMAN_NOWHERE ? STRANGER : (enum column_kind)columns->kinds[place];
}

static bregman_use type_of_feature(const void *state, const char *folded) {
    const enum column_kind kind = kind_of_feature(&((const struct learn *)state)->columns, folded);
    return kind >= UNTYPED ? bregman_use_of_kind(feature_kind_of(kind)) : BREGMAN_USE_NOTHING;
}

/* A time that is no feature still shows that the rows are a stream. */
static bregman_use type_without_role(const void *state, const char *folded) {
    (void)state;
    return bregman_names_a_time(folded) ? BREGMAN_USE_LABEL : BREGMAN_USE_NOTHING;
}

const struct column_role bregman_learn_roles[MOST_ROLES] = {
    [ROLE_TARGET] = {{"target"},
                     .type_of = type_of_target,
                     .optional = true,
                     .usual =
                         NAMES("y", "target", "label", "class", "actual", "observed", "outcome")},
    [ROLE_WEIGHT] = {{"weight"}, BREGMAN_USE_NUMBERS, .optional = true},
    [ROLE_ID] = {{"id"}, BREGMAN_USE_TEXT, .optional = true, .takes_row_labels = true},
    [ROLE_FEATURES] = {.type_of = type_of_feature, .takes_the_rest = true},
};

bregman_status bregman_open_columns(bregman_model *model, bregman_error *error) {
    struct learn *learn = model->state;
    model->schema = (struct schema){.known = &learn->columns.feature_names,
                                    .type_without_role = type_without_role,
                                    .has_features = true,
                                    .numbers_columns = true,
                                    .census = model->schema.census};
    if (!bregman_read_kind_rules(&learn->columns.rules, &model->options, &model->lasting))
        return OUT_OF_MEMORY(error);
    return bregman_read_roles(model, error);
}

bregman_status bregman_adopt_columns(bregman_model *model, const char *const *names,
                                     const size_t *kinds, size_t count, bregman_error *error) {
    struct learn *learn = model->state;
    struct arena *arena = &model->lasting;
    struct columns columns = learn->columns;
    const char **features = bregman_allocate(arena, count, sizeof *features);
    size_t feature_count = 0;
    columns.kinds = bregman_allocate(arena, count, sizeof *columns.kinds);
    columns.filled = bregman_allocate(arena, count, sizeof *columns.filled);
    columns.rules.is_plain = model->forms.reading.as_written;
    for (size_t i = 0; !arena->failed && i < count; i++) {
        columns.kinds[i] = kinds[i];
        if (kinds[i] >= UNTYPED)
            features[feature_count++] = names[i];
    }
    if (arena->failed || !bregman_names_init(&columns.names, names, count, arena) ||
        !bregman_names_init(&columns.feature_names, features, feature_count, arena))
        return OUT_OF_MEMORY(error);
    learn->columns = columns;
    learn->learner.plan.recipe.folds_spaces = true;
    learn->learner.plan.recipe.folds_names = !model->forms.reading.as_written;
    return BREGMAN_OK;
}

bregman_status bregman_check_columns(bregman_model *model, bregman_error *error) {
    const struct names *features = &((const struct learn *)model->state)->columns.feature_names;
    for (size_t i = 0; i < features->count; i++) {
        const size_t role = bregman_role_by_name(&model->schema, features->folded[i], 1);
        if (role != ROLE_FEATURES)
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "--%s contradicts the saved state, in which '%.80s' is a feature: leave "
                        "the option out, or start afresh",
                        role < MOST_ROLES ? bregman_learn_roles[role].option.name : "ignore",
                        features->written[i]);
    }
    return BREGMAN_OK;
}

/* ---- Binding ---- */

static bregman_status require_role(const struct schema *schema, const struct binding *binding,
                                   size_t role, bregman_error *error) {
    return binding->of[role] ? BREGMAN_OK
                             : bregman_check_spelling(schema->roles[role].option.name,
                                                      &schema->named[role], NULL, 0, error);
}

static enum column_kind first_kind(const struct columns *columns,
                                   const struct bound_column *column) {
    if (column->role == ROLE_FEATURES && *column->folded &&
        !is_row_label(column->folded, column->index))
        return kind_of_feature(columns, column->folded);
    return column->role == ROLE_TARGET   ? TARGET
           : column->role == ROLE_WEIGHT ? WEIGHT
           : column->role == ROLE_ID     ? ID
                                         : UNUSED;
}

static bregman_status settle_columns(bregman_model *model, const struct binding *binding,
                                     bool has_header, bregman_error *error) {
    const struct columns *columns = &((const struct learn *)model->state)->columns;
    for (size_t role = 0; role < MOST_ROLES; role++)
        TRY(require_role(&model->schema, binding, role, error));
    TRY(bregman_check_spelling("ignore", &model->schema.ignored, binding, 1, error));
    TRY(bregman_check_kind_rules(&columns->rules, binding, error));
    size_t *kinds = bregman_allocate(&model->passing, binding->width, sizeof *kinds);
    if (!kinds)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < binding->width; i++) {
        const struct bound_column *column = &binding->columns[i];
        kinds[i] = first_kind(columns, column);
        if (i > 0 && !*column->folded && column->content != HOLDS_NOTHING)
            return at_cell(error, BREGMAN_NOWHERE, i,
                           FAIL(error, BREGMAN_BAD_DATA, "the column has no name: give it one"));
    }
    const struct bound_column *target = binding->of[ROLE_TARGET];
    if (!target)
        return FAIL(error, BREGMAN_BAD_DATA,
                    has_header ? "no column is plainly the one to predict: name it with --target"
                               : "the table has no header: give the number of the column to "
                                 "predict, as in --target 1");
    TRY(bregman_options_settle(&model->options, "target",
                               *target->folded ? target->name : UNNAMED_COLUMN, error));
    TRY(bregman_open_columns(model, error));
    return bregman_adopt_columns(model, binding->header.written, kinds, binding->width, error);
}

bregman_status bregman_bind_columns(bregman_model *model, const bregman_table *table,
                                    struct binding *binding, bregman_error *error) {
    struct learn *learn = model->state;
    const struct schema *schema = &model->schema;
    const size_t known = learn->columns.names.count;
    if (known == 0 && learn->learner.rounds > 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the model learned from named features, as in VW or LIBSVM text, so it cannot "
                    "take a table: give it the same kind of input");
    if (known > 0 && !has_header(table) && table->width != known)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the table has %zu columns and no header, but the model's has %zu: add a "
                    "header, or the columns that are missing",
                    table->width, known);
    TRY(bregman_find_roles(schema, table, binding, &learn->columns.examples, error));
    for (size_t i = 0; i < binding->width; i++) {
        struct bound_column *column = &binding->columns[i];
        if (column->role == ROLE_ID && i > 0 && !schema->is_set[ROLE_ID])
            leave_out(column, FOR_LABELLING_ROWS); /* from an earlier saving */
        if (column->role == ROLE_TARGET && holds_text(column) &&
            type_of_target(learn, "") == BREGMAN_USE_NUMBERS)
            return at_cell(error, column->first, i,
                           bregman_refuse_text_label(column->text[column->first], error));
    }
    TRY(bregman_bind_roles(schema, binding, &learn->columns.examples, error));
    if (known == 0)
        return settle_columns(model, binding, has_header(table), error);
    return bregman_options_given(&model->options, "id")
               ? require_role(schema, binding, ROLE_ID, error)
               : BREGMAN_OK;
}
