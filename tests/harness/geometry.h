/* Mirror maps and convex sets, straight from their definitions. Slow, and sharing nothing with the
 * library, so that they can judge it. */
#ifndef ENGINE_GEOMETRY_H
#define ENGINE_GEOMETRY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_DIM = 1024 };

enum map { EUCLIDEAN, ENTROPY, TSALLIS, LOG_BARRIER, MAPS };
enum shape { ALL, BALL, L1_BALL, BOX, SIMPLEX };

/* `high` is also a ball's radius and a simplex's cap, which is 1 if it has none. */
struct set {
    enum shape shape;
    double low, high;
};

struct geometry {
    enum map map;
    struct set set;
    size_t dim;
};

double dot(size_t dim, const double *a, const double *b);
double distance(size_t dim, const double *a, const double *b);
double largest_size(size_t dim, const double *z);
double uniform(uint64_t *seed, double low, double high);

/* One coordinate of R, of ∇R, of the inverse of ∇R, and of 1/R″. */
double map_value(enum map map, double w);
double map_dual(enum map map, double w);
double map_primal(enum map map, double theta);
double map_inverse_convexity(enum map map, double w);

/* D(x, y), given y or θ = ∇R(y). */
double divergence(const struct geometry *k, const double *x, const double *y);
double divergence_to_dual(const struct geometry *k, const double *x, const double *theta);

/* How far w is from meeting the set's constraints; 0 inside. */
double violation(const struct geometry *k, const double *w);
/* A u in the set that minimises ⟨z, u⟩, and that minimum. */
double extreme_point(const struct geometry *k, const double *z, double *u);
/* A point of a bounded set with no coordinate on a lower limit. */
void random_point(const struct geometry *k, uint64_t *seed, double *u);
/* The Euclidean and l1 diameters, D and W, of a bounded set. */
double diameter(const struct geometry *k);
double l1_diameter(const struct geometry *k);

/* w = P(θ), and ∇R(w), which stays finite where w underflows. */
void project(const struct geometry *k, const double *theta, double *w, double *dual);

#endif
