#include "base/names.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct name_key {
    const char *folded;
    size_t place;
};

static int by_name(const void *left, const void *right) {
    const struct name_key *a = left, *b = right;
    return strcmp(a->folded, b->folded);
}

static int by_name_then_place(const void *left, const void *right) {
    const struct name_key *a = left, *b = right;
    const int order = by_name(a, b);
    return order != 0 ? order : (a->place > b->place) - (a->place < b->place);
}

bool bregman_names_init(struct names *names, const char *const *written, size_t count,
                        struct arena *arena) {
    const char **copies = bregman_allocate(arena, count, 2 * sizeof *copies);
    struct name_key *keys = bregman_allocate(arena, count, sizeof *keys);
    for (size_t i = 0; i < count && !arena->failed; i++) {
        copies[i] = bregman_copy_text(arena, written[i]);
        copies[count + i] = bregman_fold(arena, written[i], strlen(written[i]));
        keys[i] = (struct name_key){copies[count + i], i};
    }
    if (arena->failed)
        return false;
    qsort(keys, count, sizeof *keys, by_name_then_place);
    *names = (struct names){count, copies, copies + count, keys};
    return true;
}

size_t bregman_names_find(const struct names *names, const char *folded) {
    if (names->count == 0)
        return BREGMAN_NOWHERE;
    const struct name_key sought = {folded, 0};
    const struct name_key *key = bsearch(&sought, names->keys, names->count, sizeof *key, by_name);
    return key ? key->place : BREGMAN_NOWHERE;
}

size_t bregman_names_repeated(const struct names *names) {
    for (size_t i = 1; i < names->count; i++)
        if (names->keys[i].folded[0] && by_name(&names->keys[i - 1], &names->keys[i]) == 0)
            return names->keys[i].place;
    return BREGMAN_NOWHERE;
}

bool bregman_patterns_init(struct patterns *patterns, const char *list, struct arena *arena) {
    size_t count = list ? 1 : 0;
    for (const char *at = list; at && *at; at++)
        count += *at == ',';
    const char **folded = bregman_allocate(arena, count, sizeof *folded);
    for (size_t i = 0; i < count && !arena->failed; i++) {
        const size_t length = strcspn(list, ",");
        folded[i] = bregman_fold(arena, list, length);
        list += length + 1;
    }
    *patterns = (struct patterns){arena->failed ? 0 : count, folded};
    return !arena->failed;
}

bool bregman_patterns_match(const struct patterns *patterns, const char *folded) {
    for (size_t i = 0; i < patterns->count; i++)
        if (bregman_pattern_matches(patterns->folded[i], folded))
            return true;
    return false;
}

bool bregman_patterns_name(const struct patterns *patterns, const char *folded) {
    for (size_t i = 0; i < patterns->count; i++)
        if (strcmp(patterns->folded[i], folded) == 0)
            return true;
    return false;
}

bool bregman_is_among(const char *const *list, const char *folded) {
    while (list && *list && !bregman_pattern_matches(*list, folded))
        list++;
    return list && *list;
}
