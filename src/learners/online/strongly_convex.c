/* Gradient descent with η_t = 1/(μt), for μ-strongly convex losses (Hazan, Agarwal and Kale 2007).
 * Each loss's curvature pays for that round's growth of 1/η, so only Σ g_t²/(2μt) is left. */
#include "learners/online/methods.h"

struct strongly_convex {
    double modulus; /* μ */
};

static bregman_status open_steps(struct descent *descent, const struct method_plan *plan,
                                 struct arena *arena, bregman_error *error) {
    (void)arena;
    struct strongly_convex *state = descent->state;
    state->modulus = plan->rule.numbers[0];
    return state->modulus > 0
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_OPTION, "--rule strongly-convex needs a positive MU");
}

static bregman_status step(struct descent *descent, struct gradient gradient, struct totals *totals,
                           bregman_error *error) {
    const struct strongly_convex *state = descent->state;
    const double lambda = state->modulus * (double)totals->rounds;
    count_size(totals, gradient.size);
    totals->inverse_step = lambda;
    totals->stability += gradient.size * (gradient.size / lambda) / 2;
    for (size_t i = 0; i < descent->geometry.dim; i++)
        descent->next.w[i] = descent->now.w[i] - (gradient.z[i] - gradient.offset) / lambda;
    return bregman_project_next(descent, error);
}

static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    const struct strongly_convex *state = descent->state;
    const struct totals *totals = &descent->totals;
    guarantee->bound = figure(totals->stability);
    guarantee->worst_case_bound = figure(totals->largest * (totals->largest / state->modulus) *
                                         (1 + log((double)totals->rounds)) / 2);
    if (facts->curvature < state->modulus)
        withhold_bounds(guarantee, descent->method->too_flat);
}

const struct method bregman_strongly_convex_method = {
    .state_size = sizeof(struct strongly_convex),
    .map = "euclidean",
    .takes = TAKES_START,
    .too_flat = "the losses are not as strongly convex as the stated MU",
    .open = open_steps,
    .round = step,
    .certify = certify};
