/* The features that one stage adds to a row, all of them functions of its columns' ranks.
 *
 * A *curve* is a set of hat functions on one column, of which two are not 0. Their weights join up
 * to a broken line. Each column has a coarse curve, which learns quickly, and a fine one.
 *
 * A *tiling* cuts a few columns into equal pieces, shifted by a random fraction. The *tile* in
 * which the row lies is a feature with the value 1. Overlapping tilings add up to a smooth function
 * of several columns: this is tile coding (Sutton 1996), or random binning (Rahimi and Recht 2007).
 */
#ifndef BREGMAN_LEARNERS_LINEAR_TILES_LAYER_H
#define BREGMAN_LEARNERS_LINEAR_TILES_LAYER_H

#include "learners/linear/tiles/ranks.h"

enum { MOST_AXES = 6, MOST_CURVED = 64, FEATURES_A_CURVED_COLUMN = 4 };

struct axis {
    uint16_t column;
    uint8_t pieces; /* MOST_KNOTS of them keep all categories apart */
    uint8_t shift;  /* in 256ths of a piece */
};

struct tiling {
    uint64_t axis_count;
    struct axis axes[MOST_AXES];
};

/* Missing cells have a piece of their own. */
static inline uint32_t piece_along(struct axis axis, uint16_t rank) {
    return (uint16_t)(rank * axis.pieces + axis.shift) / RANKS;
}

struct layer {
    uint64_t name; /* a hash of the rest, from which its features get their keys */
    struct ranking ranking;
    struct tiling *tilings;
    size_t tiling_count;
};

size_t bregman_curved_columns(const struct layer *layer);

static inline size_t most_features_of(const struct layer *layer) {
    return layer->tiling_count +
           FEATURES_A_CURVED_COLUMN * lesser_size(layer->ranking.count, MOST_CURVED);
}

/* Appends the layer's features to `row`, given the features that the row came with. */
void bregman_lay_over(const struct layer *layer, struct keyed_row own, struct keyed_row *row);

/* Copies the layer into the arena, without the columns that it does not use, and names it. False if
 * memory has run out. */
bool bregman_keep_layer(struct layer *kept, const struct layer *layer, struct arena *arena);

void bregman_layer_archive(struct layer *layer, struct archive *archive, struct arena *arena);

#endif
