/* Simplicial decomposition (von Hohenbalken 1977), for a set that has only a linear oracle.
 *
 * It keeps some points of the set. Their best mix is a problem on a simplex, which the accelerated
 * method solves without the oracle. One call then gives both a lower bound and a new vertex. */
#include "base/error.h"
#include "offline/search.h"

enum { MOST_POINTS = 64, MOST_CALLS = 300, MOST_IN_VAIN = 20, EVALUATIONS_A_CALL = 16 };

struct hull {
    struct search *search;
    size_t count;
    double *points[MOST_POINTS], *mix;
    double floor;              /* taken off the loss, so that a relative gap means something */
    struct sample trial, best; /* best.u is the search's */
};

static bregman_status evaluate_mix(void *context, const double *mix, double *value,
                                   double *gradient, bregman_error *error) {
    struct hull *hull = context;
    struct search *search = hull->search;
    struct sample *trial = &hull->trial;
    const struct kernels *kernels = search->geometry->kernels;
    const size_t dim = search->geometry->dim;
    memset(trial->u, 0, dim * sizeof *trial->u);
    for (size_t j = 0; j < hull->count; j++)
        if (mix[j] > 0)
            kernels->add(dim, trial->u, mix[j], hull->points[j], 0, trial->u);
    search->work_left -= search->loss.cost + (double)(4 * hull->count * dim);
    TRY(search->loss.evaluate(search->loss.context, trial->u, &trial->value, trial->gradient,
                              error));
    if (trial->value < search->upper && first_not_finite(dim, trial->gradient) == BREGMAN_NOWHERE) {
        search->upper = hull->best.value = trial->value;
        copy_vector(dim, hull->best.u, trial->u);
        copy_vector(dim, hull->best.gradient, trial->gradient);
    }
    *value = trial->value - hull->floor;
    for (size_t j = 0; j < hull->count; j++)
        gradient[j] = kernels->dot(dim, trial->gradient, 0, hull->points[j]);
    return BREGMAN_OK;
}

static size_t lightest(const struct hull *hull, size_t from, size_t except) {
    size_t found = BREGMAN_NOWHERE;
    for (size_t i = 0; i < hull->count; i++) {
        const size_t j = (from + i) % hull->count;
        if (j != except && (found == BREGMAN_NOWHERE || hull->mix[j] < hull->mix[found]))
            found = j;
    }
    return found;
}

/* Keeps the oracle's last vertex. If every point is in use, the two lightest become one. */
static void keep_vertex(struct hull *hull, const double *asked_at, size_t call) {
    const struct geometry *geometry = hull->search->geometry;
    const size_t place = lightest(hull, call, BREGMAN_NOWHERE);
    double *point = hull->points[place];
    if (hull->mix[place] > 0) {
        const size_t keeper = lightest(hull, call, place);
        hull->mix[keeper] += hull->mix[place];
        const double part = hull->mix[place] / hull->mix[keeper];
        for (size_t i = 0; i < geometry->dim; i++)
            hull->points[keeper][i] += part * (point[i] - hull->points[keeper][i]);
        hull->mix[place] = 0;
    }
    geometry->kernels->add(geometry->dim, asked_at, 1, hull->search->vertex, 0, point);
}

bregman_status bregman_mix_vertices(struct search *search, double tolerance, struct arena *arena,
                                    bregman_error *error) {
    struct geometry *geometry = search->geometry, mixes;
    const size_t dim = geometry->dim;
    struct hull hull = {search, dim + 3 < MOST_POINTS ? dim + 3 : MOST_POINTS,
                        .trial = search->samples[0], .best = search->samples[1]};
    for (size_t j = 0; j < hull.count; j++)
        hull.points[j] = new_vector(arena, dim);
    hull.mix = new_vector(arena, hull.count);
    const struct geometry_plan plan = euclidean_simplex(hull.count, geometry->kernels);
    TRY(bregman_geometry_init(&mixes, &plan, arena, error));
    struct search inner;
    if (!bregman_search_init(&inner, &mixes, (struct total_loss){evaluate_mix, &hull, 1e6, false},
                             hull.mix, arena))
        return OUT_OF_MEMORY(error);
    for (size_t j = 0; j < hull.count; j++)
        copy_vector(dim, hull.points[j], search->best);
    hull.mix[0] = 1;

    copy_vector(dim, hull.best.u, search->best);
    search->upper = INFINITY;
    search->lower = -INFINITY;
    TRY(bregman_take_sample(search, &hull.best, error));
    hull.best.u = search->best;
    search->scale = 1e-6 * (search->upper - search->lower);
    const struct sample *plane = &hull.best;
    for (size_t call = 1, in_vain = 0;
         call < MOST_CALLS && in_vain < MOST_IN_VAIN && !search_is_done(search, tolerance);
         call++) {
        TRY(bregman_geometry_check(geometry, error));
        keep_vertex(&hull, plane->u, call);
        const double before = search->upper;
        hull.floor = search->lower;
        inner.longest_step = 4 * inner.step; /* finding it anew would use up the evaluations */
        inner.work_left = EVALUATIONS_A_CALL * inner.loss.cost;
        TRY(bregman_accelerate(&inner, 0.1, error));
        /* At a kink the best point's gradient would only give the same vertex again. */
        plane = search->upper < before || !isfinite(hull.trial.value) ? &hull.best : &hull.trial;
        bregman_take_plane(search, plane);
        in_vain = search->upper - search->lower < 0.999 * (before - hull.floor) ? 0 : in_vain + 1;
    }
    return BREGMAN_OK;
}

/* ---- The nearest point ---- */

struct target {
    struct geometry *geometry;
    const double *point;
};

static bregman_status half_square(void *context, const double *u, double *value, double *gradient,
                                  bregman_error *error) {
    (void)error;
    const struct target *target = context;
    const struct geometry *geometry = target->geometry;
    geometry->kernels->add(geometry->dim, u, -1, target->point, 0, gradient);
    *value = geometry->kernels->dot(geometry->dim, gradient, 0, gradient) / 2;
    return BREGMAN_OK;
}

bregman_status bregman_find_nearest(struct geometry *geometry, const double *point,
                                    struct optimum *optimum, bregman_error *error) {
    struct target target = {geometry, point};
    const struct total_loss loss = {half_square, &target, 2 * (double)geometry->dim, false};
    return bregman_find_best_fixed(geometry, &loss, optimum, error);
}

bregman_status bregman_lies_outside(struct geometry *geometry, const double *point,
                                    const double *inside, bool *outside, bregman_error *error) {
    struct arena arena = {0};
    struct optimum nearest = {.u = new_vector(&arena, geometry->dim)};
    if (!nearest.u)
        return OUT_OF_MEMORY(error);
    copy_vector(geometry->dim, nearest.u, inside);
    const bregman_status status = bregman_find_nearest(geometry, point, &nearest, error);
    bregman_arena_clear(&arena);
    *outside = nearest.value - nearest.gap > pow(1e-4 * geometry->diameter, 2) / 2;
    return status;
}
