/* The values that a reward or a loss may take, and their map onto rewards in [0, 1]. */
#ifndef BREGMAN_STATS_RANGE_H
#define BREGMAN_STATS_RANGE_H

#include "base/error.h"

#include <math.h>

#define LARGEST_REWARD 1e100 /* so that sums of squares stay finite */

struct range {
    double low, high;
    bool losses;   /* whether lower is better */
    bool declared; /* if not, a log may widen it */
};

static inline bool is_range(struct range range) {
    return range.high - range.low >= 1 / LARGEST_REWARD &&
           fmax(-range.low, range.high) <= LARGEST_REWARD;
}

static inline double unit_reward(struct range range, double value) {
    return (range.losses ? range.high - value : value - range.low) / (range.high - range.low);
}

static inline double clamped(struct range range, double value) {
    return fmin(fmax(value, range.low), range.high);
}

/* Twice as wide, on the side of a value that lies outside. */
static inline struct range doubled_toward(struct range range, double value) {
    const double width = range.high - range.low;
    if (value > range.high)
        range.high += width;
    else
        range.low -= width;
    return range;
}

/* The range that a log with this value has. */
static inline struct range widened(struct range range, double value) {
    if (!range.declared && fabs(value) <= LARGEST_REWARD) {
        range.low = fmin(range.low, value);
        range.high = fmax(range.high, value);
    }
    return range;
}

#endif
