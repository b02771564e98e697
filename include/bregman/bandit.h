/* Bandits, a round at a time: choose one of several named arms, and hear of its reward later.
 *
 * Make a model of kind "bandit" with bregman_create. The calls of bregman.h save it, sum it up and
 * certify it. The same options and calls give the same choices, whether or not the model is saved
 * and loaded in between, so a snapshot and a log of the later calls restore it. */
#ifndef BREGMAN_BANDIT_H
#define BREGMAN_BANDIT_H

#include <bregman/linear.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Names are compared byte for byte. An arm that has not been offered before is added. */
typedef struct {
    const char *name;
    size_t feature_count;
    const bregman_feature *features; /* through which what one arm teaches carries to others */
} bregman_arm;

/* In the context, a number such as {"age", "", 31} is standardised, so 0 is a value like any other.
 * A feature with a name, such as {"city", "Oslo", 1}, is absent where it is 0. Spaces match
 * whatever their case, unless `key` is given. From its first request with features, a bandit whose
 * rule is auto chooses by them, starting from what it has learned; the other rules do not read
 * them. */
typedef struct {
    size_t arm_count;
    const bregman_arm *arms; /* those allowed in this round */
    const char *id;          /* by which the reward will come; NULL has one made */
    size_t feature_count;
    const bregman_feature *context;
    /* To replay a log: the arm to take, whatever is drawn. Rounding on another machine then cannot
     * send the model down another path. */
    const char *replay;
} bregman_request;

typedef struct {
    const char *id, *arm;
    size_t index;                /* of that arm in the request */
    double probability;          /* with which it was drawn */
    const double *probabilities; /* of each arm in the request */
} bregman_choice;

/* Refuses an id that is still awaited, and any decision while those that wait take 400 MiB. */
BREGMAN_API bregman_status bregman_decide(bregman_model *model, const bregman_request *request,
                                          bregman_choice *choice, bregman_error *error);

/* Rewards may come late and in any order, but once only. Under losses=yes this takes a loss.
 * It is enough to report the successes: the bandit then takes an overdue decision for a failure,
 * until its reward comes. */
BREGMAN_API bregman_status bregman_reward(bregman_model *model, const char *id, double reward,
                                          bregman_error *error);

/* Stops waiting for a reward. The decision earns `default-reward`, or without that option teaches
 * nothing, unless only clicks are reported. The option `window` does this by itself after so many
 * more decisions. */
BREGMAN_API bregman_status bregman_expire(bregman_model *model, const char *id,
                                          bregman_error *error);

/* Whether bregman_reward would take this id. Results of earlier calls stay valid. */
BREGMAN_API bool bregman_is_awaited(const bregman_model *model, const char *id);

/* A bandit's `bound` holds on average over its draws. This speaks of the run at hand: on 95% of
 * runs it is never below the regret against any arm, over the rounds that offered that arm. */
BREGMAN_API bregman_status bregman_regret_limit(bregman_model *model, bregman_figure *limit,
                                                bregman_error *error);

/* Gives a bandit the random numbers of this seed and stream. Copies of one model, and models that
 * were made with one seed, would otherwise draw in step. */
BREGMAN_API bregman_status bregman_reseed(bregman_model *model, size_t seed, size_t stream,
                                          bregman_error *error);

/* ---- Slates: several arms at once, each in a slot of its own ---- */

#define BREGMAN_MOST_SLOTS 100

typedef struct {
    size_t slots;              /* the best first; those beyond the number of arms stay empty */
    bool unordered;            /* whether the slots are all alike */
    const char *const *replay; /* as a request's: the arm of each slot that is filled; or NULL */
} bregman_layout;

typedef struct {
    size_t slots;                  /* that were filled */
    const bregman_choice *choices; /* for each, with the exact chances of that very slot */
} bregman_slate;

/* bregman_decide is this with one slot. More need the rule auto or tracking. Each slot awaits a
 * reward of its own, and bregman_expire and bregman_is_awaited speak of all that still do. */
BREGMAN_API bregman_status bregman_decide_slate(bregman_model *model,
                                                const bregman_request *request,
                                                bregman_layout layout, bregman_slate *slate,
                                                bregman_error *error);

/* Slots are counted from 0. */
BREGMAN_API bregman_status bregman_reward_slot(bregman_model *model, const char *id, size_t slot,
                                               double reward, bregman_error *error);

/* ---- Logs ---- */

/* One decision that some other policy made, and what came of it. */
typedef struct {
    bregman_request request; /* with no arms if the log does not say which were offered */
    const char *arm;
    double probability, value;
    bool is_cost;             /* whether `value` is a cost, and not a reward */
    bool has_least;           /* whether the next field is known */
    double least_probability; /* of any arm on offer; it gives the largest possible weight */
    const char *time;         /* optional; without an id, it tells this row from others */
    const char *policy_arm;   /* what the policy would choose, under policy=column:COL */
    /* A slate has an event for each slot, with that slot's chances, and they share an id. A plain
     * decision has 0 slots, or 1. */
    size_t slot, slots;
} bregman_event;

/* A model of kind "bandit" learns from the events, and one of kind "evaluate" judges its policy on
 * them; bregman_summary then gives the estimates. `results` has each event's weight. bregman_feed
 * does the same with a table: for a bandit, under the option log=yes. Rows that the policy has
 * learned are left out. Call bregman_guess before each new file, if need be with an empty table. */
BREGMAN_API bregman_status bregman_feed_events(bregman_model *model, const bregman_event *events,
                                               size_t count, bregman_table *results,
                                               bregman_error *error);

/* Shows a file's first events, up to 1,000 in one call or several, between that guess and the first
 * feed. Without this or a table's sample, the first few dozen rows of a log that has no ids may be
 * taken for new when they are not. */
BREGMAN_API bregman_status bregman_preview_events(bregman_model *model, const bregman_event *events,
                                                  size_t count, bregman_error *error);

/* Gives a new model of kind "evaluate" a copy of a bandit as its policy, in place of the option. */
BREGMAN_API bregman_status bregman_set_policy(bregman_model *evaluation, bregman_model *bandit,
                                              bregman_error *error);

/* ---- Built-in scenarios ---- */

typedef struct {
    const char *name, *about;
    size_t rounds; /* the length that it is meant for */
} bregman_bandit_scenario;

/* NULL past the last. */
BREGMAN_API const bregman_bandit_scenario *bregman_bandit_scenario_at(size_t index);

/* Plays a new model of kind "bandit" in a scenario, with the random numbers of its seed and of
 * `run`. Regret is Σ (the best offered arm's mean reward − the chosen arm's), or against a fixed
 * table the best column's total less the run's. regrets[i] receives it after (i + 1)/points of the
 * rounds, so one point is the total. The model's certificate can be read afterwards. */
BREGMAN_API bregman_status bregman_simulate_bandit(bregman_model *model, const char *scenario,
                                                   size_t rounds, size_t run, size_t points,
                                                   double *regrets, bregman_error *error);

#ifdef __cplusplus
}
#endif

#endif
