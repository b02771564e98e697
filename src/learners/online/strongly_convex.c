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
    state->modulus = plan->constants[0];
    return state->modulus > 0
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_OPTION, "--rule strongly-convex needs a positive MU");
}

static void step(struct round *round) {
    struct descent *descent = round->descent;
    const struct strongly_convex *state = descent->state;
    const double lambda = state->modulus * (double)round->totals.rounds;
    count_size(&round->totals, round->direction->size);
    round->totals.inverse_step = lambda;
    round->totals.stability += round->direction->size * (round->direction->size / lambda) / 2;
    for (size_t i = 0; i < descent->geometry.dim; i++)
        descent->next.w[i] =
            descent->now.w[i] - (round->direction->z[i] - round->direction->offset) / lambda;
    bregman_project_next(descent);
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
    .map = &bregman_euclidean,
    .takes = TAKES_START,
    .too_flat = "the losses are not as strongly convex as the stated MU",
    .open = open_steps,
    .round = step,
    .certify = certify};
