/* Fixed share, which fixed_share.h describes, as a rule for forecasts. */
#include "learners/experts/mixer.h"
#include "learners/online/fixed_share.h"

struct fixed_share {
    struct hedge hedge;
    size_t updates, first_experts; /* T, and K at the first update */
    double *weights;
    double *paths;
};

static bool grow(struct mixer *mixer, size_t experts, size_t room) {
    struct fixed_share *state = mixer->state;
    const size_t places = mixer->plan.switches + 1;
    if (!widen_vector(mixer, &state->weights, room) ||
        (room > mixer->room && !bregman_widen(mixer->arena, &state->paths, mixer->room, room,
                                              places * sizeof *state->paths)))
        return false;
    const double share = 1 / (double)experts, kept = (double)mixer->experts * share;
    for (size_t k = 0; k < experts; k++)
        state->weights[k] = k < mixer->experts ? kept * state->weights[k] : share;
    return true;
}

static bool forecast(struct mixer *mixer, struct forecast *row) {
    const struct fixed_share *state = mixer->state;
    copy_vector(mixer->experts, mixer->weights, state->weights);
    row->value = bregman_weighted_mean(mixer, row->x);
    return true;
}

static struct sharing sharing_of(const struct mixer *mixer) {
    const struct fixed_share *state = mixer->state;
    return (struct sharing){mixer->experts, mixer->plan.switches, state->updates};
}

static bool learn(struct mixer *mixer, const struct update *update) {
    struct fixed_share *state = mixer->state;
    if (state->updates++ == 0)
        state->first_experts = mixer->experts;
    bregman_share_weights(&state->hedge, sharing_of(mixer), mixer->plan.kernels, update->gains,
                          state->weights, mixer->spare[0]);
    bregman_extend_paths(state->paths, mixer->experts, mixer->plan.switches, update->gains);
    return true;
}

static void certify(struct mixer *mixer, size_t best, bregman_guarantee *guarantee) {
    (void)best;
    const struct fixed_share *state = mixer->state;
    const double dilution = log((double)mixer->experts / (double)state->first_experts);
    bregman_certify_sharing(&state->hedge, sharing_of(mixer), dilution, state->paths, guarantee);
}

static void exchange(struct mixer *mixer, struct archive *archive) {
    struct fixed_share *state = mixer->state;
    bregman_hedge_archive(&state->hedge, archive);
    bregman_archive_count(archive, &state->updates);
    bregman_archive_count(archive, &state->first_experts);
    bregman_archive_numbers(archive, state->weights, mixer->experts);
    bregman_archive_numbers(archive, state->paths, mixer->experts * (mixer->plan.switches + 1));
}

const struct mixing_rule bregman_mix_by_fixed_share = {
    sizeof(struct fixed_share), grow, forecast, learn, certify, .archive = exchange};
