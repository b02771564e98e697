/* Online portfolio selection. In each round an investor holds shares w of its wealth in the assets,
 * prices change by the relatives x, and its loss is −ln⟨w, x⟩, with the gradient z = −x/⟨w, x⟩. An
 * absent asset is not held, and is treated as if it had done what the portfolio did. */
#ifndef BREGMAN_LEARNERS_EXPERTS_INVESTOR_H
#define BREGMAN_LEARNERS_EXPERTS_INVESTOR_H

#include "core/descent.h"
#include "learners/experts/kernels.h"
#include "offline/active_set.h"

enum strategy { ONLINE_NEWTON_STEP, EXPONENTIATED_GRADIENT, UNIFORM_SHARES, BUY_AND_HOLD };

/* Money, and what trading it costs. */
struct account {
    double wealth, log_wealth, log_before_fees;
    double *drifted; /* the shares after the last round's price changes */
    double growth,
        traded; /* in the last round: after fees, and bought plus sold, over the wealth */
};

struct investor {
    enum strategy strategy;
    const struct kernels *kernels;
    size_t assets;
    double fee;
    struct account account;
    double *wanted, *held; /* shares among all assets; and in the last round, among those present */
    double *filled;        /* the last round's relatives, with the portfolio's for the absent */
    double *gradient, *total; /* z, and Z */
    double *appearances;      /* of each asset, in rounds */
    double rounds;            /* how many are in that sum */
    double *spare;
    bool near_ruin; /* a gradient had to be cut short */

    struct descent descent;       /* exponentiated gradient */
    double *curvature;            /* Online Newton Step's A, less the identity */
    double *filtered_total;       /* its sum of gradients, in which a rare jump is no change */
    double *jumps;                /* how many each asset has made */
    double *backlog;              /* the latest gradients, which some rows of `curvature` lack */
    size_t backlog_count, *added; /* how many of them each row has */
    struct active_set solver;
    struct geometry simplex; /* under the Euclidean map */
    double *iterates[2];
};

/* Only exponentiated gradient has a `step`. */
bregman_status bregman_investor_init(struct investor *investor, enum strategy strategy, double step,
                                     size_t assets, double fee, const struct kernels *kernels,
                                     struct arena *arena, bregman_error *error);
/* Sets `held`: the wanted shares among those present or, if none of them is wanted, equal ones. */
void bregman_choose_holdings(struct investor *investor, const double *relatives);
/* NaN marks an absent asset. */
bregman_status bregman_investor_play(struct investor *investor, const double *relatives,
                                     bregman_error *error);
/* Sets all but the regret and the comparator. */
bregman_status bregman_investor_certify(struct investor *investor, bregman_guarantee *guarantee,
                                        bregman_error *error);
void bregman_investor_archive(struct investor *investor, struct archive *archive);

/* Trades to `shares`, which sum to 1 or are all 0, and holds them for a round. Returns ⟨w, x⟩. */
double bregman_trade(struct account *account, size_t assets, const double *shares,
                     const double *relatives, double fee);

#endif
