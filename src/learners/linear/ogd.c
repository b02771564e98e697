/* Projected online gradient descent (Zinkevich 2003): the engine of core/descent.c, on a vector
 * with a coordinate for each weight in use. A coordinate that has had no gradient is 0 and stays
 * so, which lets the vector grow as features come. sparse_descent.h plays the rounds.
 * The saved model is the average of the iterates. */
#include "learners/linear/plain_rule.h"

#include "base/error.h"
#include "core/certificate.h"
#include "learners/linear/sparse_descent.h"

/* A record's piece. */
struct place {
    uint64_t coordinate; /* from 1, or 0 if it has none yet */
};

struct ogd {
    struct descent engine;
    struct factors factors;
    struct sparse_gradient z;
    struct sparse_room room;
    size_t used, dense_room, word_room, coordinate_room, value_room;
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
    if (!bregman_grow(&learner->arena, &ogd->room.dense, &ogd->dense_room, length,
                      sizeof(double)) ||
        !bregman_grow(&learner->arena, &ogd->room.at_zero, &ogd->word_room, words_for(length),
                      sizeof(uint64_t)))
        return OUT_OF_MEMORY(error);
    return bregman_descent_grow(&ogd->engine, &longer, NEWCOMERS_AT_ZERO, &ogd->arena, error);
}

static bregman_status open_ogd(struct learner *learner, bregman_error *error) {
    ((struct ogd *)learner->state)->factors.scale = 1;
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
    if (lengthen(learner, ogd->used, NULL) != BREGMAN_OK || fit_box(learner, NULL) != BREGMAN_OK) {
        archive->damaged = archive->arena->failed = true;
        return;
    }
    bregman_descent_archive(&ogd->engine, archive);
    if (is_version_1(archive))
        ogd->factors = bregman_unit_factors(&ogd->engine);
    else
        bregman_archive_words(archive, &ogd->factors, sizeof ogd->factors / sizeof(double));
}

static double live_weight(const struct learner *learner, uint32_t slot, size_t score) {
    const uint64_t coordinate = coordinate_of(learner, slot, score);
    const struct ogd *ogd = learner->state;
    return coordinate ? decision_at(&ogd->engine, ogd->factors, coordinate - 1) : 0;
}

static double average_weight(const struct learner *learner, uint32_t slot, size_t score) {
    const struct ogd *ogd = learner->state;
    const struct descent *engine = &ogd->engine;
    const uint64_t coordinate = coordinate_of(learner, slot, score);
    return coordinate && engine->totals.rounds > 0
               ? decisions_at(engine, ogd->factors, coordinate - 1) / (double)engine->totals.rounds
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

static void list_gradient(struct learner *learner) {
    struct ogd *ogd = learner->state;
    const struct bregman_scratch *work = &learner->work;
    ogd->z.count = 0;
    for (size_t i = 0; i < work->row.count; i++) {
        const double x = note_value(learner, i);
        for (size_t score = 0; score < learner->scores; score++) {
            struct place *place = piece_of(&learner->store, work->row.slots[i], score);
            ogd->z.coordinates[ogd->z.count] = take_coordinate(ogd, place);
            ogd->z.values[ogd->z.count++] = x * work->gradient[score] + 0.0;
        }
    }
}

static bregman_status learn(struct learner *learner, double label, double weight, double initial,
                            bregman_error *error) {
    const struct feedback feedback = {label, weight, initial};
    struct ogd *ogd = learner->state;
    const struct sparse_row *row = &learner->work.row;
    score_with(live_weight, learner, &learner->work, feedback.initial);
    TRY(weigh_scores(learner, feedback, error));
    size_t used = ogd->used;
    for (size_t i = 0; i < row->count; i++)
        for (size_t score = 0; score < learner->scores; score++)
            used += !coordinate_of(learner, row->slots[i], score);
    const size_t count = row->count * learner->scores;
    if (!bregman_grow(&learner->arena, &ogd->z.coordinates, &ogd->coordinate_room, count,
                      sizeof(size_t)) ||
        !bregman_grow(&learner->arena, &ogd->z.values, &ogd->value_room, count, sizeof(double)))
        return OUT_OF_MEMORY(error);
    TRY(lengthen(learner, used, error));
    list_gradient(learner);
    TRY(fit_box(learner, error));
    return bregman_descend_sparsely(&ogd->engine, &ogd->factors, ogd->z, ogd->room, error);
}

/* The average of all the shards' iterates, which is also where learning goes on from. */
static void add_shard(struct learner *merged, void *piece, const struct learner *shard,
                      const void *its_piece) {
    struct ogd *ogd = merged->state;
    const uint64_t from = ((const struct place *)its_piece)->coordinate;
    if (!from)
        return;
    const size_t to = take_coordinate(ogd, piece);
    const struct ogd *its = shard->state;
    const double sum = decisions_at(&its->engine, its->factors, from - 1);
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
    ogd->factors = bregman_unit_factors(&ogd->engine);
    return fit_box(merged, error);
}

static bregman_status certify(struct learner *learner, bregman_guarantee *guarantee,
                              bregman_error *error) {
    struct ogd *ogd = learner->state;
    const struct descent *engine = &ogd->engine;
    struct arena arena = {0};
    struct descent plain = *engine; /* a copy, so that asking changes no later bit */
    plain.now.w = plain.now.theta = new_vector(&arena, engine->geometry.dim);
    plain.sums.decisions = new_vector(&arena, engine->geometry.dim);
    plain.sums.drift = new_vector(&arena, engine->geometry.dim);
    if (!arena.failed)
        bregman_multiply_out(engine, ogd->factors, &plain);
    /* The engine's next point is free between rounds. */
    const bregman_status status = arena.failed
                                      ? OUT_OF_MEMORY(error)
                                      : bregman_certify(&plain, engine->next.w, guarantee, error);
    bregman_arena_clear(&arena);
    if (ogd->grew && engine->geometry.set == &bregman_box &&
        (engine->schedule.growth == LAMBDA_BY_GRADIENTS || engine->schedule.stated_size > 0))
        guarantee->worst_case_bound = missing_figure(
            "the closed form needs one diameter, and the box grew with new features");
    return status;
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
