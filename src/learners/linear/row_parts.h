/* What the two files that fill a row share. */
#ifndef BREGMAN_LEARNERS_LINEAR_ROW_PARTS_H
#define BREGMAN_LEARNERS_LINEAR_ROW_PARTS_H

#include "learners/linear/row.h"

#define ODD_CONSTANT 0x9E3779B97F4A7C15U

/* The inner loops work on copies of the row's and the store's fields, which the compiler can then
 * keep in registers across the stores into the row's arrays. */
#define HOT static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))

static inline void add_slot(struct sparse_row *row, uint32_t slot, double value) {
    if (!row_holds(row, slot)) {
        row->held[slot] = 1;
        row->slots[row->count] = slot;
        row->values[row->count++] = value;
    } else {
        row->repeats[row->repeat_count++] = (struct repeat){value, slot};
    }
}

/* Places the next given feature, whatever it is. */
void bregman_place_any(struct sparse_row *row, const struct store *store, struct store *admitting);

/* ---- crosses.c ---- */

/* Fills the row's `sides`, and adds the most crosses that there can be. False if memory has run
 * out. */
bool bregman_plan_crosses(struct sparse_row *row, const struct recipe *recipe, double *most);
/* The row's features from `start` on stand on these sides of the crosses. */
void bregman_note_stretch(struct sparse_row *row, size_t start, uint64_t sides);
void bregman_add_crosses(struct sparse_row *row, const struct recipe *recipe,
                         const struct store *store, struct store *admitting);
/* Each run of 2 to `ngram` neighbours in a namespace is a feature with the value 1. */
void bregman_add_sequences(struct sparse_row *row, const struct recipe *recipe,
                           const struct store *store, struct store *admitting);

#endif
