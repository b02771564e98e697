#include "table/tables.h"

#include "base/text.h"

#include <math.h>

size_t bregman_first_value(const bregman_column *column, size_t rows) {
    for (size_t row = 0; row < rows; row++)
        if (column->numbers ? !isnan(column->numbers[row]) : column->text[row] != NULL)
            return row;
    return BREGMAN_NOWHERE;
}

void bregman_add_column(struct table_maker *maker, bregman_column column) {
    if (bregman_grow(maker->arena, &maker->columns, &maker->room, maker->width + 1, sizeof column))
        maker->columns[maker->width++] = column;
}

double *bregman_add_number_column(struct table_maker *maker, const char *name) {
    return bregman_add_columns(maker, "", &name, 1);
}

const char **bregman_add_text_column(struct table_maker *maker, const char *name) {
    const char **text = bregman_allocate(maker->arena, maker->rows, sizeof *text);
    bregman_add_column(maker, (bregman_column){name, NULL, text});
    return text;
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
