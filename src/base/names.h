/* Names of columns and experts, which match whatever their case and outer spaces. */
#ifndef BREGMAN_BASE_NAMES_H
#define BREGMAN_BASE_NAMES_H

#include "base/arena.h"

#include <bregman/bregman.h>

/* A fixed list of names that can be searched. */
struct names {
    size_t count;
    const char **written, **folded; /* in order */
    size_t *slots, mask;            /* a hash table of their places */
    size_t repeated;
};

/* Copies the names. False if memory has run out. */
bool bregman_names_init(struct names *names, const char *const *written, size_t count,
                        struct arena *arena);
/* The place of a name that is already folded, or BREGMAN_NOWHERE. */
size_t bregman_names_find(const struct names *names, const char *folded);
/* The later place of a name that stands twice, or BREGMAN_NOWHERE. Empty names do not count. */
size_t bregman_names_repeated(const struct names *names);

/* A list such as "a,model_*", where * stands for any run of characters. */
struct patterns {
    size_t count;
    const char **folded;
};

/* A NULL list is an empty one. False if memory has run out. */
bool bregman_patterns_init(struct patterns *patterns, const char *list, struct arena *arena);
bool bregman_patterns_match(const struct patterns *patterns, const char *folded);
/* Whether one of them is this name in full, taking * as a plain character. */
bool bregman_patterns_name(const struct patterns *patterns, const char *folded);
/* As bregman_patterns_match, for a constant list that ends with NULL, or is NULL. */
bool bregman_is_among(const char *const *list, const char *folded);

#endif
