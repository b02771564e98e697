/* What the plain mean, each expert and the best fixed mix would have lost on a history. */
#ifndef BREGMAN_MODELS_COMBINE_BASELINES_H
#define BREGMAN_MODELS_COMBINE_BASELINES_H

#include "models/combine/history.h"

/* Total losses, in which an absent expert is the mean of the others. */
struct baselines {
    double mean, best_expert, best_fixed;
    double *losses; /* of each expert */
    bool *present;  /* whether it ever was */
};

static inline struct baselines new_baselines(struct arena *arena, size_t experts) {
    return (struct baselines){.losses = new_vector(arena, experts),
                              .present = bregman_allocate(arena, experts, sizeof(bool))};
}

/* The same totals over the first ends[i] rows, for each i, are added to totals[i]. The expert and
 * the mix are those that are best over all rows. */
struct replay {
    size_t count;
    const size_t *ends; /* never falling */
    struct totals_so_far {
        double mean, best_expert, best_fixed;
    } * totals;
};

/* Adds this history's totals to those given, whose vectors have a place for each of `experts`.
 * `replay` may be NULL. */
bregman_status bregman_add_baselines(const struct history *history, const struct mixer_plan *plan,
                                     size_t experts, struct baselines *baselines,
                                     const struct replay *replay, bregman_error *error);

/* The total loss of the best fixed mix, in which an absent or wild expert repeats our forecast; and
 * how much lower it might be. `mix` receives the weights. */
bregman_status bregman_best_mix(const struct history *history, const struct mixer_plan *plan,
                                size_t experts, double *mix, struct pair *loss_and_gap,
                                bregman_error *error);

#endif
