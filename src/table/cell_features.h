/* The features of a cell that is more than a number or a category: free text, a date, a time of
 * day, or a missing value. All are in the column's namespace. */
#ifndef BREGMAN_TABLE_CELL_FEATURES_H
#define BREGMAN_TABLE_CELL_FEATURES_H

#include "table/feature_kinds.h"

#include <bregman/linear.h>

/* No word has brackets, so none is taken for it. */
#define MISSING_FEATURE "(missing)"

/* A list that grows. It starts with its arena, and otherwise zeros. */
struct cell_features {
    struct arena *arena;
    bregman_feature *items;
    size_t count, room;
    char *letters; /* of the words, which last until the list is cleared */
    size_t letters_used, letter_room;
    uint32_t *marks; /* a hash table of one cell's words */
    size_t mark_room;
};

static inline void clear_features(struct cell_features *features) {
    features->count = features->letters_used = 0;
}

/* If memory runs out, these leave features out, and the arena remembers. */
void bregman_add_feature(struct cell_features *features, bregman_feature feature);
/* `within` is the key of `space`. Returns false, and adds nothing, if the cell is a plain category:
 * one of that kind, or text that is no time among times. */
bool bregman_add_cell(struct cell_features *features, enum feature_kind kind, const char *space,
                      uint64_t within, const char *text);

/* NaN for a number, and MISSING_FEATURE if the blank is to be `flagged`. */
void bregman_add_missing(struct cell_features *features, enum feature_kind kind, const char *space,
                         uint64_t within, bool flagged);

/* The most that a cell can add. `text` may be NULL. */
size_t bregman_most_features(enum feature_kind kind, const char *text);

#endif
