/* The state behind <bregman/contest.h>. */
#ifndef BREGMAN_MODELS_BANDIT_CONTEST_H
#define BREGMAN_MODELS_BANDIT_CONTEST_H

#include "models/bandit/arm_index.h"
#include "stats/betting.h"
#include "stats/epochs.h"

#include <bregman/contest.h>

enum { DELAY_CLASSES = 40 }; /* each holds the delays within one doubling */

struct term_sum {
    double sum, squares;
};

/* Terms r/q, by sign. Both sums are positive. */
struct signed_sums {
    struct term_sum gains, losses;
};

/* An arm, or even chances over the arms. Here q is a chance over the weight of its cell: in a slate
 * of k slots an arm's is k times its chance of that slot. */
struct contender {
    size_t offers, decisions;
    double total, weight, weighted_total; /* Σr, Σ1/q and Σr/q over its decisions */
    double received;                      /* Σr over its offers, whichever arms were drawn */
    struct bets lifetime;
    struct bets recent; /* since the offer last changed */
    bool on_offer;      /* in the latest outcome */
    size_t beaten_at;   /* its `offers` when a rival was proved better, or 0 */

    double entered;            /* the contest's age when it came */
    size_t first_round;        /* how many outcomes came before the first that offered it */
    double size;               /* Σ|r|/q, with r measured from the declared range's nearest to 0 */
    double overflow;           /* Σ|excess|/q since the range last grew */
    struct signed_sums excess; /* of its rewards over their epochs' ranges */
    struct signed_sums *late;  /* by class of delay; NULL without any */

    /* Where version 1 kept too little for lift: the same books, from the second epoch. Or NULL. */
    struct contender *heir;
};

struct bregman_contest {
    struct range declared, range; /* the second is the first, doubled `doublings` times */
    size_t doublings;
    size_t rounds, founders; /* the founders are the arms of the first offer */
    double total;            /* of all rewards, in units of the declared range */
    bool has_slates;
    struct contender uniform;
    struct contender
        served; /* holds only `size` and `late`, of the rewards as they were received */

    double age, wait;
    double latest;                 /* when the last outcome's decision was made; NaN if unknown */
    double longest[DELAY_CLASSES]; /* delay in each class */
    struct epochs epochs;

    size_t favourite; /* the arm with evidence against all at the last review, or BREGMAN_NOWHERE */
    bool is_named;    /* whether that is the winner */
    size_t revisions;

    struct dictionary names;
    struct contender *arms;
    size_t room;
    struct arm_index arm_index;

    /* At pair_index: one arm's bets up plus the other's down, over the rounds that offered both,
     * less those still in `recent`. A steady offer thus costs no step for each pair. */
    double *pairs;
    size_t paired; /* how many arms the table covers */

    struct arena arena, saved;
};

/* Pairs lie in shells, so that adding an arm moves none. */
static inline size_t pair_index(size_t up, size_t down) {
    return STAKES * (up > down ? up * up + down : down * down + down + up);
}

static inline bool compares_pairs(const bregman_contest *contest) {
    return contest->names.count >= 2 && contest->names.count <= BREGMAN_MOST_RIVALS;
}

/* ---- contest.c ---- */

/* Numbers the request's arms in `arm_index`, and enters those that are new. */
bregman_status bregman_call_contenders(bregman_contest *contest, const bregman_request *request,
                                       size_t most_arms, bregman_error *error);
/* Whether the arms just called are those of the last outcome. */
bool bregman_repeats_offer(const bregman_contest *contest);
/* When the offer changes, files the recent bets by pair. False if memory has run out. */
bool bregman_follow_offer(bregman_contest *contest);
/* Doubles the range toward a reward that lies outside it. */
void bregman_double_range(bregman_contest *contest, double reward);

static inline void halve_bets(struct bets *bets) {
    bregman_halve_stakes(bets->up);
    bregman_halve_stakes(bets->down);
}

/* Makes the table cover so many arms. False if memory has run out. */
bool bregman_widen_pairs(bregman_contest *contest, size_t arms);

/* The reward that counts as nothing. */
static inline double zero_of(const bregman_contest *contest) {
    return clamped(contest->declared, 0);
}

/* The mean reward so far, with the middle of the declared range counting as one. */
static inline double centre_of(const bregman_contest *contest) {
    const struct range declared = contest->declared;
    const double mean = (0.5 + contest->total) / ((double)contest->rounds + 1);
    return clamped(contest->range, declared.low + mean * (declared.high - declared.low));
}

/* ---- contest_winner.c ---- */

/* One decision's excess/q has changed. */
void bregman_note_excess(struct contender *arm, double before, double after);
/* `term` is r/q. The arm must have its `late`. */
void bregman_note_late(bregman_contest *contest, struct contender *arm, double delay, double term);

/* Follows each outcome or revision: brings the winner, and at times `beaten_at`, up to date. */
void bregman_review_contest(bregman_contest *contest);
/* The least chance that an arm should have in an offer of so many. */
double bregman_contest_floor(const struct contender *arm, size_t offered);

#endif
