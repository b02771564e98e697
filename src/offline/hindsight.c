/* Accelerated projected gradient (Beck and Teboulle 2009), which finds its own step by backtracking
 * and drops its momentum when that points uphill (O'Donoghue and Candès 2015). */
#include "base/error.h"
#include "offline/search.h"

/* Gaps are relative to the loss. A smooth loss gains its last digits in a few steps. */
static const double SMOOTH_TOLERANCE = 1e-13, KINKED_TOLERANCE = 1e-9;
/* The search stops after about this much work, or this many evaluations if that is more. */
static const double WORK_LIMIT = 2e9, FEWEST_EVALUATIONS = 500;

bool bregman_search_init(struct search *search, struct geometry *geometry, struct total_loss loss,
                         double *start, struct arena *arena) {
    *search = (struct search){geometry, loss, .vertex = new_vector(arena, geometry->dim)};
    search->best = start;
    for (size_t i = 0; i < 3; i++) {
        search->samples[i].u = new_vector(arena, geometry->dim);
        search->samples[i].gradient = new_vector(arena, geometry->dim);
    }
    return !arena->failed;
}

/* The plane's drop from its own point to the lowest vertex is the Frank-Wolfe gap. */
void bregman_take_plane(struct search *search, const struct sample *plane) {
    struct geometry *geometry = search->geometry;
    const struct kernels *kernels = geometry->kernels;
    geometry->linear_oracle(geometry, plane->gradient, plane->u, search->vertex);
    kernels->add(geometry->dim, search->vertex, -1, plane->u, 0, search->vertex);
    search->lower = fmax(search->lower, plane->value + kernels->dot(geometry->dim, plane->gradient,
                                                                    0, search->vertex));
}

bregman_status bregman_take_sample(struct search *search, struct sample *sample,
                                   bregman_error *error) {
    const struct total_loss *loss = &search->loss;
    const size_t dim = search->geometry->dim;
    search->work_left -= loss->cost + 20 * (double)dim + 500;
    TRY(bregman_geometry_check(search->geometry, error));
    TRY(loss->evaluate(loss->context, sample->u, &sample->value, sample->gradient, error));
    if (!isfinite(sample->value) || first_not_finite(dim, sample->gradient) != BREGMAN_NOWHERE) {
        sample->value = INFINITY;
        return BREGMAN_OK;
    }
    if (sample->value < search->upper) {
        search->upper = sample->value;
        copy_vector(dim, search->best, sample->u);
    }
    bregman_take_plane(search, sample);
    return BREGMAN_OK;
}

/* Steps from `from` to `to`, halving the step until the gradient changes no faster than it allows.
 * A step of 0 means that no step will do. */
static bregman_status step_downhill(struct search *search, const struct sample *from,
                                    struct sample *to, double *step, bregman_error *error) {
    struct geometry *geometry = search->geometry;
    while (search->work_left > 0) {
        geometry->kernels->add(geometry->dim, from->u, -*step, from->gradient, 0, to->u);
        if (first_not_finite(geometry->dim, to->u) != BREGMAN_NOWHERE)
            break;
        project(geometry, (struct point){to->u, to->u});
        TRY(bregman_take_sample(search, to, error));
        double bend = 0, squares = 0;
        for (size_t i = 0; i < geometry->dim; i++) {
            const double change = to->u[i] - from->u[i];
            bend += change * (to->gradient[i] - from->gradient[i]);
            squares += change * change;
        }
        if (squares == 0)
            break;
        if (isfinite(to->value) && bend * *step <= squares)
            return BREGMAN_OK;
        *step /= 2;
    }
    *step = 0;
    return BREGMAN_OK;
}

/* Moves `ahead` on past `now`, away from `before`. Returns the new count of steps with momentum. */
static double look_ahead(struct geometry *geometry, const double *before, const double *now,
                         double *ahead, double streak) {
    double uphill = 0;
    for (size_t i = 0; i < geometry->dim; i++)
        uphill += (ahead[i] - now[i]) * (now[i] - before[i]);
    streak = uphill > 0 ? 0 : streak + 1;
    for (size_t i = 0; i < geometry->dim; i++)
        ahead[i] = now[i] + streak / (streak + 3) * (now[i] - before[i]);
    project(geometry, (struct point){ahead, ahead}); /* the loss may not be defined outside K */
    return streak;
}

bregman_status bregman_accelerate(struct search *search, double tolerance, bregman_error *error) {
    struct geometry *geometry = search->geometry;
    const size_t dim = geometry->dim;
    struct sample *ahead = &search->samples[0], *now = &search->samples[1];
    double *before = search->samples[2].u;
    search->upper = INFINITY;
    search->lower = -INFINITY;
    copy_vector(dim, ahead->u, search->best);
    copy_vector(dim, before, search->best);
    TRY(bregman_take_sample(search, ahead, error));
    if (isinf(ahead->value))
        return BREGMAN_OK;

    /* The first step is the one that would reach the lowest vertex on a parabola. */
    const double gap = search->upper - search->lower;
    const double first_step = geometry->kernels->dot(dim, search->vertex, 0, search->vertex) / gap;
    search->scale = 1e-6 * gap;
    double step = search->longest_step > 0 ? fmin(first_step, search->longest_step) : first_step;
    double streak = 0;
    while (!search_is_done(search, tolerance) && isfinite(ahead->value)) {
        TRY(step_downhill(search, ahead, now, &step, error));
        if (!(step > 1e-9 * first_step))
            break;
        search->step = step;
        step *= 1.1;
        streak = look_ahead(geometry, before, now->u, ahead->u, streak);
        copy_vector(dim, before, now->u);
        TRY(bregman_take_sample(search, ahead, error));
    }
    return BREGMAN_OK;
}

static bregman_status run_methods(struct search *search, struct arena *arena,
                                  bregman_error *error) {
    const double work = fmax(WORK_LIMIT, FEWEST_EVALUATIONS * search->loss.cost);
    if (!search->geometry->project) {
        search->work_left = work;
        TRY(bregman_mix_vertices(search, KINKED_TOLERANCE, arena, error));
        return bregman_geometry_check(search->geometry, error);
    }
    search->work_left = search->loss.kinked ? 0 : work / 4;
    TRY(bregman_accelerate(search, SMOOTH_TOLERANCE, error));
    search->work_left = work;
    if (isfinite(search->upper) && !search_is_done(search, KINKED_TOLERANCE))
        TRY(bregman_cut_planes(search, KINKED_TOLERANCE, arena, error));
    return bregman_geometry_check(search->geometry, error);
}

bregman_status bregman_find_best_fixed(struct geometry *geometry, const struct total_loss *loss,
                                       struct optimum *optimum, bregman_error *error) {
    struct arena arena = {0};
    struct search search;
    const bregman_status status = bregman_search_init(&search, geometry, *loss, optimum->u, &arena)
                                      ? run_methods(&search, &arena, error)
                                      : OUT_OF_MEMORY(error);
    optimum->value = search.upper;
    optimum->gap = search.upper < search.lower ? 0 : search.upper - search.lower;
    bregman_arena_clear(&arena);
    return status;
}
