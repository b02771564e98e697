/* The best fixed decision in hindsight, for losses that are not linear. One solver serves all jobs.
 * Every tangent plane gives a lower bound on the minimum, so it always knows how far off it is. */
#ifndef BREGMAN_OFFLINE_HINDSIGHT_H
#define BREGMAN_OFFLINE_HINDSIGHT_H

#include "core/sets.h"

struct total_loss {
    /* The value and a subgradient at a u in K. `gradient` is padded. */
    bregman_status (*evaluate)(void *context, const double *u, double *value, double *gradient,
                               bregman_error *error);
    void *context;
    double cost; /* of an evaluation, roughly, in multiplications */
    bool kinked; /* known not to be smooth */
};

struct sample {
    double *u, *gradient, value;
};

struct optimum {
    double *u;         /* padded; holds the starting point at first */
    double value, gap; /* the minimum is at least value − gap */
};

/* `geometry` is Euclidean and has a linear oracle. */
bregman_status bregman_find_best_fixed(struct geometry *geometry, const struct total_loss *loss,
                                       struct optimum *optimum, bregman_error *error);

/* For a set without a projection. The first minimises ½‖u − point‖². The second finds a point
 * `outside` only if the oracle proves it so; `inside` is any point of the set. */
bregman_status bregman_find_nearest(struct geometry *geometry, const double *point,
                                    struct optimum *optimum, bregman_error *error);
bregman_status bregman_lies_outside(struct geometry *geometry, const double *point,
                                    const double *inside, bool *outside, bregman_error *error);

#endif
