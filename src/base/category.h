/* The key of a category, which is the same in any letter case. */
#ifndef BREGMAN_BASE_CATEGORY_H
#define BREGMAN_BASE_CATEGORY_H

#include <bregman/feature_key.h>

/* bregman_feature_key of the text as bregman_fold_case leaves it. */
uint64_t bregman_key_of_folded(uint64_t within, const char *text, size_t length);

/* Lowers eight bytes of ASCII at once: a sum carries into the top bit of those from A to Z. */
static inline uint64_t lower_word(uint64_t word) {
    const uint64_t ones = 0x0101010101010101U;
    return word | ((word + (0x80 - 'A') * ones) & ~(word + (0x7F - 'Z') * ones) & 0x80 * ones) >> 2;
}

/* The same. It follows bregman_feature_key step by step, so that ASCII needs no copy. */
static inline uint64_t category_key(uint64_t within, const char *text, size_t length) {
    const char *next = text, *end = text + length;
    const uint64_t last = bregman_key_last_word(text, length);
    uint64_t hash = within, all = 0;
    if (length >= 8) {
        do {
            const uint64_t word = bregman_key_word(next, 8);
            all |= word;
            hash = bregman_key_step(hash, lower_word(word));
            next += 8;
        } while (end - next > 8);
    }
    if ((all | last) & 0x8080808080808080U)
        return bregman_key_of_folded(within, text, length);
    return bregman_key_step(bregman_key_step(hash, lower_word(last)), length + 1);
}

#endif
