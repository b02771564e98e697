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

void bregman_filter_row(const struct outlier_filter *filter, struct forecast *row, double *spare) {
    size_t count = 0;
    for (size_t k = 0; k < row->experts; k++) {
        spare[count] = row->x[k];
        count += !isnan(row->x[k]);
    }
    if (filter->has_last)
        spare[count++] = filter->last;
    row->centre = median_of(spare, count);
    const double spread = spread_of(spare, count, row->centre, filter->widest);
    const double rounding = ROUNDING * fabs(row->centre); /* a smaller spread gives no scale */
    row->limit = WILD_SPREADS * larger(spread, rounding);

    /* Wild forecasts count here, so one that proves right widens the filter at once. */
    const double farthest = larger(row->most - row->centre, row->centre - row->least);
    row->outcome_limit = spread > rounding ? larger(OUTCOME_SPREADS * spread, farthest) : INFINITY;
    if (farthest > row->limit)
        set_wild_aside(row);
}

bool bregman_is_outsize(const struct outlier_filter *filter, const struct forecast *row) {
    return !filter->doubts && filter->broadest > 0 &&
           row->most - row->least > WILD_SPREADS * larger(filter->broadest, filter->widest);
}

bool bregman_belies_filter(const struct outlier_filter *filter, const struct forecast *row) {
    const double size = larger(row->most - row->least, fabs(row->outcome - row->centre));
    return size > rounding_of(row) && filter->broadest > BELYING_RATIO * size;
}

void bregman_filter_learn(struct outlier_filter *filter, const struct forecast *row) {
    filter->has_last = true;
    filter->last = tame_outcome(row);
    filter->widest = larger(filter->widest, fabs(filter->last - row->centre));
    if (row->most - row->least > rounding_of(row))
        filter->broadest = larger(filter->broadest, row->most - row->least);
}

void bregman_filter_archive(struct outlier_filter *filter, struct archive *archive) {
    size_t outcomes = filter->has_last; /* version 1 counted them */
    bregman_archive_count(archive, &outcomes);
    filter->has_last = outcomes > 0;
    archive_number(archive, &filter->widest);
    archive_number(archive, &filter->last);
    if (is_version_1(archive))
        return;
    bregman_archive_flag(archive, &filter->doubts);
    archive_number(archive, &filter->broadest);
}
