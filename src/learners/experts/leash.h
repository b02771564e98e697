/* The default starts at the median, and each expert earns the right to pull away from it. With M
 * the median of a row and s its mean |x_k − M|, the base learners see x_k clipped to M ± s ·
 * length.
 *
 * An expert's length grows by 1/12 with each round in which it is judged. Its record on the first
 * 24 multiplies that by the greatest of 1 and two merits:
 *
 *     q − 1        the median has lost q times as much. This shows a far better expert at once
 *     (z − 1)/2    steps from the median towards it have gained z standard errors. This shows a
 *                  useful one, given many rows, as from many series
 *
 * A candidate's z counts for every expert, as each may be the best in some of the series. */
#ifndef BREGMAN_LEARNERS_EXPERTS_LEASH_H
#define BREGMAN_LEARNERS_EXPERTS_LEASH_H

#include "learners/experts/base_learners.h"

struct leash {                      /* vectors by expert, all zeros at first */
    double *ages, *last_rounds;     /* the rounds counted, and the latest of them */
    double *losses, *median_losses; /* these four are its record */
    double *gains, *squares;        /* z = gains/√squares */
    double *paces;                  /* the length for each round of age */
    double candidate_gains[CANDIDATES], candidate_squares[CANDIDATES]; /* while any is on trial */
};

/* False if memory has run out. */
bool bregman_leash_grow(struct leash *leash, struct mixer *mixer, size_t room);
/* Fills in the row's leashed forecasts from those that count, x, whose median is its first
 * candidate. */
void bregman_leash_row(const struct leash *leash, const double *x, struct forecast *row);
/* Turns weights on the leashed forecasts into weights on x. Returns what passes to the median. */
double bregman_leash_explain(const struct leash *leash, const struct forecast *row, const double *x,
                             double *weights);
/* The lessons are one update's, level by level. */
void bregman_leash_learn(struct leash *leash, const struct lesson *lessons, size_t count);
void bregman_leash_forget_records(struct leash *leash, size_t experts);
/* Lets the expert go where it will, for good. */
void bregman_unleash(struct leash *leash, size_t expert);
void bregman_leash_archive(struct leash *leash, size_t experts, struct archive *archive);

#endif
