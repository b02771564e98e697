/* Online gradient descent: the engine on the simplex, with the Euclidean map and adaptive steps. */
#include "core/certificate.h"
#include "learners/experts/mixer.h"

/* A newcomer starts with no weight. Its regret starts now, and so must its bound: the engine's
 * bound against it is penalty + drift + stability, which a drift of minus the other two makes 0. */
static bool grow(struct mixer *mixer, size_t experts, size_t room) {
    (void)room;
    struct descent *descent = mixer->state;
    const struct descent_plan plan = {.geometry = euclidean_simplex(experts, mixer->plan.kernels)};
    if (descent->totals.inverse_step == 0) /* no weight has moved, so all start equal */
        descent->totals.rounds = 0;
    if (bregman_descent_grow(descent, &plan, NEWCOMERS_AT_ZERO, &mixer->remade, NULL) != BREGMAN_OK)
        return false;
    for (size_t k = mixer->experts; descent->totals.rounds > 0 && k < experts; k++) {
        descent->sums.drift[k] = -descent->totals.penalty - descent->totals.stability;
        descent->sums.gradients[k] = descent->totals.excess;
    }
    return true;
}

static bool forecast(struct mixer *mixer, struct forecast *row) {
    const struct descent *descent = mixer->state;
    copy_vector(mixer->experts, mixer->weights, descent->now.w);
    row->value = bregman_weighted_mean(mixer, row->x);
    return true;
}

static bool learn(struct mixer *mixer, const struct update *update) {
    double *gradient = mixer->spare[0];
    for (size_t k = 0; k < mixer->experts; k++)
        gradient[k] = -update->gains[k];
    return bregman_descend(mixer->state, 1, gradient, NULL, NULL) == BREGMAN_OK;
}

/* The engine measures regret from its own weights at the time of each update, and the mixer from
 * the forecasts that it issued. They differ by Σ ⟨z, w⟩, which is 0 unless outcomes come late. */
static void certify(struct mixer *mixer, size_t best, bregman_guarantee *guarantee) {
    const struct descent *descent = mixer->state;
    const struct totals *totals = &descent->totals;
    const double lateness = mixer->regrets[best] - (totals->excess - descent->sums.gradients[best]);
    guarantee->bound =
        figure(totals->penalty + descent->sums.drift[best] + totals->stability + lateness);
    guarantee->worst_case_bound = figure(2 * root_of_squares(totals) + lateness); /* D √(2S) */
}

static void exchange(struct mixer *mixer, struct archive *archive) {
    bregman_descent_archive(mixer->state, archive);
}

const struct mixing_rule bregman_mix_by_ogd = {
    sizeof(struct descent), grow, forecast, learn, certify, .archive = exchange};
