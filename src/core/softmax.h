/* The closed forms of entropy on the simplex, which is exponential weights. */
#ifndef BREGMAN_CORE_SOFTMAX_H
#define BREGMAN_CORE_SOFTMAX_H

#include "base/kernels.h"

#include <float.h>

/* w = exp θ / Σ exp θ, and θ = ln w. `most` is θ's greatest coordinate. Returns ln Σ exp θ. */
static inline double softmax(const struct kernels *kernels, size_t dim, double *theta, double most,
                             double *w) {
    const double sum = kernels->exponentiate(dim, theta, most, w);
    kernels->clip(dim, w, 1 / sum, (struct pair){0, 0}, 0, 1);
    const double log_sum = log(sum);
    kernels->clip(dim, theta, 1, (struct pair){most, log_sum}, -DBL_MAX, 0);
    return most + log_sum;
}

/* The stability term δ = ⟨z, w⟩ + λ ln Σ w_i exp(−z_i/λ). When λ is large the sum is 1 + m for a
 * small m, whose digits the logarithm would lose; eight terms of its series are then exact, and
 * faster. */
static inline double mixability_gap(struct tilt tilt, double lambda) {
    const double m = tilt.sum_less_one, m2 = m * m;
    if (m < -1.0 / 128)
        return tilt.mean + lambda * log(tilt.sum);
    const double odd = 1.0 / 3 + m2 * (1.0 / 5 + m2 * (1.0 / 7));
    const double even = 1.0 / 2 + m2 * (1.0 / 4 + m2 * (1.0 / 6 + m2 * (1.0 / 8)));
    return tilt.mean + lambda * (m + m2 * (m * odd - even));
}

/* Σ w y, Σ w y² and Σ w y³ */
struct moments {
    double first, second, third;
};

/* A bound on δ for losses y in [0, spread], where step · spread < 1. It is Bernstein's, with one
 * more term. With x = step · (mean − y), δ is λ ln Σ w exp(x), and while |x| ≤ r < 1,
 *
 *     exp(x) ≤ 1 + x + x²/2 + x³/6 + x² r² (1 + r/4)/24,      ln(1 + m) ≤ m − m²/2 + m³/3
 */
static inline double mixability_gap_bound(struct moments y, double spread, double step) {
    const double mean = y.first, variance = y.second - mean * mean;
    const double skew = y.third - mean * (3 * variance + mean * mean);
    const double r = step * larger(mean, spread - mean);
    const double gap =
        step * (variance * (0.5 + r * r * (1.0 / 24 + r * (1.0 / 96))) - step * skew * (1.0 / 6));
    const double m = step * gap;
    return gap * (1 + m * (m * (1.0 / 3) - 0.5));
}

#endif
