#include "core/maps.h"

#include <math.h>

static double identity(double x) {
    return x;
}

/* ---- Euclidean: r(w) = w²/2 ---- */

static double half_square_distance(double a, double b) {
    return (a - b) * (a - b) / 2;
}

static double one(double w) {
    (void)w;
    return 1;
}

/* ---- Entropy: r(w) = w ln w − w ---- */

/* a ln(a/b) − a + b. Near a = b those terms cancel, which the form with expm1 avoids. */
static double relative_entropy(double a, double theta) {
    if (a == 0)
        return exp(theta);
    const double log_ratio = log(a) - theta;
    return log_ratio > -1 ? a * (log_ratio + expm1(-log_ratio)) : a * (log_ratio - 1) + exp(theta);
}

/* ---- Tsallis: r(w) = −2√w ---- */

static double tsallis_dual(double w) {
    return w > 0 ? -1 / sqrt(w) : -INFINITY;
}

static double tsallis_primal(double theta) {
    return theta < 0 ? 1 / (theta * theta) : INFINITY;
}

/* (√a − √b)²/√b */
static double tsallis_divergence(double a, double theta) {
    const double difference = sqrt(a) + 1 / theta;
    return -theta * difference * difference;
}

static double tsallis_inverse_convexity(double w) {
    return 2 * w * sqrt(w);
}

/* ---- Log barrier: r(w) = −ln w ---- */

static double barrier_dual(double w) {
    return w > 0 ? -1 / w : -INFINITY;
}

static double barrier_primal(double theta) {
    return theta < 0 ? -1 / theta : INFINITY;
}

/* a/b − 1 − ln(a/b) */
static double barrier_divergence(double a, double theta) {
    const double ratio = -a * theta;
    return ratio > 0 ? ratio - 1 - log(ratio) : INFINITY;
}

static double square(double w) {
    return w * w;
}

const struct mirror_map bregman_euclidean = {"euclidean", identity, identity, half_square_distance,
                                             one},
                        bregman_entropy = {"entropy", log, exp, relative_entropy, identity},
                        bregman_tsallis = {"tsallis", tsallis_dual, tsallis_primal,
                                           tsallis_divergence, tsallis_inverse_convexity},
                        bregman_log_barrier = {"log-barrier", barrier_dual, barrier_primal,
                                               barrier_divergence, square};
