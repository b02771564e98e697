#include "models/bandit/table_rounds.h"

#include "table/census.h"
#include <bregman/cells.h>

enum { MOST_CLASSES = 1000, SCANNED_ROWS = 1000 };

static bregman_use type_of_rest(const void *state, const char *folded) {
    const struct bandit_job *job = state;
    return job->has_target ? bregman_context_use(job->log.context, folded) : BREGMAN_USE_ANY;
}

const struct column_role bregman_bandit_roles[MOST_ROLES] = {
    [TABLE_TARGET] = {{"target"}, BREGMAN_USE_LABEL},
    [TABLE_ID] = {.type = BREGMAN_USE_TEXT, .usual = NAMES("id"), .noun = "id"},
    [TABLE_TIME] = {.type = BREGMAN_USE_LABEL,
                    .usual = bregman_time_names,
                    .noun = "time",
                    .takes_dates = true},
    [TABLE_ROUND] = {.type = BREGMAN_USE_LABEL,
                     .leading = NAMES("round", "index"),
                     .reason = FOR_LABELLING_ROWS,
                     .labels_rows = true,
                     .takes_row_labels = true},
    [TABLE_REST] = {.type_of = type_of_rest, .noun = "arm", .takes_the_rest = true},
};

bregman_status bregman_open_table_schema(bregman_model *model, bregman_error *error) {
    struct bandit_job *job = model->state;
    model->schema.known = &job->log.context->names;
    model->schema.has_features = job->has_target;
    model->schema.type_without_header = job->has_target ? BREGMAN_USE_NOTHING : BREGMAN_USE_NUMBERS;
    return bregman_read_roles(model, error);
}

/* ---- Each column is an arm. An empty cell is an arm that the round does not offer ---- */

/* Turns a column of true and false into 1 and 0. False if it holds other text. */
static bool read_truths(struct bound_column *column, size_t rows, struct arena *arena) {
    double *numbers = new_vector(arena, rows);
    for (size_t row = 0; numbers && row < rows; row++) {
        const char *text = column->text[row];
        numbers[row] = text ? bregman_truth_in(text, strlen(text)) : NAN;
        if (text && isnan(numbers[row]))
            return false;
    }
    column->numbers = numbers;
    return numbers;
}

/* A column is an arm that the bandit knows, whatever its case or, without a header, its name. */
static bregman_status name_arms(const struct binding *binding, const struct names *known,
                                const struct bandit *bandit, bregman_arm *arms, struct arena *arena,
                                bregman_error *error) {
    const bool by_place = !binding->has_names && known->count == binding->rest_count;
    for (size_t i = 0; i < binding->rest_count; i++) {
        const struct bound_column *column = binding->rest[i];
        if (holds_text(column) &&
            !read_truths(&binding->columns[column->index], binding->rows, arena))
            return arena->failed
                       ? OUT_OF_MEMORY(error)
                       : at_cell(
                             error, column->first, column->index,
                             FAIL(error, BREGMAN_BAD_DATA,
                                  "this column holds text, not an arm's numbers: leave it out with "
                                  "--ignore, or name it with --target if it holds classes"));
        const char *name = column->name[0] ? column->name : bregman_format(arena, "%zu", i + 1);
        if (!name)
            return OUT_OF_MEMORY(error);
        const size_t arm =
            by_place ? i : bregman_names_find(known, column->name[0] ? column->folded : name);
        arms[i].name = arm != BREGMAN_NOWHERE ? arm_name(bandit, arm) : name;
    }
    return binding->rest_count > 0
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_DATA, "there is no column of numbers to be an arm");
}

static bregman_status lay_out_arms(bregman_model *model, const struct names *known,
                                   struct table_reading *reading, bregman_error *error) {
    const struct bandit_job *job = model->state;
    struct arena *arena = &model->passing;
    const size_t count = reading->binding.rest_count;
    if (!job->directed)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "say whether the table holds --rewards (higher is better) or --losses");
    if (is_contextual(job->runs))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "this model chooses by context, which a table of arms lacks: give --target");
    if (bregman_options_given(&model->options, "arms"))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--arms needs --target: here the columns are the arms");
    reading->arms = bregman_allocate(arena, count, sizeof(bregman_arm));
    reading->offered = bregman_allocate(arena, count, sizeof(bregman_arm));
    reading->values = new_vector(arena, count);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    return name_arms(&reading->binding, known, job->runs, reading->arms, arena, error);
}

static bregman_status read_arms(struct range range, struct table_reading *reading, size_t row,
                                bregman_error *error) {
    size_t count = 0;
    for (size_t i = 0; i < reading->binding.rest_count; i++) {
        const struct bound_column *column = reading->binding.rest[i];
        if (!column->numbers || isnan(column->numbers[row]))
            continue;
        TRY(at_cell(error, row, column->index, check_value(range, column->numbers[row], error)));
        reading->offered[count] = reading->arms[i];
        reading->values[count++] = column->numbers[row];
    }
    reading->request = (bregman_request){.arm_count = count, .arms = reading->offered};
    return count > 0 ? BREGMAN_OK
                     : FAIL(error, BREGMAN_BAD_DATA, "the row offers no arm: fill or remove it");
}

/* ---- The arms are one column's classes, and the rest is context. Only the right class pays ----
 */

bregman_status bregman_admit_class(struct bandit_job *job, const char *label,
                                   bregman_error *error) {
    const bregman_request request = {.arm_count = 1, .arms = &(bregman_arm){.name = label}};
    for (size_t run = 0; run < job->run_count; run++)
        TRY(bregman_bandit_take_offer(&job->runs[run], &request, error));
    return BREGMAN_OK;
}

static bregman_status lay_out_classes(bregman_model *model, struct table_reading *reading,
                                      bregman_error *error) {
    struct bandit_job *job = model->state;
    const struct binding *binding = &reading->binding;
    const size_t known = job->runs->names.count + job->log.declared.arm_count;
    reading->values = new_vector(&model->passing, MOST_CLASSES + known);
    TRY(bregman_open_context(job->log.context, binding, &reading->context, &model->lasting,
                             &model->passing, error));
    for (size_t row = 0; known == 0 && row < binding->rows && row < SCANNED_ROWS; row++) {
        const char *label = bregman_cell_text(binding->of[TABLE_TARGET], row, reading->digits);
        if (label)
            TRY(bregman_admit_class(job, label, error));
    }
    return BREGMAN_OK;
}

/* `right` is the class's place in the offer, or BREGMAN_NOWHERE if it is new. */
static bregman_status find_class(const struct bandit_job *job, const char *label, size_t *right,
                                 bregman_error *error) {
    if (!label)
        return FAIL(error, BREGMAN_BAD_DATA, "the class is missing: fill it in, or remove the row");
    if (job->log.declared.arm_count > 0)
        return bregman_find_offered(&job->log.declared, label, right, error);
    *right = bregman_look_up(&job->runs->names, label, strlen(label));
    if (job->runs->names.count >= MOST_CLASSES && *right == BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the target has more than %d values: if they are classes, list them in --arms",
                    MOST_CLASSES);
    return BREGMAN_OK;
}

/* A class that is a small whole number is formatted and looked up only once. */
static bregman_status read_class(const struct bandit_job *job, struct table_reading *reading,
                                 size_t row, size_t *right, bregman_error *error) {
    const struct bound_column *column = reading->binding.of[TABLE_TARGET];
    const double number = column->text ? NAN : column->numbers[row];
    const bool is_small = number >= 0 && number < NUMBERED_CLASSES && number == (int)number;
    size_t *place = is_small ? &reading->places[(int)number] : &(size_t){0};
    reading->new_class = NULL;
    if (*place == 0) {
        const char *label = bregman_cell_text(column, row, reading->digits);
        TRY(find_class(job, label, right, error));
        reading->new_class = *right == BREGMAN_NOWHERE ? label : NULL;
        *place = *right + 1; /* still 0 if it is new */
    }
    *right = *place - 1;
    return BREGMAN_OK;
}

static bregman_status read_classes(struct bandit_job *job, struct table_reading *reading,
                                   size_t row, bregman_error *error) {
    const struct range range = job->runs->plan.range;
    const size_t target = reading->binding.of[TABLE_TARGET]->index;
    size_t right = 0;
    TRY(at_cell(error, row, target, read_class(job, reading, row, &right, error)));
    reading->request = job->log.declared;
    if (reading->request.arm_count == 0)
        TRY(bregman_offer_known(&job->log, job->runs, NULL, &reading->request, error));
    TRY(check_value(range, 0, error));
    TRY(check_value(range, 1, error));
    for (size_t i = 0; i < reading->request.arm_count; i++)
        reading->values[i] = (i == right) != range.losses;
    bregman_read_context(&reading->context, row, &reading->request);
    return BREGMAN_OK;
}

/* ---- Either kind ---- */

bregman_status bregman_lay_out_table(bregman_model *model, const bregman_table *table,
                                     struct table_reading *reading, bregman_error *error) {
    const struct bandit_job *job = model->state;
    struct schema schema = model->schema;
    struct names arms = {0};
    if (table->width == 0)
        return FAIL(error, BREGMAN_BAD_DATA, "the table is empty");
    if (!job->has_target && !bregman_fold_arms(job->runs, &arms, &model->passing))
        return OUT_OF_MEMORY(error);
    schema.known = job->has_target ? schema.known : &arms;
    *reading = (struct table_reading){0};
    struct binding *binding = &reading->binding;
    TRY(bregman_find_roles(&schema, table, binding, &model->passing, error));
    for (size_t i = 1; i < binding->width; i++) /* only a first column counts the rounds */
        if (binding->columns[i].role == TABLE_ROUND && !is_row_label(binding->columns[i].folded, i))
            binding->columns[i].role = TABLE_REST;
    TRY(bregman_check_column_lists(model, binding, error));
    TRY(bregman_bind_roles(&schema, binding, &model->passing, error));
    TRY(job->has_target ? lay_out_classes(model, reading, error)
                        : lay_out_arms(model, &arms, reading, error));
    return bregman_take_census(&schema, binding, error);
}

bregman_status bregman_read_round(struct bandit_job *job, struct table_reading *reading, size_t row,
                                  bregman_error *error) {
    return job->has_target ? read_classes(job, reading, row, error)
                           : read_arms(job->runs->plan.range, reading, row, error);
}
