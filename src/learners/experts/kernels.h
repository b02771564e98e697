/* The loops over experts, built once for each instruction set. NaN marks an expert as absent. */
#ifndef BREGMAN_LEARNERS_EXPERTS_KERNELS_H
#define BREGMAN_LEARNERS_EXPERTS_KERNELS_H

#include "base/kernels.h"

/* Squares of products of two such numbers are still finite. */
#define LARGEST_VALUE 1e60

struct row_stats {
    double least, most, sum, count; /* of those present */
};

/* The two middle values, which for an odd count are one. `before` and `after` are then its
 * neighbours, or ∓∞; else they are the same two. */
struct middle {
    double lower, upper, before, after;
};

static inline double median_in(struct middle middle) {
    return (middle.lower + middle.upper) / 2;
}

/* What a row tells a mixer that had the inputs x and forecast f. Input k deviates by
 * d_k = x_k − f, and would have gained r_k = −slope · d_k. An absent one repeats f. */
struct expert_feedback {
    const double *x;
    double forecast, miss, slope; /* f, f − y, and the loss's slope at f */
    double tie;                   /* a deviation up to this is rounding, and counts as 0 */
    double farthest;              /* max |d_k| */
};

/* A difference of this share of the forecasts must not break a tie, or units would change the
 * result. */
#define ROUNDING 1e-14

static inline bool is_informative(const struct expert_feedback *feedback) {
    return fabs(feedback->miss) > feedback->tie && feedback->farthest > feedback->tie;
}

/* ML-Poly's state: see poly_mix.h. */
struct poly {
    double *regrets, *squares, largest; /* R, V and B */
};

#define POLY_LEAST_SQUARE 1e-280 /* a smaller B is too little to divide by */

/* A regret up to this is rounding, and earns no weight. */
static inline double poly_floor(double largest) {
    return 1e-9 * sqrt(largest);
}

/* The state, and what its certificate needs. `spare` is padded. */
struct poly_run {
    struct poly *poly;
    double *regrets, *potential, *spare;
};

struct expert_kernels {
    struct row_stats (*row_stats)(size_t dim, const double *x);
    /* Σ w x and Σ w, over those present. */
    struct pair (*mix)(size_t dim, const double *w, const double *x);
    /* Of those present, of whom there must be one. */
    struct middle (*middle)(size_t dim, const double *x, double *spare);
    /* Copies those present. */
    void (*overlay)(size_t dim, const double *x, double *onto);
    /* Clips each to middle ± age · pace · their mean distance from the middle. */
    void (*clip_around)(size_t dim, const double *x, double middle, const double *ages,
                        const double *paces, double *out);
    /* Those present grow a round older, unless this one or a later is counted. Returns their least
     * age. */
    double (*count_round)(size_t dim, const double *x, double round, double *last_rounds,
                          double *ages);

    /* out = keep · out + factor · d */
    void (*add_deviations)(size_t dim, const struct expert_feedback *feedback, double keep,
                           double factor, double *out);
    /* R = keep · R + r, and V = keep · V + r² */
    void (*add_regrets)(size_t dim, const struct expert_feedback *feedback, double keep,
                        double *regrets, double *squares);
    /* w = R/(V + B) where present and R > floor, else 0. Returns what `mix` would. */
    struct pair (*weigh_regrets)(size_t dim, const double *regrets, const double *squares,
                                 double largest, double floor, const double *x, double *w);
    /* Σ r (r + 2 max(R − r, 0))/(V + B), which bounds how much r has raised Σ max(R, 0)²/(V + B).
     */
    double (*potential_rise)(size_t dim, const double *regrets, const double *squares,
                             double largest, const double *r);
    /* matrix = keep · matrix + factor · d dᵀ. Its rows are `stride` apart, and padded. */
    void (*add_outer)(size_t dim, const double *d, double keep, double factor, size_t stride,
                      double *matrix);

    /* The `stream` of mixer.h for ML-Poly: the kernels above, in one loop with no calls. */
    size_t (*stream_poly)(size_t dim, const struct poly_run *run, size_t rows, const double *x,
                          const double *outcomes, double *forecasts);
};

DECLARE_VARIANTS(const struct expert_kernels, bregman_expert_kernels);

#define LOOPS_OF(kernels) CHOOSE_VARIANT(kernels, bregman_expert_kernels)

#endif
