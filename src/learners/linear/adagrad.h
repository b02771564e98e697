/* The state of adagrad.c, which adagrad_kernels.c moves on. */
#ifndef BREGMAN_LEARNERS_LINEAR_ADAGRAD_H
#define BREGMAN_LEARNERS_LINEAR_ADAGRAD_H

#include "learners/linear/learner.h"
#include "learners/online/adagrad.h"

/* A record has no head, and this for each score. Without a box it ends before `drift`. */
struct coordinate {
    double weight, squares; /* w and S */
    double gradients;       /* Σ z, which is also the tangents' Θ */
    double largest;         /* of the values' sizes */
    double drift;           /* Σ λ·(w′ − w): the penalty's slope in u */
    double unused[3];
};

enum { WEIGHT, SQUARES, GRADIENTS, LARGEST }; /* the same, by number */

struct adagrad {
    struct adagrad_constants constants;
    double linear_loss; /* Σ ⟨z, w⟩ */
    double slack;       /* Σ δ, and the penalty at u = 0 */
    const struct adagrad_kernels *kernels;
};

struct adagrad_kernels {
    /* Moves the weights of the row in `work`, by its gradient. */
    void (*descend)(struct learner *);
};

#endif
