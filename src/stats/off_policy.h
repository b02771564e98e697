/* What a policy would have earned, from the log of another. */
#ifndef BREGMAN_STATS_OFF_POLICY_H
#define BREGMAN_STATS_OFF_POLICY_H

#include "base/arena.h"
#include "stats/offer.h"
#include "stats/range.h"

#include <bregman/bandit.h>

/* One row of the log, as the policy sees it. */
struct observation {
    struct offer offer;
    const double *chances; /* the policy's, for that offer */
    /* The policy is uniform over all the log's arms, which are still to be counted: its chances are
     * given as 1, and divided at the end. */
    bool uncounted;

    size_t place; /* of the logged arm in the offer */
    double probability, value;
    double least_probability; /* of any arm on offer, or NaN */

    /* Made before the row was learned: for the logged arm; for an arm of which nothing is known;
     * and how far those on offer exceed that, weighted by `chances`. */
    double predicted, blank, lift;

    size_t slot, slots; /* 0 slots are as 1 */
    uint64_t decision;  /* a hash that a slate's rows share; rows of unknown slates may share one */
};

/* A row of a slate. */
struct sibling {
    uint64_t decision;
    double value, weight;
    unsigned slots;
    bool uncounted;
};

/* The rows that share a value. Index 1 is for those that are `uncounted`. */
struct stratum {
    size_t rows;
    double value, weights[2], squares[2];
};

struct arm_use {
    double chances; /* the sum of the policy's */
    bool tried;
};

enum { WEIGHT_CLASSES = 48 };

/* All zeros is a tally of no rows. Memory grows only with the number of distinct values, and of
 * slates' rows. */
struct tally {
    size_t rows, certain_rows; /* the latter were logged with no chance for some other arm */
    double total, weights[2], earned[2]; /* Σ r, Σ w and Σ w r */
    double heaviest[2]; /* the largest weight that was possible, as far as is known */
    bool heaviest_assumed, random_policy;
    /* Over the rows that give no least probability above 0: the policy's chance of the arms that
     * were passed over, by the least i for which 2^i exceeds their weight together. */
    double passed_over[2][WEIGHT_CLASSES];
    double maybe_barred[2]; /* the same, for rows in which some arm had no chance at all */
    /* The doubly robust terms less those of `ips`, in a part that is divided by the count of arms
     * (index 1) and one that is not: their sums, and the sums of their products by twos. */
    double corrections[2], correction_products[3];
    double fit, spread;

    size_t slot_rows[BREGMAN_MOST_SLOTS];
    size_t decisions, most_slots; /* the first is the most rows that any slot has */
    double whole_slates;          /* Σ 1/slots */
    struct sibling *siblings;
    size_t sibling_count, sibling_room;

    struct stratum *strata;
    size_t stratum_count, stratum_room;
    struct arm_use *arms;
    size_t arm_room;
    struct arena arena;
};

/* Makes room, so that the next observation of these arms cannot fail. */
bregman_status bregman_tally_reserve(struct tally *tally, size_t arm_count, bregman_error *error);
void bregman_tally_add(struct tally *tally, const struct observation *observation);
void bregman_tally_free(struct tally *tally);

/* A decision's value is the sum of its slots'. */
static inline double rows_per_decision(const struct tally *tally) {
    return (double)tally->rows / (double)tally->decisions;
}

/* Figures that do not exist are NaN. Values are those of a decision. */
struct estimate {
    double ips, snips, doubly_robust, effective_sample_size, interval[2];
    double logged, mean_weight, heaviest;
    double unseen;      /* the share of the policy's choices that the weights show to be missing */
    double untried;     /* the share that falls on arms that the log never chose */
    size_t untried_arm; /* the likeliest of those */
    double uncovered;   /* the share that the interval lets earn anything, for any reason */
    /* The model of rewards knew something of each row's draw beforehand, so there is no
     * `doubly_robust`. */
    bool model_peeked;
};

struct estimate bregman_estimate(struct tally *tally, size_t arm_count, struct range range);
/* `snips` alone, at no cost. */
double bregman_running_estimate(const struct tally *tally, size_t arm_count);

#endif
