/* The worlds in which the learners of `play` are tested and shown. */
#ifndef BREGMAN_MODELS_SIMULATE_GAME_SCENARIOS_H
#define BREGMAN_MODELS_SIMULATE_GAME_SCENARIOS_H

#include "base/generator.h"

struct game_scene {
    size_t round, rounds, dim; /* `round` counts from 0 */
    struct generator generator;
};

struct game_scenario {
    const char *name, *about, *rules;
    const char *set;
    size_t dim;
    void (*write_row)(struct game_scene *, double *row); /* into zeros */
    bool quadratic;                                      /* else the loss is linear */
    bool certain;                                        /* every run has the same rows */

    /* What a rule may be told. 0 is unknown. */
    bool grows_with_dim; /* whether G is to be multiplied by √d */
    double steepest;     /* G, the most that a gradient's length can be */
    double largest_loss; /* C */
    size_t switches;     /* if not 0, regret is against the best sequence with so many */
    /* If not 0, regret is against a target whose path is so long, and which loses so much a round.
     */
    double path, target_loss;

    /* Optional: the mean loss of a decision, less the least. It then stands in for the regret. */
    double (*excess_loss)(size_t dim, const double *w);
};

/* NULL past the last. */
const struct game_scenario *bregman_game_scenario_at(size_t index);

#endif
