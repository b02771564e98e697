#include "core/geometry.h"

#include "base/error.h"
#include "core/audit.h"
#include "core/sets.h"
#include "core/softmax.h"

static void stay(struct geometry *geometry, struct point point, double most) {
    (void)geometry, (void)point, (void)most;
}

static void invert(struct geometry *geometry, struct point point, double most) {
    (void)most;
    bregman_to_primal(geometry, point.theta, point.w);
}

const struct set_kind bregman_all_of_space = {"all", NULL, NULL, stay, invert};

static void exponentiate(struct geometry *geometry, struct point point, double most) {
    softmax(geometry->kernels, geometry->dim, point.theta, most, point.w);
}

static void project_and_audit(struct geometry *geometry, struct point point, double most) {
    geometry->unaudited(geometry, point, most);
    bregman_audit_inverse(geometry, point);
}

static bregman_status choose_projection(struct geometry *geometry, bregman_error *error) {
    const struct set_kind *set = geometry->set;
    geometry->softmax = set == &bregman_simplex && geometry->map == &bregman_entropy;
    geometry->project = geometry->softmax     ? exponentiate
                        : geometry->euclidean ? set->euclidean
                                              : set->separable;
    if (is_own_set(geometry) && !geometry->own->project)
        geometry->project = NULL;
    if (geometry->euclidean || is_own_set(geometry))
        return BREGMAN_OK;
    if (geometry->map && (!geometry->project || geometry->low < 0))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--map %s is defined only for positive weights: use --set simplex, "
                    "capped-simplex:CAP or box:LO,HI with LO at least 0, or else --map euclidean",
                    geometry->map->name);
    if (!geometry->map && !(geometry->project && geometry->own->inverse))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "a map of your own needs the project callback or, on a box, a simplex or all "
                    "of space, the inverse callback");
    if (!geometry->map) {
        geometry->unaudited = geometry->project;
        geometry->project = project_and_audit;
    }
    return BREGMAN_OK;
}

/* ∇R at one end of each coordinate's range. A caller's map is never asked about infinity. */
static void fill_dual(struct geometry *geometry, double (*end)(const struct geometry *, size_t),
                      double *theta) {
    if (geometry->map && !geometry->ends) {
        const double value = geometry->map->dual(end(geometry, 0));
        for (size_t i = 0; i < geometry->dim; i++)
            theta[i] = value;
        return;
    }
    double *w = geometry->scratch[0];
    for (size_t i = 0; i < geometry->dim; i++)
        w[i] = geometry->map || isfinite(end(geometry, i))
                   ? end(geometry, i)
                   : within(1, low_end(geometry, i), high_end(geometry, i));
    bregman_to_dual(geometry, w, theta);
    for (size_t i = 0; !geometry->map && i < geometry->dim; i++)
        theta[i] = isinf(end(geometry, i)) ? end(geometry, i) : theta[i];
}

/* H bounds the stability term: δ ≤ H g²/(2λ). */
static double inverse_convexity(const struct geometry *geometry) {
    if (geometry->euclidean)
        return 1;
    if (!geometry->map || !isfinite(geometry->high))
        return NAN;
    if (geometry->simplex)
        return geometry->map->inverse_convexity(1);
    if (!geometry->ends)
        return (double)geometry->dim * geometry->map->inverse_convexity(geometry->high);
    double sum = 0;
    for (size_t i = 0; i < geometry->dim; i++)
        sum += geometry->map->inverse_convexity(high_end(geometry, i));
    return sum;
}

bregman_status bregman_geometry_init(struct geometry *geometry, const struct geometry_plan *plan,
                                     struct arena *arena, bregman_error *error) {
    const size_t dim = plan->dim;
    const struct set_kind *set = plan->set.kind;
    *geometry = (struct geometry){.dim = dim,
                                  .kernels = plan->kernels,
                                  .own = plan->own,
                                  .map = plan->map,
                                  .euclidean = plan->map == &bregman_euclidean,
                                  .set = set,
                                  .ends = plan->set.ends,
                                  .linear_oracle = set->linear_oracle,
                                  .low = -INFINITY};
    geometry->high = geometry->radius = geometry->diameter = geometry->width = INFINITY;
    if (set->measure)
        TRY(set->measure(geometry, plan->set.numbers, error));
    TRY(choose_projection(geometry, error));
    geometry->inverse_convexity = inverse_convexity(geometry);
    geometry->scratch[0] = new_vector(arena, dim);
    geometry->scratch[1] = new_vector(arena, dim);
    geometry->floor = new_vector(arena, dim);
    geometry->ceiling = new_vector(arena, dim);
    for (size_t i = 0; i < AUDIT_VECTORS && (!geometry->map || is_own_set(geometry)); i++)
        geometry->audit[i] = new_vector(arena, dim);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    if (geometry->simplex || set == &bregman_box) {
        fill_dual(geometry, low_end, geometry->floor);
        fill_dual(geometry, high_end, geometry->ceiling);
    }
    return bregman_geometry_check(geometry, error);
}

struct point bregman_new_point(const struct geometry *geometry, struct arena *arena) {
    double *w = new_vector(arena, geometry->dim);
    return (struct point){w, geometry->euclidean ? w : new_vector(arena, geometry->dim)};
}

void bregman_copy_point(const struct geometry *geometry, struct point to, struct point from) {
    copy_vector(geometry->dim, to.w, from.w);
    copy_vector(geometry->dim, to.theta, from.theta);
}

/* R may be infinite on the boundary, and so may its slope: only the status is checked. */
static double own_map(struct geometry *geometry, const double *w, double *theta) {
    const bregman_callbacks *own = geometry->own;
    double value = NAN;
    if (geometry->failure == BREGMAN_OK)
        bregman_vet_callback(geometry, "map", own->map(own->user, geometry->dim, w, &value, theta),
                             NULL);
    return value;
}

void bregman_to_dual(struct geometry *geometry, const double *w, double *theta) {
    if (!geometry->map)
        own_map(geometry, w, theta);
    else
        for (size_t i = 0; i < geometry->dim; i++)
            theta[i] = geometry->map->dual(w[i]);
}

void bregman_to_primal(struct geometry *geometry, const double *theta, double *w) {
    if (!geometry->map)
        bregman_ask(geometry, "inverse", geometry->own->inverse, theta, w);
    else
        for (size_t i = 0; i < geometry->dim; i++)
            w[i] = geometry->map->primal(theta[i]);
}

/* R(a) − R(b) − ⟨∇R(b), a − b⟩ */
static double own_divergence(struct geometry *geometry, const double *a, struct point b) {
    double *slope_a = geometry->scratch[0], *slope_b = geometry->audit[0], *move = slope_a;
    const struct tangent at_a = {a, slope_a, own_map(geometry, a, slope_a)};
    const struct tangent at_b = {b.w, slope_b, own_map(geometry, b.w, slope_b)};
    if (bends_down(geometry->dim, at_a, at_b, 1e-9))
        bregman_note_failure(geometry, BREGMAN_BAD_OPTION,
                             "the map's value falls below one of its tangents: R must be "
                             "convex, and the gradient must be R's own");
    geometry->kernels->add(geometry->dim, a, -1, b.w, 0, move);
    return at_a.value - at_b.value - geometry->kernels->dot(geometry->dim, b.theta, 0, move);
}

double bregman_divergence(struct geometry *geometry, const double *a, struct point b) {
    const size_t dim = geometry->dim;
    const struct kernels *kernels = geometry->kernels;
    double *scratch = geometry->scratch[0], sum = 0;
    if (geometry->euclidean) {
        kernels->add(dim, a, -1, b.w, 0, scratch);
        return kernels->dot(dim, scratch, 0, scratch) / 2;
    }
    if (!geometry->map)
        return own_divergence(geometry, a, b);
    for (size_t i = 0; i < dim; i++)
        sum += geometry->map->divergence(a[i], b.theta[i]);
    return sum;
}

void bregman_ask(struct geometry *geometry, const char *name,
                 int (*callback)(void *, size_t, const double *, double *), const double *given,
                 double *result) {
    if (geometry->failure == BREGMAN_OK)
        bregman_vet_callback(geometry, name,
                             callback(geometry->own->user, geometry->dim, given, result), result);
}

void bregman_vet_callback(struct geometry *geometry, const char *name, int returned,
                          const double *result) {
    if (geometry->failure == BREGMAN_OK)
        geometry->culprit = name;
    if (returned != 0)
        bregman_note_failure(geometry, BREGMAN_STOPPED, NULL);
    else if (result && first_not_finite(geometry->dim, result) != BREGMAN_NOWHERE)
        bregman_note_failure(geometry, BREGMAN_BAD_DATA, NULL);
}

void bregman_note_failure(struct geometry *geometry, bregman_status failure, const char *fault) {
    if (geometry->failure != BREGMAN_OK)
        return;
    geometry->failure = failure;
    geometry->fault = fault;
}

bregman_status bregman_geometry_check(struct geometry *geometry, bregman_error *error) {
    const bregman_status failure = geometry->failure;
    geometry->failure = BREGMAN_OK;
    if (failure == BREGMAN_OK)
        return BREGMAN_OK;
    if (failure == BREGMAN_STOPPED)
        return STOPPED_BY(error, geometry->culprit);
    return geometry->fault
               ? FAIL(error, failure, "%s", geometry->fault)
               : FAIL(error, failure, "the %s callback gave a number that is not finite",
                      geometry->culprit);
}
