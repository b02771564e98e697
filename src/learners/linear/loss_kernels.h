/* Each loss with its gradient and its damping, at a register of scores.  */
#ifndef BREGMAN_LEARNERS_LINEAR_LOSS_KERNELS_H
#define BREGMAN_LEARNERS_LINEAR_LOSS_KERNELS_H

#include "base/exponential.h"
#include "learners/linear/kernels.h"
#include "learners/linear/registers.h"

#include <float.h>

struct loss_lanes {
    lanes loss, gradient, damping;
};

/* ln(1 + x) for 0 ≤ x ≤ 1. It is 2 atanh(x/(2 + x)), or above ½ it is ln 2 + 2 atanh((x − 1)/(x +
 * 3)). Either argument is at most 1/5 in size, so twelve terms of the series are enough. */
INLINE lanes log_one_plus(lanes x) {
    const condition high = is_less(all_lanes(0.5), x);
    const lanes t = where(high, x - 1, x) / where(high, x + 3, x + 2), t2 = t * t, t4 = t2 * t2;
    lanes even = all_lanes(2.0 / 21), odd = all_lanes(2.0 / 23);
    for (int power = 17; power > 0; power -= 4) {
        even = even * t4 + 2.0 / power;
        odd = odd * t4 + 2.0 / (power + 2);
    }
    return t * (even + odd * t2) + where(high, all_lanes(M_LN2), all_lanes(0));
}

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

INLINE struct loss_lanes logistic(lanes p, double sign) {
    const lanes zero = {0}, margin = p * sign, small = exponential(-size_of(p)).value;
    const lanes wrong = where(is_less(margin, zero), all_lanes(1), small) / (1 + small);
    return (struct loss_lanes){greater(-margin, zero) + log_one_plus(small), -sign * wrong,
                               wrong / 8};
}

INLINE struct loss_lanes hinge(lanes p, double sign) {
    const lanes zero = {0}, shortfall = greater(1 - p * sign, zero);
    return (struct loss_lanes){shortfall, where(is_less(zero, shortfall), all_lanes(-sign), zero),
                               all_lanes(0.5)};
}

/* Writes the gradients itself, from place `at` on. */
INLINE struct loss_lanes softmax(size_t count, const struct scores *scores, size_t at, size_t label,
                                 struct scores *gradients) {
    const lanes right = load(scores[label].of + at, LANES);
    lanes most = all_lanes(-INFINITY), sum = {0}, logarithm = {0};
    for (size_t c = 0; c < count; c++)
        most = greater(most, load(scores[c].of + at, LANES));
    for (size_t c = 0; c < count; c++) {
        const lanes share = exponential(load(scores[c].of + at, LANES) - most).value;
        store(gradients[c].of + at, share);
        sum += share;
    }
    const lanes inverse = 1 / sum;
    for (size_t c = 0; c < count; c++)
        store(gradients[c].of + at,
              load(gradients[c].of + at, LANES) * inverse - (double)(c == label));
    for (size_t i = 0; i < LANES; i++)
        logarithm[i] = i > 0 && sum[i] == sum[i - 1] ? logarithm[i - 1] : log(sum[i]);
    return (struct loss_lanes){logarithm + (most - right), load(gradients[0].of + at, LANES),
                               load(gradients[label].of + at, LANES) / -8};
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

INLINE struct loss_lanes of_one_score(const struct loss *loss, lanes p, double label) {
    if (is_squared(loss))
        return squared(p, label);
    if (loss->kind == &bregman_logistic_loss)
        return logistic(p, label);
    if (loss->kind == &bregman_pinball_loss)
        return pinball(p, label, loss->quantile, 1);
    if (loss->kind == &bregman_absolute_loss)
        return pinball(p, label, 0.5, 2);
    if (loss->kind == &bregman_poisson_loss)
        return poisson(p, label);
    return loss->kind == &bregman_hinge_loss ? hinge(p, label) : lane_by_lane(loss, p, label);
}

static double loss_at(const struct loss *loss, size_t count, const double *scores, double label,
                      struct scores *room, double *gradient) {
    for (size_t c = 0; c < count; c++)
        store(room[c].of, all_lanes(scores[c]));
    const struct loss_lanes found = loss->kind == &bregman_softmax_loss
                                        ? softmax(count, room, 0, (size_t)label, room)
                                        : of_one_score(loss, all_lanes(*scores), label);
    for (size_t c = 0; gradient && c < count; c++)
        gradient[c] = c == 0 ? found.gradient[0] : room[c].of[0];
    return found.loss[0];
}

#endif
