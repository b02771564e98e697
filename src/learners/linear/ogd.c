/* Projected online gradient descent (Zinkevich 2003): the engine of core/descent.c, on a vector
 * with a coordinate for each weight in use. A coordinate that has had no gradient is 0 and stays
 * so, which lets the vector grow as features come. A round costs time in proportion to its length.
 * The saved model is the average of the iterates. */
#include "learners/linear/plain_rule.h"

#include "base/error.h"
#include "core/certificate.h"

/* A record's piece. */
struct place {
    uint64_t coordinate; /* from 1, or 0 if it has none yet */
};

struct ogd {
    struct descent engine;
    double *gradient; /* all zeros between rounds */
    size_t used, gradient_room;
    bool grew; /* after the first round */
    struct arena arena;
};

/* The length depends on `used` alone, so a loaded model adds in the same order as the saved one. */
static size_t length_for(size_t used) {
    size_t length = 16;
    while (length < used)
        length += (length / 4 + 15) / 16 * 16;
    return length;
}

/* A box's diameter counts the coordinates in use, not those that wait. */
static bregman_status fit_box(struct learner *learner, bregman_error *error) {
    struct ogd *ogd = learner->state;
    struct geometry *geometry = &ogd->engine.geometry;
    if (geometry->set != &bregman_box)
        return BREGMAN_OK;
    geometry->diameter = (geometry->high - geometry->low) * sqrt(fmax((double)ogd->used, 1));
    ogd->engine.max_divergence = geometry->diameter * geometry->diameter / 2;
    return bregman_schedule_init(&ogd->engine.schedule, learner->plan.step, geometry,
                                 ogd->engine.max_divergence, error);
}

static bregman_status lengthen(struct learner *learner, size_t used, bregman_error *error) {
    struct ogd *ogd = learner->state;
    const struct learner_plan *plan = &learner->plan;
    if (ogd->engine.geometry.dim > 0 && used <= ogd->engine.geometry.dim)
        return BREGMAN_OK;
    const size_t length = length_for(used);
    const struct descent_plan longer = {
        {length, plan->set, &bregman_euclidean, plan->kernels, NULL}, .step = plan->step};
    if (!bregman_grow(&learner->arena, &ogd->gradient, &ogd->gradient_room, length, sizeof(double)))
        return OUT_OF_MEMORY(error);
    return bregman_descent_grow(&ogd->engine, &longer, NEWCOMERS_AT_ZERO, &ogd->arena, error);
}

static bregman_status open_ogd(struct learner *learner, bregman_error *error) {
    TRY(lengthen(learner, 0, error));
    return fit_box(learner, error);
}

static void close_ogd(struct learner *learner) {
    bregman_arena_clear(&((struct ogd *)learner->state)->arena);
}

static uint64_t coordinate_of(const struct learner *learner, uint32_t slot, size_t score) {
    return ((const struct place *)piece_of(&learner->store, slot, score))->coordinate;
}

static void archive_ogd(struct learner *learner, struct archive *archive) {
    struct ogd *ogd = learner->state;
    const struct store *store = &learner->store;
    bregman_archive_count(archive, &ogd->used);
    bregman_archive_flag(archive, &ogd->grew);
    for (size_t i = 0; archive->source && i < store->count * learner->scores; i++)
        if (coordinate_of(learner, store->tenants[i / learner->scores].slot, i % learner->scores) >
            ogd->used)
            archive->damaged = true;
    if (!bregman_archive_holds(archive, ogd->used))
        return;
    if (lengthen(learner, ogd->used, NULL) != BREGMAN_OK || fit_box(learner, NULL) != BREGMAN_OK)
        archive->damaged = archive->arena->failed = true;
    else
        bregman_descent_archive(&ogd->engine, archive);
}

static double live_weight(const struct learner *learner, uint32_t slot, size_t score) {
    const uint64_t coordinate = coordinate_of(learner, slot, score);
    return coordinate ? ((const struct ogd *)learner->state)->engine.now.w[coordinate - 1] : 0;
}

static double average_weight(const struct learner *learner, uint32_t slot, size_t score) {
    const struct descent *engine = &((const struct ogd *)learner->state)->engine;
    const uint64_t coordinate = coordinate_of(learner, slot, score);
    return coordinate && engine->totals.rounds > 0
               ? engine->sums.decisions[coordinate - 1] / (double)engine->totals.rounds
               : 0;
}

static void score_row(const struct learner *learner, struct bregman_scratch *scratch,
                      bregman_weights weights, double initial) {
    score_with(weights == BREGMAN_SAVED_WEIGHTS ? average_weight : live_weight, learner, scratch,
               initial);
}

static size_t take_coordinate(struct ogd *ogd, struct place *place) {
    if (!place->coordinate) {
        place->coordinate = ++ogd->used;
        ogd->grew = ogd->engine.totals.rounds > 0;
    }
    return place->coordinate - 1;
}

/* Writes the row's gradient, times `factor`, into the engine's vector. */
static void spread_gradient(struct learner *learner, double factor) {
    struct ogd *ogd = learner->state;
    const struct bregman_scratch *work = &learner->work;
    for (size_t i = 0; i < work->row.count; i++) {
        const double x = factor * note_value(learner, i);
        for (size_t score = 0; score < learner->scores; score++) {
            struct place *place = piece_of(&learner->store, work->row.slots[i], score);
            ogd->gradient[take_coordinate(ogd, place)] = x * work->gradient[score] + 0.0;
        }
    }
}

static bregman_status learn(struct learner *learner, struct feedback feedback,
                            bregman_error *error) {
    struct ogd *ogd = learner->state;
    const struct sparse_row *row = &learner->work.row;
    score_with(live_weight, learner, &learner->work, feedback.initial);
    TRY(bregman_weigh_scores(learner, feedback, error));
    size_t used = ogd->used;
    for (size_t i = 0; i < row->count; i++)
        for (size_t score = 0; score < learner->scores; score++)
            used += !coordinate_of(learner, row->slots[i], score);
    TRY(lengthen(learner, used, error));
    spread_gradient(learner, 1);
    bregman_status status = fit_box(learner, error);
    if (status == BREGMAN_OK)
        status = bregman_descend(&ogd->engine, 1, ogd->gradient, NULL, error);
    spread_gradient(learner, 0);
    return status;
}

/* The average of all the shards' iterates, which is also where learning goes on from. */
static void add_shard(struct learner *merged, void *piece, const struct learner *shard,
                      const void *its_piece) {
    struct ogd *ogd = merged->state;
    const uint64_t from = ((const struct place *)its_piece)->coordinate;
    if (!from)
        return;
    const size_t to = take_coordinate(ogd, piece);
    const double sum = ((const struct ogd *)shard->state)->engine.sums.decisions[from - 1];
    ogd->engine.sums.decisions[to] += sum;
    ogd->engine.now.w[to] += sum / (double)merged->rounds;
}

static void give_coordinate(struct learner *merged, void *piece, const struct learner *shard,
                            const void *its_piece) {
    (void)shard;
    if (((const struct place *)its_piece)->coordinate)
        take_coordinate(merged->state, piece);
}

static bregman_status merge(struct learner *merged, const struct shard *shards, size_t count,
                            bregman_error *error) {
    struct ogd *ogd = merged->state;
    bregman_merge_pieces(merged, shards, count, give_coordinate);
    TRY(lengthen(merged, ogd->used, error));
    bregman_merge_pieces(merged, shards, count, add_shard);
    for (size_t s = 0; s < count; s++) {
        const struct totals *its = &((const struct ogd *)shards[s].learner->state)->engine.totals;
        count_size(&ogd->engine.totals, root_of_squares(its));
        ogd->engine.totals.rounds += its->rounds;
    }
    return fit_box(merged, error);
}

static bregman_status certify(struct learner *learner, bregman_guarantee *guarantee,
                              bregman_error *error) {
    struct ogd *ogd = learner->state;
    const struct descent *engine = &ogd->engine;
    TRY(bregman_certify(&ogd->engine, engine->next.w, guarantee, error)); /* free between rounds */
    if (ogd->grew && engine->geometry.set == &bregman_box &&
        (engine->schedule.growth == LAMBDA_BY_GRADIENTS || engine->schedule.stated_size > 0))
        guarantee->worst_case_bound = missing_figure(
            "the closed form needs one diameter, and the box grew with new features");
    return BREGMAN_OK;
}

const struct linear_rule bregman_descent_rule = {
    .state_size = sizeof(struct ogd),
    .open = open_ogd,
    .close = close_ogd,
    .archive = archive_ogd,
    .score = score_row,
    .learn = learn,
    .weight = average_weight,
    .range = largest_value,
    .merge = merge,
    .certify = certify,
};
