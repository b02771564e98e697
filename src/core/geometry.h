/* A convex set K together with a mirror map R: all that mirror descent knows about space.
 * The rest of the engine need not care whether either is built in or the caller's own. */
#ifndef BREGMAN_CORE_GEOMETRY_H
#define BREGMAN_CORE_GEOMETRY_H

#include "base/arena.h"
#include "base/kernels.h"
#include "core/maps.h"

/* A shortfall that only rounding explains, as in 3 × 0.333333333333333. */
#define NEGLIGIBLE 1e-12

/* A point and its mirror image θ = ∇R(w). Under the Euclidean map both are one array. */
struct point {
    double *w, *theta;
};

enum { AUDIT_VECTORS = 5 };

struct geometry;

/* Replaces point.theta, whose greatest coordinate is `most`, by P(θ) = argmin R(w) − ⟨θ, w⟩. */
typedef void projection(struct geometry *geometry, struct point point, double most);
/* The u in K that minimises ⟨z, u⟩. Where z leaves a box or a ball free, u follows `tie`. */
typedef void linear_oracle(struct geometry *geometry, const double *z, const double *tie,
                           double *u);

struct geometry {
    size_t dim;
    const struct kernels *kernels;
    const bregman_callbacks *own;

    const struct mirror_map *map; /* NULL for the caller's own */
    bool euclidean;
    double inverse_convexity; /* H, or NaN if unknown */
    double *floor, *ceiling;  /* ∇R at `low` and at `high` */

    const struct set_kind *set;
    bool simplex;       /* capped or not */
    double low, high;   /* the range of the coordinates, on a box or a simplex */
    const double *ends; /* LO and HI of each coordinate, or NULL if all have that range */
    double radius;
    double diameter, width; /* D and W: Euclidean and l1. Infinite if unbounded or unknown */
    double centre;          /* (centre, …, centre) is near K; sums taken from there keep digits */
    projection *project;    /* NULL if the caller gave only a linear oracle */
    projection *unaudited;  /* under a caller's map, the built-in one that `project` checks */
    bool softmax;           /* entropy on the whole simplex, which has closed forms */
    linear_oracle *linear_oracle; /* NULL if the set is unbounded, or the caller gave none */

    double *scratch[2];
    bool has_projected;
    bregman_status failure; /* of a callback or a step. It stays until bregman_geometry_check */
    const char *culprit, *fault;  /* the callback's name; or else the message */
    double *audit[AUDIT_VECTORS]; /* NULL unless the map or the set is the caller's */
};

struct set {
    const struct set_kind *kind; /* see sets.h */
    double numbers[3];
    const double *ends; /* of a box, as in the geometry, which borrows them; or NULL */
};

struct geometry_plan {
    size_t dim;
    struct set set;
    const struct mirror_map *map; /* NULL for the caller's own */
    const struct kernels *kernels;
    const bregman_callbacks *own; /* needed if the set or the map is the caller's */
};

bregman_status bregman_geometry_init(struct geometry *geometry, const struct geometry_plan *plan,
                                     struct arena *arena, bregman_error *error);
struct point bregman_new_point(const struct geometry *geometry, struct arena *arena);
void bregman_copy_point(const struct geometry *geometry, struct point to, struct point from);

void bregman_to_dual(struct geometry *geometry, const double *w, double *theta);
void bregman_to_primal(struct geometry *geometry, const double *theta, double *w);
double bregman_divergence(struct geometry *geometry, const double *a, struct point b); /* D(a, b) */

/* Calls one of the caller's functions on a vector, unless an earlier call has failed. */
void bregman_ask(struct geometry *geometry, const char *name,
                 int (*callback)(void *, size_t, const double *, double *), const double *given,
                 double *result);
/* Notes a callback's failure, or a result that is not finite. `result` may be NULL. */
void bregman_vet_callback(struct geometry *geometry, const char *name, int returned,
                          const double *result);
/* Notes the first failure since the last check. `fault` is the whole message. */
void bregman_note_failure(struct geometry *geometry, bregman_status failure, const char *fault);
/* Reports what was noted, and forgets it. */
bregman_status bregman_geometry_check(struct geometry *geometry, bregman_error *error);

static inline double low_end(const struct geometry *geometry, size_t i) {
    return geometry->ends ? geometry->ends[2 * i] : geometry->low;
}

static inline double high_end(const struct geometry *geometry, size_t i) {
    return geometry->ends ? geometry->ends[2 * i + 1] : geometry->high;
}

static inline void project(struct geometry *geometry, struct point point) {
    geometry->project(geometry, point, geometry->kernels->extent(geometry->dim, point.theta).most);
}

#endif
