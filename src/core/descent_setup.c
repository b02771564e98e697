/* Where the engine starts, and how its state is saved. */
#include "core/descent.h"

#include "base/error.h"
#include "core/fast_paths.h"
#include "core/method.h"

/* By the three-point identity. As a difference, it would lose its digits to a distant start. */
double bregman_distance_from_start(struct descent *descent, const double *u) {
    const struct point first = descent->first;
    double distance = bregman_divergence(&descent->geometry, u, first);
    for (size_t i = 0; descent->update == UPDATE_LAZY && i < descent->geometry.dim; i++)
        distance += (first.theta[i] - descent->anchor.theta[i]) * (u[i] - first.w[i]);
    return distance < 0 ? 0 : distance;
}

static double distance_to_diagonal_corner(struct descent *descent, double value, double *corner) {
    for (size_t i = 0; i < descent->geometry.dim; i++)
        corner[i] = value;
    return bregman_divergence(&descent->geometry, corner, descent->anchor);
}

/* How much farther a coordinate's LO is than its HI is affine in that coordinate's θ, so two
 * corners tell it for all, even of a caller's map. */
static double distance_to_far_corner(struct descent *descent, double *corner) {
    const struct geometry *geometry = &descent->geometry;
    const double *theta = descent->anchor.theta, dim = (double)geometry->dim;
    double lead = distance_to_diagonal_corner(descent, geometry->low, corner), mean = 0;
    lead -= distance_to_diagonal_corner(descent, geometry->high, corner);
    for (size_t i = 0; i < geometry->dim; i++)
        mean += theta[i] / dim;
    for (size_t i = 0; i < geometry->dim; i++)
        corner[i] = lead / dim + (theta[i] - mean) * (geometry->high - geometry->low) > 0
                        ? geometry->low
                        : geometry->high;
    return bregman_distance_from_start(descent, corner);
}

/* The same where each coordinate has its own ends. A caller's map gives no single coordinate's
 * divergence, so the sum of both directions stands in. */
static double distance_to_far_ends(struct descent *descent, double *corner) {
    const struct geometry *geometry = &descent->geometry;
    const struct mirror_map *map = geometry->map;
    for (size_t i = 0; i < geometry->dim; i++) {
        const double low = low_end(geometry, i), high = high_end(geometry, i);
        const double w = descent->anchor.w[i], theta = descent->anchor.theta[i];
        const bool low_is_farther = map ? map->divergence(low, theta) > map->divergence(high, theta)
                                        : (geometry->floor[i] - theta) * (low - w) >
                                              (geometry->ceiling[i] - theta) * (high - w);
        corner[i] = low_is_farther ? low : high;
    }
    return bregman_distance_from_start(descent, corner);
}

/* ψ is convex, so it is greatest at a vertex. For a caller's map or set this is only a guess at the
 * scale of ψ; it sets the step, and no bound rests on it. */
static double max_divergence(struct descent *descent) {
    struct geometry *geometry = &descent->geometry;
    if (geometry->euclidean)
        return geometry->diameter * (geometry->diameter / 2 + sqrt(2 * descent->outside));
    if (!geometry->linear_oracle)
        return INFINITY;
    if (geometry->set == &bregman_box)
        return (geometry->ends ? distance_to_far_ends : distance_to_far_corner)(descent,
                                                                                descent->spare);
    geometry->linear_oracle(geometry, descent->anchor.theta, descent->first.w, descent->spare);
    return bregman_distance_from_start(descent, descent->spare);
}

static bregman_status place_start(struct descent *descent, const double *start,
                                  bregman_error *error) {
    struct geometry *geometry = &descent->geometry;
    const struct point origin = descent->anchor;
    if (start) {
        copy_vector(geometry->dim, origin.w, start);
        bregman_to_dual(geometry, origin.w, origin.theta);
    } else if (geometry->project) { /* otherwise the method finds the start */
        project(geometry, origin);
    }
    TRY(bregman_geometry_check(geometry, error));
    if (first_not_finite(geometry->dim, origin.w) != BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "the map has no least point on this set: give --start");
    if (first_not_finite(geometry->dim, origin.theta) != BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "the start lies outside the map's domain: give --start numbers that %s",
                    geometry->map ? "are all positive" : "the map is defined for");
    bregman_copy_point(geometry, descent->first, origin);
    if (start && geometry->project)
        project(geometry, descent->first);
    if (descent->update != UPDATE_LAZY)
        bregman_copy_point(geometry, descent->anchor, descent->first);
    bregman_copy_point(geometry, descent->now, descent->first);
    if (descent->update == UPDATE_LAZY && start)
        descent->outside = bregman_divergence(geometry, descent->first.w, descent->anchor);
    descent->max_divergence = max_divergence(descent);
    return bregman_geometry_check(geometry, error);
}

static fast_path *choose_fast_path(const struct descent *descent, bool default_start) {
    const struct geometry *geometry = &descent->geometry;
    const bool plain = descent->update == UPDATE_PLAIN;
    if (descent->schedule.growth == LAMBDA_OWN || geometry->diameter == 0)
        return NULL;
    if (geometry->softmax && !plain && default_start)
        return CHOOSE_VARIANT(geometry->kernels, bregman_softmax_rounds);
    if (geometry->euclidean && plain && geometry->set == &bregman_simplex)
        return CHOOSE_VARIANT(geometry->kernels, bregman_simplex_rounds);
    if (plain && geometry->set == &bregman_ball && is_moderate(geometry->radius))
        return CHOOSE_VARIANT(geometry->kernels, bregman_ball_rounds);
    return NULL;
}

bregman_status bregman_descent_init(struct descent *descent, const struct descent_plan *plan,
                                    struct arena *arena, bregman_error *error) {
    *descent = (struct descent){0};
    struct geometry *geometry = &descent->geometry;
    TRY(bregman_geometry_init(geometry, &plan->geometry, arena, error));
    /* With no diameter to cap the first move, an adaptive step must see the gradient first. */
    const bool unscaled = is_unbounded(geometry) && plan->step.rule <= STEP_ADAPTIVE;
    const enum update_form active =
        geometry->euclidean || unscaled ? UPDATE_PLAIN : UPDATE_STABILISED;
    descent->update = plan->update == UPDATE_ACTIVE ? active : plan->update;
    if (unscaled && descent->update == UPDATE_LAZY)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--step adaptive needs a bounded set: use --step constant:ETA or sqrt:C");
    descent->first = bregman_new_point(geometry, arena);
    descent->anchor = bregman_new_point(geometry, arena);
    descent->now = bregman_new_point(geometry, arena);
    descent->next = bregman_new_point(geometry, arena);
    descent->spare = new_vector(arena, geometry->dim);
    descent->sums.gradients = new_vector(arena, geometry->dim);
    descent->sums.decisions = new_vector(arena, geometry->dim);
    descent->sums.drift = new_vector(arena, geometry->dim);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    TRY(place_start(descent, plan->start, error));
    TRY(bregman_schedule_init(&descent->schedule, plan->step, geometry, descent->max_divergence,
                              error));
    descent->fast_path = choose_fast_path(descent, !plan->start);
    return BREGMAN_OK;
}

/* All else follows from the plan. */
void bregman_descent_archive(struct descent *descent, struct archive *archive) {
    const size_t dim = descent->geometry.dim;
    struct totals *totals = &descent->totals;
    bregman_archive_numbers(archive, descent->now.w, dim);
    if (!descent->geometry.euclidean)
        bregman_archive_numbers(archive, descent->now.theta, dim);
    bregman_archive_numbers(archive, descent->sums.gradients, dim);
    bregman_archive_numbers(archive, descent->sums.decisions, dim);
    bregman_archive_numbers(archive, descent->sums.drift, dim);
    bregman_archive_count(archive, &totals->rounds);
    archive_number(archive, &totals->largest);
    archive_number(archive, &totals->squares);
    archive_number(archive, &totals->stability);
    archive_number(archive, &totals->inverse_step);
    archive_number(archive, &totals->excess);
    archive_number(archive, &totals->penalty);
    archive_number(archive, &totals->offsets);
    if (descent->method && descent->method->archive)
        descent->method->archive(descent, archive);
}
