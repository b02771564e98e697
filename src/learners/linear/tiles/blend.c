#include "learners/linear/tiles/blend.h"

#include <math.h>

/* The factor by which a row counts at most four times as much as any before it, so that one wild
 * label does not settle a share for good. */
static double limit(double size, double *largest) {
    const double factor = *largest > 0 && size > 4 * *largest ? 4 * *largest / size : 1;
    *largest = fmax(*largest, factor * size);
    return factor;
}

/* ---- Live scores: gradient descent on [0, 1], with AdaGrad's steps. Its regret against the best
 * fixed share, which may be 0, is of the order of the root of the squared slopes ---- */

/* The share starts slowly, as if some rows had come already. */
static const double LIVE_STEP = 0.125, FIRST_ROWS = 8;

void bregman_learn_live_share(struct blend *blend, double slope) {
    if (!(fabs(slope) < 1e150 && fabs(slope) > 1e-150))
        return;
    slope *= limit(fabs(slope), &blend->largest_slope);
    blend->squared_slopes += slope * slope;
    const double step = LIVE_STEP / sqrt(blend->squared_slopes +
                                         FIRST_ROWS * blend->largest_slope * blend->largest_slope);
    blend->live = fmin(fmax(blend->live - step * slope, 0), 1);
}

/* ---- The saved model: follow the leader among a few shares ---- */

/* Tiles that gain less than this part of the loss are not worth their risk. */
static const double LEAST_GAIN = 0.01;
static const double LUCK = 1.25; /* standard errors */

static size_t leader(const double *excess) {
    size_t best = 0;
    for (size_t k = 1; k <= SHARE_STEPS; k++)
        best = excess[k] < excess[best] ? k : best;
    return best;
}

/* The leader, refined by a parabola through its neighbours. */
static double best_share(const double *excess) {
    const size_t best = leader(excess), middle = best - (best == SHARE_STEPS);
    if (best < 2)
        return (double)best / SHARE_STEPS;
    const double *three = excess + middle - 1, bend = three[0] - 2 * three[1] + three[2];
    const double vertex = (double)middle + (three[0] - three[2]) / (2 * bend);
    return (bend > 0 ? fmin(vertex, SHARE_STEPS) : (double)best) / SHARE_STEPS;
}

/* From 0 to 1, as the leader's gain goes from what luck could give to twice that. */
static double confidence(const struct blend *blend) {
    const size_t best = leader(blend->on_new);
    const double luck = LUCK * sqrt(blend->variances[best]);
    return luck > 0 ? fmin(fmax(-blend->on_new[best] / luck - 1, 0), 1) : 0;
}

/* Further passes improve the linear model alone. Their rows flatter the tiles, which remember them,
 * so they can lower the share but not raise it. */
double bregman_saved_share(const struct blend *blend) {
    return confidence(blend) * fmin(best_share(blend->on_new), best_share(blend->on_all));
}

/* The t-th row counts in proportion to t³, since tiles gain on a line as rows come. */
void bregman_learn_saved_share(struct blend *blend, const double losses[SHARE_STEPS + 1],
                               double unblended, size_t rows, bool is_new) {
    const double size = fabs(losses[SHARE_STEPS] - losses[0]);
    if (!isfinite(size + unblended))
        return;
    const double factor = limit(size, &blend->largest_excess), kept = 1 - 3 / (double)(rows + 3);
    const double handicap = LEAST_GAIN * unblended * limit(unblended, &blend->largest_loss);
    for (size_t k = 1; k <= SHARE_STEPS; k++) {
        const double excess = factor * (losses[k] - losses[0]) + handicap;
        blend->on_all[k] = kept * blend->on_all[k] + excess;
        if (!is_new)
            continue;
        blend->on_new[k] = kept * blend->on_new[k] + excess;
        blend->variances[k] = kept * kept * blend->variances[k] + excess * excess;
    }
}

void bregman_add_blend(struct blend *sum, const struct blend *blend) {
    sum->squared_slopes += blend->squared_slopes;
    if (sum->squared_slopes > 0)
        sum->live += (blend->live - sum->live) * (blend->squared_slopes / sum->squared_slopes);
    for (size_t k = 0; k <= SHARE_STEPS; k++) {
        sum->on_new[k] += blend->on_new[k];
        sum->variances[k] += blend->variances[k];
        sum->on_all[k] += blend->on_all[k];
    }
    sum->largest_slope = fmax(sum->largest_slope, blend->largest_slope);
    sum->largest_loss = fmax(sum->largest_loss, blend->largest_loss);
    sum->largest_excess = fmax(sum->largest_excess, blend->largest_excess);
}
