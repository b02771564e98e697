/* The engine: online mirror descent, with the sums that certify its regret. */
#ifndef BREGMAN_CORE_DESCENT_H
#define BREGMAN_CORE_DESCENT_H

#include "core/steps.h"

enum update_form { UPDATE_PLAIN, UPDATE_STABILISED, UPDATE_LAZY };

struct descent;
struct method;

/* A faster form of the round. It plays the rows from `row` on, and returns the first that it has
 * not played: `rows`, or one whose numbers are so large or small that it is left to the general
 * round. */
typedef size_t fast_path(struct descent *descent, size_t row, size_t rows, const double *gradients,
                         double *decisions);

struct descent {
    struct geometry geometry;
    struct schedule schedule;
    enum update_form update;
    struct point first, anchor; /* w_1, and a: the start if lazy, else w_1 */
    double outside;             /* D(w_1, a), which is 0 unless a lies outside K */
    double max_divergence;      /* B, a cap on ψ(u) = D(u, a) − D(w_1, a) */

    struct point now; /* w_t */
    struct running_sums sums;
    struct totals totals;

    struct point next; /* where a round works, so that a failed one changes nothing */
    double *spare;
    fast_path *fast_path; /* NULL if there is none */

    /* For a learner of learners/online, as method.h describes; else all zeros. */
    const struct method *method;
    void *state;
    double *unprojected; /* NaN, unless the method has such a point */
    double *probes[2], values[2];
};

struct descent_plan {
    struct geometry_plan geometry;
    struct choice step;
    const char *update;  /* "active", "lazy" or "active-plain" */
    const double *start; /* NULL for the point where R is least on K */
};

bregman_status bregman_descent_init(struct descent *descent, const struct descent_plan *plan,
                                    struct arena *arena, bregman_error *error);
/* Both engines must come from one plan, and have no method. */
void bregman_descent_copy(struct descent *to, const struct descent *from);
void bregman_descent_archive(struct descent *descent, struct archive *archive);

/* Plays a round for each row of `gradients`. `decisions`, if set, receives each w_t. */
bregman_status bregman_descend(struct descent *descent, size_t rounds, const double *gradients,
                               double *decisions, bregman_error *error);

/* The last round's point before its projection, from its gradient and the θ that it was played at.
 * NaN where the map has no such point. */
void bregman_unprojected(struct descent *descent, const double *theta, const double *z,
                         double *point);

/* ψ(u) */
double bregman_distance_from_start(struct descent *descent, const double *u);

#endif
