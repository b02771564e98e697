/* The features of a linear model's examples as parallel arrays, which is how the learner reads
 * them. A reader that writes this form saves the model a copy, and a matrix is read where it lies.
 *
 * UNSTABLE, as <bregman/host.h> is. */
#ifndef BREGMAN_ROWS_H
#define BREGMAN_ROWS_H

#include <bregman/linear.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *space, *name; /* NULL is "" */
} bregman_name;

/* Each array has `count` entries, and rows may share any of them. */
typedef struct {
    size_t count;
    const double *values;

    const uint64_t *keys;      /* bregman_feature_key's; NULL for a row of a matrix */
    const bregman_name *names; /* read only for new features, crosses, n-grams and errors */

    /* For a matrix, whose column 7 is the feature "7". `slots` is the model's note of where each
     * column's weights lie: it starts as zeros, has a place for every column, and serves one model
     * for good. Without it, every entry's name is hashed. */
    const size_t *columns;
    uint32_t *slots;
} bregman_row;

/* The i-th feature of a row that has keys. */
static inline bregman_feature bregman_feature_at(const bregman_row *row, size_t i) {
    const bregman_feature feature = {row->names[i].space, row->names[i].name, row->values[i],
                                     row->keys[i]};
    return feature;
}

#ifdef __cplusplus
}
#endif

#endif
