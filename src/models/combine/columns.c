/* Finds the settled roles, and the experts, in each table. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/roles.h"

static bregman_status require(size_t place, const char *name, size_t role, bregman_error *error) {
    if (!name || place != BREGMAN_NOWHERE)
        return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_DATA, "the column '%.80s' of --%s is missing", name,
                bregman_roles[role].option);
}

static bregman_status require_numbers(const struct header *header, size_t place,
                                      bregman_error *error) {
    if (place == BREGMAN_NOWHERE || !has_text(header->table, place))
        return BREGMAN_OK;
    return at_cell(error, bregman_first_value(&header->table->columns[place], header->table->rows),
                   place, FAIL(error, BREGMAN_BAD_DATA, "this column must hold numbers, not text"));
}

static bregman_status find_roles(const struct combine *combine, const struct header *header,
                                 bool outcomes, struct columns *columns, bregman_error *error) {
    columns->table = header->table;
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        const bool wanted = !outcomes || role == ROLE_TARGET || role == ROLE_TIME;
        size_t *place = &columns->roles[role];
        *place = wanted ? place_of(header, combine->roles[role]) : BREGMAN_NOWHERE;
        for (const char *const *usual = bregman_roles[role].usual;
             outcomes && role == ROLE_TIME && *usual; usual++)
            *place = *place == BREGMAN_NOWHERE ? place_of(header, *usual) : *place;
        if (wanted && (outcomes || role != ROLE_TARGET))
            TRY(require(*place, combine->roles[role], role, error));
        if (bregman_roles[role].use == BREGMAN_USE_NUMBERS)
            TRY(require_numbers(header, *place, error));
    }
    if (columns->roles[ROLE_TARGET] == columns->roles[ROLE_VALUE]) /* hubs call both "value" */
        columns->roles[ROLE_TARGET] = BREGMAN_NOWHERE;
    for (size_t i = 0; i < combine->series.count; i++) {
        columns->series[i] = place_of(header, combine->series.folded[i]);
        TRY(require(columns->series[i], combine->series.folded[i], ROLE_SERIES, error));
    }
    return BREGMAN_OK;
}

/* Whether it holds numbers and one word, such as None or a dash, that must mean missing. */
static bool hides_numbers(const bregman_column *column, size_t rows) {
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

/* Sets *is_expert, unless the column is one that should stop the run. */
static bregman_status judge_column(bregman_model *model, const struct header *header,
                                   const struct columns *columns, size_t i, bool *is_expert,
                                   bregman_error *error) {
    struct combine *combine = model->state;
    const bregman_table *table = header->table;
    const char *folded = header->folded[i];
    *is_expert = false;
    if (bregman_given_role(combine, folded) != GUESSED_ROLES || !bregman_is_expert(combine, folded))
        return BREGMAN_OK;
    if (bregman_must_hold_numbers(combine, folded))
        TRY(require_numbers(header, i, error));
    if (has_text(table, i) && hides_numbers(&table->columns[i], table->rows))
        combine->likely_expert = bregman_format(&model->lasting, "%s", table->columns[i].name);
    if (has_text(table, i))
        return bregman_enter(&combine->text_columns, table->columns[i].name,
                             strlen(table->columns[i].name), &model->lasting) == BREGMAN_NOWHERE
                   ? OUT_OF_MEMORY(error)
                   : BREGMAN_OK;
    const bool empty = bregman_first_value(&table->columns[i], table->rows) == BREGMAN_NOWHERE;
    if (!folded[0] && !empty)
        return FAIL(error, BREGMAN_BAD_DATA, "this column of numbers has no name: give it one");
    if (columns->roles[ROLE_TARGET] == BREGMAN_NOWHERE &&
        is_among(bregman_roles[ROLE_TARGET].usual, folded) &&
        !bregman_must_hold_numbers(combine, folded))
        return FAIL(
            error, BREGMAN_BAD_DATA,
            "this looks like the outcome, but that is named '%.80s': rename it, or use --ignore",
            combine->roles[ROLE_TARGET]);
    *is_expert = folded[0] && (table->columns[i].numbers || table->rows == 0);
    return BREGMAN_OK;
}

static bregman_status find_experts(bregman_model *model, const struct header *header,
                                   struct columns *columns, bregman_error *error) {
    const bregman_table *table = header->table;
    columns->experts = bregman_allocate(&model->passing, table->width, sizeof(size_t));
    columns->names = bregman_allocate(&model->passing, table->width, sizeof(size_t));
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < table->width; i++) {
        bool is_expert = false;
        const bregman_status status = judge_column(model, header, columns, i, &is_expert, error);
        if (status != BREGMAN_OK)
            return at_cell(error, error ? error->row : 0, i, status);
        if (!is_expert)
            continue;
        columns->experts[columns->expert_count] = i;
        columns->names[columns->expert_count] = bregman_enter_expert(model, table->columns[i].name);
        if (columns->names[columns->expert_count++] == BREGMAN_NOWHERE)
            return OUT_OF_MEMORY(error);
    }
    return BREGMAN_OK;
}

bregman_status bregman_find_columns(bregman_model *model, bregman_combination *combination,
                                    struct columns **found, bregman_error *error) {
    const struct combine *combine = model->state;
    const size_t count = combination->count + (combination->outcomes != NULL);
    struct header *headers = bregman_allocate(&model->passing, count, sizeof *headers);
    struct columns *columns = *found = bregman_allocate(&model->passing, count, sizeof *columns);
    if (!headers || !columns)
        return OUT_OF_MEMORY(error);
    size_t *t = &combination->culprit;
    for (*t = 0; *t < count; ++*t)
        TRY(bregman_fold_header(
            model, *t < combination->count ? &combination->tables[*t] : combination->outcomes,
            &headers[*t], error));
    if (count > 0 && !(combine->settled && combine->roles[ROLE_TARGET]))
        TRY(bregman_guess_roles(model, combination, headers, count, error));
    if (combination->outcomes && !combine->roles[ROLE_TIME])
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--outcomes needs a column of times: name it with --time");
    for (*t = 0; *t < count; ++*t) {
        TRY(find_roles(combine, &headers[*t], *t == combination->count, &columns[*t], error));
        if (*t < combination->count && !combine->roles[ROLE_MODEL])
            TRY(find_experts(model, &headers[*t], &columns[*t], error));
    }
    *t = 0;
    if (combination->count > 0 && !combine->roles[ROLE_MODEL] && combine->combiner.names.count == 0)
        return FAIL(
            error, BREGMAN_BAD_DATA,
            "no column of numbers is left to combine: name the forecasts with --experts or, "
            "if each has rows of its own, with --long");
    return BREGMAN_OK;
}
