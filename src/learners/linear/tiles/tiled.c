#include "learners/linear/tiles/tiled.h"

#include "base/error.h"
#include "learners/linear/mix.h"

#include <math.h>
#include <stdlib.h>

/* ---- Lifting ---- */

/* The tiled model's features have keys, but no names. */
static bool make_room(const struct tiled_model *model, size_t own, struct lifting *lifting) {
    size_t most = own;
    for (size_t i = 0; model && i < model->layer_count; i++)
        most += most_features_of(&model->layers[i]);
    const size_t size = lifting->room.size;
    if (!bregman_reserve_rows(&lifting->room, most))
        return false;
    if (lifting->room.size != size)
        memset(lifting->room.names, 0, lifting->room.size * sizeof *lifting->room.names);
    lifting->own = (struct keyed_row){0, lifting->room.values, lifting->room.keys};
    return true;
}

static void add_layers(const struct tiled_model *model, struct lifting *lifting) {
    struct keyed_row row = lifting->own;
    for (size_t i = 0; model && i < model->layer_count; i++)
        bregman_lay_over(&model->layers[i], lifting->own, &row);
    lifting->row = (bregman_row){row.count, row.values, row.keys, .names = lifting->room.names};
}

bool bregman_lift_sampled(const struct tiled_model *model, struct keyed_row own,
                          struct lifting *lifting) {
    if (!make_room(model, own.count, lifting))
        return false;
    memcpy(lifting->own.values, own.values, own.count * sizeof *own.values);
    memcpy(lifting->own.keys, own.keys, own.count * sizeof *own.keys);
    lifting->own.count = own.count;
    add_layers(model, lifting);
    return true;
}

/* Starts to lift the row that the linear model has in that scratch. */
static bool copy_own(const struct tiled_model *model, struct bregman_scratch *scratch) {
    const bregman_row *given = scratch->row.given;
    if (!scratch->lifting)
        scratch->lifting = calloc(1, sizeof *scratch->lifting);
    if (!scratch->lifting ||
        !make_room(model, lesser_size(given->count, MOST_OWN_FEATURES) + MOST_TRENDS,
                   scratch->lifting))
        return false;
    struct keyed_row *own = &scratch->lifting->own;
    for (size_t i = 0; i < given->count && own->count < MOST_OWN_FEATURES; i++)
        if (given->values[i] != 0) {
            own->keys[own->count] = key_in(given, i);
            own->values[own->count++] = given->values[i];
        }
    return true;
}

void bregman_lifting_free(struct lifting *lifting) {
    if (!lifting)
        return;
    free(lifting->room.values);
    bregman_scratch_free(&lifting->scratch);
    free(lifting);
}

/* ---- Scoring ---- */

static void blend_into(double *scores, const double *tiled, size_t count, double share) {
    for (size_t k = 0; k < count; k++)
        scores[k] = blended(scores[k], tiled[k], share);
}

bregman_status bregman_tiled_score(const struct learner *linear, const bregman_example *example,
                                   const bregman_row *row, bregman_weights weights,
                                   struct bregman_scratch *scratch, bregman_error *error) {
    const struct tiled *tiled = linear->tiled;
    const double share =
        weights == BREGMAN_LIVE_WEIGHTS ? tiled->blend.live : bregman_saved_share(&tiled->blend);
    TRY(bregman_learner_score_linearly(linear, example, row, weights, scratch, error));
    if (!tiled->model || share == 0)
        return BREGMAN_OK;
    if (!copy_own(tiled->model, scratch))
        return OUT_OF_MEMORY(error);
    struct lifting *lifting = scratch->lifting;
    double gaps[MOST_TRENDS] = {0};
    if (weights != BREGMAN_LIVE_WEIGHTS &&
        !bregman_hold_trends(&tiled->trends, &lifting->own, gaps))
        return BREGMAN_OK;
    add_layers(tiled->model, lifting);
    TRY(bregman_learner_score_row(&tiled->model->learner, example, &lifting->row, weights,
                                  &lifting->scratch, error));
    bregman_add_trends(&tiled->trends, gaps, linear, lifting->scratch.scores);
    blend_into(scratch->scores, lifting->scratch.scores, linear->scores, share);
    return BREGMAN_OK;
}

/* ---- A round ---- */

/* Scoring a row again takes time, so the saved models are judged on only one in so many. */
static size_t rows_a_judgement(const struct tiled *tiled) {
    return 1 + lesser_size(tiled->rows / 1024, 3);
}

/* The golden ratio spreads those rows evenly over any period in the data. */
static bool is_judged(const struct learner *linear) {
    return linear->rounds * 0x9E3779B97F4A7C15U <= UINT64_MAX / rows_a_judgement(linear->tiled);
}

static bregman_status score_as_saved(struct learner *learner, const bregman_example *example,
                                     const bregman_row *row, size_t scores,
                                     struct bregman_scratch *scratch, bregman_error *error) {
    if (!bregman_scratch_reserve(scratch, scores))
        return OUT_OF_MEMORY(error);
    bregman_learner_settle(learner);
    TRY(bregman_learner_score_linearly(learner, example, row, BREGMAN_SAVED_WEIGHTS, scratch,
                                       error));
    scratch->scores[scores - 1] = scratch->scores[learner->scores - 1]; /* for a new class */
    return BREGMAN_OK;
}

bregman_status bregman_tiled_prepare(struct learner *linear, const bregman_example *example,
                                     size_t scores, bregman_error *error) {
    struct tiled *tiled = linear->tiled;
    if (!copy_own(tiled->model, &linear->work))
        return OUT_OF_MEMORY(error);
    add_layers(tiled->model, linear->work.lifting);
    if (!tiled->model)
        return BREGMAN_OK;
    struct learner *lifted = &tiled->model->learner;
    struct lifting *lifting = linear->work.lifting;
    tiled->judges = is_judged(linear);
    if (tiled->judges) {
        TRY(score_as_saved(linear, example, linear->work.row.given, scores, &tiled->saved, error));
        TRY(score_as_saved(lifted, example, &lifting->row, scores, &lifting->scratch, error));
    }
    return bregman_learner_prepare_row(lifted, example, &lifting->row, scores, error);
}

/* What each share of the difference between the two saved models would add to the `live` linear
 * scores. Those already follow any drift, so tiles earn nothing by following it too, which would be
 * of no use on the rows that a saved model meets later. */
static void judge_saved_models(struct learner *linear, const bregman_example *example, double label,
                               const double *live, bool is_new) {
    struct tiled *tiled = linear->tiled;
    const double *ours = tiled->saved.scores, *its = linear->work.lifting->scratch.scores;
    const double weight = example->weight;
    double losses[SHARE_STEPS + 1], *scores = tiled->saved.gradient; /* as room */
    for (size_t step = 0; step <= SHARE_STEPS; step++) {
        for (size_t k = 0; k < linear->scores; k++)
            scores[k] = live[k] + (its[k] - ours[k]) * (double)step / SHARE_STEPS;
        losses[step] = weight * bregman_loss_at(linear, linear->scores, scores, label, NULL);
    }
    bregman_learn_saved_share(&tiled->blend, losses,
                              weight * bregman_loss_at(linear, linear->scores, ours, label, NULL),
                              tiled->rows / rows_a_judgement(tiled), is_new);
}

/* Tiles learn a row only once. A second time they would learn its noise. */
static void play(struct learner *linear, const bregman_example *example, double label, bool learned,
                 bool is_new) {
    struct tiled *tiled = linear->tiled;
    struct learner *lifted = &tiled->model->learner;
    struct bregman_scratch *work = &linear->work;
    const double *its = lifted->work.scores, linear_loss = work->loss;
    double *ours = work->probabilities, slope = 0;
    if (learned && !is_new) /* the row is prepared, so neither can fail */
        bregman_learner_score_row(lifted, example, &work->lifting->row, BREGMAN_SAVED_WEIGHTS,
                                  &lifted->work, NULL);
    else
        bregman_learner_learn(lifted, example, label, NULL);
    copy_vector(linear->scores, ours, work->scores);
    blend_into(work->scores, its, linear->scores, tiled->blend.live);
    work->loss = bregman_loss_at(linear, linear->scores, work->scores, label, work->gradient);
    if (!learned)
        return;
    linear->excess += example->weight * (work->loss - linear_loss);
    for (size_t k = 0; k < linear->scores; k++)
        slope += example->weight * work->gradient[k] * (its[k] - ours[k]);
    if (is_new)
        bregman_learn_live_share(&tiled->blend, slope);
    if (tiled->judges)
        judge_saved_models(linear, example, label, ours, is_new);
}

void bregman_tiled_learn(struct learner *linear, const bregman_example *example, double label,
                         bool learned) {
    struct tiled *tiled = linear->tiled;
    if (learned && linear->rounds > 1 && mix_of(linear)->epoch.rows == 1) { /* a fresh start */
        const size_t rows = tiled->rows;
        bregman_tiled_restart(tiled);
        tiled->forgotten = linear->relearning ? rows : 0;
    }
    const bool is_new = learned && (!linear->relearning || tiled->forgotten > 0);
    tiled->rows += is_new;
    tiled->forgotten -= is_new && tiled->forgotten > 0;
    if (tiled->model)
        play(linear, example, label, learned, is_new);
    if (!is_new)
        return;
    bregman_reservoir_offer(&tiled->sample, linear->work.row.given, linear->work.lifting->own,
                            (struct feedback){label, example->weight, example->initial},
                            &tiled->generator); /* without the memory, the row is left out */
    bregman_follow_trends(&tiled->trends, &tiled->sample, tiled->rows, linear->work.lifting->own);
    bregman_tiled_stage(linear);
}
