/* Fixed share (Herbster and Warmuth 1998), against the best sequence of experts that switches at
 * most k times. After each step of exponential weights to a point p, every expert gets a little
 * back: w = (t p + 1/K)/(t + 1). No weight is then below 1/(KT), which caps the price of a switch.
 */
#ifndef BREGMAN_LEARNERS_ONLINE_FIXED_SHARE_H
#define BREGMAN_LEARNERS_ONLINE_FIXED_SHARE_H

#include "learners/online/adahedge.h"

struct sharing {
    size_t experts, switches, updates; /* K, k and t */
};

/* Turns w into the weights that follow update t. `spare` is padded. */
void bregman_share_weights(struct hedge *hedge, struct sharing sharing,
                           const struct kernels *kernels, const double *gains, double *w,
                           double *spare);
/* `dilution` is the ln of what newcomers have taken from the others. */
void bregman_certify_sharing(const struct hedge *hedge, struct sharing sharing, double dilution,
                             const double *paths, bregman_guarantee *guarantee);

/* `paths` has k + 1 places for each expert. At its place j is the most that a sequence has gained
 * which ends with that expert, after at most j switches. */
void bregman_extend_paths(double *paths, size_t experts, size_t switches, const double *gains);
double bregman_best_path(const double *paths, size_t experts, size_t switches);

/* How much less each expert loses than the mix w does. The offset only saves digits. */
static inline void gains_over(const struct kernels *kernels, size_t experts, const double *w,
                              const double *losses, double offset, double *gains) {
    const double mixed = kernels->dot(experts, losses, offset, w);
    for (size_t k = 0; k < experts; k++)
        gains[k] = mixed - (losses[k] - offset);
}

#endif
