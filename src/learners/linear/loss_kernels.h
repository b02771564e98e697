/* Each loss with its gradient and its damping, at a register of scores. class_losses.h has the two
 * that take logarithms of probabilities. */
#ifndef BREGMAN_LEARNERS_LINEAR_LOSS_KERNELS_H
#define BREGMAN_LEARNERS_LINEAR_LOSS_KERNELS_H

#include "learners/linear/class_losses.h"

#include <float.h>

struct loss_lanes {
    lanes loss, gradient, damping;
};

INLINE struct loss_lanes squared(lanes p, double y) {
    return (struct loss_lanes){(p - y) * (p - y), 2 * (p - y), all_lanes(2)};
}

INLINE struct loss_lanes pinball(lanes p, double y, double tau, double factor) {
    const lanes zero = {0}, miss = p - y;
    const lanes slope = where(is_less(zero, miss), all_lanes(factor * (1 - tau)),
                              where(is_less(miss, zero), all_lanes(-factor * tau), zero));
    return (struct loss_lanes){slope * miss, slope,
                               factor / 2 / greater(size_of(miss), all_lanes(1e-150))};
}

/* eᵈ − 1 − d, for |d| < 1/16. */
INLINE lanes beyond_tangent(lanes d) {
    lanes sum = all_lanes(1);
#pragma GCC unroll 8
    for (int power = 10; power > 2; power--)
        sum = 1 + sum * (d * (1.0 / power));
    return sum * d * d / 2;
}

/* Half the deviance: eᵖ − y + y (ln y − p). It goes on straight past the largest exponent. Near a
 * large count those terms cancel, so there it is y (eᵈ − 1 − d), with d = p − ln y. */
INLINE struct loss_lanes poisson(lanes p, double y) {
    const lanes zero = {0}, capped = lesser(p, all_lanes(LARGEST_EXPONENT));
    const lanes small = exponential(-size_of(capped)).value, d = p - (y > 0 ? log(y) : 0);
    const lanes mean = where(is_less(zero, p), 1 / greater(small, all_lanes(DBL_MIN)), small);
    const condition near = is_less(size_of(d), all_lanes(y > 0 ? 1.0 / 16 : 0));
    const lanes excess = y * beyond_tangent(where(near, d, zero));
    return (struct loss_lanes){where(near, excess, mean * (1 + (p - capped)) - y - y * d),
                               where(near, excess + y * d, mean - y), greater(mean, all_lanes(y))};
}

INLINE struct loss_lanes hinge(lanes p, double sign) {
    const lanes zero = {0}, shortfall = greater(1 - p * sign, zero);
    return (struct loss_lanes){shortfall, where(is_less(zero, shortfall), all_lanes(-sign), zero),
                               all_lanes(0.5)};
}

/* Any other loss of a quantity, from its value and its slope. */
static __attribute__((noinline)) struct loss_lanes lane_by_lane(const struct loss *loss, lanes p,
                                                                double y) {
    struct loss_lanes found = {0};
    for (size_t i = 0; i < LANES; i++) {
        found.loss[i] = loss_value(loss, p[i], y);
        found.gradient[i] = loss_slope(loss, p[i], y);
        found.damping[i] = 0.5 / larger(miss_per_slope(loss, y, fabs(p[i] - y)), 1e-150);
    }
    return found;
}

INLINE struct loss_lanes plain_loss(const struct loss *loss, lanes p, double label) {
    if (is_squared(loss))
        return squared(p, label);
    if (loss->kind == &bregman_pinball_loss)
        return pinball(p, label, loss->quantile, 1);
    if (loss->kind == &bregman_absolute_loss)
        return pinball(p, label, 0.5, 2);
    if (loss->kind == &bregman_poisson_loss)
        return poisson(p, label);
    return loss->kind == &bregman_hinge_loss ? hinge(p, label) : lane_by_lane(loss, p, label);
}

/* At the prediction, for any loss that has one score. */
INLINE double loss_at_one(const struct loss *loss, double p, double label, double *gradient) {
    if (loss->kind == &bregman_logistic_loss)
        return logistic_at(p, label, gradient);
    const struct loss_lanes found = plain_loss(loss, all_lanes(p), label);
    *gradient = found.gradient[0];
    return found.loss[0];
}

#endif
