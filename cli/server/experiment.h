/* An experiment: what follows from its events.
 *
 * The log is the truth. Each `take_` function applies one kind of event, whether it has just
 * happened or is being replayed. If one fails it fails the store, and the experiment is read anew.
 * Open decisions are on disk only, so memory does not grow with traffic. */
#ifndef BREGMAN_CLI_SERVER_EXPERIMENT_H
#define BREGMAN_CLI_SERVER_EXPERIMENT_H

#include "settings.h"
#include "store.h"

#include <bregman/contest.h>
#include <bregman/host.h>

#include <math.h>

struct moment {
    double time;  /* seconds since 1970 */
    double clock; /* seconds for which the service has been able to take rewards */
};

/* A snapshot saves these as they are. */
struct tally {
    json_int_t last;           /* the position of the latest event */
    json_int_t closed_through; /* no decision up to this position is open */
    json_int_t model_at;       /* where a model was put in; earlier decisions do not teach it */
    json_int_t heard_through;  /* the last reward that the learner heard as it came */
    json_int_t told_through;   /* the last decision that it heard of in turn, before its closing */
    json_int_t decisions, rewards, late, closed, defaulted;
    json_int_t further;    /* of the rewards, those that were not their decision's first */
    json_int_t next_point; /* the value of `closed` at which the history gets one */
    double clock;          /* of the latest event */
    double began;          /* the clock of the first decision */
    double closed_time;    /* when the last decision that is closed was made */
};

struct experiment {
    struct store *store;
    int64_t number, seed, refused;
    char name[LONGEST_EXPERIMENT_NAME + 1];
    struct settings settings;
    struct tally tally;
    bregman_model *learner;
    bregman_contest *contest;
    bregman_error error; /* for any call on those two */

    double oldest_open;     /* that decision's clock, or infinity */
    size_t work;            /* of replaying what follows the snapshot, in plain events */
    size_t snapshot_size;   /* in bytes */
    int64_t needless_until; /* the snapshot needs no event up to this position */
    bool is_replaying;
    bool is_touched; /* by the transaction in hand */
};

/* Zeros and NULLs are stored as NULL, but for the numbers of a reward or a closing. */
struct event {
    const char *kind, *id, *request, *answer, *name;
    size_t request_size;
    const void *bytes;
    size_t size;
    int64_t decision, through, visit;
    size_t slot, slots;
    double value, total;
};

/* ---- experiment.c ---- */

/* False for a reward that the log has already. */
bool append_event(struct experiment *experiment, struct moment now, struct event event);
/* Counts an event, new or replayed. */
void pass_event(struct experiment *experiment, double clock, size_t size);
/* Fails the store, with the words in `error`, unless the status is BREGMAN_OK. */
bool library_did(struct experiment *experiment, bregman_status status);

void take_settings(struct experiment *experiment, struct settings settings);
/* Takes over the model. Call it once its event has been counted. */
void take_model(struct experiment *experiment, bregman_model *model);
/* If the experiment cannot have so many arms, returns false and changes nothing. */
bool take_decision(struct experiment *experiment, double clock, const struct offer *offer,
                   bregman_slate *slate, const bregman_pending_bytes **pending);
/* Tells the contest the time. Do so before it is changed or read. */
void tell_age(const struct experiment *experiment, double clock);

/* ---- visits.c ---- */

/* Call it once the event of the unit's decision has been counted. */
void remember_unit(struct experiment *experiment, const struct offer *offer,
                   const bregman_slate *slate);
/* False if the request's unit has had no decision. */
bool answer_known_unit(struct experiment *experiment, struct moment now, struct call *call,
                       const char *id);
/* Shows `arm`, and logs a visit of no decision, whose rewards are ignored. */
void answer_paused(struct experiment *experiment, struct moment now, struct call *call,
                   const char *id, const char *arm);

/* ---- rewards.c ---- */

/* A reward's event. */
struct receipt {
    int64_t position, decision;
    double clock, value;
    size_t slot;
};

/* What each slot of a decision has earned; NaN for those without a reward. */
struct earnings {
    size_t slots;
    double of[BREGMAN_MOST_SLOTS];
};

/* What a query selects of a decision `d`. */
#define DECISION_COLUMNS "d.position, d.time, d.clock, d.answer, d.bytes, d.slots"
enum {
    DECISION_POSITION,
    DECISION_TIME,
    DECISION_CLOCK,
    DECISION_ANSWER,
    DECISION_BYTES,
    DECISION_SLOTS
};

/* The bytes that the log keeps for a slate, from malloc; or NULL. */
void *join_pending(const bregman_pending_bytes *pending, size_t slots, size_t *size);
/* The row has those columns. NULL if retain_days has deleted it. */
sqlite3_stmt *decision_at(struct store *store, int64_t position);
/* By the rewards before that position. */
void read_earnings(struct store *store, sqlite3_stmt *decision, int64_t position,
                   struct earnings *earned);

static inline double plus(double earned, double reward) {
    return isnan(earned) ? reward : earned + reward;
}

/* Call it once its event has been counted. `kind` is reward, late or expired; the last needs
 * neither the decision nor what that had earned. */
void take_reward(struct experiment *experiment, const char *kind, struct receipt receipt,
                 sqlite3_stmt *decision, const struct earnings *earned);
void replay_reward(struct experiment *experiment, const char *kind, struct receipt receipt);
/* Closes one decision. */
void settle(struct experiment *experiment, sqlite3_stmt *decision, double default_reward);

/* ---- windows.c ---- */

void take_closing(struct experiment *experiment, int64_t through, double default_reward);
/* Closes the windows that are due; of a great many, only the first. */
void close_windows(struct experiment *experiment, struct moment now);
void find_oldest_open(struct experiment *experiment);

/* ---- retention.c ---- */

/* Deletes some of what retain_days lets go. Returns whether there may be more. */
bool forget_old_events(struct experiment *experiment, struct moment now);

/* ---- snapshots.c ---- */

/* NULL, and a failure of the store, if memory has run out. */
struct experiment *blank_experiment(struct store *store, int64_t number, const char *name,
                                    int64_t seed);
void free_experiment(struct experiment *experiment);
/* Brings a blank experiment up to date, from its snapshot and the events since. */
void restore_experiment(struct experiment *experiment);
void save_snapshot(struct experiment *experiment);
bool is_snapshot_due(const struct experiment *experiment);

/* ---- standings.c ---- */

json_t *status_json(const struct experiment *experiment, double clock);
bregman_lift lift_of(const struct experiment *experiment);
enum { FEW_ARMS = 12 };
/* Returns how many there are. The most chosen comes first. */
size_t most_chosen(const struct experiment *experiment, bregman_standing most[FEW_ARMS]);
/* Their standings, for the history. */
json_t *point_json(const struct experiment *experiment);

static inline json_int_t pending_in(const struct tally *tally) {
    return tally->decisions - (tally->rewards - tally->further) - tally->defaulted;
}

static inline double age_at(const struct tally *tally, double clock) {
    return tally->decisions > 0 ? fmax(clock - tally->began, 0) : 0;
}

#endif
