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

static inline letters letters_at(const char *text) {
    letters next;
    memcpy(&next, text, sizeof next);
    return next;
}

/* A bit for each byte of a comparison's result. */
static inline uint64_t bits_of_letters(letters passed) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)passed);
#else
    /* Each byte keeps a bit of its own, and a product adds up eight bytes. */
    const letters bits =
        passed & (letters){1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32, 64, -128};
    uint64_t halves[2];
    memcpy(halves, &bits, sizeof halves);
    return halves[0] * 0x0101010101010101U >> 56 | halves[1] * 0x0101010101010101U >> 56 << 8;
#endif
}

/* Bit i says whether byte i passes the test, which is handed `letter` too. */
static inline __attribute__((always_inline)) uint64_t
mask_of(const char stretch[STRETCH], letters (*test)(letters, signed char), char letter) {
    uint64_t mask = 0;
    for (size_t i = 0; i < STRETCH; i += sizeof(letters))
        mask |= bits_of_letters(test(letters_at(stretch + i), (signed char)letter)) << i;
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
