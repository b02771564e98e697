/* The two passes that drift.c makes over each of its copies. */
#ifndef BREGMAN_LEARNERS_ONLINE_DRIFT_H
#define BREGMAN_LEARNERS_ONLINE_DRIFT_H

#include "core/method.h"

struct stride {
    double lead;          /* ⟨z, the mix − w⟩ */
    double most, squares; /* of the point that the step reaches */
};

struct drift_kernels {
    /* to = w − step · z */
    struct stride (*step)(size_t dim, const struct gradient *z, double step, const double *mix,
                          const double *w, double *to);
    /* Shrinks `to`, and adds its share to `mix`. Returns ⟨z, w − to⟩ and ‖w − to‖². */
    struct pair (*land)(size_t dim, const struct gradient *z, const double *w, double shrink,
                        double share, double *to, double *mix);
};

DECLARE_VARIANTS(const struct drift_kernels, bregman_drift_kernels);

#endif
