/* The sum of the tangents of the rows' losses, which bounds the regret of any rule against any
 * fixed model without keeping a row. With g the loss's slope at the score p that was issued, times
 * the row's weight, convexity gives for every model u
 *
 *     regret(u) ≤ Σ g·(p − ⟨u, x⟩) = Σ g·p − ⟨u, Θ⟩,     Θ = Σ g·x
 *
 * and so for all the models with |u_i| ≤ ρ_i at once, regret ≤ Σ g·p + Σ ρ_i·|Θ_i|. Any other line
 * that lies below a row's loss serves too, if the gap at p is added to Σ g·p. */
#ifndef BREGMAN_LEARNERS_LINEAR_TANGENTS_H
#define BREGMAN_LEARNERS_LINEAR_TANGENTS_H

#include "learners/linear/kernels.h"

/* All zeros is a sum of no rows. */
struct tangents {
    double height;   /* Σ g·p; NaN if earlier rows were not summed */
    double mass;     /* the weight of the rows */
    double rounding; /* at least the sum of the errors in the floats that a rule keeps of Θ */
    /* Θ, and Σ g over missing cells: `width` places for each of the first `slots` slots. A rule may
     * keep Θ for some slots itself, and then one spare slot stands in for them all. */
    double *slopes, *gaps;
    size_t slots, width;
    bool has_gaps;
};

/* Keeps up with the store's growth. False if memory has run out. */
bool bregman_tangents_reserve(struct learner *learner);
/* Forgets the slopes. No model loses less than 0, so all the loss so far then counts as regret. */
void bregman_tangents_restart(struct learner *learner);
/* Adds the row that was just learned, from the learner's `work`. */
void bregman_tangents_add(struct learner *learner, double weight);
void bregman_tangents_archive(struct learner *learner, struct archive *archive);

/* The bound for one model, which has `scores` numbers for each tenant. A missing cell is 0. */
double bregman_bound_at(const struct learner *learner, const double *u);

/* The models level + Σ u_i·(x_i − centre_i), to which a missing cell adds nothing. The saved model
 * is one of them, and sets the size: a feature's effect, |u_i| times its range, may be BOX_FACTOR
 * times what it is there, or `least_effect` if that is more. */
struct box {
    double least_effect;
    double level_radius; /* about the saved model's level */
};

enum { BOX_FACTOR = 2 };

struct box bregman_choose_box(const struct learner *learner);
/* The bound for all the models in that box. */
double bregman_bound_in_box(const struct learner *learner);
double bregman_box_radius(const struct learner *learner, const struct box *box, uint32_t slot,
                          size_t score);
double bregman_box_centre(const struct learner *learner, uint32_t slot);
double bregman_box_level(const struct learner *learner, size_t score);

#endif
