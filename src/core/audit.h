/* Checks on a caller's own mathematics, made on the points where it is used. Each tests a condition
 * that the proofs need, and leaves room for single precision and for a solver's tolerance. A fault
 * too small to be seen here is left to the last check on the certificate. */
#ifndef BREGMAN_CORE_AUDIT_H
#define BREGMAN_CORE_AUDIT_H

#include "core/geometry.h"

/* A function's value and gradient at a point. */
struct tangent {
    const double *at, *gradient;
    double value;
};

/* Whether b lies plainly below the tangent plane at a, as no convex function does. `noise` is what
 * the values may have lost beyond their own last digits. */
bool bregman_lies_below(size_t dim, struct tangent a, struct tangent b, double noise);

static inline bool bends_down(size_t dim, struct tangent a, struct tangent b, double noise) {
    return bregman_lies_below(dim, a, b, noise) || bregman_lies_below(dim, b, a, noise);
}

/* These note a fault as a callback's failure is noted, for bregman_geometry_check to report. */

/* A built-in projection has found `point` through the caller's `inverse`. */
void bregman_audit_inverse(struct geometry *geometry, struct point point);
/* The caller's `project` has found `point` for `theta`. */
void bregman_audit_projection(struct geometry *geometry, const double *theta, struct point point);
/* The caller's `extreme` has found u for z. The other two are decisions. */
void bregman_audit_oracle(struct geometry *geometry, const double *z, const double *u,
                          const double *first, const double *latest);
/* The same for a set without a projection, and a z whose largest size is 1. */
void bregman_audit_vertex(struct geometry *geometry, const double *z, const double *u,
                          const double *first, const double *latest);
/* Whether ⟨z, a⟩ is plainly less than ⟨z, u⟩, for such a z. */
bool bregman_lies_beyond(const struct geometry *geometry, const double *z, const double *a,
                         const double *u);

#endif
