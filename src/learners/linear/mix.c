/* The default rule, which needs no learning rate because it runs six at once.
 *
 * Six learners descend, with *rates* η from ¼ to 256, each on features that are centred at μ where
 * they are common, and scaled by s:     z = (x − μ)/max(s, |x − μ|),     p = offset + Σ v·z.
 * A seventh score is their running *average*, which is the model that is saved. The eighth, the
 * *safeguard*, is follow-the-regularised-leader on the raw values, and is there for its theorem:
 *
 *     p = origin − Σ θ·x/(S·λ),     θ = Σ h·g·x/S,     λ = √(κ(κ + n/16))/U,     S = max |x|
 *
 * ML-Poly (Gaillard, Stoltz and van Erven 2014) mixes the eight with shares π. Here h is a row's
 * weight and t the sum of them, g the loss's gradient, n the weight of the rows that held a feature
 * and G its Σ h·z². Rate k takes a step that its curvature c damps, so that it cannot overshoot:
 *
 *     v −= a·z·e·g/(1 + e·c·Σ a·z²),     a = √n/G,     e = h·η·unit·√(rows/N),     N = Σ h·a·z²·√n
 *
 * Nothing depends on the scale of a feature, a label or the weights. kernels.c plays a round,
 * feature_kernels.h does its work on each feature, and mix_state.c has the theorems. */
#include "learners/linear/mix.h"

void bregman_mix_score(const struct learner *learner, struct bregman_scratch *scratch,
                       bregman_weights weights, double initial) {
    bregman_mix_add_absent(learner->state, &scratch->row);
    learner->kernels->score(learner, scratch, weights, initial);
}

static void play_round(struct learner *learner, struct lesson lesson) {
    ((struct mix *)learner->state)->epoch.mass += lesson.weight;
    bregman_mix_add_or_drop_absent(learner);
    learner->kernels->play_round(learner, lesson);
}

/* The first row sets the origins. It is then played like any other, but what counts is the
 * forecast that was made before it was seen. */
static void play_first_round(struct learner *learner, struct lesson lesson) {
    struct mix *mix = learner->state;
    struct epoch *epoch = &mix->epoch;
    struct bregman_scratch *work = &learner->work;
    struct row *row = &work->row;
    const size_t count = row->count;
    bregman_mix_score(learner, work, BREGMAN_LIVE_WEIGHTS, lesson.initial);
    const double forecast = work->scores[0];
    const double loss =
        bregman_loss_at(learner, work, learner->scores, work->scores, lesson.label, NULL);
    row->count = count;

    bregman_mix_start_epoch(learner);
    for (size_t i = 1; learner->plan.recipe.bias && i < count; i++)
        bregman_mix_centre(learner, row->slots[i]);
    if (is_quantity(&learner->plan.loss))
        epoch->labels.mean = epoch->labels.low = epoch->labels.high = lesson.label;
    if (is_count(&learner->plan.loss)) {
        epoch->labels.exposure = exp(lesson.initial);
        epoch->unit = 1 / poisson_level(epoch);
    }
    epoch->origin = offset_of(learner);
    epoch->kappa = lesson.weight * larger((double)count, 1);
    play_round(learner, lesson);
    work->height += lesson.weight * (loss - work->loss);
    work->scores[0] = forecast;
    work->loss = loss;
}

bregman_status bregman_mix_learn(struct learner *learner, struct lesson lesson,
                                 bregman_error *error) {
    (void)error;
    const struct mix *mix = learner->state;
    if (mix->epoch.rows == 0 || bregman_mix_began_wildly(learner))
        play_first_round(learner, lesson);
    else
        play_round(learner, lesson);
    return BREGMAN_OK;
}
