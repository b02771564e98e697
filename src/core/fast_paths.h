/* Faster forms of descent.c's round, for the three learners that are run most. Each does the same
 * arithmetic in fewer passes over the coordinates, and is compiled for each instruction set. */
#ifndef BREGMAN_CORE_FAST_PATHS_H
#define BREGMAN_CORE_FAST_PATHS_H

#include "core/descent.h"

DECLARE_VARIANTS(fast_path, bregman_ball_rounds);
DECLARE_VARIANTS(fast_path, bregman_simplex_rounds);
DECLARE_VARIANTS(fast_path, bregman_softmax_rounds);

/* Products of a few such numbers neither overflow nor underflow. NaN is not one. */
static inline bool is_moderate(double x) {
    return x > 1e-50 && x < 1e50;
}

/* The row after this one, or this one again if it is the last. */
static inline const double *row_after(const double *z, size_t dim, size_t row, size_t rows) {
    return row + 1 < rows ? z + dim : z;
}

/* Counts a round of plain gradient descent whose gradient has ‖z‖² = `squares`, and returns its
 * step; or returns 0 and counts nothing, if the round is not for a fast path. */
static inline __attribute__((always_inline)) double
count_plain_round(const struct schedule *schedule, struct totals *totals, double squares) {
    struct totals counted = *totals;
    count_size(&counted, sqrt(squares));
    const double lambda = built_in_inverse_step(schedule, &counted, ++counted.rounds);
    if (!is_moderate(squares) || !is_moderate(lambda))
        return 0;
    counted.inverse_step = lambda;
    counted.stability += squares * (1 / lambda) / 2;
    *totals = counted;
    return 1 / lambda;
}

#endif
