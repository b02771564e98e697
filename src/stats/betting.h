/* Bets on an arm's mean reward, from importance-weighted outcomes in [0, 1]. */
#ifndef BREGMAN_STATS_BETTING_H
#define BREGMAN_STATS_BETTING_H

#include <stddef.h>

enum { STAKES = 20 }; /* λ = 1, ½, … 2⁻¹⁹ */

/* The logarithm of each stake's wealth, before paying for the hypothesis. All zeros is a start. */
struct bets {
    double up[STAKES], down[STAKES];
};

/* A round in which the arm had chance q. `reward` is NaN unless it was drawn. The centre is any
 * guess of the reward that was fixed before the draw. */
void bregman_bet(struct bets *bets, double centre, double q, double reward);

/* Restates the wealths for rewards in twice the unit. */
void bregman_halve_stakes(double log_wealth[STAKES]);
/* Restates the bets for rewards whose total is so much greater. */
void bregman_shift_bets(struct bets *bets, double total);

/* ln of the mean over stakes of exp(log_wealth − λ·total). */
double bregman_mixed_wealth(const double log_wealth[STAKES], double total);

/* Every total below this one has made the mixed wealth at least 1/risk. */
double bregman_least_total(const double log_wealth[STAKES], double risk);

#endif
