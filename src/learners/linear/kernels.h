/* The losses, the default rule's round and the sums, built once for each instruction set. */
#ifndef BREGMAN_LEARNERS_LINEAR_KERNELS_H
#define BREGMAN_LEARNERS_LINEAR_KERNELS_H

#include "learners/linear/row.h"

#include <string.h>

/* The places of the eight scores. The six rates come first. */
enum { STEADY = 1, FASTEST = 5, AVERAGE = 6, SAFEGUARD = 7, RATE_COUNT = 6, EIGHT = 8 };

struct scores {
    double of[EIGHT];
};

/* ---- Losses ---- */

enum loss_kind { SQUARED, PINBALL, POISSON, LOGISTIC, HINGE, SOFTMAX };

/* A label is a quantity, a sign (±1) or a class's number. */
struct loss {
    enum loss_kind kind;
    double tau, factor; /* pinball's; the absolute loss is twice pinball:0.5 */
};

static inline bool is_quantity(struct loss loss) {
    return loss.kind <= POISSON;
}

/* exp of any score up to this can be squared. */
#define LARGEST_EXPONENT 200.0

struct learner;
struct least_squares;
struct factor;
struct block_of_rows;

struct lesson {
    double label, weight, initial;
};

struct linear_kernels {
    /* The loss at `count` scores. `room` has an entry for each; `gradient` may be NULL. */
    double (*loss_at)(struct loss loss, size_t count, const double *scores, double label,
                      struct scores *room, double *gradient);
    /* The default rule's `score` and `learn`, once the row has its absent centred features. */
    void (*score)(const struct learner *, struct bregman_scratch *, bregman_weights,
                  double initial);
    void (*play_round)(struct learner *, struct lesson);

    void (*add_slopes)(struct learner *);
    /* Moves the rows that wait to their origins and units, and rotates them in. */
    void (*add_block)(struct least_squares *);
    void (*rotate_in)(struct factor *, size_t columns, struct block_of_rows *, size_t rows);
};

#endif
