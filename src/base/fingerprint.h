/* Knows a row of numbers again, in a way that is the same on every machine. */
#ifndef BREGMAN_BASE_FINGERPRINT_H
#define BREGMAN_BASE_FINGERPRINT_H

#include <math.h>
#include <stdint.h>
#include <string.h>

/* It is 0 if all are missing, and missing ones at the end do not change it. */
static inline uint64_t fingerprint_of(size_t count, const double *values) {
    while (count > 0 && isnan(values[count - 1]))
        count--;
    uint64_t print = 0;
    for (size_t k = 0; k < count; k++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[k], sizeof bits);
        print = (print ^ print >> 29 ^ (isnan(values[k]) ? 1 : bits)) * 0x9E3779B97F4A7C15U + 1;
    }
    return count > 0 ? print | 1 : 0;
}

#endif
