/* Confidence sequences by betting, after Waudby-Smith and Ramdas.
 *
 * An arm with mean μ is drawn with chance q. For a centre c, X = 1[drawn]·(r − c)/q has mean μ − c.
 * As 1 + x ≤ eˣ, each of
 *
 *     up:    exp(λ(c − μ))·(1 + λX)      with c ≤ ¾q/λ
 *     down:  exp(λ(μ − c))·(1 − λX)      with c ≥ 1 − ¾q/λ
 *
 * is positive and has mean at most 1. So has one arm's up times another's down, since only one of
 * them is drawn. The product over rounds is a gambler's wealth, and by Ville's inequality it ever
 * reaches 1/α on at most a share α of runs. It depends on the means only through Σμ, which may
 * therefore drift; a value of Σμ that makes the gambler rich is ruled out.
 *
 * The best stake λ is not known. Splitting the money evenly among all of them is exponential
 * weights under the log loss: its regret against the best stake is at most ln STAKES. */
#include "stats/betting.h"

#include <math.h>

static const double MOST_AT_RISK = 0.75; /* of the wealth, in one round */

static double stake(size_t j) {
    return 1.0 / (double)(1U << j);
}

void bregman_bet(struct bets *bets, double centre, double q, double reward) {
    for (size_t j = 0; j < STAKES; j++) {
        const double reach = MOST_AT_RISK * q * (double)(1U << j);
        const double low = centre < reach ? centre : reach;
        const double high = centre > 1 - reach ? centre : 1 - reach;
        bets->up[j] += stake(j) * low;
        bets->down[j] -= stake(j) * high;
        if (!isnan(reward)) {
            bets->up[j] += log1p(stake(j) * (reward - low) / q);
            /* If q is tiny, rounding in `high` could put more at risk. */
            bets->down[j] += log1p(fmax(stake(j) * (high - reward) / q, -MOST_AT_RISK));
        }
    }
}

/* The new least stake takes the square root of the old one's wealth, which by Jensen's inequality
 * gains no more on average. */
void bregman_halve_stakes(double log_wealth[STAKES]) {
    for (size_t j = 0; j + 1 < STAKES; j++)
        log_wealth[j] = log_wealth[j + 1];
    log_wealth[STAKES - 1] /= 2;
}

void bregman_shift_bets(struct bets *bets, double total) {
    for (size_t j = 0; j < STAKES; j++) {
        bets->up[j] += stake(j) * total;
        bets->down[j] -= stake(j) * total;
    }
}

/* Also gives the mean stake, weighted by wealth: minus the derivative in `total`. */
static double mix(const double log_wealth[STAKES], double total, double *mean_stake) {
    double most = -INFINITY, sum = 0, stakes = 0;
    for (size_t j = 0; j < STAKES; j++)
        most = fmax(most, log_wealth[j] - stake(j) * total);
    for (size_t j = 0; j < STAKES; j++) {
        const double share = exp(log_wealth[j] - stake(j) * total - most);
        sum += share;
        stakes += share * stake(j);
    }
    *mean_stake = stakes / sum;
    return most + log(sum / STAKES);
}

double bregman_mixed_wealth(const double log_wealth[STAKES], double total) {
    return mix(log_wealth, total, &(double){0});
}

/* Starts where one stake alone suffices. The function is convex and falls, so Newton's steps
 * approach its root from the safe side. */
double bregman_least_total(const double log_wealth[STAKES], double risk) {
    double total = -INFINITY, slope = 0;
    for (size_t j = 0; j < STAKES; j++)
        total = fmax(total, (log_wealth[j] - log(STAKES / risk)) / stake(j));
    for (int step = 0; step < 6; step++) {
        const double excess = mix(log_wealth, total, &slope) + log(risk);
        total += excess / slope;
    }
    return total;
}
