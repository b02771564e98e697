/* A bandit over named arms: it asks its rule for chances, draws, and keeps each decision until the
 * reward comes. */
#ifndef BREGMAN_MODELS_BANDIT_AGENT_H
#define BREGMAN_MODELS_BANDIT_AGENT_H

#include "learners/bandit/reward_model.h"
#include "learners/bandit/silence.h"
#include "models/bandit/arm_index.h"
#include "models/bandit/pending_decisions.h"
#include "models/bandit/provenance.h"
#include "stats/confidence_sequence.h"
#include "stats/range.h"

#include <bregman/bandit.h>

/* Either fits in 1 GB, with room to be saved. */
enum { MOST_ARMS = 250000, MOST_MEBIBYTES_AWAITED = 400 };
enum { MOST_SEATS = 2500000 }; /* a slate's slots times its arms */

#define NO_SLATES "this rule chooses one arm at a time: for slates, use the rule auto or tracking"
#define ONE_SLOT ((bregman_layout){.slots = 1})

struct arm_record {
    size_t decisions, rewards;
    double total;  /* of its rewards, in the caller's units */
    double regret; /* against it, if every round's whole row was shown */
    struct confidence_sequence sequence;
};

struct bandit_plan {
    const struct bandit_rule *rule;
    struct step step; /* all zeros for the rule's own */
    const struct kernels *kernels;
    uint64_t seed, run;
    struct range range;
    size_t window;         /* how many more decisions a reward may take, or BREGMAN_NOWHERE */
    bool holds_rewards;    /* for the whole window, as a delay does */
    double default_reward; /* NaN for none */
    bool keeps_case;       /* of categories, as a state of version 1 does */
};

struct bandit {
    struct bandit_plan plan;
    struct policy policy;
    struct reward_model model; /* chooses in the rule's place, once features have come */
    struct pending_decisions pending;
    struct habits habits;
    size_t handed_out; /* awaited decisions that the caller keeps */
    /* Once the reward of one of those has been revised or has widened plan.range: that range
     * before. */
    bool has_revisions;
    struct range first_range;
    const double *floors;          /* of the decision in hand, or NULL */
    struct provenance *provenance; /* is told which decisions have been learned; or NULL */
    struct context *context;       /* how tables have taught it to read features; or NULL */

    struct dictionary names;
    struct arm_record *arms;
    struct offer offer;    /* the latest */
    double *probabilities; /* of its arms, in any slot */
    struct seating seating;
    size_t room;
    struct arm_index arm_index;
    struct arena arena, arrays; /* `arrays` are replaced when the room is doubled */

    size_t logged;                    /* of the policy's decisions, those that came from a log */
    double log_time;                  /* the latest of those rows', or −∞ */
    size_t shown;                     /* those whose whole row was shown */
    size_t later_slots;               /* those that were not the first of their round */
    bool slots_varied, slots_ordered; /* in any round so far */
    size_t received;                  /* rewards for its own decisions */
    double receipts;                  /* their sum, each in [0, 1] */
    bool offers_varied, rewards_lagged, ignored_features;
    struct {
        size_t count;
        double total;
    } session; /* the values that have come since it was opened */
};

/* Close the bandit even after a failure. */
bregman_status bregman_bandit_open(struct bandit *bandit, const struct bandit_plan *plan,
                                   bregman_error *error);
void bregman_bandit_close(struct bandit *bandit);

/* Refuses features that are too large, or too many. */
bregman_status bregman_check_features(const bregman_request *request, bregman_error *error);
/* Sets bandit->offer, adding any new arms. A request that is refused adds none. */
bregman_status bregman_bandit_take_offer(struct bandit *bandit, const bregman_request *request,
                                         bregman_error *error);
/* Makes the arrays, and the rule, ready for so many arms. */
bregman_status bregman_bandit_make_room(struct bandit *bandit, size_t count, bregman_error *error);

/* Leaves the chances for chances_in. Those of a rule that draws for itself are 0 and 1, unless
 * `true_chances` asks for them to be worked out. Each slot gets a decision: `decision` is the
 * first, and the others follow it in the queue. */
bregman_status bregman_bandit_decide(struct bandit *bandit, const bregman_request *request,
                                     bregman_layout layout, bool true_chances,
                                     struct decision **decision, bregman_error *error);
/* These take values in the caller's units, and may free the decision. `hear` learns one at once,
 * and `reward` holds it if it is not yet its turn. */
bregman_status bregman_bandit_hear(struct bandit *bandit, struct decision *decision, double value,
                                   bregman_error *error);
bregman_status bregman_bandit_reward(struct bandit *bandit, struct decision *decision, double value,
                                     bregman_error *error);
bregman_status bregman_bandit_expire(struct bandit *bandit, struct decision *decision,
                                     bregman_error *error);

/* Before a decision: closes the windows that are due or, without a window, presumes what the silent
 * decisions have earned. */
bregman_status bregman_bandit_stop_waiting(struct bandit *bandit, bregman_error *error);
/* `terms` has none if the rule is to learn the value. */
bregman_status bregman_bandit_update(struct bandit *bandit, const struct draw *draw,
                                     struct case_terms terms, double value, bregman_error *error);

/* Takes a change to the value that the decision has earned. */
bregman_status bregman_bandit_revise(struct bandit *bandit, const struct decision *decision,
                                     double before, double after, bregman_error *error);
/* Both need a rule that has `rescale`. One restates all that has been learned in the units of a
 * wider range; the other doubles the range toward a value outside it. */
void bregman_bandit_widen(struct bandit *bandit, struct range wider);
void bregman_bandit_stretch(struct bandit *bandit, double value);

/* The same chances as a decision would have, but nothing is drawn and no scale adapts. */
bregman_status bregman_bandit_consider(struct bandit *bandit, const bregman_request *request,
                                       size_t slots, bregman_error *error);
/* The range once a log has shown this value. If the value lies outside, it cannot be studied. */
struct range bregman_bandit_range_for(const struct bandit *bandit, double value);
/* Learns that another policy drew the arm at `place` in the request, as the event says.
 * Leaves for chances_in the chances that it had beforehand. */
bregman_status bregman_bandit_study(struct bandit *bandit, const bregman_request *request,
                                    size_t place, const bregman_event *event, bregman_error *error);

/* Shows the certificate, but not the rule, what each arm of the latest offer would have paid.
 * `chosen` is the mean over its slots. */
void bregman_bandit_show_row(struct bandit *bandit, const double *values, double chosen);
bregman_figure bregman_bandit_regret(const struct bandit *bandit);
bregman_status bregman_bandit_certify(struct bandit *bandit, bregman_guarantee *guarantee,
                                      bregman_error *error);

/* The arms' names, to be matched whatever their case. False if memory has run out. */
bool bregman_fold_arms(const struct bandit *bandit, struct names *names, struct arena *arena);
/* The arm's place in the request. An arm that is not there is an error. */
bregman_status bregman_find_offered(const bregman_request *request, const char *arm, size_t *place,
                                    bregman_error *error);

static inline bregman_status check_value(struct range range, double value, bregman_error *error) {
    const char *what = range.losses ? "loss" : "reward";
    if (value >= range.low && value <= range.high)
        return BREGMAN_OK;
    if (isnan(value))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the %s is missing: write what was earned, even if that is 0", what);
    return FAIL(error, BREGMAN_BAD_DATA,
                "the %s %.15g lies outside the range %.15g to %.15g: give the true range with "
                "--range LO,HI",
                what, value, range.low, range.high);
}

static inline bool is_contextual(const struct bandit *bandit) {
    return bandit->model.encoder.started;
}

/* Whether it watches for a change, which clicks that come before their failures would look like. */
static inline bool hears_in_order(const struct bandit *bandit) {
    return bandit->policy.rule->forgets || is_contextual(bandit);
}

static inline size_t alarms_of(const struct bandit *bandit) {
    return bandit->policy.restarts + bandit->model.alarms;
}

static inline struct span span_of(const struct bandit *bandit) {
    return bandit->model.rewards > 0 ? bandit->model.span : bandit->policy.span;
}

static inline size_t rounds_of(const struct bandit *bandit) {
    return bandit->policy.decisions - bandit->later_slots;
}

/* Of the latest offer's arms. */
static inline double *chances_in(const struct bandit *bandit, size_t slot) {
    return bandit->policy.slots > 1 ? bandit->seating.chances + slot * bandit->offer.count
                                    : bandit->probabilities;
}

static inline bool has_slates(const struct bandit *bandit) {
    return bandit->policy.slots > 1 || bandit->slots_varied;
}

static inline bool are_full(const struct pending_decisions *pending) {
    return pending->bytes >> 20 >= MOST_MEBIBYTES_AWAITED;
}

/* The fewest terms that the context of a decision with terms can have. */
static inline size_t least_context(const struct bandit *bandit) {
    return is_contextual(bandit) ? bandit->model.encoder.dense : BREGMAN_NOWHERE;
}

static inline const char *arm_name(const struct bandit *bandit, size_t arm) {
    return bandit->names.entries[arm].key;
}

/* The arm must be in the offer. */
static inline size_t place_in(struct offer offer, size_t arm) {
    size_t place = 0;
    while (offer.arms[place] != arm)
        place++;
    return place;
}

#endif
