/* The loops of the dense model, built once for each instruction set. */
#ifndef BREGMAN_LEARNERS_BANDIT_KERNELS_H
#define BREGMAN_LEARNERS_BANDIT_KERNELS_H

#include <bregman/linear.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LARGEST_TERM 5.0 /* in size, once a feature is scaled */

struct term {
    uint64_t key;
    double value;
};

/* Welford's running sums, an entry for each column. */
struct moments {
    double *count, *mean, *squares;
};

/* A value may pass its column's fence unseen if it lies from `low` to `high`, and either the time
 * is before `due` or it equals `last`. */
struct gates {
    double *low, *high, *due, *last;
};

/* Vectors, and both sides of a matrix, are padded with zeros to `size`, a multiple of this. */
enum { TILE = 8, TILE_AREA = TILE * TILE };

/* A symmetric matrix keeps the square tiles on and below its diagonal, one after another, so that
 * a pass over it reads memory in order. */
static inline size_t place_in_tiles(size_t row, size_t column) {
    const size_t down = row / TILE, across = column / TILE;
    return ((down * (down + 1) / 2 + across) * TILE + row % TILE) * TILE + column % TILE;
}

struct bandit_kernels {
    /* Lists the columns whose values are not NaN and may not pass. Returns how many there are. */
    size_t (*filter_outliers)(size_t count, const double *x, struct gates gates, double now,
                              size_t *stopped);
    /* x = (x − mean)/deviation, clipped; 0 if x is NaN or the column is constant. */
    void (*standardise)(size_t count, double *x, struct moments moments, bool adapt);
    /* sums[i] = ⟨weights[i], x⟩, or 0 where there are no weights. */
    void (*dots)(size_t count, const double *const *weights, size_t size, const double *x,
                 double *sums);
    /* Turns the arms' sums into scores, sigmoid(sum + hope · doubt), and the scores' gaps into
     * chances. `q` holds the doubts at first, and the chances in the end. */
    void (*weigh_by_gaps)(size_t count, double *sums, double hope, double greed, double *q);

    /* P −= vvᵀ, and then u = Px, in one pass over P's tiles. */
    void (*downdate_and_multiply)(size_t size, double *p, const double *v, const double *x,
                                  double *u);

    /* Returns whether the features came with these keys, but for the last bit. */
    bool (*read_values)(size_t count, const bregman_feature *features, const uint64_t *keys,
                        double *x);
    void (*join_terms)(size_t count, const uint64_t *keys, const double *x, struct term *terms);
    void (*take_values)(size_t count, const struct term *terms, double *x);
};

#endif
