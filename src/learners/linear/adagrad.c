/* Diagonal AdaGrad (Duchi, Hazan and Singer 2011). Each coordinate is its own projected gradient
 * descent, with gradients z and the step c/√S, where S = Σ z²:
 *
 *     w = clip(w − c·z/√S, LO, HI)
 *
 * On a box c = (HI − LO)/√2, and the certificate is the sum of the coordinates' own; see
 * core/certificate.c for the plain update's. On all of space c is 1. */
#include "learners/linear/plain_rule.h"

#include "base/error.h"
#include "core/certificate.h"

struct coordinate {
    double weight, squares; /* w and S */
    double gradients;       /* Σ z */
    double drift;           /* Σ λ·(w′ − w): the penalty's slope in u */
};

struct adagrad {
    double low, high, scale; /* LO, HI and c */
    double linear_loss;      /* Σ ⟨z, w⟩ */
    double slack;            /* Σ δ, and the penalty at u = 0 */
};

static bregman_status open_adagrad(struct learner *learner, bregman_error *error) {
    struct adagrad *state = learner->state;
    const struct choice *set = &learner->plan.set, *step = &learner->plan.step;
    const bool box = strcmp(set->name, "box") == 0, given = strcmp(step->name, "sqrt") == 0;
    if (!box && set->name[0] && strcmp(set->name, "all") != 0)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule adagrad takes --set box:LO,HI or all; for %s, use --rule ogd",
                    set->name);
    if (step->name[0] && strcmp(step->name, "adaptive") != 0 &&
        (box || !given || step->numbers[0] <= 0))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule adagrad takes no --step on a box, and sqrt:C with C above 0 elsewhere");
    state->low = box ? set->numbers[0] : -INFINITY;
    state->high = box ? set->numbers[1] : INFINITY;
    state->scale = box ? (state->high - state->low) / sqrt(2) : given ? step->numbers[0] : 1;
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
    const double lambda = sqrt(coordinate->squares) / state->scale, step = z / lambda;
    const double from = coordinate->weight, moved = from - step;
    const double to = moved < state->low ? state->low : moved > state->high ? state->high : moved;
    state->slack += z * step / 2 + lambda * (from - to) * (from + to) / 2;
    coordinate->drift += lambda * (to - from);
    coordinate->weight = to;
}

static bregman_status learn(struct learner *learner, struct lesson lesson, bregman_error *error) {
    struct bregman_scratch *work = &learner->work;
    score_with(weight_of, learner, work, lesson.initial);
    TRY(bregman_weigh_scores(learner, lesson, error));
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
            const double best = its->gradients > 0   ? state->low
                                : its->gradients < 0 ? state->high
                                                     : 0;
            regret -= best * its->gradients;
            bound += best * its->drift;
            roots += sqrt(2 * its->squares);
        }
    guarantee->linearized_regret = figure(regret);
    guarantee->bound = figure(bound);
    guarantee->worst_case_bound = figure((state->high - state->low) * roots);
    return BREGMAN_OK;
}

const struct rule bregman_adagrad_rule = {
    .name = "adagrad",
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
