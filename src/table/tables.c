#include "table/tables.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>

bregman_status bregman_read_header(const bregman_table *table, struct names *names,
                                   struct arena *arena, bregman_error *error) {
    const char **written = bregman_allocate(arena, table->width, sizeof *written);
    for (size_t i = 0; written && i < table->width; i++)
        written[i] = has_header(table) ? table->columns[i].name : "";
    if (!written || !bregman_names_init(names, written, table->width, arena))
        return OUT_OF_MEMORY(error);
    const size_t repeated = bregman_names_repeated(names);
    if (repeated == BREGMAN_NOWHERE)
        return BREGMAN_OK;
    return at_cell(error, BREGMAN_NOWHERE, repeated,
                   FAIL(error, BREGMAN_BAD_DATA, "two columns are named '%.100s': rename one",
                        written[repeated]));
}

size_t bregman_first_value(const bregman_column *column, size_t rows) {
    for (size_t row = 0; row < rows; row++)
        if (column->numbers ? !isnan(column->numbers[row]) : column->text[row] != NULL)
            return row;
    return BREGMAN_NOWHERE;
}

bregman_status bregman_time_in(const bregman_column *column, size_t row, struct moment *moment,
                               bregman_error *error) {
    const char *text = column->text ? column->text[row] : NULL;
    *moment = (struct moment){.second = column->numbers ? column->numbers[row] + 0.0 : NAN};
    if (text && !bregman_read_time(text, moment))
        return FAIL(error, BREGMAN_BAD_DATA, "'%.80s' is not a time: write it as 2024-03-09 14:05",
                    text);
    if (!isfinite(moment->second))
        return FAIL(error, BREGMAN_BAD_DATA, "the time is missing: every row needs one");
    return BREGMAN_OK;
}

struct table_maker bregman_start_table(struct arena *arena, size_t rows, size_t most_columns) {
    return (struct table_maker){
        arena, bregman_allocate(arena, most_columns, sizeof(bregman_column)), rows, 0};
}

void bregman_add_column(struct table_maker *maker, bregman_column column) {
    if (maker->columns)
        maker->columns[maker->width++] = column;
}

double *bregman_add_columns(struct table_maker *maker, const char *prefix, const char *const *names,
                            size_t count) {
    double *numbers = bregman_allocate(maker->arena, count, (maker->rows + 1) * sizeof *numbers);
    for (size_t i = 0; numbers && i < count; i++) {
        const char *name =
            prefix[0] ? bregman_format(maker->arena, "%s%s", prefix, names[i]) : names[i];
        bregman_add_column(maker, (bregman_column){name, numbers + i * maker->rows, NULL});
    }
    return numbers;
}

double *bregman_add_trace_columns(struct table_maker *maker) {
    static const char *const names[TRACE_COLUMNS] = {"round", "regret", "linearized_regret",
                                                     "bound", "worst_case_bound"};
    return bregman_add_columns(maker, "", names, TRACE_COLUMNS);
}

void bregman_fill_trace_row(double *columns, size_t rows, size_t row, size_t round,
                            const bregman_guarantee *guarantee, enum promise promise) {
    bregman_guarantee shown = *guarantee;
    bregman_check_regret(&shown, promise);
    const double values[TRACE_COLUMNS] = {(double)round, shown.regret.value,
                                          shown.linearized_regret.value, shown.bound.value,
                                          shown.worst_case_bound.value};
    for (size_t i = 0; i < TRACE_COLUMNS; i++)
        columns[i * rows + row] = values[i] + 0.0; /* adding 0 turns −0 into 0 */
}

/* Periods within a year start again from time to time, so they must mostly fall. */
bool bregman_is_falling_period(const bregman_column *column, size_t rows) {
    static const char *const periods[] = {"year", "month",  "week",  "day",
                                          "hour", "period", "round", NULL};
    const char *const *period = periods;
    if (!column->name || !column->numbers)
        return false;
    while (*period && !bregman_same_word(column->name, *period))
        period++;
    size_t falls = 0, rises = 0;
    for (size_t row = 1; *period && row < rows; row++) {
        falls += column->numbers[row] < column->numbers[row - 1];
        rises += column->numbers[row] > column->numbers[row - 1];
    }
    return falls > (period == periods ? 0 : 3 * rises + 1);
}

bregman_status bregman_check_ignored(const struct patterns *ignored, const bregman_table *table,
                                     struct arena *arena, bregman_error *error) {
    const size_t width = has_header(table) && ignored->count > 0 ? table->width : 0;
    const char **folded = bregman_allocate(arena, width, sizeof *folded);
    for (size_t j = 0; j < width && !arena->failed; j++)
        folded[j] = bregman_fold(arena, table->columns[j].name, strlen(table->columns[j].name));
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < ignored->count; i++) {
        size_t j = 0;
        while (j < width && !bregman_pattern_matches(ignored->folded[i], folded[j]))
            j++;
        if (j == width)
            return FAIL(error, BREGMAN_BAD_DATA, "--ignore names '%.80s', but %s",
                        ignored->folded[i],
                        has_header(table) ? "there is no such column" : "the table has no header");
    }
    return BREGMAN_OK;
}
