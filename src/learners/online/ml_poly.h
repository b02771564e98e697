/* ML-Poly (Gaillard, Stoltz and van Erven 2014). Input k would have gained r_k over the mix in a
 * round. With R_k = Σ r_k and V_k = Σ r_k², it gets the weight
 *
 *     w_k ∝ max(R_k, 0)/(V_k + B)
 *
 * B takes the place of the paper's known range of losses: a caller makes it a share of the greatest
 * r² so far. Each function does one register of inputs, as part of a caller's own loop. */
#ifndef BREGMAN_LEARNERS_ONLINE_ML_POLY_H
#define BREGMAN_LEARNERS_ONLINE_ML_POLY_H

#include "base/lanes.h"

struct poly_sums {
    lanes regrets, squares; /* R and V */
};

INLINE struct poly_sums poly_sums_at(const double *regrets, const double *squares) {
    return (struct poly_sums){load(regrets, LANES), load(squares, LANES)};
}

/* Counts the gains r, and stores the new sums. */
INLINE void poly_update(struct poly_sums sums, lanes r, double *regrets, double *squares) {
    store(regrets, sums.regrets + r);
    store(squares, sums.squares + r * r);
}

/* x/(V + B): each input has its own rate of learning. */
INLINE lanes poly_scaled(struct poly_sums sums, double range, lanes x) {
    return x / (sums.squares + range);
}

/* The weights, to a factor. `range` is B, and a regret up to `floor` earns none. */
INLINE lanes poly_weights(struct poly_sums sums, double range, double floor) {
    return choose((lane_mask)(sums.regrets > floor), poly_scaled(sums, range, sums.regrets),
                  all_lanes(0));
}

#endif
