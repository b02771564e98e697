#include "core/audit.h"

/* What a callback's answer may be off by, as a part of its own size and of the problem's. */
static const double SLACK = 1e-4, FLOOR = 1e-6;
/* A projection is wrong if the right point is more than this part of the way across the set. */
static const double ASTRAY = 1e-3;
/* A solver that stops short inside the set leaves the regret right, so it gets more slack. */
static const double SHORTFALL = 30;

/* The messages name each callback as C does, and then as Python does if that differs. */
static const char *const WRONG_INVERSE =
    "the map's inverse does not undo its gradient: inverse(∇R(w)) must be w";
static const char *const COUPLED_MAP =
    "this map needs its own projection, as R is not a sum over coordinates: give the set as a "
    "project callback (in Python, a Set) that minimises R(w) − ⟨θ, w⟩";
static const char *const WRONG_PROJECTION =
    "the project callback does not minimise R(w) − ⟨θ, w⟩ over the set: it must project under the "
    "map in use, onto the convex set that extreme (minimize_linear) describes";
static const char *const WRONG_EXTREME =
    "the project callback gives a point beyond the one that extreme (minimize_linear) gives: that "
    "must minimise ⟨z, u⟩, and both must describe one convex set, to enough digits";
static const char *const WRONG_VERTEX =
    "the start or an earlier answer has a lower ⟨z, u⟩ than the u that extreme (minimize_linear) "
    "gives: that must minimise over one set, which holds the start, for a z of any signs";
static const char *const WRONG_DIAMETER =
    "two points of the set are farther apart than its stated diameter: state a larger one";

static double size_of(const struct geometry *geometry, const double *x) {
    return largest_size(geometry->kernels->extent(geometry->dim, x));
}

bool bregman_lies_below(size_t dim, struct tangent a, struct tangent b, double noise) {
    double rise = 0, allowed = noise + FLOOR * (fabs(a.value) + fabs(b.value));
    for (size_t i = 0; i < dim; i++) {
        const double move = b.at[i] - a.at[i];
        rise += a.gradient[i] * move;
        allowed += fabs(a.gradient[i]) * (SLACK * fabs(move) + FLOOR * fabs(a.at[i]));
    }
    return a.value + rise - b.value > allowed; /* false, if anything is not finite */
}

/* ---- A map with a built-in projection ---- */

static bool differ(const struct geometry *geometry, const double *a, const double *b,
                   double floor) {
    for (size_t i = 0; i < geometry->dim; i++)
        if (fabs(a[i] - b[i]) > SLACK * fabs(b[i]) + floor)
            return true;
    return false;
}

/* Shifting and clipping θ meets the conditions for a minimum just if the result is still ∇R(w). */
void bregman_audit_inverse(struct geometry *geometry, struct point point) {
    double *slope = geometry->audit[0], *back = geometry->audit[1], total = 0;
    bregman_to_dual(geometry, point.w, slope);
    for (size_t i = 0; i < geometry->dim; i++) {
        total += point.w[i];
        slope[i] = isfinite(slope[i]) ? slope[i] : point.theta[i]; /* w has reached a barrier */
    }
    /* Where R is steep or has a kink, many θ share one w. So it is w that decides. */
    if (differ(geometry, slope, point.theta, 0)) {
        const double floor =
            FLOOR * fmax(size_of(geometry, point.w), fmin(geometry->high - geometry->low, 1));
        bregman_to_primal(geometry, slope, back);
        if (differ(geometry, back, point.w, floor))
            bregman_note_failure(geometry, BREGMAN_BAD_OPTION, WRONG_INVERSE);
        bregman_to_primal(geometry, point.theta, back);
        if (differ(geometry, back, point.w, floor))
            bregman_note_failure(geometry, BREGMAN_BAD_OPTION, COUPLED_MAP);
    }
    if (geometry->simplex && fabs(total - 1) > SLACK)
        bregman_note_failure(geometry, BREGMAN_BAD_OPTION, COUPLED_MAP);
}

/* ---- A set ---- */

/* ⟨z, a − b⟩ in units of what inexact points can explain, for a z whose largest size is 1. */
static double lead(const struct geometry *geometry, const double *z, const double *a,
                   const double *b) {
    const double scale = isfinite(geometry->diameter) ? geometry->diameter : 1;
    double sum = 0, allowed = FLOOR * fmax(scale, fmax(size_of(geometry, a), size_of(geometry, b)));
    for (size_t i = 0; i < geometry->dim; i++) {
        sum += z[i] * (a[i] - b[i]);
        allowed += SLACK * fabs(z[i]) * (fabs(a[i]) + fabs(b[i]));
    }
    return sum / allowed;
}

static void audit_diameter(struct geometry *geometry, const double *a, const double *b) {
    double squares = 0;
    for (size_t i = 0; i < geometry->dim; i++)
        squares += pow((a[i] - b[i]) / geometry->diameter, 2);
    if (geometry->euclidean && sqrt(squares) > 1 + ASTRAY)
        bregman_note_failure(geometry, BREGMAN_BAD_OPTION, WRONG_DIAMETER);
}

/* Divides z by its largest size, unless that is not more than `least`. */
static bool make_direction(const struct geometry *geometry, double *z, double least) {
    const double size = size_of(geometry, z);
    if (!(size > least) || isinf(size))
        return false;
    for (size_t i = 0; i < geometry->dim; i++)
        z[i] /= size;
    return true;
}

/* Whether R(v) − ⟨θ, v⟩ is still falling a little way from w towards u. */
static bool falls_towards(struct geometry *geometry, const double *theta, const double *w,
                          const double *u) {
    double *slope = geometry->audit[0], *near = geometry->audit[2];
    for (size_t i = 0; i < geometry->dim; i++)
        near[i] = w[i] + ASTRAY * (u[i] - w[i]);
    bregman_to_dual(geometry, near, slope);
    for (size_t i = 0; i < geometry->dim; i++)
        slope[i] = u[i] == w[i] ? 0 : slope[i] - theta[i];
    return make_direction(geometry, slope, 0) && lead(geometry, slope, w, u) > SHORTFALL;
}

/* How far past the set a projection may land, in the units of `lead`. In single precision its error
 * grows with θ, which the lazy update takes far from the set. */
static double overshoot(const struct geometry *geometry, const double *theta, const double *w) {
    const double rounding = FLOOR * size_of(geometry, theta), unit = SLACK * size_of(geometry, w);
    return unit > 0 ? fmin(1 + rounding / unit, SHORTFALL) : SHORTFALL;
}

/* w minimises R(w) − ⟨θ, w⟩ just if it also minimises ⟨∇R(w) − θ, u⟩ over the set. Without
 * `extreme` to say where that is least, the last projection's point stands in. */
void bregman_audit_projection(struct geometry *geometry, const double *theta, struct point point) {
    double *slope = geometry->audit[0], *rival = geometry->audit[1];
    geometry->kernels->add(geometry->dim, point.theta, -1, theta, 0, slope);
    const bool has_rival = geometry->linear_oracle || geometry->has_projected;
    if (has_rival && make_direction(geometry, slope, FLOOR * size_of(geometry, theta))) {
        if (geometry->linear_oracle)
            geometry->linear_oracle(geometry, slope, point.w, rival);
        const double gap = lead(geometry, slope, point.w, rival);
        if (geometry->linear_oracle && gap < -overshoot(geometry, theta, point.w))
            bregman_note_failure(geometry, BREGMAN_BAD_OPTION, WRONG_EXTREME);
        if (gap > 1 && falls_towards(geometry, theta, point.w, rival))
            bregman_note_failure(geometry, BREGMAN_BAD_OPTION, WRONG_PROJECTION);
        audit_diameter(geometry, point.w, rival);
    }
    geometry->has_projected = geometry->failure == BREGMAN_OK;
    copy_vector(geometry->dim, rival, point.w);
}

bool bregman_lies_beyond(const struct geometry *geometry, const double *z, const double *a,
                         const double *u) {
    return lead(geometry, z, u, a) > SHORTFALL; /* the most that a round lets pass */
}

void bregman_audit_vertex(struct geometry *geometry, const double *z, const double *u,
                          const double *first, const double *latest) {
    if (bregman_lies_beyond(geometry, z, first, u) || bregman_lies_beyond(geometry, z, latest, u))
        bregman_note_failure(geometry, BREGMAN_BAD_OPTION, WRONG_VERTEX);
    audit_diameter(geometry, u, first);
}

/* A Euclidean step from u along −z comes back to u just if u is in the set and least there. Under
 * another map such a step might leave the range of θ that the run has needed. */
void bregman_audit_oracle(struct geometry *geometry, const double *z, const double *u,
                          const double *first, const double *latest) {
    double *direction = geometry->audit[3], *back = geometry->audit[4];
    copy_vector(geometry->dim, direction, z);
    if (!make_direction(geometry, direction, 0))
        return;
    if (!geometry->project) {
        bregman_audit_vertex(geometry, direction, u, first, latest);
        return;
    }
    if (bregman_lies_beyond(geometry, direction, latest, u))
        bregman_note_failure(geometry, BREGMAN_BAD_OPTION, WRONG_EXTREME);
    if (geometry->euclidean) {
        const double length = fmax(size_of(geometry, u), size_of(geometry, latest));
        geometry->kernels->add(geometry->dim, u, length > 0 ? -length : -1, direction, 0, back);
        project(geometry, (struct point){back, back});
        const double gap = lead(geometry, direction, u, back);
        if (gap > 1 || gap < -SHORTFALL)
            bregman_note_failure(geometry, BREGMAN_BAD_OPTION,
                                 gap > 0 ? WRONG_EXTREME : WRONG_PROJECTION);
    }
    audit_diameter(geometry, u, first);
}
