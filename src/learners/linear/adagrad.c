/* The diagonal AdaGrad of online/adagrad.h, on a box or on all of space. A row moves only its own
 * coordinates, and the certificate is the sum of theirs. */
#include "learners/linear/adagrad.h"

#include "base/error.h"
#include "core/certificate.h"
#include "learners/linear/plain_rule.h"

#include <stdlib.h>

DECLARE_VARIANTS(const struct adagrad_kernels, bregman_adagrad_kernels);

static struct coordinate *coordinate_of(const struct learner *learner, uint32_t slot,
                                        size_t score) {
    return piece_of(&learner->store, slot, score);
}

static struct records lay_out(struct learner *learner) {
    const size_t size =
        learner->plan.bounded ? sizeof(struct coordinate) : offsetof(struct coordinate, drift);
    return bregman_store_lay_out(&learner->store, (struct layout){0, size});
}

static bregman_status open_adagrad(struct learner *learner, bregman_error *error) {
    struct adagrad *state = learner->state;
    const struct learner_plan *plan = &learner->plan;
    const double low = plan->bounded ? plan->set.numbers[0] : -INFINITY;
    const double high = plan->bounded ? plan->set.numbers[1] : INFINITY;
    state->constants = (struct adagrad_constants){
        low, high, plan->scale > 0 ? plan->scale : adagrad_default_scale(low, high), 0};
    state->kernels = CHOOSE_VARIANT(plan->kernels, bregman_adagrad_kernels);
    void *old = lay_out(learner).block;
    const bool made = old;
    free(old);
    return made ? BREGMAN_OK : OUT_OF_MEMORY(error);
}

/* There a record's head was the largest value, and `drift` came fourth. */
static bool migrate_from_version_1(struct learner *learner) {
    const struct records old = lay_out(learner);
    if (!old.block)
        return false;
    for (size_t i = 0; i < learner->store.count; i++)
        for (size_t score = 0; score < learner->scores; score++) {
            const uint32_t slot = learner->store.tenants[i].slot;
            struct coordinate *coordinate = coordinate_of(learner, slot, score);
            memcpy(coordinate, piece_in(&old, slot, score), PIECE);
            if (learner->plan.bounded)
                coordinate->drift = coordinate->largest;
            memcpy(&coordinate->largest, head_in(&old, slot), sizeof(double));
        }
    free(old.block);
    return true;
}

static void archive_adagrad(struct learner *learner, struct archive *archive) {
    struct adagrad *state = learner->state;
    archive_number(archive, &state->linear_loss);
    archive_number(archive, &state->slack);
    if (is_version_1(archive) && !migrate_from_version_1(learner))
        archive->damaged = archive->arena->failed = true;
}

static double weight_of(const struct learner *learner, uint32_t slot, size_t score) {
    return coordinate_of(learner, slot, score)->weight;
}

static double slope_of(const struct learner *learner, uint32_t slot, size_t score) {
    return coordinate_of(learner, slot, score)->gradients;
}

static double range_of(const struct learner *learner, uint32_t slot) {
    return coordinate_of(learner, slot, 0)->largest;
}

static void score_row(const struct learner *learner, struct bregman_scratch *scratch,
                      bregman_weights weights, double initial) {
    (void)weights;
    score_with(weight_of, learner, scratch, initial);
}

static bregman_status learn(struct learner *learner, double label, double weight, double initial,
                            bregman_error *error) {
    const struct feedback feedback = {label, weight, initial};
    score_with(weight_of, learner, &learner->work, feedback.initial);
    TRY(weigh_scores(learner, feedback, error));
    ((const struct adagrad *)learner->state)->kernels->descend(learner);
    return BREGMAN_OK;
}

/* Weights are averaged in proportion to S. */
static void add_shard(struct learner *merged, void *piece, const struct learner *shard,
                      const void *its_piece) {
    (void)merged, (void)shard;
    struct coordinate *coordinate = piece;
    const struct coordinate *its = its_piece;
    coordinate->largest = larger(coordinate->largest, its->largest);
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
            const struct coordinate *its = coordinate_of(learner, store->tenants[i].slot, score);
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
    .range = range_of,
    .slope = slope_of,
    .merge = merge,
    .certify = certify,
};
