/* The state behind <bregman/contest.h>. */
#ifndef BREGMAN_BANDIT_CONTEST_H
#define BREGMAN_BANDIT_CONTEST_H

#include "bandit/betting.h"
#include "bandit/range.h"
#include "bandit/roll.h"

#include <bregman/contest.h>

struct contender {
    size_t offers, decisions;
    double total, weight, weighted_total; /* Σr, Σ1/q and Σr/q over its decisions */
    struct bets lifetime;
    struct bets recent; /* since the offer last changed */
    bool on_offer;      /* in the latest outcome */
    size_t beaten_at;   /* its `offers` when a rival was proved better, or 0 */
    double peak;        /* its best evidence against all rivals since it last had none */
};

struct bregman_contest {
    struct range range;
    size_t rounds, founders; /* the founders are the arms of the first offer */
    double total;            /* of all rewards, each in [0, 1] */

    struct dictionary names;
    struct contender *arms;
    size_t room;
    struct roll roll;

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

/* Brings `beaten_at` and `peak` up to date. */
void bregman_review_contest(bregman_contest *contest);
/* The least chance that an arm should have in an offer of so many. */
double bregman_contest_floor(const struct contender *arm, size_t offered);

#endif
