#include "learners/linear/learner.h"

#include "base/error.h"
#include "learners/linear/tiles/tiled.h"

#include <stdlib.h>

/* The default rule keeps its weights in floats, which these limits leave room for. */
static const double LARGEST_WEIGHT = 1e12, LEAST_WEIGHT = 1e-30, LARGEST_INITIAL = 1e24;

DECLARE_VARIANTS(const struct linear_kernels, bregman_linear_kernels);
DECLARE_VARIANTS(const struct row_kernels, bregman_row_kernels);

bregman_status bregman_learner_init(struct learner *learner, const struct learner_plan *plan,
                                    bregman_error *error) {
    *learner = (struct learner){.plan = *plan,
                                .rule = plan->rule,
                                .kernels = CHOOSE_VARIANT(plan->kernels, bregman_linear_kernels),
                                .row_kernels = CHOOSE_VARIANT(plan->kernels, bregman_row_kernels),
                                .scores = 1};
    learner->state = bregman_allocate(&learner->arena, 1, learner->rule->state_size);
    if (plan->nonlinear &&
        (learner->tiled = bregman_allocate(&learner->arena, 1, sizeof *learner->tiled)))
        bregman_tiled_restart(learner->tiled);
    if (learner->arena.failed || !bregman_store_init(&learner->store, plan->bits) ||
        !bregman_tangents_reserve(learner) || !bregman_scratch_reserve(&learner->work, 1))
        return OUT_OF_MEMORY(error);
    return learner->rule->open ? learner->rule->open(learner, error) : BREGMAN_OK;
}

void bregman_learner_free(struct learner *learner) {
    if (learner->state && learner->rule->close)
        learner->rule->close(learner);
    if (learner->tiled)
        bregman_tiled_restart(learner->tiled);
    free(learner->history.rounds);
    free(learner->history.entries);
    free(learner->tangents.slopes);
    bregman_store_free(&learner->store);
    bregman_scratch_free(&learner->work);
    bregman_arena_clear(&learner->arena);
}

void bregman_learner_archive(struct learner *learner, struct archive *archive) {
    bregman_archive_count(archive, &learner->scores);
    bregman_archive_count(archive, &learner->rounds);
    archive_number(archive, &learner->total_loss);
    bregman_archive_flag(archive, &learner->merged);
    if (!bregman_archive_holds(archive, learner->scores) || learner->scores == 0) {
        archive->damaged = true;
        return;
    }
    if (archive->source && !bregman_scratch_reserve(&learner->work, learner->scores))
        archive->damaged = archive->arena->failed = true;
    bregman_store_archive(&learner->store, learner->scores, archive);
    if (learner->store.thin.start && learner->rule != &bregman_mix_rule)
        archive->damaged = true;
    if (!archive->damaged)
        learner->rule->archive(learner, archive);
    if (!archive->damaged)
        bregman_tangents_archive(learner, archive);
    if (!archive->damaged)
        bregman_squares_archive(learner, archive);
    if (!archive->damaged && learner->tiled)
        bregman_tiled_archive(learner, archive);
}

/* ---- Scratch ---- */

bool bregman_scratch_reserve(struct bregman_scratch *scratch, size_t scores) {
    if (scores <= scratch->room)
        return true;
    struct bregman_scratch larger = {scratch->row, scratch->copy, scratch->copy_room,
                                     .room = 2 * scores, .lifting = scratch->lifting};
    struct arena *arena = &larger.arena;
    larger.scores = new_vector(arena, larger.room);
    larger.gradient = new_vector(arena, larger.room);
    larger.probabilities = new_vector(arena, larger.room);
    larger.raw = bregman_allocate(arena, larger.room, sizeof(struct scores));
    larger.seen = bregman_allocate(arena, larger.room, sizeof(struct scores));
    larger.slopes = bregman_allocate(arena, larger.room, sizeof(struct scores));
    const bool failed = arena->failed;
    bregman_arena_clear(failed ? arena : &scratch->arena);
    if (!failed)
        *scratch = larger;
    return !failed;
}

void bregman_scratch_free(struct bregman_scratch *scratch) {
    bregman_lifting_free(scratch->lifting);
    free(scratch->row.sides);
    free(scratch->copy_room.values);
    bregman_arena_clear(&scratch->row.arena);
    bregman_arena_clear(&scratch->arena);
}

/* ---- A round ---- */

double bregman_loss_at(struct learner *learner, size_t count, const double *scores, double label,
                       double *gradient) {
    return learner->kernels->loss_at(&learner->plan.loss, count, scores, label, gradient);
}

static size_t extra_slots(const struct learner *learner) {
    return learner->rule->extra_slots ? learner->rule->extra_slots(learner) : 0;
}

static inline bregman_status prepare_scratch(const struct learner *learner,
                                             const bregman_example *example, const bregman_row *row,
                                             size_t extra, struct bregman_scratch *scratch,
                                             bregman_error *error) {
    const struct recipe *recipe = &learner->plan.recipe;
    if (example->initial != 0 &&
        !(fabs(example->initial) <=
          (is_count(&learner->plan.loss) ? LARGEST_EXPONENT : LARGEST_INITIAL)))
        return FAIL(error, BREGMAN_BAD_DATA, "the initial score %g is out of range: correct it",
                    example->initial);
    if (!row && !bregman_row_of(example, recipe, &scratch->copy_room, &scratch->copy))
        return OUT_OF_MEMORY(error);
    scratch->row.kernels = learner->row_kernels;
    return bregman_row_prepare(&scratch->row, recipe, &learner->store, row ? row : &scratch->copy,
                               extra, error);
}

static void score_prepared(const struct learner *learner, const bregman_example *example,
                           bregman_weights weights, struct bregman_scratch *scratch) {
    const double shift = shift_of(learner, example);
    fill_row(&scratch->row, &learner->plan.recipe, &learner->store, NULL);
    learner->rule->score(learner, scratch, weights, example->initial - shift);
    scratch->scores[0] += shift;
}

bregman_status bregman_learner_score_linearly(const struct learner *learner,
                                              const bregman_example *example,
                                              const bregman_row *row, bregman_weights weights,
                                              struct bregman_scratch *scratch,
                                              bregman_error *error) {
    TRY(prepare_scratch(learner, example, row, extra_slots(learner), scratch, error));
    if (!bregman_scratch_reserve(scratch, learner->scores))
        return OUT_OF_MEMORY(error);
    score_prepared(learner, example, weights, scratch);
    return BREGMAN_OK;
}

bregman_status bregman_learner_score_row(const struct learner *learner,
                                         const bregman_example *example, const bregman_row *row,
                                         bregman_weights weights, struct bregman_scratch *scratch,
                                         bregman_error *error) {
    return (learner->tiled ? bregman_tiled_score : bregman_learner_score_linearly)(
        learner, example, row, weights, scratch, error);
}

bregman_status bregman_check_weight(double weight, bregman_error *error) {
    if (weight >= 0 && weight <= LARGEST_WEIGHT)
        return BREGMAN_OK;
    if (isnan(weight))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the weight is missing: give it, or 0 to skip the row");
    return FAIL(error, BREGMAN_BAD_DATA, "the weight %g is not between 0 and %g: correct it",
                weight, LARGEST_WEIGHT);
}

static bregman_status refuse_size(const struct store *store, size_t scores, bregman_error *error) {
    return FAIL(error, BREGMAN_NO_MEMORY,
                "out of memory: with --bits %u%s the weights can take %.3g GB, so give fewer bits",
                store->bits, scores > 1 ? " and so many classes" : "",
                (double)all_slots(store) * (double)((scores + 1) * PIECE) / 1e9);
}

static bregman_status meet(struct learner *learner, struct demand demand, bregman_error *error) {
    const size_t most =
        lesser_size(1 + demand.features + demand.derived, all_slots(&learner->store));
    if (!bregman_store_widen(&learner->store, demand.scores) ||
        !bregman_store_reserve(&learner->store, demand.features, demand.derived) ||
        !bregman_tangents_reserve(learner))
        return refuse_size(&learner->store, demand.scores, error);
    if (!bregman_scratch_reserve(&learner->work, demand.scores) ||
        (learner->rule->reserve && !learner->rule->reserve(learner, most)) ||
        !bregman_squares_reserve(learner))
        return OUT_OF_MEMORY(error);
    if (learner->plan.keeps_history)
        return bregman_history_reserve(&learner->history, most, error);
    if (learner->rounds > 0) /* until then the loss may change */
        learner->met = demand;
    return BREGMAN_OK;
}

/* Room is made only when something has grown, which most rows find that nothing has. */
static inline __attribute__((always_inline)) bregman_status
prepare(struct learner *learner, const bregman_example *example, const bregman_row *row, bool again,
        size_t scores, bregman_error *error) {
    const size_t extra = extra_slots(learner);
    TRY(bregman_check_weight(example->weight, error));
    if (!again || example->initial != 0 || !repeat_row(&learner->work.row, row, extra))
        TRY(prepare_scratch(learner, example, row, extra, &learner->work, error));
    if (learner->tiled)
        TRY(bregman_tiled_prepare(learner, example, scores, error));
    const struct demand *met = &learner->met,
                        demand = {learner->work.row.given->count, learner->work.row.most_derived,
                                  learner->store.count, scores, extra};
    return demand.features <= met->features && demand.derived <= met->derived &&
                   demand.tenants == met->tenants && scores == met->scores && extra <= met->extra
               ? BREGMAN_OK
               : meet(learner, demand, error);
}

bregman_status bregman_learner_prepare_row(struct learner *learner, const bregman_example *example,
                                           const bregman_row *row, size_t scores,
                                           bregman_error *error) {
    return prepare(learner, example, row, false, scores, error);
}

bregman_status bregman_learner_prepare_again(struct learner *learner,
                                             const bregman_example *example, const bregman_row *row,
                                             size_t scores, bregman_error *error) {
    return prepare(learner, example, row, true, scores, error);
}

void bregman_learner_add_score(struct learner *learner) {
    bregman_learner_settle(learner);
    learner->scores++;
    if (learner->rule->start_score)
        learner->rule->start_score(learner);
    if (learner->tiled && learner->tiled->model)
        bregman_learner_add_score(&learner->tiled->model->learner);
}

bregman_status bregman_learner_learn(struct learner *learner, const bregman_example *example,
                                     double label, bregman_error *error) {
    struct bregman_scratch *work = &learner->work;
    if (example->weight < LEAST_WEIGHT) {
        bregman_learner_settle(learner);
        score_prepared(learner, example, BREGMAN_LIVE_WEIGHTS, work);
        work->loss = bregman_loss_at(learner, learner->scores, work->scores, label, NULL);
        if (learner->tiled)
            bregman_tiled_learn(learner, example, label, false);
        return BREGMAN_OK;
    }
    const double shift = shift_of(learner, example);
    const struct feedback feedback = {label - shift, example->weight, example->initial - shift};
    fill_row(&work->row, &learner->plan.recipe, &learner->store, &learner->store);
    TRY(learner->rule->learn(learner, feedback.label, feedback.weight, feedback.initial, error));
    if (!learner->in_batch)
        bregman_learner_settle(learner);
    bregman_tangents_add(learner, feedback.weight);
    if (learner->squares)
        bregman_squares_add(learner, feedback);
    if (learner->plan.keeps_history)
        bregman_history_add(&learner->history, &work->row, feedback, learner->scores);
    work->scores[0] += shift;
    learner->rounds++;
    learner->total_loss += feedback.weight * work->loss;
    if (learner->tiled)
        bregman_tiled_learn(learner, example, label, true);
    return BREGMAN_OK;
}
