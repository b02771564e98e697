/* The convex sets. Each says how large it is, where on it a linear function is least, and how to
 * project onto it exactly. A set is a `struct set_kind` in sets/, and a row of the table below,
 * from which come the option --set and its help. */
#ifndef BREGMAN_CORE_SETS_H
#define BREGMAN_CORE_SETS_H

#include "core/geometry.h"

struct set_kind {
    const char *name; /* as its row writes it, up to the colon */
    /* Checks the numbers, and sets the geometry's `diameter`, and whichever of `radius`, `low`,
     * `high`, `centre` and `width` apply. NULL for all of space. */
    bregman_status (*measure)(struct geometry *, const double *numbers, bregman_error *);
    linear_oracle *linear_oracle;
    projection *euclidean; /* in which point.theta is point.w */
    projection *separable; /* under any other map that is a sum over coordinates; or NULL */
};

/* Each row: the set, and how to write it. A set GROWS if it holds 0 and its projection leaves a
 * coordinate of 0 alone; it can then hold the weights of a model whose features keep coming. */
#define EACH_SET(GROWS, FIXED)                                                                     \
    GROWS(bregman_ball, "ball:R")                                                                  \
    GROWS(bregman_box, "box:LO,HI")                                                                \
    GROWS(bregman_l1_ball, "l1:R")                                                                 \
    FIXED(bregman_simplex, "simplex")                                                              \
    FIXED(bregman_capped_simplex, "capped-simplex:CAP")

#define DECLARE_SET(kind, form) extern const struct set_kind kind;
EACH_SET(DECLARE_SET, DECLARE_SET)
extern const struct set_kind bregman_all_of_space, bregman_own_set;

static inline bool is_own_set(const struct geometry *geometry) {
    return geometry->set == &bregman_own_set;
}

/* All of space, or a box with an infinite end. */
static inline bool is_unbounded(const struct geometry *geometry) {
    return !is_own_set(geometry) && !geometry->linear_oracle;
}

static inline struct geometry_plan euclidean_simplex(size_t dim, const struct kernels *kernels) {
    return (struct geometry_plan){
        dim, {.kind = &bregman_simplex}, &bregman_euclidean, kernels, NULL};
}

/* ---- What the sets share ---- */

/* Clips θ to the range that the coordinates may take, and finds its w. */
projection bregman_clip_dual;
/* Shifts θ until, once clipped, its weights sum to 1. Serves any map on either simplex. */
projection bregman_normalise;
/* x = max(x − τ, 0), for the τ that makes the sum `total`. `most` is x's greatest coordinate. */
void bregman_lower_to_total(const struct geometry *geometry, double *x, double most, double total);
/* How many weights of a simplex are positive, at the least: m = ⌈1/CAP⌉. */
size_t bregman_least_support(const struct geometry *geometry);
/* The m-th largest of sign · x, for that m. Costs O(dim). */
double bregman_pivot(struct geometry *geometry, const double *x, double sign);

#endif
