/* Which arm is best, and what choosing has earned: confidence sequences over a bandit's decisions.
 *
 * They hold however often they are read, however the arms' chances adapt, and if rewards drift or
 * depend on a context. What they speak of is the mean reward that an arm would have earned had it
 * been chosen whenever it was offered. Two arms are compared over the rounds that offered both.
 * For rewards that come late, or lie beyond the range, they allow by an estimate and not by a
 * theorem; and nothing can allow for a kind of reward that has not been seen yet. */
#ifndef BREGMAN_CONTEST_H
#define BREGMAN_CONTEST_H

#include <bregman/bandit.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Every pair of arms takes memory, so a contest of more than this many has intervals only. */
#define BREGMAN_MOST_RIVALS 128

typedef struct bregman_contest bregman_contest;

/* Higher rewards are better. They are expected in [low, high], which grows if many lie beyond. */
BREGMAN_API bregman_status bregman_contest_create(double low, double high,
                                                  bregman_contest **contest, bregman_error *error);
BREGMAN_API void bregman_contest_destroy(bregman_contest *contest);

/* Optional, before a decision. Enters the request's new arms, unless that would make more than
 * `most_arms`. A bandit soon stops drawing an arm that looks worse, long before that is proved;
 * floors[i] receives the least chance that arm i needs for the contest to be settled. */
BREGMAN_API bregman_status bregman_contest_enter(bregman_contest *contest,
                                                 const bregman_request *request, size_t most_arms,
                                                 double *floors, bregman_error *error);

/* Raises the floor of the arm named `control` so that it is in a tenth of the decisions that offer
 * it, and lift over it can be measured whatever the bandit learns. The name may be NULL. */
BREGMAN_API void bregman_contest_hold_out(const bregman_request *request, const char *control,
                                          size_t slots, double *floors);

/* Takes the outcome of a decision, in which the request's arms had those probabilities. Outcomes
 * must come in the order of the decisions, and not as rewards happen to arrive. */
BREGMAN_API bregman_status bregman_contest_record(bregman_contest *contest,
                                                  const bregman_request *request,
                                                  const double *probabilities, size_t chosen,
                                                  double reward, bregman_error *error);

/* ---- Rewards that take time ---- */

/* Tells the calls that follow how many seconds have passed since the first decision. No arm wins or
 * is beaten until it has been offered for `wait` seconds. Both are 0 at first. */
BREGMAN_API void bregman_contest_set_age(bregman_contest *contest, double age, double wait);

typedef struct {
    const bregman_request *request;
    const double *probabilities;
    size_t chosen;
    double reward;   /* all that the decision has earned so far */
    uint64_t number; /* any that rises from one decision to the next */
    double time;     /* the age at which it was made */
} bregman_outcome;

/* As bregman_contest_record, for a decision that may earn more later. */
BREGMAN_API bregman_status bregman_contest_close(bregman_contest *contest,
                                                 const bregman_outcome *outcome,
                                                 bregman_error *error);

/* Takes a late reward: a closed decision that had earned `before` now has this outcome. */
BREGMAN_API bregman_status bregman_contest_revise(bregman_contest *contest,
                                                  const bregman_outcome *outcome, double before,
                                                  bregman_error *error);

/* ---- Slates ----
 *
 * A slate has an outcome for each slot, with the arms' chances of filling that slot; the request,
 * number and time are the first's. It is one decision, whose slots may depend on each other in any
 * way. An arm's reward is what it earns in a slot, averaged over the slots. */

BREGMAN_API bregman_status bregman_contest_close_slate(bregman_contest *contest,
                                                       const bregman_outcome *slate, size_t slots,
                                                       bregman_error *error);

/* One slot had earned `before`. The others must have the rewards that they were last given. */
BREGMAN_API bregman_status bregman_contest_revise_slate(bregman_contest *contest,
                                                        const bregman_outcome *slate, size_t slots,
                                                        size_t slot, double before,
                                                        bregman_error *error);

/* ---- Results ---- */

typedef struct {
    const char *name;
    size_t offers, decisions;
    double mean;      /* of the rewards that it earned; NaN without any */
    double estimate;  /* the same, with each weighted by 1/probability */
    double low, high; /* on 95% of runs these always hold its true mean */
} bregman_standing;

/* Arms are numbered in the order in which they came. False past the last. */
BREGMAN_API bool bregman_contest_standing(const bregman_contest *contest, size_t arm,
                                          bregman_standing *standing);

typedef struct {
    const char *leader;   /* NULL before the first outcome */
    double confidence;    /* with which it has beaten every rival; 0 if there is no evidence */
    const char *winner;   /* the leader, from when that is 0.99 and while it is 0.95; else NULL */
    const char *withheld; /* why there is no winner; NULL if there is one */
    double ceiling;       /* the top of the range, as it has grown */
} bregman_verdict;

BREGMAN_API bregman_verdict bregman_contest_verdict(const bregman_contest *contest);

typedef struct {
    size_t decisions; /* that it speaks of: those that offered the control */
    double received;  /* their mean reward; NaN without any */
    double baseline;  /* an estimate of what the control would have earned in them, or NaN */
    double estimate;  /* the first less the second */
    double low, high; /* on 95% of runs these always hold the true difference */
    bool settled;     /* false before the wait is over, and while slow rewards come */
    bool per_slot;    /* whether there have been slates, whose reward is the mean over the slots */
} bregman_lift;

/* The lift over the arm named `control`, or with NULL over even chances. Where a state of version 1
 * lacks what that needs, it speaks of the decisions since. */
BREGMAN_API bregman_lift bregman_contest_lift(const bregman_contest *contest, const char *control);

/* The bytes last until the contest's next call. */
BREGMAN_API bregman_status bregman_contest_to_bytes(bregman_contest *contest, const void **bytes,
                                                    size_t *size, bregman_error *error);
BREGMAN_API bregman_status bregman_contest_from_bytes(const void *bytes, size_t size,
                                                      bregman_contest **contest,
                                                      bregman_error *error);

#ifdef __cplusplus
}
#endif

#endif
