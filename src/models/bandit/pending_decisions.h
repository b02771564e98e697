/* The decisions that await a reward, in the order in which they were made and by id. */
#ifndef BREGMAN_MODELS_BANDIT_PENDING_DECISIONS_H
#define BREGMAN_MODELS_BANDIT_PENDING_DECISIONS_H

#include "learners/bandit/features.h"
#include "learners/bandit/rule.h"
#include "models/pending.h"

struct decision {
    struct pending_link link;
    struct draw draw;
    size_t round;              /* from 1; a slate's slots share it */
    double centre;             /* of the regret limit's bets */
    double held;               /* a reward that has come but must wait for its turn, or NaN */
    double presumed;           /* what it has been taken to earn until its reward comes, or NaN */
    bool in_session;           /* whether that has been counted since the model was opened */
    const char *id;            /* NULL if no call will name it */
    struct terms context, own; /* the drawn arm's case; none if the rule made the decision */
    size_t size;               /* of the one allocation that holds it and its arrays */
};

/* All zeros is an empty queue. */
struct pending_decisions {
    struct pending_queue queue;
    struct pending_index by_id;
    struct arena arena;
    size_t bytes;                /* that those in the queue need */
    size_t presumed;             /* how many are; they are the oldest */
    struct decision *unpresumed; /* the one after those */
    struct decision *turn;  /* the oldest that is still waited for; it follows those presumed */
    size_t held;            /* how many have a reward that is held */
    struct decision *spare; /* the last one closed, so that a steady stream allocates nothing */
};

/* A decision with a copy of the id and room for the offer and terms, or NULL if memory has run out.
 * It stays the queue's spare until it is filed. */
struct decision *bregman_blank_decision(struct pending_decisions *pending, const char *id,
                                        size_t arms, size_t terms);
void bregman_file_decision(struct pending_decisions *pending, struct decision *decision);
/* A `slot` of BREGMAN_NOWHERE finds any of them, and if it can one whose reward has not come. */
struct decision *bregman_find_decision(const struct pending_decisions *pending, const char *id,
                                       size_t slot);
/* The decision must be the oldest that is not yet presumed. */
void bregman_mark_presumed(struct pending_decisions *pending, struct decision *decision,
                           double value);
void bregman_hold_reward(struct pending_decisions *pending, struct decision *decision,
                         double value);
/* Lets another decision have its id. */
void bregman_free_id(struct pending_decisions *pending, struct decision *decision);
void bregman_close_decision(struct pending_decisions *pending, struct decision *decision);
void bregman_free_decisions(struct pending_decisions *pending);

/* A decision with terms must have at least `dense` for its context. False if memory has run out. */
bool bregman_archive_decisions(struct archive *archive, struct pending_decisions *pending,
                               size_t arm_count, size_t dense);
/* The same for one, which reading makes and files. If `damaged` is set it is NULL, or unsound. */
bool bregman_archive_decision(struct archive *archive, struct pending_decisions *pending,
                              struct decision **place, size_t arm_count, size_t dense);

#endif
