/* Minimises a convex loss on all of space, where offline/hindsight.h has no set to bound it with.
 */
#ifndef BREGMAN_OFFLINE_LBFGS_H
#define BREGMAN_OFFLINE_LBFGS_H

#include "offline/hindsight.h"

/* The loss must not be negative. The optimum's `gap` stays unknown. The loss must not fail. */
bregman_status bregman_quasi_newton(const struct kernels *kernels, size_t dim,
                                    const struct total_loss *loss, struct optimum *optimum,
                                    bregman_error *error);

#endif
