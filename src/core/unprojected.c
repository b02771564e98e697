/* The point that the textbook projects, for pictures and traces. The engine never forms it. */
#include "core/descent.h"

void bregman_unprojected(struct descent *descent, const double *theta, const double *z,
                         double *point) {
    struct geometry *geometry = &descent->geometry;
    if (descent->method) {
        copy_vector(geometry->dim, point, descent->unprojected);
        return;
    }
    const struct totals *totals = &descent->totals;
    const double lambda = totals->inverse_step;
    const double divisor =
        descent->update == UPDATE_PLAIN
            ? lambda
            : any_inverse_step(&descent->schedule, totals, totals->rounds + 1, geometry);
    if (geometry->diameter == 0 || !(divisor > 0)) {
        copy_vector(geometry->dim, point, descent->now.w);
        return;
    }
    const double keep = lambda / divisor, *anchor = descent->anchor.theta;
    double *moved = descent->spare;
    for (size_t i = 0; i < geometry->dim; i++)
        moved[i] = descent->update == UPDATE_LAZY
                       ? anchor[i] - (descent->sums.gradients[i] + totals->offsets) / divisor
                       : keep * theta[i] + (1 - keep) * anchor[i] - z[i] / divisor;
    const bool invertible = geometry->map || geometry->own->inverse;
    if (invertible)
        bregman_to_primal(geometry, moved, point);
    const bool found = bregman_geometry_check(geometry, NULL) == BREGMAN_OK && invertible;
    for (size_t i = 0; i < geometry->dim; i++)
        point[i] = found && isfinite(point[i]) ? point[i] : NAN;
}
