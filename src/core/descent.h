/* The engine: online mirror descent, with the sums that certify its regret. */
#ifndef BREGMAN_CORE_DESCENT_H
#define BREGMAN_CORE_DESCENT_H

#include "base/archive.h"
#include "core/steps.h"

/* The first stands only in plans: it is plain under the Euclidean map, and else stabilised. */
enum update_form { UPDATE_ACTIVE, UPDATE_PLAIN, UPDATE_STABILISED, UPDATE_LAZY };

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
    struct step step;
    enum update_form update;
    const double *start; /* NULL for the point where R is least on K */
};

bregman_status bregman_descent_init(struct descent *descent, const struct descent_plan *plan,
                                    struct arena *arena, bregman_error *error);
void bregman_descent_archive(struct descent *descent, struct archive *archive);

/* Plays a round for each row of `gradients`. `decisions`, if set, receives each w_t. */
bregman_status bregman_descend(struct descent *descent, size_t rounds, const double *gradients,
                               double *decisions, bregman_error *error);

/* ---- Coordinates that come and go ---- */

enum newcomers {
    NEWCOMERS_AT_ZERO,      /* under the Euclidean map */
    NEWCOMERS_AT_EVEN_SHARE /* on the simplex. The certificate does not carry over */
};

/* Builds the engine anew by a plan with more coordinates, and carries over its run, if it has one.
 * `arena` holds the engine alone, which is all zeros at first. A failure changes neither. */
bregman_status bregman_descent_grow(struct descent *descent, const struct descent_plan *plan,
                                    enum newcomers newcomers, struct arena *arena,
                                    bregman_error *error);

/* The Bregman projection of the engine's decision onto the face of its simplex where only the
 * listed coordinates are positive. `w` receives their `count` weights. The engine does not move. */
void bregman_decide_on_face(struct descent *descent, const size_t *face, size_t count, double *w);

/* ---- For traces and certificates ---- */

/* The last round's point before its projection, from its gradient and the θ that it was played at.
 * NaN where the map has no such point. */
void bregman_unprojected(struct descent *descent, const double *theta, const double *z,
                         double *point);

/* ψ(u) */
double bregman_distance_from_start(struct descent *descent, const double *u);

#endif
