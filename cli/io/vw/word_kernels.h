/* Splits the namespaces of VW text into words, and reads the plain ones several at once. Among
 * those are names of up to 15 bytes, alone or with a colon and a short decimal number. */
#ifndef BREGMAN_CLI_IO_VW_WORD_KERNELS_H
#define BREGMAN_CLI_IO_VW_WORD_KERNELS_H

#include "example_text.h"
#include "io/stretch.h"

/* Entries are written up to SPARE_WORDS past the last word. */
enum {
    WORDS_AT_ONCE = 192,
    SPARE_WORDS = 8,
    WORD_ROOM = WORDS_AT_ONCE + STRETCH / 2 + SPARE_WORDS
};

struct space {
    const char *name;
    uint64_t key;
    double scale;
};

/* Words that wait to be read. Places count from the start of the text. */
struct words {
    char *text;
    struct entries to; /* where the first of them goes */
    size_t count;
    uint32_t edges[2 * WORD_ROOM + STRETCH]; /* each word's start and end */
};

struct word_kernels {
    /* Adds words from `at`, which follows a blank, until there are WORDS_AT_ONCE. Their entries get
     * their names, and, unless they are plain, their namespace's key and scale. Returns the place
     * of the | or \n that ends the namespace, or else of the blank after the last word. */
    size_t (*split)(struct words *words, size_t at, const struct space *space);
    /* Completes the entries of the plain words, and ends their names. Lists the other words, whose
     * entries it leaves alone, and returns their number. */
    size_t (*read)(struct words *words, uint8_t others[WORD_ROOM]);
};

extern const struct word_kernels portable_word_kernels, avx2_word_kernels, avx512_word_kernels;

/* Those that this processor can run, the portable ones first and the fastest last. */
size_t list_word_kernels(const struct word_kernels *kernels[3]);

#endif
