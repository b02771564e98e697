#include "core/projections.h"

#include "base/error.h"
#include "core/audit.h"
#include "core/softmax.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* ---- The Euclidean map, under which θ is w ---- */

static void stay(struct geometry *geometry, struct point point, double most) {
    (void)geometry, (void)point, (void)most;
}

static void clip_to_box(struct geometry *geometry, struct point point, double most) {
    (void)most;
    geometry->kernels->clip(geometry->dim, point.w, 1, (struct pair){0, 0}, geometry->low,
                            geometry->high);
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

/* x = max(x − τ, 0), for the τ that makes the sum `total`. That sum is convex and piecewise linear
 * in τ, so Newton's method from below ends exactly, and after few passes (Michelot 1986). It suits
 * vector registers better than sorting or pivoting does. Measuring from `most` keeps the digits. */
static void lower_to_total(const struct geometry *geometry, double *x, double most, double total) {
    const struct kernels *kernels = geometry->kernels;
    double level = -total;
    for (double count = INFINITY;;) {
        const struct pair above = kernels->above(geometry->dim, x, most, level);
        if (above.second >= count || above.second == 0)
            break;
        count = above.second;
        level = (above.first - total) / count;
    }
    kernels->clip(geometry->dim, x, 1, (struct pair){most, level}, 0, total);
}

static void lower_to_simplex(struct geometry *geometry, struct point point, double most) {
    lower_to_total(geometry, point.w, most, 1);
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
    lower_to_total(geometry, sizes, most, geometry->radius);
    for (size_t i = 0; i < geometry->dim; i++)
        point.w[i] = copysign(sizes[i], point.w[i]) + 0.0; /* adding 0 turns −0 into 0 */
}

/* ---- Other maps ---- */

static void exponentiate(struct geometry *geometry, struct point point, double most) {
    softmax(geometry->kernels, geometry->dim, point.theta, most, point.w);
}

static double clamp(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

void bregman_clip_dual(struct geometry *geometry, struct point point, double most) {
    (void)most;
    const double *floor = geometry->floor, *ceiling = geometry->ceiling;
    for (size_t i = 0; i < geometry->dim; i++)
        point.theta[i] = clamp(point.theta[i], floor[i], ceiling[i]);
    bregman_to_primal(geometry, point.theta, point.w);
    /* There and back again may miss an end of the range by a rounding. */
    for (size_t i = 0; i < geometry->dim; i++)
        point.w[i] = point.theta[i] == floor[i] ? geometry->low
                     : point.theta[i] == ceiling[i]
                         ? geometry->high
                         : clamp(point.w[i], geometry->low, geometry->high);
}

static void invert(struct geometry *geometry, struct point point, double most) {
    (void)most;
    bregman_to_primal(geometry, point.theta, point.w);
}

static void project_and_audit(struct geometry *geometry, struct point point, double most) {
    geometry->unaudited(geometry, point, most);
    bregman_audit_inverse(geometry, point);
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

/* The first row that fits is used; NULL fits any map. */
static const struct pairing {
    const char *map, *set;
    projection *project;
} PAIRINGS[] = {
    {"euclidean", "all", stay},
    {"euclidean", "box", clip_to_box},
    {"euclidean", "ball", shrink_to_ball},
    {"euclidean", "l1", lower_to_l1_ball},
    {"euclidean", "simplex", lower_to_simplex},
    {"entropy", "simplex", exponentiate},
    {"own", "all", invert},
    {NULL, "box", bregman_clip_dual},
    {NULL, "simplex", bregman_normalise},
    {NULL, "capped-simplex", bregman_normalise},
    {NULL, "own", ask_the_caller},
};

bregman_status bregman_choose_projection(struct geometry *geometry, const char *map,
                                         bregman_error *error) {
    for (size_t i = 0; i < sizeof PAIRINGS / sizeof *PAIRINGS && !geometry->project; i++)
        if (strcmp(PAIRINGS[i].set, geometry->shape) == 0 &&
            (!PAIRINGS[i].map || strcmp(PAIRINGS[i].map, map) == 0))
            geometry->project = PAIRINGS[i].project;
    geometry->softmax = geometry->project == exponentiate;
    if (geometry->project == ask_the_caller)
        return BREGMAN_OK;
    if (!geometry->map && !(geometry->project && geometry->own->inverse))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "a map of your own needs the project callback or, on a box, a simplex or all "
                    "of space, the inverse callback");
    if (!geometry->map) {
        geometry->unaudited = geometry->project;
        geometry->project = project_and_audit;
    }
    if (geometry->map && !geometry->euclidean && geometry->low < 0)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--map %s is defined only for positive weights: use --set simplex, "
                    "capped-simplex:CAP or box:LO,HI with LO at least 0, or else --map euclidean",
                    map);
    return BREGMAN_OK;
}
