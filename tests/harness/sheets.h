/* Made-up histories of forecasts, and tables of their rows. */
#ifndef EXPERTS_SHEETS_H
#define EXPERTS_SHEETS_H

#include <bregman/experts.h>

enum { TIMES = 10, MOST_ROWS = 6 * TIMES, EXPERTS = 4 };

struct shape {
    int series, levels, ahead, per_day; /* with none a day, there are no times */
    int lag;                            /* the days until an outcome may be known */
    const char *options[2];
};

struct history {
    const struct shape *shape;
    size_t rows;
    int made[MOST_ROWS], day[MOST_ROWS];
    char text[2][MOST_ROWS][40];
    const char *date[MOST_ROWS], *cutoff[MOST_ROWS];
    double series[MOST_ROWS], tau[MOST_ROWS], y[MOST_ROWS], x[EXPERTS][MOST_ROWS];
};

struct sheet {
    bregman_table table;
    bregman_column columns[5 + EXPERTS];
    double y[MOST_ROWS];
};

void make_history(struct history *history, const struct shape *shape);
/* The rows from `first` to before `end`, with the outcomes up to the day `known`. */
const bregman_table *fill_sheet(struct sheet *sheet, const struct history *history, size_t first,
                                size_t end, int known);

#endif
