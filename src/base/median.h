/* The middle of some numbers, in linear time. */
#ifndef BREGMAN_BASE_MEDIAN_H
#define BREGMAN_BASE_MEDIAN_H

#include "base/kernels.h"

/* Quickselect: the value that sorting would put at `rank`. Afterwards none before it is greater. */
double bregman_select_rank(double *values, size_t count, size_t rank);
/* The two middle values, the lesser first; one value twice if `count` is odd. It reorders the
 * values, of which there is at least one, and none is NaN. */
struct pair bregman_middle_values(double *values, size_t count);
int bregman_compare_numbers(const void *left, const void *right); /* for qsort */

static inline double median_of(double *values, size_t count) {
    const struct pair middle = bregman_middle_values(values, count);
    return (middle.first + middle.second) / 2;
}

#endif
