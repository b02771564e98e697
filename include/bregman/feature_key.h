/* The hash of features' names. It is part of the saved format, so its values must never change.
 *
 * Most names are under 16 bytes, where a call of XXH64 would take as long as all the rest of
 * reading them. This takes a name eight bytes at a time, the last eight overlapping if need be.
 * Each step, a multiplication by an odd number and a shift, is one-to-one. */
#ifndef BREGMAN_FEATURE_KEY_H
#define BREGMAN_FEATURE_KEY_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t bregman_key_word(const char *bytes, size_t size) {
    uint64_t word = 0; /* the library is built for little-endian processors only */
    memcpy(&word, bytes, size);
    return word;
}

static inline uint64_t bregman_key_step(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0xD6E8FEB86659FD93U;
    return hash ^ hash >> 29;
}

/* The last eight bytes or, of a shorter text, all of them, without reading past either end. */
static inline uint64_t bregman_key_last_word(const char *text, size_t length) {
    const char *end = text + length;
    if (length >= 8)
        return bregman_key_word(end - 8, 8);
    if (length >= 4)
        return bregman_key_word(text, 4) | bregman_key_word(end - 4, 4) << 32;
    if (length == 0)
        return 0;
    return bregman_key_word(text, 1) | bregman_key_word(text + length / 2, 1) << 8 |
           bregman_key_word(end - 1, 1) << 16;
}

/* A feature's key is bregman_feature_key(bregman_feature_key(0, space), name), with their lengths.
 * It needs no model, so other threads can work it out ahead, or once for each column. */
static inline uint64_t bregman_feature_key(uint64_t within, const char *text, size_t length) {
    const uint64_t last = bregman_key_last_word(text, length);
    if (length >= 8) {
        const char *end = text + length;
        do {
            within = bregman_key_step(within, bregman_key_word(text, 8));
            text += 8;
        } while (end - text > 8);
    }
    return bregman_key_step(bregman_key_step(within, last), length + 1);
}

#endif
