/* A rule turns past rewards into chances for the arms on offer. It sees no context, knows arms by
 * number, and takes rewards in [0, 1]. */
#ifndef BREGMAN_LEARNERS_BANDIT_RULE_H
#define BREGMAN_LEARNERS_BANDIT_RULE_H

#include "base/generator.h"
#include "base/kernels.h"
#include "core/steps.h"
#include "learners/bandit/seating.h"
#include "stats/offer.h"

/* What was decided, which is all that a reward needs however late it comes. */
struct draw {
    size_t number; /* from 1 */
    struct offer offer;
    size_t arm;
    double probability; /* q_a, with which that arm was drawn, for this slot or another */
    double mixing;      /* ε, the part of q that was spread evenly */
    struct seat
        seat; /* each slot of a slate has a draw of its own, and they are numbered in turn */
};

/* Each rule uses the fields that it needs. */
struct standing {
    double gain; /* the estimated regret against this arm */
    bool known;  /* whether `gain` has been set */
    double rewards, total;
    size_t awaited; /* its decisions that have yet to teach anything; the bandit counts these */
};

enum { SCRATCH_VECTORS = 7 };

struct policy {
    const struct bandit_rule *rule;
    void *state; /* the rule's own */
    struct step step;
    const struct kernels *kernels;
    struct generator generator;

    size_t arm_count;
    struct standing *arms;
    struct span span;                   /* of the rewards, for a rule that sets its scale by them */
    size_t decisions, rewards, awaited; /* before the call at hand; each slot counts */
    size_t slots;                       /* of the latest decision, or the one at hand */
    size_t restarts;                    /* of a rule that forgets */
    double *scratch[SCRATCH_VECTORS];   /* each with room for every arm */
};

/* Entries marked "optional" may be NULL. */
struct bandit_rule {
    size_t state_size; /* it starts as zeros */
    bool takes_step, forgets, fills_slates;

    /* Optional: prepares for `count` arms in all. */
    bregman_status (*admit)(struct policy *, size_t count, bregman_error *);
    /* Writes the chances q of the offered arms, which add up to `slots`, and returns ε. */
    double (*weigh)(struct policy *, struct offer, double *q);
    /* Optional, where `weigh` draws for itself: the chances that it had before that. */
    void (*true_chances)(struct policy *, struct offer, double *q);
    bregman_status (*learn)(struct policy *, const struct draw *, double reward, bregman_error *);
    /* Takes a change to a reward that has been learned. */
    bregman_status (*revise)(struct policy *, const struct draw *, double before, double after,
                             bregman_error *);
    void (*rescale)(struct policy *, struct rescaling); /* optional */

    /* Optional: the three figures that hold on average, for a run in which every arm was always
     * offered and every reward came at once. */
    bregman_status (*certify)(struct policy *, bregman_guarantee *, bregman_error *);
    void (*archive)(struct policy *, struct archive *); /* optional */
    void (*close)(struct policy *);                     /* optional */
};

extern const struct bandit_rule bregman_auto_rule, bregman_tracking_rule;
extern const struct bandit_rule bregman_ogd_rule, bregman_exp3_rule, bregman_tsallis_rule;
extern const struct bandit_rule bregman_thompson_rule, bregman_ucb_rule, bregman_greedy_rule;

static inline void mix_evenly(size_t count, size_t slots, double *q, double mixing) {
    for (size_t i = 0; mixing > 0 && i < count; i++)
        q[i] = (1 - mixing) * q[i] + mixing * (double)slots / (double)count;
}

/* The sum of the largest values, one for each slot. Those become −∞. */
static inline double take_largest(size_t count, double *values, size_t slots) {
    double sum = 0;
    for (size_t slot = 0; slot < slots && slot < count; slot++) {
        size_t best = 0;
        for (size_t i = 1; i < count; i++)
            best = values[i] > values[best] ? i : best;
        sum += values[best];
        values[best] = -INFINITY;
    }
    return sum;
}

/* The drawn arm's weight before mixing. */
static inline double unmixed_weight(const struct draw *draw) {
    const double even = draw->mixing * (double)draw->seat.slots / (double)draw->offer.count;
    return fmax(draw->probability - even, 0) / (1 - draw->mixing);
}

#endif
