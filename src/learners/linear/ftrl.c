/* FTRL-Proximal (McMahan et al. 2013, "Ad click prediction: a view from the trenches"). With
 * gradients g, each coordinate plays the w that minimises
 *
 *     Σ g_s·w + Σ σ_s·(w − w_s)²/2 + l1·|w| + l2·w²/2,     σ_s = λ_s − λ_{s−1}
 *
 * which is exactly 0 while z = Σ (g_s − σ_s·w_s) is at most l1 in size. The paper has
 * λ = (1 + √Σ g²)/α. Here that is what λ comes to for 0/1 features and classes; in general it is
 * S·(S·γ + √Σ g²)/(α·U), or its last value if that is more, so that steps suit the feature's
 * largest size S, a typical gradient γ and a typical score U. */
#include "learners/linear/plain_rule.h"

#include "base/error.h"

static const double DEFAULT_ALPHA = 0.25;

struct coordinate {
    double z, squares, lambda;
};

struct ftrl {
    double mass, label_size; /* the weight of all rows, and the mean |y| */
};

static void archive_ftrl(struct learner *learner, struct archive *archive) {
    struct ftrl *state = learner->state;
    archive_number(archive, &state->mass);
    archive_number(archive, &state->label_size);
    if (is_version_1(archive))
        archive_number(archive, &(double){0}); /* a sum for this rule's own bound */
}

/* The bias is not penalised. */
static double weight_of(const struct learner *learner, uint32_t slot, size_t score) {
    const struct coordinate *coordinate = piece_of(&learner->store, slot, score);
    const double l1 = slot == BIAS_SLOT ? 0 : learner->plan.l1;
    const double l2 = slot == BIAS_SLOT ? 0 : learner->plan.l2;
    if (fabs(coordinate->z) <= l1 || coordinate->lambda == 0)
        return 0;
    return (copysign(l1, coordinate->z) - coordinate->z) / (coordinate->lambda + l2);
}

static void score_row(const struct learner *learner, struct bregman_scratch *scratch,
                      bregman_weights weights, double initial) {
    (void)weights;
    score_with(weight_of, learner, scratch, initial);
}

static bregman_status learn(struct learner *learner, double label, double weight, double initial,
                            bregman_error *error) {
    const struct feedback feedback = {label, weight, initial};
    struct ftrl *state = learner->state;
    struct bregman_scratch *work = &learner->work;
    const struct loss *loss = &learner->plan.loss;
    score_with(weight_of, learner, work, feedback.initial);
    TRY(weigh_scores(learner, feedback, error));
    state->mass += feedback.weight;
    state->label_size +=
        (fabs(feedback.label) - state->label_size) * (feedback.weight / state->mass);
    const double size = state->label_size > 0 ? state->label_size : 1;
    const double usual_gradient = is_squared(loss) || is_count(loss) ? size : 1;
    const double alpha = learner->plan.scale > 0 ? learner->plan.scale : DEFAULT_ALPHA;
    const double stiffness = 1 / (alpha * (scores_like_labels(loss) ? size : 1));

    for (size_t i = 0; i < work->row.count; i++) {
        const uint32_t slot = work->row.slots[i];
        const double x = note_value(learner, i), scale = largest_value(learner, slot);
        for (size_t score = 0; score < learner->scores; score++) {
            struct coordinate *its = piece_of(&learner->store, slot, score);
            const double g = work->gradient[score] * x, w = weight_of(learner, slot, score);
            if (g == 0)
                continue;
            its->squares += g * g;
            const double wanted = stiffness * scale * (scale * usual_gradient + sqrt(its->squares));
            const double sigma = wanted > its->lambda ? wanted - its->lambda : 0;
            its->lambda += sigma;
            its->z += g - sigma * w;
        }
    }
    return BREGMAN_OK;
}

/* The sum of the shards' objectives, with the penalties once. */
static void add_shard(struct learner *merged, void *piece, const struct learner *shard,
                      const void *its_piece) {
    (void)merged, (void)shard;
    struct coordinate *coordinate = piece;
    const struct coordinate *its = its_piece;
    coordinate->z += its->z;
    coordinate->squares += its->squares;
    coordinate->lambda += its->lambda;
}

static bregman_status merge(struct learner *merged, const struct shard *shards, size_t count,
                            bregman_error *error) {
    (void)error;
    struct ftrl *state = merged->state;
    for (size_t s = 0; s < count; s++) {
        const struct ftrl *its = shards[s].learner->state;
        state->mass += its->mass;
        state->label_size += (its->label_size - state->label_size) * (its->mass / state->mass);
    }
    bregman_merge_pieces(merged, shards, count, add_shard);
    return BREGMAN_OK;
}

const struct linear_rule bregman_ftrl_rule = {
    .state_size = sizeof(struct ftrl),
    .archive = archive_ftrl,
    .score = score_row,
    .learn = learn,
    .weight = weight_of,
    .range = largest_value,
    .merge = merge,
};
