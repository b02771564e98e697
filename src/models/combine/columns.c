/* Finds the settled roles, and the experts, in each table. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"
#include "table/census.h"
#include "table/tables.h"

/* Whether it holds numbers and one word, such as None or a dash, that must mean missing. */
static bool hides_numbers(const struct bound_column *column, size_t rows) {
    const char *word = NULL;
    bool any_number = false;
    for (size_t row = 0; row < rows; row++) {
        const char *cell = column->text[row], *rest = cell;
        double number = 0;
        if (!cell)
            continue;
        if (bregman_read_number(&rest, &number) && (*rest == '\0' || *rest == ','))
            any_number = true;
        else if (word && strcmp(word, cell) != 0)
            return false;
        else
            word = cell;
    }
    return any_number;
}

static const char JOINTS[] = "-_. ";
static const char *const SIDES[] = {"lo", "hi", "lower", "upper", NULL}; /* in pairs */

/* A name such as arima-lo-95, yhat_lower or "Hi 80": a model, a side and a level, of which the
 * first or the last may be missing. */
struct end {
    size_t side;
    int model_length; /* with its joint */
    const char *level;
};

static bool read_end(const char *folded, struct end *end) {
    size_t length = strlen(folded);
    while (length > 0 && strchr("0123456789-_. %", folded[length - 1]))
        length--;
    for (size_t side = 0; SIDES[side]; side++) {
        const int start = (int)length - (int)strlen(SIDES[side]);
        *end = (struct end){side, start, folded + length};
        if (start >= 0 && strncmp(folded + start, SIDES[side], strlen(SIDES[side])) == 0 &&
            (start > 0 ? strchr(JOINTS, folded[start - 1]) != NULL : strlen(end->level) > 1))
            return true;
    }
    return false;
}

static bool lies_beyond(const struct bound_column *column, const struct end *end,
                        const struct bound_column *other, size_t rows) {
    size_t wrong = 0;
    for (size_t row = 0; other && other->numbers && column->numbers && row < rows; row++)
        wrong += (end->side % 2 ? -1 : 1) * (column->numbers[row] - other->numbers[row]) > 0;
    return other && 4 * wrong <= rows;
}

/* It must lie beyond its model or its other end, and stays an expert if it was one, or is asked
 * for. */
static bool ends_interval(bregman_model *model, const struct binding *bound,
                          const struct bound_column *column) {
    const struct combine *combine = model->state;
    const char *folded = column->folded;
    struct end end;
    if (!read_end(folded, &end) ||
        bregman_look_up(&combine->combiner.names, folded, strlen(folded)) != BREGMAN_NOWHERE)
        return false;
    for (size_t i = 0; i < combine->experts.count; i++) {
        const char *pattern = combine->experts.folded[i];
        if (strstr(pattern, SIDES[end.side]) && bregman_pattern_matches(pattern, folded))
            return false;
    }
    const int length = end.model_length;
    const char *stem = bregman_format(&model->passing, "%.*s", length - (length > 0), folded);
    const char *other =
        bregman_format(&model->passing, "%.*s%s%s", length, folded, SIDES[end.side ^ 1], end.level);
    if (!stem || !other)
        return false;
    return (length > 0 &&
            lies_beyond(column, &end, bregman_column_named(bound, stem), bound->rows)) ||
           (*end.level &&
            lies_beyond(column, &end, bregman_column_named(bound, other), bound->rows));
}

/* Leaves out a column that is no forecast, and refuses one that should stop the run. */
static bregman_status judge_column(bregman_model *model, const struct binding *bound,
                                   struct bound_column *column, bregman_error *error) {
    struct combine *combine = model->state;
    const struct schema *schema = &model->schema;
    if (ends_interval(model, bound, column)) {
        leave_out(column, "ends of intervals");
        return BREGMAN_OK;
    }
    if (holds_text(column)) {
        if (hides_numbers(column, bound->rows))
            combine->likely_expert = bregman_copy_text(&model->lasting, column->name);
        leave_out(column, FOR_HOLDING_TEXT);
        return model->lasting.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
    }
    if (!column->folded[0] && column->content != HOLDS_NOTHING)
        return FAIL(error, BREGMAN_BAD_DATA, "this column of numbers has no name: give it one");
    if (!bound->of[ROLE_TARGET] &&
        bregman_is_among(schema->roles[ROLE_TARGET].usual, column->folded) &&
        bregman_type_by_name(schema, column->folded, column->index) != BREGMAN_USE_NUMBERS)
        return FAIL(
            error, BREGMAN_BAD_DATA,
            "this looks like the outcome, but that is named '%.80s': rename it, or use --ignore",
            schema->named[ROLE_TARGET].folded[0]);
    return BREGMAN_OK;
}

/* Keeps those of the rest that are experts. */
static bregman_status find_experts(bregman_model *model, struct columns *columns,
                                   bregman_error *error) {
    struct binding *bound = &columns->bound;
    size_t count = 0;
    columns->names = bregman_allocate(&model->passing, bound->rest_count, sizeof(size_t));
    if (!columns->names)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < bound->rest_count; i++) {
        struct bound_column *column = &bound->columns[bound->rest[i]->index];
        TRY(at_cell(error, BREGMAN_NOWHERE, column->index,
                    judge_column(model, bound, column, error)));
        if (column->role != ROLE_EXPERTS || !column->folded[0] ||
            (!column->numbers && bound->rows > 0))
            continue;
        bound->rest[count] = column;
        columns->names[count] = bregman_enter_expert(model, column->name);
        if (columns->names[count++] == BREGMAN_NOWHERE)
            return OUT_OF_MEMORY(error);
    }
    bound->rest_count = count;
    return model->passing.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

/* A table of outcomes has only a target, a time and series. Its time may have any usual name. */
static struct schema schema_of_outcomes(struct schema schema, const struct binding *bound) {
    for (size_t role = 0; role < MOST_ROLES; role++) {
        schema.is_set[role] = true;
        if (role != ROLE_TARGET && role != ROLE_TIME && role != ROLE_CLOCK && role != ROLE_SERIES)
            schema.named[role].count = 0;
    }
    if (bregman_column_named(bound, schema.named[ROLE_TIME].folded[0]))
        return schema;
    for (const char *const *usual = bregman_time_names; *usual; usual++) {
        const struct bound_column *time = bregman_column_named(bound, *usual);
        if (time && time->role != ROLE_CLOCK) {
            schema.named[ROLE_TIME].folded = &bound->header.folded[time->index];
            break;
        }
    }
    return schema;
}

static bregman_status bind_table(bregman_model *model, const struct schema *schema,
                                 struct columns *columns, bregman_error *error) {
    const struct patterns *series = &schema->named[ROLE_SERIES];
    struct binding *bound = &columns->bound;
    TRY(bregman_bind_roles(schema, bound, &model->passing, error));
    if (schema->order == ORDER_OF_FILE && (has_origins(model->state) || schema != &model->schema))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "origins and --outcomes go by the times themselves: use --order time, not "
                    "--order file");
    TRY(bregman_derive_origins(model->state, bound, &model->passing, error));
    if (bound->of[ROLE_TARGET] == bound->of[ROLE_VALUE]) /* hubs call both "value" */
        bound->of[ROLE_TARGET] = NULL;
    for (size_t i = 0; i < series->count; i++)
        if (!(columns->series[i] = bregman_column_named(bound, series->folded[i])))
            return FAIL(error, BREGMAN_BAD_DATA, "the column '%.80s' of --series is missing",
                        series->folded[i]);
    TRY(find_experts(model, columns, error));
    for (struct bound_column *column = bound->columns; column < bound->columns + bound->width;
         column++)
        if (column->role == UNUSED_COLUMN && !column->remark)
            column->remark = schema != &model->schema ? "neither a key nor the target of --outcomes"
                             : has_role(model->state, ROLE_MODEL) ? FOR_BEING_OUTSIDE_LONG
                                                                  : "not named in --experts";
    return bregman_take_census(schema, bound, error);
}

static bregman_status find_roles(bregman_model *model, const bregman_table *table,
                                 struct binding *bound, bregman_error *error) {
    TRY(bregman_check_shape(table, error));
    if (!has_header(table))
        return FAIL(error, BREGMAN_BAD_DATA,
                    table->width > 0
                        ? "the columns need names, such as date,y,first,second: add a header, or "
                          "use --header yes"
                        : "there is no table here: it needs a header, such as date,y,first,second");
    return bregman_find_roles(&model->schema, table, bound, &model->passing, error);
}

static bregman_status find_all_roles(bregman_model *model, bregman_combination *combination,
                                     struct binding *bindings, size_t count, bregman_error *error) {
    size_t *t = &combination->culprit;
    for (*t = 0; *t < count; ++*t)
        TRY(find_roles(model,
                       *t < combination->count ? &combination->tables[*t] : combination->outcomes,
                       &bindings[*t], error));
    return BREGMAN_OK;
}

bregman_status bregman_find_columns(bregman_model *model, bregman_combination *combination,
                                    struct columns **found, bregman_error *error) {
    const struct combine *combine = model->state;
    const bregman_table *outcomes = combination->outcomes;
    const size_t count = combination->count + (outcomes != NULL);
    struct binding *bindings = bregman_allocate(&model->passing, count, sizeof *bindings);
    struct columns *columns = *found = bregman_allocate(&model->passing, count, sizeof *columns);
    if (!bindings || !columns)
        return OUT_OF_MEMORY(error);
    if (count > 0 && !(combine->settled && has_role(combine, ROLE_TARGET))) {
        TRY(find_all_roles(model, combination, bindings, count, error));
        TRY(bregman_guess_roles(model, combination, bindings, count, error));
    }
    TRY(find_all_roles(model, combination, bindings, count, error));
    size_t *t = &combination->culprit;
    for (*t = 0; *t < combination->count; ++*t)
        TRY(bregman_check_one_step(model, &bindings[*t], error));
    *t = 0;
    if (outcomes && !has_role(combine, ROLE_TIME))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--outcomes needs a column of times: name it with --time");
    for (*t = 0; *t < combination->count; ++*t) {
        columns[*t].bound = bindings[*t];
        TRY(bind_table(model, &model->schema, &columns[*t], error));
    }
    if (outcomes) {
        const struct schema schema = schema_of_outcomes(model->schema, &bindings[*t]);
        TRY(bregman_check_role(&schema, ROLE_TARGET, &bindings[*t], 1, error));
        TRY(bregman_find_roles(&schema, outcomes, &columns[*t].bound, &model->passing, error));
        TRY(bind_table(model, &schema, &columns[*t], error));
    }
    *t = 0;
    if (combination->count > 0 && !has_role(combine, ROLE_MODEL) &&
        combine->combiner.names.count == 0)
        return FAIL(
            error, BREGMAN_BAD_DATA,
            "no column of numbers is left to combine: name the forecasts with --experts or, "
            "if each has rows of its own, with --long");
    return BREGMAN_OK;
}
