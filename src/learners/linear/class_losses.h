/* The logistic and softmax losses. At the prediction they are in doubles, as that loss is reported
 * and its slope is certified. At the eight scores, which only steer, floats are enough. */
#ifndef BREGMAN_LEARNERS_LINEAR_CLASS_LOSSES_H
#define BREGMAN_LEARNERS_LINEAR_CLASS_LOSSES_H

#include "base/exponential.h"
#include "learners/linear/scores.h"

/* c₀ + c₁x + … + c₁₁x¹¹, grouped so that few products wait for each other (Estrin). */
#define FOUR_TERMS(c, x, x2) (((c)[0] + (c)[1] * (x)) + ((c)[2] + (c)[3] * (x)) * (x2))

INLINE double twelve_terms(const double *c, double x) {
    const double x2 = x * x, x4 = x2 * x2;
    return FOUR_TERMS(c, x, x2) + FOUR_TERMS(c + 4, x, x2) * x4 +
           FOUR_TERMS(c + 8, x, x2) * (x4 * x4);
}

/* ---- At the prediction ---- */

/* exp(x) for x ≤ 0, by the method of base/exponential.h. */
INLINE double exp_of_negative(double x) {
    static const double taylor[] = {
        1,          1.0 / 2,     1.0 / 6,      1.0 / 24,      1.0 / 120,      1.0 / 720,
        1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600};
    const double rounder = 0x1.8p52 + 1023;
    if (__builtin_expect(x < -708, 0))
        return 0;
    const double rounded = x * M_LOG2E + rounder, k = rounded - rounder;
    const double r = (x - k * 0x1.62e42fee00000p-1) - k * 0x1.a39ef35793c76p-33;
    const double power = ((lanes)((lane_bits)(lanes){rounded} << 52))[0];
    return power + power * r * twelve_terms(taylor, r);
}

/* ln(1 + x) for 0 ≤ x ≤ 1 is 2·atanh(t), with t = x/(2 + x). These terms in t² are Chebyshev's fit
 * to that over t, which is right to the last bit or two. */
INLINE double log_one_plus(double x) {
    static const double fit[] = {2.0,
                                 0.6666666666666669,
                                 0.3999999999999287,
                                 0.28571428572622926,
                                 0.22222222119103674,
                                 0.18181823422495252,
                                 0.1538444706045997,
                                 0.13336876815743837,
                                 0.11715274668110426,
                                 0.10976616637947494,
                                 0.06980390498332432,
                                 0.16488285931389568};
    const double t = x / (2 + x);
    return t * twelve_terms(fit, t * t);
}

INLINE double logistic_at(double p, double sign, double *gradient) {
    const double small = exp_of_negative(-fabs(p)), margin = p * sign;
    /* 1 or `small`, without a branch that nothing could foresee */
    *gradient = -sign * larger(small, copysign(1, -margin)) / (1 + small);
    return (fabs(margin) - margin) / 2 + log_one_plus(small);
}

/* `gradient` is padded, or NULL. */
INLINE double softmax_at(size_t count, const double *scores, size_t label, double *gradient) {
    lanes greatest = all_lanes(-INFINITY), sums = {0};
    EACH_REGISTER(count,
                  greatest = greater(greatest, only(live, load(scores + i, live), -INFINITY)););
    const double most = most_of(greatest);
    EACH_REGISTER(count, {
        const lanes below = only(live, load(scores + i, live) - most, -INFINITY);
        const lanes share = exponential(below).value;
        sums += share;
        if (gradient)
            store(gradient + i, share);
    });
    const double sum = sum_of(sums);
    for (size_t i = 0; gradient && i < count; i += LANES)
        store(gradient + i, load(gradient + i, LANES) / sum);
    if (gradient)
        gradient[label] -= 1;
    return log(sum) + (most - scores[label]);
}

/* ---- At eight scores. The coefficients are Chebyshev's fits, right to 4·10⁻⁸. ---- */

/* exp(x) for x ≤ 0. Results below 1e-38 become 0. */
INLINE floats rough_exponential(floats x) {
    static const float fit[] = {
        1, 0.5F, 0.166665052F, 0.0416664649F, 0.00836915396F, 0.00139336479F};
    const float rounder = 0x1.8p23F + 127;
    x = greater_of(x, all_floats(-88));
    const floats rounded = x * (float)M_LOG2E + rounder, k = rounded - rounder;
    const floats r = x - k * (float)M_LN2, r2 = r * r;
    const floats power = (floats)((float_bits)rounded << 23);
    return power + power * r * (FOUR_TERMS(fit, r, r2) + (fit[4] + fit[5] * r) * (r2 * r2));
}

/* ln(1 + x) for 0 ≤ x ≤ 1. */
INLINE floats rough_log_one_plus(floats x) {
    static const float fit[] = {1,
                                -0.49999445F,
                                0.333181217F,
                                -0.24835399F,
                                0.190768807F,
                                -0.136022476F,
                                0.0775160866F,
                                -0.0290740646F,
                                0.00512610212F};
    const floats x2 = x * x, x4 = x2 * x2;
    return x * (FOUR_TERMS(fit, x, x2) + (FOUR_TERMS(fit + 4, x, x2) + fit[8] * x4) * x4);
}

/* ln x for x ≥ 1, from its exponent and its digits. */
INLINE floats rough_log(floats x) {
    const float_bits exponent = (float_bits)x >> 23 | (float_bits)all_floats(0x1p23);
    const floats digits = (floats)(((float_bits)x & 0x7FFFFF) | (float_bits)all_floats(1));
    return ((floats)exponent - (0x1p23F + 127)) * (float)M_LN2 + rough_log_one_plus(digits - 1);
}

INLINE void logistic(const struct scores *scores, double sign, struct loss_values *values,
                     struct scores *gradients) {
    EACH_FLOAT_PART(at) {
        const floats p = float_part(scores, at), margin = p * (float)sign, one = all_floats(1);
        const floats small = rough_exponential(-sizes_of(p));
        const floats wrong = greater_of(small, masked(margin < 0, one)) / (1 + small);
        put_part(gradients, at, wrong * (float)-sign);
        put_part(&values->damping, at, wrong / 8);
        put_part(&values->loss, at, greater_of(-margin, all_floats(0)) + rough_log_one_plus(small));
    }
}

/* Both arrays have an entry for each of `count` classes. */
INLINE void softmax(size_t count, const struct scores *scores, size_t label,
                    struct loss_values *values, struct scores *gradients) {
    struct scores most = scores[0], below, sums;
    for (size_t c = 1; c < count; c++)
        EACH_PART(at) store(most.of + at, greater(part(&most, at), part(&scores[c], at)));
    EACH_FLOAT_PART(at) {
        floats sum = {0};
        for (size_t c = 0; c < count; c++) {
            EACH_PART(k) store(below.of + k, part(&scores[c], k) - part(&most, k));
            const floats share = rough_exponential(float_part(&below, at));
            put_part(&gradients[c], at, share);
            sum += share;
        }
        put_part(&sums, at, sum);
        put_part(&values->loss, at, rough_log(sum));
    }
    EACH_PART(at) {
        const lanes inverse = 1 / part(&sums, at);
        for (size_t c = 0; c < count; c++)
            store(gradients[c].of + at, part(&gradients[c], at) * inverse);
        store(values->damping.of + at, add_to(gradients[label].of + at, all_lanes(-1)) / -8);
        add_to(values->loss.of + at, part(&most, at) - part(&scores[label], at));
    }
}

#endif
