#include "stats/intervals.h"

#include <math.h>

static const double RISK = 0.05, NORMAL_QUANTILE = 1.959963984540054;

/* Stirling's series, once x has been raised to where it is good. libm's lgamma writes to a global.
 */
double bregman_log_gamma(double x) {
    double product = 1;
    while (x < 16)
        product *= x++;
    const double series = (1 - (1 - 2 / (7 * x * x)) / (30 * x * x)) / (12 * x);
    return (x - 0.5) * log(x) - x + log(2 * M_PI) / 2 + series - log(product);
}

void bregman_score_interval(double count, double mean, double ends[2]) {
    const double pull = NORMAL_QUANTILE * NORMAL_QUANTILE / count;
    const double reach = sqrt(pull * (fmax(mean * (1 - mean), 0) + pull / 4));
    ends[0] = fmax((mean + pull / 2 - reach) / (1 + pull), 0);
    ends[1] = fmin((mean + pull / 2 + reach) / (1 + pull), 1);
}

/* The p whose likelihood is at least RISK times the average over all p, which is a beta function.
 * The ratio of the two is a supermartingale for any values in [0, 1] whose mean is p. */
void bregman_anytime_interval(double count, double mean, double ends[2]) {
    const double ones = count * mean, zeros = count - ones;
    const double least = log(RISK) + bregman_log_gamma(ones + 1) + bregman_log_gamma(zeros + 1) -
                         bregman_log_gamma(count + 2);
    for (int side = 0; side < 2; side++) {
        double inside = mean, outside = side;
        for (int step = 0; step < 50; step++) {
            const double p = (inside + outside) / 2;
            *(ones * log(p) + zeros * log1p(-p) >= least ? &inside : &outside) = p;
        }
        ends[side] = outside;
    }
}

/* P(a, x) = xᵃ e⁻ˣ/Γ(a + 1) · (1 + x/(a + 1) + x²/((a + 1)(a + 2)) + …) */
static double mass_below(double shape, double x) {
    double sum = 1, term = 1;
    for (int n = 1; term > 1e-16 * sum; n++) {
        term *= x / (shape + n);
        sum += term;
    }
    return sum * exp(shape * log(x) - x - bregman_log_gamma(shape + 1));
}

double bregman_gamma_end(double mean, double variance, enum tail tail) {
    if (!(mean > 0 && variance > 0))
        return mean;
    const double shape = mean / variance * mean;
    if (shape > 1e5) /* Wilson and Hilferty 1931 */
        return mean * pow(1 - 1 / (9 * shape) + (int)tail * NORMAL_QUANTILE / (3 * sqrt(shape)), 3);
    double low = 0, high = shape + 5 * sqrt(shape) + 5;
    for (int step = 0; step < 60; step++) {
        const double middle = (low + high) / 2;
        *(mass_below(shape, middle) < 0.5 + (int)tail * 0.475 ? &low : &high) = middle;
    }
    return low * mean / shape;
}
