#include "learners/experts/outlier_filter.h"

#include "base/median.h"

static const double WILD_SPREADS = 20, OUTCOME_SPREADS = 4;
static const double BELYING_RATIO = 100; /* more, as a row can be small by chance */

/* The greater of the values' median distance from the centre and `floor`. */
static double spread_of(double *values, size_t count, double centre, double floor) {
    size_t beyond = 0;
    for (size_t i = 0; i < count; i++) {
        values[i] = fabs(values[i] - centre);
        beyond += values[i] > floor;
    }
    return 2 * beyond < count ? floor : larger(median_of(values, count), floor);
}

static void set_wild_aside(struct forecast *row) {
    row->least = INFINITY;
    row->most = -INFINITY;
    for (size_t k = 0; k < row->experts; k++) {
        if (fabs(row->x[k] - row->centre) > row->limit) {
            row->wild++;
        } else {
            row->least = fmin(row->least, row->x[k]);
            row->most = fmax(row->most, row->x[k]);
        }
    }
}

void bregman_screen_row(const struct screen *screen, struct forecast *row, double *spare) {
    size_t count = 0;
    for (size_t k = 0; k < row->experts; k++) {
        spare[count] = row->x[k];
        count += !isnan(row->x[k]);
    }
    if (screen->has_last)
        spare[count++] = screen->last;
    row->centre = median_of(spare, count);
    const double spread = spread_of(spare, count, row->centre, screen->widest);
    const double rounding = ROUNDING * fabs(row->centre); /* a smaller spread gives no scale */
    row->limit = WILD_SPREADS * larger(spread, rounding);

    /* Wild forecasts count here, so one that proves right widens the screen at once. */
    const double farthest = larger(row->most - row->centre, row->centre - row->least);
    row->reach = spread > rounding ? larger(OUTCOME_SPREADS * spread, farthest) : INFINITY;
    if (farthest > row->limit)
        set_wild_aside(row);
}

bool bregman_is_outsize(const struct screen *screen, const struct forecast *row) {
    return !screen->doubts && screen->broadest > 0 &&
           row->most - row->least > WILD_SPREADS * larger(screen->broadest, screen->widest);
}

bool bregman_belies_screen(const struct screen *screen, const struct forecast *row) {
    const double size = larger(row->most - row->least, fabs(row->outcome - row->centre));
    return size > rounding_of(row) && screen->broadest > BELYING_RATIO * size;
}

void bregman_screen_learn(struct screen *screen, const struct forecast *row) {
    screen->has_last = true;
    screen->last = tame_outcome(row);
    screen->widest = larger(screen->widest, fabs(screen->last - row->centre));
    if (row->most - row->least > rounding_of(row))
        screen->broadest = larger(screen->broadest, row->most - row->least);
}

void bregman_screen_archive(struct screen *screen, struct archive *archive) {
    size_t outcomes = screen->has_last; /* version 1 counted them */
    bregman_archive_count(archive, &outcomes);
    screen->has_last = outcomes > 0;
    archive_number(archive, &screen->widest);
    archive_number(archive, &screen->last);
    if (is_version_1(archive))
        return;
    bregman_archive_flag(archive, &screen->doubts);
    archive_number(archive, &screen->broadest);
}
