#include "learners/linear/tiles/blend.h"

#include <float.h>
#include <math.h>

/* The factor by which a row counts at most four times as much as any before it, so that one wild
 * label does not settle a share for good. */
static double limit(double size, double *largest) {
    const double factor = *largest > 0 && size > 4 * *largest ? 4 * *largest / size : 1;
    *largest = fmax(*largest, factor * size);
    return factor;
}

/* ---- Live scores: ML-Poly (learners/online/ml_poly.h) on two inputs ---- */

double bregman_live_share(const struct blend *blend) {
    const double range = blend->largest_slope * blend->largest_slope / 64 + DBL_MIN;
    const double linear = fmax(blend->regrets[0], 0) / (blend->squares[0] + range);
    const double tiled = fmax(blend->regrets[1], 0) / (blend->squares[1] + range);
    return tiled > 0 ? tiled / (linear + tiled) : 0;
}

void bregman_learn_live_share(struct blend *blend, double slope) {
    if (!(fabs(slope) < 1e150))
        return;
    const double share = bregman_live_share(blend);
    slope *= limit(fabs(slope), &blend->largest_slope);
    for (int k = 0; k < 2; k++) {
        const double gain = slope * (share - k);
        blend->regrets[k] += gain;
        blend->squares[k] += gain * gain;
    }
}

/* ---- The saved model: follow the leader among a few shares ---- */

/* Tiles that gain less than this part of the loss are not worth their risk. */
static const double LEAST_GAIN = 0.01;

/* The best of the shares, refined by a parabola through its neighbours. */
static double leader(const double *excess) {
    size_t best = 0;
    for (size_t k = 1; k <= SHARE_STEPS; k++)
        best = excess[k] < excess[best] ? k : best;
    if (best < 2)
        return (double)best / SHARE_STEPS;
    const size_t middle = best - (best == SHARE_STEPS);
    const double *three = excess + middle - 1, bend = three[0] - 2 * three[1] + three[2];
    const double vertex = (double)middle + (three[0] - three[2]) / (2 * bend);
    return (bend > 0 ? fmin(vertex, SHARE_STEPS) : (double)best) / SHARE_STEPS;
}

/* Further passes improve the linear model alone. Their rows flatter the tiles, which remember them,
 * so they can lower the share but not raise it. */
double bregman_saved_share(const struct blend *blend) {
    return fmin(leader(blend->on_new), leader(blend->on_all));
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
        if (is_new)
            blend->on_new[k] = kept * blend->on_new[k] + excess;
    }
}

void bregman_add_blend(struct blend *sum, const struct blend *blend) {
    for (size_t k = 0; k < 2; k++) {
        sum->regrets[k] += blend->regrets[k];
        sum->squares[k] += blend->squares[k];
    }
    for (size_t k = 0; k <= SHARE_STEPS; k++) {
        sum->on_new[k] += blend->on_new[k];
        sum->on_all[k] += blend->on_all[k];
    }
    sum->largest_slope = fmax(sum->largest_slope, blend->largest_slope);
    sum->largest_loss = fmax(sum->largest_loss, blend->largest_loss);
    sum->largest_excess = fmax(sum->largest_excess, blend->largest_excess);
}
