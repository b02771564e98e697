#include "base/names.h"

#include "base/checksum.h"
#include "base/text.h"

#include <string.h>

/* Holds the name's place plus 1, or else the 0 where that would go. */
static size_t *find_slot(const struct names *names, const char *folded) {
    for (size_t at = bregman_xxh64(folded, strlen(folded), 0);; at++) {
        size_t *slot = &names->slots[at & names->mask];
        if (*slot == 0 || strcmp(names->folded[*slot - 1], folded) == 0)
            return slot;
    }
}

bool bregman_names_init(struct names *names, const char *const *written, size_t count,
                        struct arena *arena) {
    size_t mask = 1;
    while (mask / 2 < count)
        mask = 2 * mask + 1;
    const char **copies = bregman_allocate(arena, count, 2 * sizeof *copies);
    size_t *slots = bregman_allocate(arena, mask + 1, sizeof *slots);
    for (size_t i = 0; i < count && !arena->failed; i++) {
        copies[i] = bregman_copy_text(arena, written[i]);
        copies[count + i] = bregman_fold(arena, written[i], strlen(written[i]));
    }
    if (arena->failed)
        return false;
    *names = (struct names){count, copies, copies + count, slots, mask, BREGMAN_NOWHERE};
    for (size_t i = 0; i < count; i++) {
        size_t *slot = find_slot(names, names->folded[i]);
        if (*slot == 0)
            *slot = i + 1;
        else if (names->folded[i][0] && names->repeated == BREGMAN_NOWHERE)
            names->repeated = i;
    }
    return true;
}

size_t bregman_names_find(const struct names *names, const char *folded) {
    return names->count > 0 ? *find_slot(names, folded) - 1 : BREGMAN_NOWHERE;
}

size_t bregman_names_repeated(const struct names *names) {
    return names->count > 0 ? names->repeated : BREGMAN_NOWHERE;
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
