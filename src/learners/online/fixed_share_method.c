/* Fixed share, which learners/online/fixed_share.h describes, on the gradients of the bare game.
 */
#include "learners/online/fixed_share.h"
#include "learners/online/methods.h"

enum { MOST_SWITCHES = 10000, MOST_PATHS = 100000000 };

struct fixed_share {
    struct hedge hedge;
    size_t switches;
    double *gains, *paths;
};

static double switches_in(const struct method_plan *plan) {
    return plan->bare ? 1 : plan->constants[0];
}

static bregman_status check_size(const struct method_plan *plan, bregman_error *error) {
    const double switches = switches_in(plan);
    if (switches < 0 || switches > MOST_SWITCHES || switches != floor(switches) ||
        (switches + 1) * (double)plan->engine.geometry.dim > MOST_PATHS)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule fixed-share:K needs a whole K from 0 to %d, and K + 1 times the "
                    "columns may be at most %d",
                    MOST_SWITCHES, MOST_PATHS);
    return BREGMAN_OK;
}

static bregman_status open_share(struct descent *descent, const struct method_plan *plan,
                                 struct arena *arena, bregman_error *error) {
    struct fixed_share *state = descent->state;
    const size_t dim = descent->geometry.dim;
    if (!descent->geometry.simplex || descent->geometry.high < 1)
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule fixed-share needs --set simplex");
    state->switches = (size_t)switches_in(plan);
    state->gains = new_vector(arena, dim);
    state->paths = new_vector(arena, dim * (state->switches + 1));
    return BREGMAN_OK;
}

static void step(struct round *round) {
    struct descent *descent = round->descent;
    struct fixed_share *state = descent->state;
    const struct geometry *geometry = &descent->geometry;
    const size_t dim = geometry->dim;
    double *w = descent->next.w;
    struct hedge hedge = state->hedge;
    gains_over(geometry->kernels, dim, descent->now.w, round->direction->z,
               round->direction->offset, state->gains);
    copy_vector(dim, w, descent->now.w);
    bregman_share_weights(&hedge, (struct sharing){dim, state->switches, round->totals.rounds},
                          geometry->kernels, state->gains, w, descent->spare);
    if (!isfinite(hedge.lambda))
        refuse_round(descent, STEP_OVERFLOWS);
    if (!is_finite_vector(descent, w))
        return;
    for (size_t i = 0; i < dim; i++)
        descent->next.theta[i] = log(w[i]);
    state->hedge = hedge;
    round->totals.inverse_step = hedge.last_lambda;
    bregman_extend_paths(state->paths, dim, state->switches, state->gains);
}

static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    const struct fixed_share *state = descent->state;
    const struct sharing sharing = {descent->geometry.dim, state->switches, descent->totals.rounds};
    bregman_certify_sharing(&state->hedge, sharing, 0, state->paths, guarantee);
    if (facts->curvature == 0) {
        guarantee->regret = guarantee->linearized_regret;
        guarantee->comparator_gap = figure(0);
    }
    if (state->hedge.widest > 0 && state->hedge.widest < 1e-140)
        guarantee->worst_case_bound =
            missing_figure("the losses are so small that their squares underflow");
}

static void exchange(struct descent *descent, struct archive *archive) {
    struct fixed_share *state = descent->state;
    bregman_hedge_archive(&state->hedge, archive);
    bregman_archive_numbers(archive, state->paths, descent->geometry.dim * (state->switches + 1));
}

const struct method bregman_fixed_share_method = {
    .state_size = sizeof(struct fixed_share),
    .map = &bregman_entropy,
    .against = "the best sequence of experts with at most the stated number of switches",
    .check_size = check_size,
    .open = open_share,
    .round = step,
    .certify = certify,
    .archive = exchange};
