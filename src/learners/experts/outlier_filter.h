/* Keeps one bad cell from ruining what is learned. A forecast far from the others and from the last
 * outcome is wild, and does not count; an outcome far from every forecast is pulled in. A row whose
 * forecasts are far more scattered than any before is outsize, as if it were in other units. */
#ifndef BREGMAN_LEARNERS_EXPERTS_OUTLIER_FILTER_H
#define BREGMAN_LEARNERS_EXPERTS_OUTLIER_FILTER_H

#include "learners/experts/mixer.h"

struct outlier_filter {    /* of one series; all zeros at first */
    bool has_last, doubts; /* the second: its last update had an outsize row */
    double widest, last;   /* the greatest |y − centre|, and the last y */
    double broadest;       /* the greatest range of a row's forecasts */
};

/* Fills in the row's centre, spread, limits and wild count, and narrows `least` and `most`.
 */
void bregman_filter_row(const struct outlier_filter *filter, struct forecast *row,
                        struct middle middle);
/* Whether the row must be left out of the update. When such rows go on, the series has really
 * changed. */
bool bregman_is_outsize(const struct outlier_filter *filter, const struct forecast *row);
/* Whether the row is so much smaller than those before it that they were the outsize ones. */
bool bregman_belies_filter(const struct outlier_filter *filter, const struct forecast *row);
void bregman_filter_learn(struct outlier_filter *filter, const struct forecast *row);
void bregman_filter_archive(struct outlier_filter *filter, struct archive *archive);

static inline double tame_outcome(const struct forecast *row) {
    return within(row->outcome, row->centre - row->outcome_limit, row->centre + row->outcome_limit);
}

#endif
