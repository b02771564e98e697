/* The word kernels for any processor. Without wide registers it is quickest to read each word as
 * soon as it is found. */
#include "word_kernels.h"

#include "words.h"

/* The places of blanks, colons, bars and line ends, in turn. */
struct breaks {
    size_t stretch;
    uint64_t left;
};

static inline letters are_breaks(letters next, signed char colon) {
    return (next == colon) | (next == ' ') | (next == '\t') | (next == '|') | (next == '\n');
}

static inline __attribute__((always_inline)) size_t next_break(const char *text,
                                                               struct breaks *breaks) {
    while (!breaks->left)
        breaks->left = mask_of(text + (breaks->stretch += STRETCH), are_breaks, ':');
    const size_t found = breaks->stretch + (size_t)__builtin_ctzll(breaks->left);
    breaks->left &= breaks->left - 1;
    return found;
}

/* A plain word is completed here, and its edges are 0 and the end of its name. */
static size_t split(struct words *words, size_t at, const struct space *its_space) {
    const struct entries to = words->to;
    const struct space space = *its_space;
    char *text = words->text;
    struct breaks breaks = {at - STRETCH, 0};
    size_t count = words->count, last = 0;
    do {
        const size_t end = last = next_break(text, &breaks);
        number_word number = {1, text};
        if (text[end] == ':')
            number = number_at(text + end + 1);
        while (text[last] == ':')
            last = next_break(text, &breaks);
        to.names[count] = (bregman_name){space.name, text + at};
        if (__builtin_expect(number.end && end > at, 1)) {
            to.keys[count] = bregman_feature_key(space.key, text + at, end - at);
            to.values[count] = space.scale * number.value;
            words->edges[2 * count] = 0;
            words->edges[2 * count++ + 1] = (uint32_t)end;
        } else if (last > at) {
            to.keys[count] = space.key;
            to.values[count] = space.scale;
            words->edges[2 * count] = (uint32_t)at;
            words->edges[2 * count++ + 1] = (uint32_t)last;
        }
        at = last + 1;
    } while (is_blank(text[last]) && count < WORDS_AT_ONCE);
    words->count = count;
    return last;
}

static size_t end_names(struct words *words, uint8_t others[WORD_ROOM]) {
    char *text = words->text;
    size_t other_count = 0;
    for (size_t i = 0, count = words->count; i < count; i++)
        if (words->edges[2 * i] == 0)
            text[words->edges[2 * i + 1]] = '\0';
        else
            others[other_count++] = (uint8_t)i;
    return other_count;
}

const struct word_kernels portable_word_kernels = {split, end_names};

size_t list_word_kernels(const struct word_kernels *kernels[3]) {
    size_t count = 0;
    kernels[count++] = &portable_word_kernels;
#ifdef X86_WORD_KERNELS
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        kernels[count++] = &avx2_word_kernels;
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq"))
        kernels[count++] = &avx512_word_kernels;
#endif
    return count;
}
