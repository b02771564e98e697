/* AdaHedge on the experts themselves, with equal priors and b = ln K. */
#include "learners/experts/mixer.h"
#include "learners/online/adahedge.h"

static struct hedge_inputs inputs(struct mixer *mixer, const double *present) {
    return (struct hedge_inputs){mixer->experts, mixer->regrets,     present, 0,
                                 mixer->spare,   mixer->plan.kernels};
}

static bool forecast(struct mixer *mixer, struct forecast *row) {
    const struct hedge_inputs experts = inputs(mixer, row->x);
    ADAHEDGE(mixer->plan.kernels)->weigh(mixer->state, &experts, mixer->weights);
    row->value = bregman_weighted_mean(mixer, row->x);
    return true;
}

static bool learn(struct mixer *mixer, const struct update *update) {
    const struct hedge_inputs experts = inputs(mixer, update->awake);
    ADAHEDGE(mixer->plan.kernels)
        ->learn(mixer->state, &experts, update->gains, log((double)mixer->experts));
    return true;
}

static void certify(struct mixer *mixer, size_t best, bregman_guarantee *guarantee) {
    (void)best;
    const double max_divergence = log((double)mixer->experts);
    bregman_hedge_certify(mixer->state, max_divergence, max_divergence, guarantee);
}

static void exchange(struct mixer *mixer, struct archive *archive) {
    bregman_hedge_archive(mixer->state, archive);
}

const struct mixing_rule bregman_mix_by_adahedge = {
    sizeof(struct hedge), NULL, forecast, learn, certify, .archive = exchange};
