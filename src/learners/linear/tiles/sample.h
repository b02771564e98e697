/* A uniform sample of the rows, from which curves and tiles are chosen. These are the user's raw
 * rows, so the sample is never saved. */
#ifndef BREGMAN_LEARNERS_LINEAR_TILES_SAMPLE_H
#define BREGMAN_LEARNERS_LINEAR_TILES_SAMPLE_H

#include "base/generator.h"
#include "learners/linear/kernels.h"

enum { RESERVOIR_ROWS = 2048 };

/* A row's features that are not 0. */
struct keyed_row {
    size_t count;
    double *values;
    uint64_t *keys;
};

/* The categories of one column share a *family*: their namespace, or where that holds several
 * columns, the start of their names too, as in season=1 or "month Mar". */
enum { FAMILIES = 2 };

struct families {
    uint32_t of[FAMILIES];
};

struct sampled_row {
    struct keyed_row features; /* its `values` are the block that holds all three arrays */
    struct families *families;
    struct feedback feedback;
};

/* All zeros is an empty one. Until it is full, it has every row in order. */
struct reservoir {
    struct sampled_row *rows;
    size_t count, offered;
};

/* `features` are the first of `given` that are not 0. False if memory has run out. */
bool bregman_reservoir_offer(struct reservoir *sample, const bregman_row *given,
                             struct keyed_row features, struct feedback feedback,
                             struct generator *generator);
void bregman_reservoir_free(struct reservoir *sample);

#endif
