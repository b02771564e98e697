/* For every u in K,   Σ ⟨z_t, w_t − u⟩ ≤ penalty(u) + Σ δ_t,   where the penalty is
 *
 *     plain                Σ λ_t [D(u, w_t) − D(u, w_{t+1})]
 *     stabilised or lazy   λ_T ψ(u)
 *
 * `bound` is the right side at the u that makes the left side largest. `worst_case_bound` goes on
 * to replace ψ by its cap B, and δ_t by H g_t²/(2λ_t). */
#include "core/certificate.h"

#include "base/error.h"
#include "core/audit.h"

#include <float.h>

double bregman_linear_regret(const struct descent *descent, const double *u) {
    const struct geometry *geometry = &descent->geometry;
    return descent->totals.excess -
           geometry->kernels->dot(geometry->dim, u, geometry->centre, descent->sums.gradients);
}

void bregman_find_best_linear(struct descent *descent, double *best) {
    struct geometry *geometry = &descent->geometry;
    const double *total = descent->sums.gradients;
    geometry->linear_oracle(geometry, total, descent->first.w, best);
    /* Gradients that have cancelled leave only rounding, for which any point will do. */
    if (is_own_set(geometry) && largest_size(geometry->kernels->extent(geometry->dim, total)) >
                                    1e-6 * descent->totals.largest)
        bregman_audit_oracle(geometry, total, best, descent->first.w, descent->now.w);
}

static double penalty(struct descent *descent, const double *u) {
    const struct geometry *geometry = &descent->geometry;
    const struct totals *totals = &descent->totals;
    if (descent->update == UPDATE_PLAIN)
        return totals->penalty +
               geometry->kernels->dot(geometry->dim, u, geometry->centre, descent->sums.drift);
    const double distance = bregman_distance_from_start(descent, u);
    if (isfinite(distance) || geometry->euclidean)
        return totals->inverse_step * distance;
    /* A barrier is infinite on the boundary. Compare with a point just inside, and pay for that. */
    double *inside = descent->spare, price = 0;
    for (size_t i = 0; i < geometry->dim; i++) {
        const double nudge = (descent->first.w[i] - u[i]) / (double)totals->rounds;
        inside[i] = u[i] + nudge;
        price += descent->sums.gradients[i] * nudge;
    }
    return totals->inverse_step * bregman_distance_from_start(descent, inside) + price;
}

struct pair bregman_closed_form(const struct descent *descent) {
    const struct geometry *geometry = &descent->geometry;
    const struct totals *totals = &descent->totals;
    const double max_divergence = descent->max_divergence, diameter = geometry->diameter;
    const enum step_growth growth = descent->schedule.growth;
    if (growth == LAMBDA_BY_GRADIENTS) /* (B/D + D/2) √(2S), or 3D/4 if lazy */
        return (struct pair){(max_divergence / diameter +
                              (descent->update == UPDATE_PLAIN ? 0.5 : 0.75) * diameter) *
                                 sqrt(2) * root_of_squares(totals),
                             0};
    if (growth == LAMBDA_BY_STABILITY) /* 2 √((BH + W²) S) */
        return (struct pair){
            2 * hypot(sqrt(max_divergence) * sqrt(geometry->inverse_convexity), geometry->width) *
                root_of_squares(totals),
            0};
    /* B λ_T + H G² Σ η_t/2, where Σ η_t is T η_T for a constant step, and at most twice that. */
    const double stated = descent->schedule.stated_size, lambda = totals->inverse_step;
    const double size = stated > 0 ? stated : totals->largest;
    const double rounds = (double)totals->rounds * (growth == LAMBDA_CONSTANT ? 0.5 : 1);
    return (struct pair){max_divergence * lambda,
                         geometry->inverse_convexity * size * (size / lambda) * rounds};
}

static const char *why_no_closed_form(const struct descent *descent) {
    const struct geometry *geometry = &descent->geometry;
    const struct schedule *schedule = &descent->schedule;
    if (is_unbounded(geometry))
        return "the set is unbounded";
    if (schedule->growth == LAMBDA_OWN)
        return "a step sequence of your own has no closed form";
    if (isnan(geometry->inverse_convexity))
        return "the closed form needs a built-in map and set, or the Euclidean map";
    if (geometry->inverse_convexity < DBL_MIN)
        return "the set is so small that the map's inverse convexity underflows";
    if (is_own_set(geometry) && isinf(geometry->diameter))
        return "the closed form needs the set's diameter";
    if (descent->update == UPDATE_PLAIN && !geometry->euclidean &&
        schedule->growth != LAMBDA_CONSTANT)
        return "without stabilising, a changing step has no worst-case bound";
    if (schedule->stated_size > 0 &&
        descent->totals.largest > schedule->stated_size * (1 + NEGLIGIBLE))
        return "a gradient is larger than the stated G";
    if (isinf(descent->max_divergence) && geometry->low == 0 && !geometry->euclidean)
        return "the divergence is infinite on the set's boundary";
    return NULL;
}

/* The theorem is for exact arithmetic, from which a run departs in two ways.
 *
 * Its sums are rounded. Where regret and bound are equal in theory, that decides their order.
 *
 * And θ is rounded in each round, by up to ε|θ|. A move z/λ that is smaller still is lost whole:
 * the decision stays, and pays a regret that the penalty never sees. The theorem for such inexact
 * updates has one more term, Σ λ_t ⟨the rounding, u − w_{t+1}⟩. */
void bregman_allow_for_rounding(const struct descent *descent, double loss_size,
                                bregman_guarantee *guarantee) {
    const struct geometry *geometry = &descent->geometry;
    const struct totals *totals = &descent->totals;
    const double regret = fmax(guarantee->regret.value, guarantee->linearized_regret.value);
    const double bound = guarantee->bound.value, worst = guarantee->worst_case_bound.value;
    if (!(regret > bound) || !guarantee->best_fixed)
        return;
    double span = 0, theta = geometry->euclidean ? 0 : 1;
    for (size_t i = 0; i < geometry->dim; i++) {
        span +=
            fabs(guarantee->best_fixed[i]) + fabs(descent->now.w[i]) + fabs(descent->first.w[i]);
        theta = fmax(theta, fmax(fabs(descent->now.theta[i]), fabs(descent->anchor.theta[i])));
    }
    const double rounds = (double)totals->rounds, terms = rounds + (double)geometry->dim;
    const double ulps = 8 * DBL_EPSILON;
    const double in_sums =
        terms * (rounds * (ulps * totals->largest * span + 8 * DBL_TRUE_MIN) + ulps * loss_size);
    /* A caller's map or set may work in single precision. */
    const double precision = geometry->map && !is_own_set(geometry) ? ulps : 8 * FLT_EPSILON;
    const double in_moves =
        rounds * precision * (totals->inverse_step * theta + totals->largest) * span;
    if (regret - bound <= in_sums && isfinite(in_sums))
        guarantee->bound = figure(regret);
    else
        guarantee->bound = figure(fmin(bound + in_moves, worst));
}

/* Where this is true, it has set the figures. */
static bool has_no_sums(const struct descent *descent, bregman_guarantee *guarantee) {
    const bool played = descent->totals.rounds > 0;
    if (played &&
        first_not_finite(descent->geometry.dim, descent->sums.gradients) == BREGMAN_NOWHERE)
        return false;
    set_all_figures(guarantee,
                    played ? missing_figure("the sum of the gradients overflows") : figure(0));
    return true;
}

bregman_status bregman_certify_against(struct descent *descent, const double *u,
                                       bregman_guarantee *guarantee, bregman_error *error) {
    struct geometry *geometry = &descent->geometry;
    if (has_no_sums(descent, guarantee))
        return BREGMAN_OK;
    set_all_figures(guarantee, figure(0));
    guarantee->best_fixed = u;
    if (geometry->diameter > 0) {
        const char *why = why_no_closed_form(descent);
        const struct pair terms = bregman_closed_form(descent);
        guarantee->linearized_regret = figure(bregman_linear_regret(descent, u));
        guarantee->regret = guarantee->linearized_regret;
        guarantee->bound = figure(penalty(descent, u) + descent->totals.stability);
        guarantee->worst_case_bound =
            why ? missing_figure(why) : figure(terms.first + terms.second);
        if (geometry->euclidean && geometry->diameter < 1e-140)
            withhold_bounds(guarantee, "the set is so small that squared distances underflow");
        bregman_allow_for_rounding(descent, 0, guarantee);
    }
    return bregman_geometry_check(geometry, error);
}

bregman_status bregman_certify(struct descent *descent, double *best, bregman_guarantee *guarantee,
                               bregman_error *error) {
    const struct geometry *geometry = &descent->geometry;
    if (descent->totals.rounds > 0 && !geometry->linear_oracle) {
        set_all_figures(
            guarantee,
            missing_figure(is_unbounded(geometry)
                               ? "the set is unbounded, so name a comparator with --against"
                               : "the set has no extreme callback"));
        return BREGMAN_OK;
    }
    if (has_no_sums(descent, guarantee))
        return BREGMAN_OK;
    bregman_find_best_linear(descent, best);
    return bregman_certify_against(descent, best, guarantee, error);
}
