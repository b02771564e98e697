/* A set that the caller gives as callbacks. */
#include "base/error.h"
#include "core/audit.h"
#include "core/sets.h"

#include <float.h>

/* A caller's solver may have absolute tolerances, so it sees z scaled, exactly, to about 1. */
static void own_oracle(struct geometry *geometry, const double *z, const double *tie, double *u) {
    const double size = largest_size(geometry->kernels->extent(geometry->dim, z));
    if (!geometry->project && size == 0) {
        copy_vector(geometry->dim, u, tie); /* a search meets z = 0, which few oracles expect */
        return;
    }
    const int exponent = isfinite(size) && size > 0 ? ilogb(size) : 0;
    double *scaled = geometry->scratch[0];
    for (size_t i = 0; i < geometry->dim; i++)
        scaled[i] = scalbn(z[i], -exponent);
    bregman_ask(geometry, "extreme", geometry->own->extreme, scaled, u);
}

static bregman_status own_set(struct geometry *geometry, const double *numbers,
                              bregman_error *error) {
    (void)numbers;
    const bregman_callbacks *own = geometry->own;
    if (!(own->diameter >= 0))
        return FAIL(error, BREGMAN_BAD_OPTION, "a set's diameter is positive, or 0 if unknown");
    geometry->diameter = own->diameter > 0 ? own->diameter : INFINITY;
    geometry->linear_oracle = own->extreme ? own_oracle : NULL;
    return BREGMAN_OK;
}

static void ask_the_caller(struct geometry *geometry, struct point point, double most) {
    (void)most;
    double *w = geometry->scratch[0], *theta = geometry->scratch[1];
    copy_vector(geometry->dim, theta, point.theta);
    bregman_ask(geometry, "project", geometry->own->project, theta, w);
    copy_vector(geometry->dim, point.w, w);
    /* A weight that has underflowed needs a finite θ, or it could never come back. */
    for (size_t i = 0; !geometry->euclidean && i < geometry->dim; i++)
        w[i] = w[i] == 0 ? DBL_MIN : w[i];
    bregman_to_dual(geometry, w, point.theta);
    bregman_vet_callback(geometry, geometry->map ? "project" : "map", 0, point.theta);
    bregman_audit_projection(geometry, theta, point);
}

const struct set_kind bregman_own_set = {"own", own_set, NULL, ask_the_caller, ask_the_caller};
