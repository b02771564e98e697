/* The losses and the sums that every rule shares, built once for each instruction set. */
#ifndef BREGMAN_LEARNERS_LINEAR_KERNELS_H
#define BREGMAN_LEARNERS_LINEAR_KERNELS_H

#include "core/losses.h"
#include "learners/linear/row.h"

#include <string.h>

/* A number for each of the default rule's base learners. The losses work on that many at once. */
enum { BASE_LEARNERS = 8 };

struct scores {
    double of[BASE_LEARNERS];
};

/* ---- Losses ---- */

/* A label is a quantity, which may be a count; a sign (±1); or a class's number. */
static inline bool is_quantity(const struct loss *loss) {
    return loss->kind->outcomes <= COUNTS;
}

/* Whether the score is the logarithm of a count, or else whether it is in the label's own units. */
static inline bool is_count(const struct loss *loss) {
    return loss->kind->outcomes == COUNTS;
}

static inline bool scores_like_labels(const struct loss *loss) {
    return loss->kind->outcomes == QUANTITIES;
}

/* 1/(2c), where c is the mean curvature of the loss within `miss` of the label. */
static inline double miss_per_slope(const struct loss *loss, double label, double miss) {
    const double y = loss->kind->of_miss ? 0 : label;
    const double rise = loss_slope(loss, y + miss, y) - loss_slope(loss, y - miss, y);
    return rise > 0 ? miss / rise : 0;
}

/* exp of any score up to this can be squared. */
#define LARGEST_EXPONENT 200.0

struct learner;
struct least_squares;
struct row_sums;
struct factor;
struct block_of_rows;

struct feedback {
    double label, weight, initial;
};

struct linear_kernels {
    /* The loss at `count` scores. `gradient` is padded, or NULL. */
    double (*loss_at)(const struct loss *loss, size_t count, const double *scores, double label,
                      double *gradient);
    crosser *cross_thin;
    void (*add_slopes)(struct learner *);
    /* Moves the rows that wait to their origins and units, and rotates them in. */
    void (*add_block)(const struct least_squares *, struct row_sums *);
    void (*rotate_in)(struct factor *, size_t columns, struct block_of_rows *, size_t rows);
};

#endif
