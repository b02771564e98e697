/* An example as a rule sees it: distinct slots with their values, n-grams and crosses included. */
#ifndef BREGMAN_LEARNERS_LINEAR_ROW_H
#define BREGMAN_LEARNERS_LINEAR_ROW_H

#include "learners/linear/given.h"
#include "learners/linear/store.h"

enum { MOST_DERIVED = 10000000 };

/* Squares and crosses of values up to this stay finite. */
#define LARGEST_VALUE 1e75

/* Neighbouring features that stand on the same sides of the crosses. */
struct stretch {
    size_t start, end;
    uint64_t sides;
};

struct repeat {
    double value;
    uint32_t slot;
};

struct sparse_row;

struct row_kernels {
    /* Places the given features until one is new to the store or stands twice. */
    void (*place_known)(struct sparse_row *, const struct store *);
    /* Places all that are left before `end`, and notes their keys. */
    void (*place_up_to)(struct sparse_row *, const struct store *, struct store *admitting,
                        size_t end);
};

/* All zeros but for its kernels is a row that is ready for use. */
struct sparse_row {
    const struct row_kernels *kernels;
    size_t count;
    uint32_t *slots;
    double *values;  /* NaN where missing */
    size_t named;    /* the bias, if any, comes first; then up to here the example's own features */
    size_t in_order; /* up to here, the i-th has the slot BIAS_SLOT + i */
    size_t zeroed;   /* from `count` up to here the values are 0 */
    uint32_t used;   /* a bit for each rule that made a cross, and `sequenced` for the n-grams */
    bool sequenced;
    size_t most_derived; /* the n-grams and crosses that it can have */
    bool has_gaps;       /* a value is missing */

    const bregman_row *given;
    size_t placed;       /* how many of its features have been dealt with */
    bool has_odd_values; /* among those: missing, or too large */
    bool can_stand;      /* all were known and plain, so what was placed will serve again */

    /* A byte for each slot, which is 1 if it is in the row: bits would make neighbours wait for
     * each other. The idle slot is always held, so one test finds what is new or stands twice. */
    uint8_t *held;
    size_t held_size;
    size_t
        unheld; /* so many thin crosses after `named` are not marked there, and may stand twice */
    struct repeat *repeats; /* values that wait to be added to their slot's first */
    size_t repeat_count;
    uint32_t *repeat_index;

    uint64_t *keys;  /* of the example's own features */
    uint64_t *sides; /* for each run of them that share a namespace; not in the arena */
    size_t side_room;
    struct stretch *stretches;
    size_t stretch_count;
    float *notes; /* NOTES pairs for each slot, which one pass of a rule leaves for the next */
    size_t room, value_room; /* for slots, and for the values that may share them */
    struct arena arena;
};

enum { NOTES = 3 };

/* How far ahead in a row records are fetched. The arrays have this much room to spare. */
enum { LOOKAHEAD = 64, AT_ONCE = 128 };

/* For a value above LARGEST_VALUE. */
bregman_status bregman_refuse_value(const bregman_feature *feature, bregman_error *error);

/* Checks the features, makes room for them and for `extra` more slots, and places them as far as
 * they are known. `given` must last until the row is filled. */
bregman_status bregman_row_prepare(struct sparse_row *row, const struct recipe *recipe,
                                   const struct store *store, const bregman_row *given,
                                   size_t extra, bregman_error *error);
/* Prepares it once more, if `given` is still its features and that takes no work. */
static inline bool repeat_row(struct sparse_row *row, const bregman_row *given, size_t extra) {
    if (row->given != given || !row->can_stand || row->named + extra + LOOKAHEAD > row->room)
        return false;
    row->count = row->named;
    return true;
}

void bregman_row_complete(struct sparse_row *row, const struct recipe *recipe,
                          const struct store *store, struct store *admitting);

/* Fills a prepared row. New features are admitted to `admitting`, which is the store itself with
 * room reserved, or else are left out, if it is NULL. */
static inline void fill_row(struct sparse_row *row, const struct recipe *recipe,
                            const struct store *store, struct store *admitting) {
    if (row->placed < row->given->count || row->most_derived > 0)
        bregman_row_complete(row, recipe, store, admitting);
}

static inline bool row_holds(const struct sparse_row *row, uint32_t slot) {
    return row->held[slot];
}

#endif
