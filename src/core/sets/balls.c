/* The balls ‖w‖₂ ≤ R and ‖w‖₁ ≤ R. */
#include "base/error.h"
#include "core/sets.h"

static bregman_status ball(struct geometry *geometry, const double *numbers, bregman_error *error) {
    if (numbers[0] <= 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "--set %s:%g needs a positive radius",
                    geometry->set->name, numbers[0]);
    geometry->radius = numbers[0];
    geometry->diameter = 2 * numbers[0];
    return BREGMAN_OK;
}

static void ball_oracle(struct geometry *geometry, const double *z, const double *tie, double *u) {
    const size_t dim = geometry->dim;
    const double norm = bregman_norm(dim, z, geometry->kernels->extent(dim, z));
    for (size_t i = 0; i < dim; i++)
        u[i] = norm > 0 ? -geometry->radius * (z[i] / norm) : tie[i];
}

static void shrink_to_ball(struct geometry *geometry, struct point point, double most) {
    (void)most;
    const size_t dim = geometry->dim;
    const struct extent extent = geometry->kernels->extent(dim, point.w);
    if (bregman_norm(dim, point.w, extent) <= geometry->radius)
        return;
    /* The norm itself may overflow, and radius/norm may underflow; this way neither matters. */
    const double largest = largest_size(extent);
    for (size_t i = 0; i < dim; i++)
        point.w[i] /= largest;
    const double norm = sqrt(geometry->kernels->dot(dim, point.w, 0, point.w));
    geometry->kernels->clip(dim, point.w, geometry->radius / norm, (struct pair){0, 0}, -INFINITY,
                            INFINITY);
}

static void l1_oracle(struct geometry *geometry, const double *z, const double *tie, double *u) {
    size_t steepest = 0;
    for (size_t i = 1; i < geometry->dim; i++)
        steepest = fabs(z[i]) > fabs(z[steepest]) ? i : steepest;
    const double corner = -copysign(geometry->radius, z[steepest]);
    for (size_t i = 0; i < geometry->dim; i++)
        u[i] = z[steepest] == 0 ? tie[i] : i == steepest ? corner : 0;
}

static void lower_to_l1_ball(struct geometry *geometry, struct point point, double most) {
    double *sizes = geometry->scratch[0], norm = 0;
    for (size_t i = 0; i < geometry->dim; i++) {
        sizes[i] = fabs(point.w[i]);
        norm += sizes[i];
        most = sizes[i] > most ? sizes[i] : most;
    }
    if (norm <= geometry->radius)
        return;
    bregman_lower_to_total(geometry, sizes, most, geometry->radius);
    for (size_t i = 0; i < geometry->dim; i++)
        point.w[i] = copysign(sizes[i], point.w[i]) + 0.0; /* adding 0 turns −0 into 0 */
}

const struct set_kind bregman_ball = {"ball", ball, ball_oracle, shrink_to_ball, NULL};
const struct set_kind bregman_l1_ball = {"l1", ball, l1_oracle, lower_to_l1_ball, NULL};
