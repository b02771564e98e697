#include "harness/sheets.h"

#include "base/generator.h"

#include <math.h>
#include <stdio.h>

static void add_row(struct history *history, int t, int step, int series, int level,
                    struct generator *generator) {
    const size_t i = history->rows++, always_present = i % EXPERTS;
    const int per_day = history->shape->per_day > 0 ? history->shape->per_day : 1;
    history->made[i] = t / per_day;
    history->day[i] = (t + step) / per_day;
    snprintf(history->text[0][i], sizeof **history->text,
             per_day > 1 ? "2024-01-%02d %02d:00" : "2024-01-%02d", history->day[i] + 1,
             t % per_day);
    snprintf(history->text[1][i], sizeof **history->text, "2024-01-%02d", t + 1);
    history->date[i] = history->text[0][i];
    history->cutoff[i] = history->text[1][i];
    history->series[i] = series;
    history->tau[i] = 0.1 + 0.8 * level;
    history->y[i] = 20 + 3 * sin(t + step + 2 * series);
    for (size_t k = 0; k < EXPERTS; k++)
        history->x[k][i] = k != always_present && random_uniform(generator) < 0.2
                               ? NAN
                               : history->y[i] + (double)k - 1.3 + bregman_random_normal(generator);
}

void make_history(struct history *history, const struct shape *shape) {
    struct generator generator = bregman_seed_generator(1, 0);
    *history = (struct history){shape, .rows = 0};
    for (int t = 0; t < TIMES; t++)
        for (int step = shape->ahead > 0; step <= shape->ahead; step++)
            for (int i = 0; i < shape->series * shape->levels; i++)
                add_row(history, t, step, i / shape->levels, i % shape->levels, &generator);
}

const bregman_table *fill_sheet(struct sheet *sheet, const struct history *history, size_t first,
                                size_t end, int known) {
    static const char *const names[EXPERTS] = {"a", "b", "c", "d"};
    bregman_column *column = sheet->columns;
    for (size_t i = 0; i < history->rows; i++)
        sheet->y[i] = history->day[i] <= known ? history->y[i] : NAN;
    *column++ = (bregman_column){"y", sheet->y + first, NULL};
    if (history->shape->per_day > 0)
        *column++ = (bregman_column){"date", NULL, history->date + first};
    if (history->shape->series > 1)
        *column++ = (bregman_column){"series", history->series + first, NULL};
    if (history->shape->ahead > 0)
        *column++ = (bregman_column){"cutoff", NULL, history->cutoff + first};
    if (history->shape->levels > 1)
        *column++ = (bregman_column){"tau", history->tau + first, NULL};
    for (size_t k = 0; k < EXPERTS; k++)
        *column++ = (bregman_column){names[k], history->x[k] + first, NULL};
    sheet->table = (bregman_table){end - first, (size_t)(column - sheet->columns), sheet->columns};
    return &sheet->table;
}
