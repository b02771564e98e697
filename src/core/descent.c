/* One round of mirror descent. With gradient z, λ = 1/η, θ = ∇R(w) and the projection P, it takes w
 * to w′ by one of the three updates below. Each adds to the totals its stability term,
 *
 *     δ = max over u in K of ⟨z, w − u⟩ − λ_t D(u, w)
 *
 * The regret is at most Σ δ plus a penalty, which certificate.c adds. A round costs O(dim) and a
 * projection or two. A part that fails notes it in the geometry, and the later parts do nothing. */
#include "core/descent.h"

#include "base/error.h"
#include "core/method.h"
#include "core/softmax.h"

/* ---- The parts of a round ---- */

/* Leaves the move's result in next.theta. Returns its greatest coordinate, or NaN on overflow. */
static double step_to_next(struct descent *descent, struct move *move, double lambda) {
    const struct geometry *geometry = &descent->geometry;
    move->step = 1 / lambda;
    if (lambda < 1e-300 || lambda > 1e300) { /* 1/λ is out of range, though z/λ may not be */
        for (size_t i = 0; i < geometry->dim; i++)
            descent->spare[i] = (move->direction[i] - move->offset) / lambda;
        *move = (struct move){move->point, move->anchor, descent->spare, move->keep, 1, 0};
    }
    return geometry->kernels->move(geometry->dim, move, descent->next.theta);
}

/* δ by its definition. The maximum is at the plain update's point, or at a vertex while λ is 0. */
static double stability_in_general(struct descent *descent, struct gradient gradient,
                                   double lambda) {
    struct geometry *geometry = &descent->geometry;
    const struct point trial = descent->next;
    const double *theta = descent->now.theta;
    struct move plain = {theta, theta, gradient.z, 1, .offset = gradient.offset};
    const double most =
        gradient.size < lambda * 1e300 ? step_to_next(descent, &plain, lambda) : NAN;
    double pull = 0;
    if (isnan(most) && !geometry->linear_oracle)
        return gradient.size == 0    ? 0
               : geometry->euclidean ? gradient.size * geometry->diameter
                                     : INFINITY;
    if (isnan(most)) {
        geometry->linear_oracle(geometry, gradient.z, descent->now.w, trial.w);
    } else {
        geometry->project(geometry, trial, most);
        pull = lambda * bregman_divergence(geometry, trial.w, descent->now);
    }
    geometry->kernels->add(geometry->dim, descent->now.w, -1, trial.w, 0, descent->spare);
    const double gain =
        geometry->kernels->dot(geometry->dim, gradient.z, gradient.offset, descent->spare);
    if (isnan(gain)) /* on an unbounded set, the maximum may lie at infinity */
        return INFINITY;
    return isfinite(pull) ? gain - pull : gain; /* without the pull it is still a bound */
}

static double stability(struct descent *descent, struct gradient gradient, double lambda) {
    const struct geometry *geometry = &descent->geometry;
    if (geometry->failure)
        return 0;
    if (geometry->euclidean && (descent->update == UPDATE_PLAIN || is_unbounded(geometry)))
        return lambda > 0 ? gradient.size * (gradient.size / lambda) / 2 : 0;
    if (geometry->softmax && lambda > 1e-300 && lambda < 1e300) {
        /* The closed form serves, unless weights that have underflowed matter. */
        const struct tilt tilt = geometry->kernels->tilt(geometry->dim, descent->now.w, gradient.z,
                                                         gradient.offset, 1 / lambda);
        if (tilt.sum > 1e-250)
            return mixability_gap(tilt, lambda);
    }
    return stability_in_general(descent, gradient, lambda);
}

static void add_stability(struct round *round, double lambda) {
    const double delta = stability(round->descent, *round->residual, lambda);
    round->totals.stability += delta < 0 ? 0 : delta;
    round->totals.inverse_step = lambda;
}

/* λ_t, from the totals as they stand. */
static double inverse_step(struct round *round, size_t t) {
    struct descent *descent = round->descent;
    const bool own = descent->schedule.growth == LAMBDA_OWN;
    const double lambda =
        any_inverse_step(&descent->schedule, &round->totals, t, &descent->geometry);
    if (!isfinite(lambda) || (own && lambda < round->totals.inverse_step))
        refuse_round(descent,
                     own ? "the step callback must give positive, finite steps that never grow"
                         : STEP_OVERFLOWS);
    return lambda;
}

/* w′ = P(keep · from + (1 − keep) · ∇R(a) − z/λ). Returns whether it took that step: while
 * λ is 0, w stays. */
static bool step_and_project(struct round *round, const double *from, double keep,
                             const struct gradient *z, double lambda) {
    struct descent *descent = round->descent;
    struct geometry *geometry = &descent->geometry;
    if (geometry->failure || lambda <= 0) {
        bregman_copy_point(geometry, descent->next, descent->now);
        return false;
    }
    struct move move = {from, descent->anchor.theta, z->z, keep, .offset = z->offset};
    move.anchor = keep == 1 ? from : move.anchor; /* one vector less to read */
    const double most = step_to_next(descent, &move, lambda);
    if (isnan(most))
        refuse_round(descent, STEP_OVERFLOWS);
    else
        geometry->project(geometry, descent->next, most);
    if (!geometry->euclidean && is_unbounded(geometry)) /* a finite θ can stand for infinity */
        is_finite_vector(descent, descent->next.w);
    return !geometry->failure;
}

/* The plain update's penalty is Σ λ [D(u, w) − D(u, w′)]. By the three-point identity each term is
 * λ [⟨θ′ − θ, u − w′⟩ + D(w′, w)], so one vector and one number hold the sum for every u. */
static void add_penalty(struct round *round, double lambda) {
    struct descent *descent = round->descent;
    struct geometry *geometry = &descent->geometry;
    const double divergence =
        geometry->euclidean ? 0 : bregman_divergence(geometry, descent->next.w, descent->now);
    if (geometry->failure)
        return;
    const struct pair change =
        geometry->kernels->drift(geometry->dim, descent->now.theta, descent->next.theta, lambda,
                                 descent->next.w, geometry->centre, descent->sums.drift);
    round->totals.penalty +=
        lambda * ((geometry->euclidean ? change.second / 2 : divergence) - change.first);
}

/* z_1 + … + z_t */
static struct gradient sum_of_gradients(const struct round *round) {
    const struct descent *descent = round->descent;
    descent->geometry.kernels->add(descent->geometry.dim, descent->sums.gradients, 1,
                                   round->direction->z, round->direction->offset, descent->spare);
    return (struct gradient){.z = descent->spare};
}

/* ---- The three updates. Only the first may see z_t before it chooses λ_t. ---- */

/* w′ = P(θ − z/λ_t) (Zinkevich 2003) */
static void plain_update(struct round *round) {
    count_size(&round->totals, round->residual->size);
    const double lambda = inverse_step(round, round->totals.rounds);
    add_stability(round, lambda);
    if (step_and_project(round, round->descent->now.theta, 1, round->direction, lambda))
        add_penalty(round, lambda);
}

/* w′ = P(γθ + (1 − γ)θ_1 − z/λ_{t+1}), where γ = λ_t/λ_{t+1} (Fang et al. 2020) */
static void stabilised_update(struct round *round) {
    const double lambda = inverse_step(round, round->totals.rounds);
    add_stability(round, lambda);
    count_size(&round->totals, round->residual->size);
    const double next = inverse_step(round, round->totals.rounds + 1);
    step_and_project(round, round->descent->now.theta, lambda / next, round->direction, next);
}

/* w′ = P(∇R(a) − (z_1 + … + z_t)/λ_{t+1}) (Nesterov 2009) */
static void lazy_update(struct round *round) {
    add_stability(round, inverse_step(round, round->totals.rounds));
    count_size(&round->totals, round->residual->size);
    const double next = inverse_step(round, round->totals.rounds + 1);
    const struct gradient sum = sum_of_gradients(round);
    step_and_project(round, round->descent->anchor.theta, 1, &sum, next);
}

/* The parts are inlined: on short vectors, the calls would show. */
__attribute__((flatten)) void bregman_mirror_step(struct round *round) {
    if (round->descent->update == UPDATE_PLAIN)
        plain_update(round);
    else if (round->descent->update == UPDATE_STABILISED)
        stabilised_update(round);
    else
        lazy_update(round);
}

/* ---- Around the update ---- */

bregman_status bregman_measure_gradient(const struct geometry *geometry, const double *z,
                                        struct gradient *gradient, bregman_error *error) {
    const struct extent extent = geometry->kernels->extent(geometry->dim, z);
    if (isnan(extent.squares) || isinf(largest_size(extent)))
        return at_cell(error, BREGMAN_NOWHERE, first_not_finite(geometry->dim, z),
                       FAIL(error, BREGMAN_BAD_DATA, NEEDS_ALL_NUMBERS));
    const double spread = extent.most - extent.least;
    *gradient = (struct gradient){z, geometry->simplex ? extent.least : 0,
                                  geometry->euclidean ? bregman_norm(geometry->dim, z, extent)
                                  : geometry->simplex ? spread / 2
                                                      : largest_size(extent)};
    return isinf(gradient->size) || (geometry->simplex && isinf(spread))
               ? FAIL(error, BREGMAN_BAD_DATA, STEP_OVERFLOWS)
               : BREGMAN_OK;
}

bool bregman_project_next(struct descent *descent) {
    struct geometry *geometry = &descent->geometry;
    if (!is_finite_vector(descent, descent->next.w))
        return false;
    copy_vector(geometry->dim, descent->unprojected, descent->next.w);
    project(geometry, descent->next);
    return !geometry->failure;
}

/* Nothing here can fail. */
static void commit(struct descent *descent, struct gradient gradient, const struct totals *totals) {
    const struct geometry *geometry = &descent->geometry;
    const struct pair loss =
        geometry->kernels->record(geometry->dim, gradient.z, gradient.offset, descent->now.w,
                                  geometry->centre, &descent->sums);
    descent->totals = *totals;
    descent->totals.excess += loss.second;
    descent->totals.loss += loss.first + gradient.offset;
    const struct point played = descent->now;
    descent->now = descent->next;
    descent->next = played;
}

static bregman_status play_round(struct descent *descent, const double *z, bregman_error *error) {
    struct gradient gradient;
    TRY(bregman_measure_gradient(&descent->geometry, z, &gradient, error));
    struct round round = {descent, &gradient, &gradient, descent->totals};
    round.totals.rounds++;
    round.totals.offsets += gradient.offset;
    if (descent->geometry.diameter == 0)
        bregman_copy_point(&descent->geometry, descent->next, descent->now);
    else
        (descent->method ? descent->method->round : bregman_mirror_step)(&round);
    if (descent->geometry.failure)
        return bregman_geometry_check(&descent->geometry, error);
    commit(descent, gradient, &round.totals);
    return BREGMAN_OK;
}

bregman_status bregman_descend(struct descent *descent, size_t rounds, const double *gradients,
                               double *decisions, bregman_error *error) {
    const size_t dim = descent->geometry.dim;
    for (size_t t = 0; t < rounds; t++) {
        if (descent->fast_path)
            t = descent->fast_path(descent, t, rounds, gradients, decisions);
        if (t == rounds)
            break;
        if (decisions)
            copy_vector(dim, decisions + t * dim, descent->now.w);
        TRY(at_row(error, t, play_round(descent, gradients + t * dim, error)));
    }
    return BREGMAN_OK;
}
