#include "table/calendar.h"

#include <math.h>
#include <string.h>

enum { ROWS_TO_JUDGE = 1000 };

/* A unit lasts so many `days`, and its number starts again after a `cycle`. Months and years differ
 * in length, so the number may be off by `slack`. */
static const struct unit {
    const char *name;
    double least, most, days, cycle, slack;
} UNITS[] = {
    {"year", 1000, 2999, 365.25, 100, 1.1},
    {"month", 0, 12, 30.44, 12, 1.1},
    {"week", 0, 53, 7, 52.18, 1.5},
    {"week", 0, 6, 7, 4.35, 1.5},
    {"day", 0, 7, 1, 7, 0.5},
    {"day", 1, 31, 1, 30.44, 3},
    {"day", 0, 366, 1, 365.25, 1.5},
    {"hour", 0, 25, 1.0 / 24, 24, 12},
    {"year", 180001, 299912, 365.25, 1, 1}, /* as 202403 is: a cycle of 1 fits any date */
    {"month", 180001, 299912, 30.44, 1, 1},
    {"week", 180001, 299953, 7, 1, 1},
    {"day", 18000101, 29991231, 1, 1, 1},
    {"period", 180001, 299953, 1, 1, 1},
    {"id", -INFINITY, INFINITY, 1, 1, 1},
    {"horizon", -INFINITY, INFINITY, 1, 1, 1},
};

bool bregman_is_whole(const struct bound_column *column, size_t rows) {
    for (size_t row = 0; column->numbers && row < rows; row++)
        if (column->numbers[row] > floor(column->numbers[row]))
            return false;
    return true;
}

/* Whether most changes are by one same step, or are the few of a long run in one direction. */
static bool counts(const double *numbers, size_t rows) {
    double step = 0;
    size_t lead = 0, rises = 0, falls = 0, steps = 0;
    for (size_t row = 1; row < rows; row++) { /* Boyer and Moore's majority vote */
        const double change = numbers[row] - numbers[row - 1];
        rises += change > 0;
        falls += change < 0;
        if (!(fabs(change) > 0))
            continue;
        step = lead == 0 ? change : step;
        lead = change == step ? lead + 1 : lead - 1;
    }
    for (size_t row = 1; row < rows; row++)
        steps += step != 0 && numbers[row] - numbers[row - 1] == step;
    return (rises + falls >= 20 && (rises == 0 || falls == 0)) ||
           (3 * steps >= 2 * (rises + falls) && rows > 1 && (steps != 1 || fabs(step) == 1));
}

static bool follows_dates(const struct unit *unit, const double *numbers,
                          const struct bound_column *dates, size_t rows) {
    struct moment last = {.day = NAN}, time;
    size_t pairs = 0, misses = 0;
    for (size_t row = 0; dates && row < rows; row++) {
        if (!dates->text[row] || !bregman_read_time(dates->text[row], &time))
            time.day = NAN;
        const double drift =
            row > 0 ? numbers[row] - numbers[row - 1] - (time.day - last.day) / unit->days : NAN;
        pairs += !isnan(drift);
        misses += fabs(remainder(drift, unit->cycle)) > unit->slack;
        last = time;
    }
    return 10 * misses <= pairs;
}

bool bregman_labels_rows(const struct binding *binding, const struct bound_column *column) {
    const size_t rows = binding->rows < ROWS_TO_JUDGE ? binding->rows : ROWS_TO_JUDGE;
    if (!bregman_is_whole(column, binding->rows))
        return false;
    if (column->content != HOLDS_NUMBERS || counts(column->numbers, rows))
        return true;
    double least = INFINITY, most = -INFINITY;
    for (size_t row = 0; row < binding->rows; row++) {
        least = fmin(least, column->numbers[row]);
        most = fmax(most, column->numbers[row]);
    }
    bool has_unit = false, has_dates = false;
    for (const struct unit *unit = UNITS; unit < UNITS + sizeof UNITS / sizeof *UNITS; unit++) {
        if (strcmp(unit->name, column->folded) != 0)
            continue;
        has_unit = unit->days != 1 || unit->cycle != 1 || has_unit;
        if (least < unit->least || most > unit->most)
            continue;
        for (size_t i = 0; i < binding->width; i++) {
            const struct bound_column *dates = &binding->columns[i];
            has_dates = has_dates || dates->content == HOLDS_DATES;
            if (dates->content == HOLDS_DATES && follows_dates(unit, column->numbers, dates, rows))
                return true;
        }
        if (!has_dates)
            return true;
    }
    /* Rows' numbers that have been shuffled or thinned still start near 0. */
    return !has_unit && least <= fmax(1, most / 10);
}
