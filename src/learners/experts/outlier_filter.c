#include "learners/experts/outlier_filter.h"

static const double WILD_SPREADS = 20, OUTCOME_SPREADS = 4;
static const double BELYING_RATIO = 100; /* more, as a row can be small by chance */

/* The median of the row and the last outcome. */
static double centre_of(const struct outlier_filter *filter, struct middle middle) {
    if (!filter->has_last)
        return median_in(middle);
    const double nearest = within(filter->last, middle.before, middle.after);
    return middle.lower < middle.upper ? nearest : (middle.lower + nearest) / 2;
}

/* The greater of their median distance from the centre and the widest miss. */
static double spread_of(const struct outlier_filter *filter, const struct forecast *row) {
    const struct mixer *mixer = row->mixer;
    const size_t count = row->experts + 1;
    const double floor = filter->widest, centre = row->centre;
    if (row->most - centre <= floor && centre - row->least <= floor && row->least < row->most)
        return floor; /* two or more outvote the last outcome */
    double *distances = mixer->spare[0];
    for (size_t k = 0; k < row->experts; k++)
        distances[k] = fabs(row->x[k] - centre);
    distances[row->experts] = filter->has_last ? fabs(filter->last - centre) : NAN;
    size_t beyond = 0, inside = 0;
    for (size_t i = 0; i < count; i++) {
        beyond += distances[i] > floor;
        inside += distances[i] <= floor;
    }
    return beyond < inside
               ? floor
               : larger(median_in(mixer->loops->middle(count, distances, mixer->spare[1])), floor);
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

void bregman_filter_row(const struct outlier_filter *filter, struct forecast *row,
                        struct middle middle) {
    row->unsettled =
        !filter->has_last && row->mixer->loops->row_stats(row->experts, row->x).count == 2;
    row->centre = centre_of(filter, middle);
    const double spread = spread_of(filter, row);
    const double rounding = ROUNDING * fabs(row->centre); /* a smaller spread gives no scale */
    row->limit = WILD_SPREADS * larger(spread, rounding);

    /* Wild forecasts count here, so one that proves right widens the filter at once. */
    const double farthest = larger(row->most - row->centre, row->centre - row->least);
    row->spread = spread > rounding ? spread : INFINITY;
    row->outcome_limit = larger(OUTCOME_SPREADS * row->spread, farthest);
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

/* Of two experts, only the outcome can tell that one was wild, and dragged the centre with it. */
static double centre_miss(const struct forecast *row, double outcome) {
    const double miss = fabs(outcome - row->centre);
    const double nearer = smaller(fabs(outcome - row->least), fabs(outcome - row->most));
    const bool was_dragged =
        row->unsettled && nearer > ROUNDING * fabs(outcome) && miss > BELYING_RATIO * nearer;
    return was_dragged ? nearer : miss;
}

void bregman_filter_learn(struct outlier_filter *filter, const struct forecast *row) {
    filter->has_last = true;
    filter->last = tame_outcome(row);
    filter->widest = larger(filter->widest, centre_miss(row, filter->last));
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
