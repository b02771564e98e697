/* One round of mirror descent. With gradient z, λ = 1/η and the projection P, it goes from w to
 *
 *     plain        P(∇R(w) − z/λ_t)                                   Zinkevich 2003
 *     stabilised   P(γ ∇R(w) + (1 − γ) ∇R(a) − z/λ_{t+1}), γ = λ_t/λ_{t+1}   Fang et al. 2020
 *     lazy         P(∇R(a) − (z_1 + … + z_t)/λ_{t+1})                 Nesterov 2009
 *
 * and adds to the totals its stability term, δ = max over u in K of ⟨z, w − u⟩ − λ_t D(u, w).
 * The regret is at most Σ δ plus a penalty, which certificate.c adds. */
#include "core/descent.h"

#include "base/error.h"
#include "core/method.h"
#include "core/softmax.h"

bregman_status bregman_step_overflows(bregman_error *error) {
    return FAIL(error, BREGMAN_BAD_DATA,
                "the step overflows: use a smaller --step, or scale the losses down");
}

bregman_status bregman_measure_gradient(const struct geometry *geometry, const double *z,
                                        struct gradient *gradient, bregman_error *error) {
    const struct extent extent = geometry->kernels->extent(geometry->dim, z);
    if (isnan(extent.squares) || isinf(largest_size(extent)))
        return at_cell(error, BREGMAN_NOWHERE, first_not_finite(geometry->dim, z),
                       FAIL(error, BREGMAN_BAD_DATA,
                            "a value is missing or not finite: every round needs all its numbers"));
    const double spread = extent.most - extent.least;
    *gradient = (struct gradient){z, geometry->simplex ? extent.least : 0,
                                  geometry->euclidean ? bregman_norm(geometry->dim, z, extent)
                                  : geometry->simplex ? spread / 2
                                                      : largest_size(extent)};
    return isinf(gradient->size) || (geometry->simplex && isinf(spread))
               ? bregman_step_overflows(error)
               : BREGMAN_OK;
}

/* Leaves the move's result in next.theta. Returns its greatest coordinate, or NaN on overflow. */
static double step_to_next(struct descent *descent, struct move move, double lambda) {
    const struct geometry *geometry = &descent->geometry;
    move.step = 1 / lambda;
    if (lambda < 1e-300 || lambda > 1e300) { /* 1/λ is out of range, though z/λ may not be */
        for (size_t i = 0; i < geometry->dim; i++)
            descent->spare[i] = (move.direction[i] - move.offset) / lambda;
        move = (struct move){move.point, move.anchor, descent->spare, move.keep, 1, 0};
    }
    return geometry->kernels->move(geometry->dim, &move, descent->next.theta);
}

static struct move plain_move(const struct descent *descent, struct gradient gradient) {
    const double *theta = descent->now.theta;
    return (struct move){theta, theta, gradient.z, .keep = 1, .offset = gradient.offset};
}

/* δ by its definition. The maximum is at the plain update's point, or at a vertex while λ is 0. */
static double stability_in_general(struct descent *descent, struct gradient gradient,
                                   double lambda) {
    struct geometry *geometry = &descent->geometry;
    const struct point trial = descent->next;
    const double most = gradient.size < lambda * 1e300
                            ? step_to_next(descent, plain_move(descent, gradient), lambda)
                            : NAN;
    double pull = 0;
    if (isnan(most)) {
        geometry->linear_oracle(geometry, gradient.z, descent->now.w, trial.w);
    } else {
        geometry->project(geometry, trial, most);
        pull = lambda * bregman_divergence(geometry, trial.w, descent->now);
    }
    geometry->kernels->add(geometry->dim, descent->now.w, -1, trial.w, 0, descent->spare);
    const double gain =
        geometry->kernels->dot(geometry->dim, gradient.z, gradient.offset, descent->spare);
    return isfinite(pull) ? gain - pull : gain; /* without the pull it is still a bound */
}

static double stability(struct descent *descent, struct gradient gradient, double lambda) {
    const struct geometry *geometry = &descent->geometry;
    if (!geometry->linear_oracle)
        return 0; /* there will be no certificate */
    if (geometry->euclidean && descent->update == UPDATE_PLAIN)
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

static struct move choose_move(struct descent *descent, struct gradient gradient, double keep) {
    const struct geometry *geometry = &descent->geometry;
    const double *anchor = descent->anchor.theta;
    if (descent->update == UPDATE_PLAIN)
        return plain_move(descent, gradient);
    if (descent->update == UPDATE_STABILISED)
        return (struct move){descent->now.theta, anchor, gradient.z, keep, 0, gradient.offset};
    geometry->kernels->add(geometry->dim, descent->sums.gradients, 1, gradient.z, gradient.offset,
                           descent->spare);
    return (struct move){anchor, anchor, descent->spare, .keep = 1};
}

/* The plain update's penalty is Σ λ [D(u, w) − D(u, w′)]. By the three-point identity each term is
 * λ [⟨θ′ − θ, u − w′⟩ + D(w′, w)], so one vector and one number hold the sum for every u. */
static double add_drift(struct descent *descent, double lambda, double divergence) {
    const struct geometry *geometry = &descent->geometry;
    const struct pair change =
        geometry->kernels->drift(geometry->dim, descent->now.theta, descent->next.theta, lambda,
                                 descent->next.w, geometry->centre, descent->sums.drift);
    return lambda * ((geometry->euclidean ? change.second / 2 : divergence) - change.first);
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

static bregman_status refuse_step(struct descent *descent, bregman_error *error) {
    TRY(bregman_geometry_check(&descent->geometry, error));
    if (descent->schedule.growth != STEP_OWN)
        return bregman_step_overflows(error);
    return FAIL(error, BREGMAN_BAD_DATA,
                "the step callback must give positive, finite steps that never grow");
}

bregman_status bregman_mirror_step(struct descent *descent, struct gradient residual,
                                   struct gradient direction, struct totals *totals,
                                   bregman_error *error) {
    struct geometry *geometry = &descent->geometry;
    const struct schedule *schedule = &descent->schedule;
    const bool plain = descent->update == UPDATE_PLAIN;
    const size_t round = totals->rounds;
    count_size(totals, residual.size);

    /* Only the plain update may look at this round's gradient to choose this round's step. */
    const double lambda =
        inverse_step(schedule, plain ? totals : &descent->totals, round, geometry);
    if (!(lambda >= totals->inverse_step || (lambda >= 0 && schedule->growth != STEP_OWN)))
        return refuse_step(descent, error);
    const double delta = stability(descent, residual, lambda);
    totals->stability += delta < 0 ? 0 : delta;
    totals->inverse_step = lambda;

    const double divisor = plain ? lambda : inverse_step(schedule, totals, round + 1, geometry);
    if (!isfinite(divisor) || (divisor < lambda && schedule->growth == STEP_OWN))
        return refuse_step(descent, error);
    if (divisor <= 0) {
        bregman_copy_point(geometry, descent->next, descent->now);
        return bregman_geometry_check(geometry, error);
    }
    const double most =
        step_to_next(descent, choose_move(descent, direction, lambda / divisor), divisor);
    if (isnan(most))
        return geometry->failure ? bregman_geometry_check(geometry, error)
                                 : bregman_step_overflows(error);
    geometry->project(geometry, descent->next, most);
    const double divergence = plain && !geometry->euclidean
                                  ? bregman_divergence(geometry, descent->next.w, descent->now)
                                  : 0;
    if (geometry->failure)
        return bregman_geometry_check(geometry, error);
    if (plain)
        totals->penalty += add_drift(descent, lambda, divergence);
    return BREGMAN_OK;
}

bregman_status bregman_project_next(struct descent *descent, bregman_error *error) {
    struct geometry *geometry = &descent->geometry;
    if (first_not_finite(geometry->dim, descent->next.w) != BREGMAN_NOWHERE)
        return bregman_step_overflows(error);
    copy_vector(geometry->dim, descent->unprojected, descent->next.w);
    project(geometry, descent->next);
    return bregman_geometry_check(geometry, error);
}

static bregman_status play_round(struct descent *descent, const double *z, bregman_error *error) {
    struct gradient gradient;
    TRY(bregman_measure_gradient(&descent->geometry, z, &gradient, error));
    struct totals totals = descent->totals;
    totals.rounds++;
    totals.offsets += gradient.offset;
    if (descent->geometry.diameter == 0)
        bregman_copy_point(&descent->geometry, descent->next, descent->now);
    else if (descent->method)
        TRY(descent->method->round(descent, gradient, &totals, error));
    else
        TRY(bregman_mirror_step(descent, gradient, gradient, &totals, error));
    commit(descent, gradient, &totals);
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
