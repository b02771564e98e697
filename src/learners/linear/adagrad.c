/* The diagonal AdaGrad of online/adagrad.h, on a box or on all of space. A row moves only its own
 * coordinates, and the certificate is the sum of theirs. */
#include "learners/linear/plain_rule.h"

#include "base/error.h"
#include "core/certificate.h"
#include "learners/online/adagrad.h"

struct coordinate {
    double weight, squares; /* w and S */
    double gradients;       /* Σ z */
    double drift;           /* Σ λ·(w′ − w): the penalty's slope in u */
};

struct adagrad {
    struct adagrad_constants constants;
    double linear_loss; /* Σ ⟨z, w⟩ */
    double slack;       /* Σ δ, and the penalty at u = 0 */
};

static bregman_status open_adagrad(struct learner *learner, bregman_error *error) {
    (void)error;
    const struct learner_plan *plan = &learner->plan;
    const double low = plan->bounded ? plan->set.numbers[0] : -INFINITY;
    const double high = plan->bounded ? plan->set.numbers[1] : INFINITY;
    ((struct adagrad *)learner->state)->constants = (struct adagrad_constants){
        low, high, plan->scale > 0 ? plan->scale : adagrad_default_scale(low, high), 0};
    return BREGMAN_OK;
}

static void archive_adagrad(struct learner *learner, struct archive *archive) {
    struct adagrad *state = learner->state;
    archive_number(archive, &state->linear_loss);
    archive_number(archive, &state->slack);
}

static double weight_of(const struct learner *learner, uint32_t slot, size_t score) {
    return ((const struct coordinate *)piece_of(&learner->store, slot, score))->weight;
}

static void score_row(const struct learner *learner, struct bregman_scratch *scratch,
                      bregman_weights weights, double initial) {
    (void)weights;
    score_with(weight_of, learner, scratch, initial);
}

static void descend(struct adagrad *state, struct coordinate *coordinate, double z) {
    coordinate->squares += z * z;
    coordinate->gradients += z;
    state->linear_loss += z * coordinate->weight;
    if (coordinate->squares == 0)
        return;
    const struct adagrad_step step =
        adagrad_step(&state->constants, coordinate->weight, z, sqrt(coordinate->squares));
    state->slack += step.stability + step.penalty;
    coordinate->drift += step.drift;
    coordinate->weight = step.next;
}

static bregman_status learn(struct learner *learner, struct feedback feedback,
                            bregman_error *error) {
    struct bregman_scratch *work = &learner->work;
    score_with(weight_of, learner, work, feedback.initial);
    TRY(bregman_weigh_scores(learner, feedback, error));
    for (size_t i = 0; i < work->row.count; i++) {
        const double x = note_value(learner, i);
        for (size_t score = 0; score < learner->scores; score++)
            descend(learner->state, piece_of(&learner->store, work->row.slots[i], score),
                    work->gradient[score] * x);
    }
    return BREGMAN_OK;
}

/* Weights are averaged in proportion to S. */
static void add_shard(struct learner *merged, void *piece, const struct learner *shard,
                      const void *its_piece) {
    (void)merged, (void)shard;
    struct coordinate *coordinate = piece;
    const struct coordinate *its = its_piece;
    coordinate->squares += its->squares;
    if (its->squares > 0)
        coordinate->weight +=
            (its->weight - coordinate->weight) * (its->squares / coordinate->squares);
}

static bregman_status merge(struct learner *merged, const struct shard *shards, size_t count,
                            bregman_error *error) {
    (void)error;
    bregman_merge_pieces(merged, shards, count, add_shard);
    return BREGMAN_OK;
}

static bregman_status certify(struct learner *learner, bregman_guarantee *guarantee,
                              bregman_error *error) {
    (void)error;
    const struct adagrad *state = learner->state;
    const struct store *store = &learner->store;
    double regret = state->linear_loss, bound = state->slack, roots = 0;
    for (size_t i = 0; i < store->count; i++)
        for (size_t score = 0; score < learner->scores; score++) {
            const struct coordinate *its = piece_of(store, store->tenants[i].slot, score);
            const double best = its->gradients > 0   ? state->constants.low
                                : its->gradients < 0 ? state->constants.high
                                                     : 0;
            regret -= best * its->gradients;
            bound += best * its->drift;
            roots += sqrt(its->squares);
        }
    guarantee->linearized_regret = figure(regret);
    guarantee->bound = figure(bound);
    guarantee->worst_case_bound = figure(adagrad_bound(&state->constants, roots));
    return BREGMAN_OK;
}

const struct linear_rule bregman_adagrad_rule = {
    .state_size = sizeof(struct adagrad),
    .open = open_adagrad,
    .archive = archive_adagrad,
    .score = score_row,
    .learn = learn,
    .weight = weight_of,
    .range = largest_value,
    .merge = merge,
    .certify = certify,
};
