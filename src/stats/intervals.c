#define _DEFAULT_SOURCE /* lgamma_r, as lgamma writes to a global */
#include "stats/intervals.h"

#include <math.h>

static const double RISK = 0.05, NORMAL_QUANTILE = 1.959963984540054;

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
    int sign = 0;
    const double least = log(RISK) + lgamma_r(ones + 1, &sign) + lgamma_r(zeros + 1, &sign) -
                         lgamma_r(count + 2, &sign);
    for (int side = 0; side < 2; side++) {
        double inside = mean, outside = side;
        for (int step = 0; step < 50; step++) {
            const double p = (inside + outside) / 2;
            *(ones * log(p) + zeros * log1p(-p) >= least ? &inside : &outside) = p;
        }
        ends[side] = outside;
    }
}
