/* Each loss with its gradient and its damping, at a register of scores. Part of kernels.c. */
#ifndef BREGMAN_LEARNERS_LINEAR_LOSS_KERNELS_H
#define BREGMAN_LEARNERS_LINEAR_LOSS_KERNELS_H

#include "base/exponential.h"
#include "learners/linear/kernels.h"
#include "learners/linear/registers.h"

#include <float.h>

struct judged {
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

INLINE struct judged squared(lanes p, double y) {
    return (struct judged){(p - y) * (p - y), 2 * (p - y), all_lanes(2)};
}

INLINE struct judged pinball(lanes p, double y, double tau, double factor) {
    const lanes zero = {0}, miss = p - y;
    const lanes slope = where(is_less(zero, miss), all_lanes(factor * (1 - tau)),
                              where(is_less(miss, zero), all_lanes(-factor * tau), zero));
    return (struct judged){slope * miss, slope,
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
INLINE struct judged poisson(lanes p, double y) {
    const lanes zero = {0}, capped = lesser(p, all_lanes(LARGEST_EXPONENT));
    const lanes small = exponential(-size_of(capped)).value, d = p - (y > 0 ? log(y) : 0);
    const lanes mean = where(is_less(zero, p), 1 / greater(small, all_lanes(DBL_MIN)), small);
    const condition near = is_less(size_of(d), all_lanes(y > 0 ? 1.0 / 16 : 0));
    const lanes excess = y * beyond_tangent(where(near, d, zero));
    return (struct judged){where(near, excess, mean * (1 + (p - capped)) - y - y * d),
                           where(near, excess + y * d, mean - y), greater(mean, all_lanes(y))};
}

INLINE struct judged logistic(lanes p, double sign) {
    const lanes zero = {0}, margin = p * sign, small = exponential(-size_of(p)).value;
    const lanes wrong = where(is_less(margin, zero), all_lanes(1), small) / (1 + small);
    return (struct judged){greater(-margin, zero) + log_one_plus(small), -sign * wrong, wrong / 8};
}

INLINE struct judged hinge(lanes p, double sign) {
    const lanes zero = {0}, shortfall = greater(1 - p * sign, zero);
    return (struct judged){shortfall, where(is_less(zero, shortfall), all_lanes(-sign), zero),
                           all_lanes(0.5)};
}

/* Writes the gradients itself, from place `at` on. */
INLINE struct judged softmax(size_t count, const struct scores *scores, size_t at, size_t label,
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
    return (struct judged){logarithm + (most - right), load(gradients[0].of + at, LANES),
                           load(gradients[label].of + at, LANES) / -8};
}

/* `gradients` may be `scores`. */
INLINE struct judged judge_from(size_t at, struct loss loss, size_t count,
                                const struct scores *scores, double label,
                                struct scores *gradients) {
    const lanes p = load(scores->of + at, LANES);
    switch (loss.kind) {
    case SQUARED:
        return squared(p, label);
    case PINBALL:
        return pinball(p, label, loss.tau, loss.factor);
    case POISSON:
        return poisson(p, label);
    case LOGISTIC:
        return logistic(p, label);
    case HINGE:
        return hinge(p, label);
    default:
        return softmax(count, scores, at, (size_t)label, gradients);
    }
}

struct loss_values {
    struct scores loss;
    struct scores damping; /* the curvature that a rate's step allows for */
};

/* The loss at eight places at once. Both arrays have an entry for each of `count` scores. */
static void judge(struct loss loss, size_t count, const struct scores *scores, double label,
                  struct loss_values *values, struct scores *gradients) {
    for (size_t at = 0; at < EIGHT; at += LANES) {
        const struct judged judged = judge_from(at, loss, count, scores, label, gradients);
        store(values->loss.of + at, judged.loss);
        store(values->damping.of + at, judged.damping);
        store(gradients->of + at, judged.gradient);
    }
}

static double loss_at(struct loss loss, size_t count, const double *scores, double label,
                      struct scores *room, double *gradient) {
    for (size_t c = 0; c < count; c++)
        store(room[c].of, all_lanes(scores[c]));
    const struct judged judged = judge_from(0, loss, count, room, label, room);
    for (size_t c = 0; gradient && c < count; c++)
        gradient[c] = c == 0 ? judged.gradient[0] : room[c].of[0];
    return judged.loss[0];
}

#endif
