/* Searches 64 bytes at once, so that the work on one cell or word need not wait for the last. */
#ifndef BREGMAN_CLI_IO_STRETCH_H
#define BREGMAN_CLI_IO_STRETCH_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { STRETCH = 64 }; /* a text is padded by so many bytes, as a search may begin at its end */

typedef signed char letters __attribute__((vector_size(16)));

/* Bit i says whether byte i passes the test, which is handed `letter` too. */
static inline __attribute__((always_inline)) uint64_t
mask_of(const char stretch[STRETCH], letters (*test)(letters, signed char), char letter) {
    uint64_t mask = 0;
    for (size_t i = 0; i < STRETCH; i += sizeof(letters)) {
        letters next;
        memcpy(&next, stretch + i, sizeof next);
        const letters passed = test(next, (signed char)letter);
#ifdef __SSE2__
        mask |= (uint64_t)(unsigned)_mm_movemask_epi8((__m128i)passed) << i;
#else
        for (size_t j = 0; j < sizeof passed; j++)
            mask |= (uint64_t)(passed[j] & 1) << (i + j);
#endif
    }
    return mask;
}

/* It reads no further than the text. */
static inline bool is_all_ascii(const char *text, size_t length) {
    letters all[STRETCH / sizeof(letters)] = {{0}};
    size_t at = 0;
    for (; at + STRETCH <= length; at += STRETCH)
#pragma GCC unroll 4
        for (size_t i = 0; i < STRETCH / sizeof(letters); i++) {
            letters next;
            memcpy(&next, text + at + i * sizeof next, sizeof next);
            all[i] |= next;
        }
    uint64_t halves[2];
    all[0] |= all[1] | all[2] | all[3];
    memcpy(halves, all, sizeof halves);
    for (; at < length; at++)
        halves[0] |= (unsigned char)text[at];
    return !((halves[0] | halves[1]) & 0x8080808080808080U);
}

#endif
