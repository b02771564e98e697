/* The worlds in which bandits are tested, timed and shown. */
#ifndef BREGMAN_MODELS_SIMULATE_BANDIT_SCENARIOS_H
#define BREGMAN_MODELS_SIMULATE_BANDIT_SCENARIOS_H

#include "learners/bandit/rule.h"

#include <bregman/bandit.h>

/* One round of a scenario. It starts as the last round left it. */
struct scene {
    size_t round; /* from 0 */
    size_t count;
    size_t *offered; /* arms, by number; at first all */
    double *chances; /* of a success, for each arm that exists */
    struct generator generator;
};

struct scenario {
    bregman_bandit_scenario shown;
    size_t arms;
    double first, last; /* the chances of the first and last arms */
    bool ladder;        /* whether those between are spread evenly, or are like the last */

    void (*change)(struct scene *);      /* optional: sets up a round */
    double (*prize)(struct generator *); /* optional: what a success pays, if not 1 */
    size_t window;                       /* if not 0, rewards come this many rounds late */
    size_t success_delay;                /* if not 0, a success comes within so many instead */
    const struct bandit_rule *victim;    /* optional: the rule whose next pick always pays 0 */
    const char *rules;                   /* optional: those that `simulate` compares here */
};

/* NULL if there is none of that name. */
const struct scenario *bregman_find_scenario(const char *name);

#endif
