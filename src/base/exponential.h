/* The exponential function on a vector register. */
#ifndef BREGMAN_BASE_EXPONENTIAL_H
#define BREGMAN_BASE_EXPONENTIAL_H

#include "base/lanes.h"

struct exponential {
    lanes value, less_one;
};

/* exp(r) − 1 for |r| ≤ (ln 2)/2, where twelve terms of Taylor's series are right to the last bit or
 * two. Even and odd terms go apart, for two short chains instead of one long one. */
INLINE lanes small_exponential_less_one(lanes r) {
    const lanes r2 = r * r;
    lanes even = r2 * (1.0 / 479001600) + 1.0 / 3628800, odd = r2 * (1.0 / 39916800) + 1.0 / 362880;
    even = even * r2 + 1.0 / 40320;
    odd = odd * r2 + 1.0 / 5040;
    even = even * r2 + 1.0 / 720;
    odd = odd * r2 + 1.0 / 120;
    even = even * r2 + 1.0 / 24;
    odd = odd * r2 + 1.0 / 6;
    even = even * r2 + 1.0 / 2;
    return (odd * r + even) * r2 + r;
}

/* exp(x) for x ≤ 0. With x = k ln 2 + r it is 2ᵏ exp(r). Results below 1e-307 become 0. */
INLINE struct exponential exponential(lanes x) {
    /* Adding 1.5 · 2⁵² rounds to a whole number, and leaves k + 1023 in the lowest bits. */
    const double rounder = 0x1.8p52 + 1023;
    const double log2_e = 0x1.71547652b82fep0;
    const double ln2_head = 0x1.62e42fee00000p-1, ln2_tail = 0x1.a39ef35793c76p-33;
    x = greater(x, all_lanes(-709));
    const lanes rounded = x * log2_e + rounder, k = rounded - rounder;
    const lanes series = small_exponential_less_one((x - k * ln2_head) - k * ln2_tail);
    const lanes power = (lanes)((lane_bits)rounded << 52); /* 2ᵏ, or 0 at k = −1023 */
    return (struct exponential){power * series + power, power * series + (power - 1)};
}

#endif
