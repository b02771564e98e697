/* Diagonal AdaGrad (Duchi, Hazan and Singer 2011). Each coordinate is a projected gradient descent
 * of its own, with gradients z and the step c/√S, where S = Σ z²:
 *
 *     w′ = clip(w − c·z/√S, LO, HI)
 *
 * Its regret against u is at most Σ (stability + penalty + drift · (u − centre)), which is the
 * plain update's bound of core/certificate.c in one dimension. */
#ifndef BREGMAN_LEARNERS_ONLINE_ADAGRAD_H
#define BREGMAN_LEARNERS_ONLINE_ADAGRAD_H

#include "base/kernels.h"

struct adagrad_constants {
    double low, high, scale; /* LO, HI and c */
    double centre;           /* any number; one near the box keeps digits */
};

struct adagrad_step {
    double unprojected, next; /* w′ before the clip, and after it */
    double stability, penalty, drift;
};

/* The c with the best bound on a box, and 1 where that has no end. */
static inline double adagrad_default_scale(double low, double high) {
    return isfinite(low) && isfinite(high) ? (high - low) / sqrt(2) : 1;
}

/* `root` is √S with this z counted, and is positive. */
static inline struct adagrad_step adagrad_step(const struct adagrad_constants *constants, double w,
                                               double z, double root) {
    const double move = constants->scale * (z / root), moved = w - move;
    const double next = within(moved, constants->low, constants->high);
    const double change = next - w, drift = root * (change / constants->scale);
    return (struct adagrad_step){moved, next, z * move / 2,
                                 drift * (change / 2 - (next - constants->centre)), drift};
}

/* The closed form on a box of side W is (W²/(2c) + c) times the sum of the coordinates' √S. */
static inline double adagrad_bound(const struct adagrad_constants *constants, double roots) {
    const double side = constants->high - constants->low;
    return (side * (side / constants->scale) / 2 + constants->scale) * roots;
}

#endif
