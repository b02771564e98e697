/* A limit on the regret of one run that holds with 95% confidence, whatever the rule. */
#ifndef BREGMAN_STATS_CONFIDENCE_SEQUENCE_H
#define BREGMAN_STATS_CONFIDENCE_SEQUENCE_H

#include "base/archive.h"

#include <string.h>

enum { BETS = 20 };

/* What the rounds that offered one arm say of its rewards. All zeros is no rounds. */
struct confidence_sequence {
    double surplus; /* Σ (m − r), m being the centre of each round */
    /* Σ (1 − m) and Σ q over the rounds that raise the centre for exactly j + 1 bets. */
    double headroom[BETS], chance[BETS];
    double wealth[BETS], log_wealth[BETS]; /* ln Π factors = log1p(wealth) + log_wealth */
};

/* ⌊log₂(a/b)⌋ for a ≥ b ≥ 0, or a large number if b is 0, with no division: their exponents
 * subtract, and their fractions borrow. */
static inline int octaves_between(double a, double b) {
    uint64_t upper = 0, lower = 0;
    memcpy(&upper, &a, sizeof upper);
    memcpy(&lower, &b, sizeof lower);
    return (int)((upper - lower) >> 52);
}

/* The arm was offered with chance q. `centre` is a guess at its reward, made before the draw.
 *
 * Bet j raises the centre by 1 − m − 2ʲq if that is positive. Filing the round under the last bet
 * for which it is costs one step instead of twenty. */
static inline void sequence_offer(struct confidence_sequence *sequence, double centre, double q) {
    sequence->surplus += centre;
    const double headroom = 1 - centre;
    if (!(q < headroom)) /* NaN must not become an index */
        return;
    const int octaves = octaves_between(headroom, q), last = octaves < BETS ? octaves : BETS - 1;
    sequence->headroom[last] += headroom;
    sequence->chance[last] += q;
}

/* It was drawn, and paid `reward`. A reward of 1 stands for one that is not known. */
void bregman_sequence_outcome(struct confidence_sequence *sequence, double centre, double q,
                              double reward);

/* A round that offered it paid `reward`, whichever arm was drawn. */
static inline void sequence_receipt(struct confidence_sequence *sequence, double reward) {
    sequence->surplus -= reward;
}

/* The limit on the regret against this arm, if it is one of `arms`. */
double bregman_sequence_limit(const struct confidence_sequence *sequence, size_t arms);
void bregman_archive_sequence(struct archive *archive, struct confidence_sequence *sequence);

#endif
