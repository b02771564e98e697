/* Curves and tiles see a number only through its *rank*: the share of the sample that lay below it.
 * So no unit, skew or outlier matters to them. Categories are evenly spaced. */
#ifndef BREGMAN_LEARNERS_LINEAR_TILES_RANKS_H
#define BREGMAN_LEARNERS_LINEAR_TILES_RANKS_H

#include "learners/linear/tiles/sample.h"

/* Ranks lie between 0 and RANKS. */
enum { RANKS = 256, MISSING_RANK = 2 * RANKS, MOST_KNOTS = 64, MOST_RANKED_COLUMNS = 1024 };

/* Every field is a word, as they are saved in one piece. */
struct ranked_column {
    uint64_t knot_count; /* 0 for categories */
    uint64_t key_count;  /* 1 for numbers */
    uint64_t has_curve;
    uint64_t keys[MOST_KNOTS];                   /* other categories have the rank 0 */
    double knots[MOST_KNOTS], ranks[MOST_KNOTS]; /* both rise; ranks between are interpolated */
};

/* Numbers for keys, by open addressing. An entry with the number 0 is empty. */
struct key_index {
    struct key_entry {
        uint64_t key;
        size_t number;
    } * entries;
    size_t mask;
};

static inline bool start_key_index(struct key_index *index, size_t most, struct arena *arena) {
    for (index->mask = 3; index->mask < 3 * most;)
        index->mask = 2 * index->mask + 1;
    index->entries = bregman_allocate(arena, index->mask + 1, sizeof *index->entries);
    return index->entries;
}

/* The key's entry, or the empty one where it would go. */
static inline struct key_entry *entry_for(struct key_index index, uint64_t key) {
    for (size_t at = key;; at++) {
        struct key_entry *entry = &index.entries[at & index.mask];
        if (entry->key == key || entry->number == 0)
            return entry;
    }
}

struct ranking {
    struct ranked_column *columns;
    size_t count;
    struct key_index index;
};

/* Both are false if memory has run out. The first, in survey.c, finds the sample's columns. */
bool bregman_survey_columns(struct ranking *ranking, const struct reservoir *sample,
                            struct arena *arena);
bool bregman_index_columns(struct ranking *ranking, struct arena *arena);

/* Gives each column's rank in the row. */
void bregman_rank_row(const struct ranking *ranking, struct keyed_row row, double *ranks);

/* Sets a column's knots from its values in the sample, which it sorts. */
void bregman_place_knots(struct ranked_column *column, double *values, size_t count);

/* Whether a column that was read is one that could have been made. */
bool bregman_is_sound_column(const struct ranked_column *column);

#endif
