/* How much of a score comes from the tiled model, and how much from the linear one. Tiles lose to a
 * line where rows are few, noisy or drifting, so their *share* is learned, from scores that both
 * models gave before they saw the row. */
#ifndef BREGMAN_LEARNERS_LINEAR_TILES_BLEND_H
#define BREGMAN_LEARNERS_LINEAR_TILES_BLEND_H

#include <stdbool.h>
#include <stddef.h>

enum { SHARE_STEPS = 8 };

/* All zeros gives the tiles no share. Every field is a double, as they are saved in one piece. */
struct blend {
    /* For the live scores: the share, and the loss's slopes in it so far. */
    double live, squared_slopes, largest_slope;
    /* For the saved model: what each share k/SHARE_STEPS has lost beyond the linear model, on
     * new rows, and on those with the rows of further passes. */
    double on_new[SHARE_STEPS + 1], on_all[SHARE_STEPS + 1], largest_excess, largest_loss;
    double variances[SHARE_STEPS + 1]; /* of `on_new` */
};

static inline double blended(double linear, double tiled, double share) {
    return linear + share * (tiled - linear);
}

/* `slope` is that of the row's loss, as a function of the share, at the share that was used. */
void bregman_learn_live_share(struct blend *blend, double slope);

double bregman_saved_share(const struct blend *blend);
/* `losses` are those of each share on the row, and `unblended` is the saved linear model's own.
 * `rows` like it have been new so far. */
void bregman_learn_saved_share(struct blend *blend, const double losses[SHARE_STEPS + 1],
                               double unblended, size_t rows, bool is_new);

void bregman_add_blend(struct blend *sum, const struct blend *blend);

#endif
