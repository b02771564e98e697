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
 * A bet on the mean of several cells takes the means of their X, c and μ. In a slate two arms can
 * both be drawn, so each stakes double and keeps the square root: √((1 + 2x)(1 + 2y)) ≤ 1 + x + y,
 * however x and y depend on each other.
 *
 * The best stake λ is not known. Splitting the money evenly among all of them is exponential
 * weights under the log loss: its regret against the best stake is at most ln STAKES. */
#include "stats/betting.h"

#include <math.h>

static const double MOST_AT_RISK = 0.75; /* of the wealth, in one round */

static double stake(size_t j) {
    static const double STAKE[STAKES] = {
        0x1p0,   0x1p-1,  0x1p-2,  0x1p-3,  0x1p-4,  0x1p-5,  0x1p-6,  0x1p-7,  0x1p-8,  0x1p-9,
        0x1p-10, 0x1p-11, 0x1p-12, 0x1p-13, 0x1p-14, 0x1p-15, 0x1p-16, 0x1p-17, 0x1p-18, 0x1p-19};
    return STAKE[j];
}

void bregman_bet(struct wager *wager, double least, double q, double reward) {
    const double weight = 1 / wager->cells, centre = weight * wager->centre;
    const double most = MOST_AT_RISK / (wager->at_once * wager->gamblers), reach = most * least;
    double low[STAKES], high[STAKES]; /* the two centres, times the weight and the stake */
    for (size_t j = 0; j < STAKES; j++) {
        const double guess = stake(j) * centre, lowest = stake(j) * weight - reach;
        low[j] = guess < reach ? guess : reach;
        high[j] = guess > lowest ? guess : lowest;
        wager->certain.up[j] += low[j];
        wager->certain.down[j] -= high[j];
    }
    if (isnan(reward))
        return;
    wager->has_drawn = true;
    for (size_t j = 0; j < STAKES; j++) {
        const double earned = stake(j) * weight * reward, fall = (high[j] - earned) / q;
        wager->drawn.up[j] += (earned - low[j]) / q;
        /* If q is tiny, rounding in `high` could put more at risk. */
        wager->drawn.down[j] += fall > -most ? fall : -most;
    }
}

struct bets bregman_winnings(const struct wager *wager) {
    struct bets bets = wager->certain;
    const double gamblers = wager->gamblers, root = 1 / gamblers;
    for (size_t j = 0; wager->has_drawn && j < STAKES; j++) {
        bets.up[j] += root * log1p(gamblers * wager->drawn.up[j]);
        bets.down[j] += root * log1p(gamblers * wager->drawn.down[j]);
    }
    return bets;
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
