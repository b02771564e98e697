/* Bets on an arm's mean reward, from importance-weighted outcomes in [0, 1]. */
#ifndef BREGMAN_STATS_BETTING_H
#define BREGMAN_STATS_BETTING_H

#include <stdbool.h>
#include <stddef.h>

enum { STAKES = 20 }; /* λ = 1, ½, … 2⁻¹⁹ */

/* The logarithm of each stake's wealth, before paying for the hypothesis. All zeros is a start. */
struct bets {
    double up[STAKES], down[STAKES];
};

static inline void add_bets(struct bets *sum, const struct bets *more, double times) {
    for (size_t j = 0; j < STAKES; j++) {
        sum->up[j] += times * more->up[j];
        sum->down[j] += times * more->down[j];
    }
}

/* One round's bet on the mean of some cells. A cell is an arm in a slot. Set the first four. */
struct wager {
    double centre;   /* any guess of the reward that was fixed before the draw */
    double cells;    /* how many there are */
    double at_once;  /* the most that can be drawn together */
    double gamblers; /* 2 if it will be multiplied by a bet on cells that can be drawn with these */
    struct bets certain, drawn; /* Σλc and ΣλX */
    bool has_drawn;
};

/* Adds a cell that had chance q. `reward` is NaN unless it was drawn. `least` is q, or a lower
 * bound that does not depend on the draw. */
void bregman_bet(struct wager *wager, double least, double q, double reward);
/* The logarithms of the factors by which the wealths grow. */
struct bets bregman_winnings(const struct wager *wager);

/* Restates the wealths for rewards in twice the unit. */
void bregman_halve_stakes(double log_wealth[STAKES]);
/* Restates the bets for rewards whose total is so much greater. */
void bregman_shift_bets(struct bets *bets, double total);

/* ln of the mean over stakes of exp(log_wealth − λ·total). */
double bregman_mixed_wealth(const double log_wealth[STAKES], double total);

/* Every total below this one has made the mixed wealth at least 1/risk. */
double bregman_least_total(const double log_wealth[STAKES], double risk);

#endif
