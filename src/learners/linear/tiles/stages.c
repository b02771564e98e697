/* Curves and tiles are chosen at *stages*, from the rows so far, so no prediction looks ahead.
 *
 * While the sample is nearly all of the past, a stage starts the tiled model afresh: it chooses
 * curves and tiles for what a linear model misses, and replays the
 * sample. Later stages only add a layer of tiles. Each comes after several times as many rows as
 * the last, so a row's cost grows as the logarithm of their number. */
#include "learners/linear/tiles/search.h"
#include "learners/linear/tiles/tiled.h"

#include <stdlib.h>

enum { FIRST_STAGE = 128, STAGE_RATIO = 4, FEWEST_SAMPLED = 100 };
enum { FIRST_TILINGS = 96, LATER_TILINGS = 16 };

/* ---- The tiled model ---- */

/* Crosses and n-grams are left to the linear model, so a quarter of its slots will do. */
struct tiled_model *bregman_new_tiled_model(const struct learner *linear) {
    const struct learner_plan plan = {.rule = linear->rule,
                                      .loss = linear->plan.loss,
                                      .recipe = {.bias = linear->plan.recipe.bias, .ngram = 1},
                                      .bits = linear->plan.bits - (linear->plan.bits > 2 ? 2 : 0),
                                      .kernels = linear->plan.kernels};
    struct tiled_model *model = calloc(1, sizeof *model);
    if (model && bregman_learner_init(&model->learner, &plan, NULL) == BREGMAN_OK &&
        bregman_learner_prepare(&model->learner, &(bregman_example){0}, linear->scores, NULL) ==
            BREGMAN_OK) {
        while (model->learner.scores < linear->scores)
            bregman_learner_add_score(&model->learner);
        return model;
    }
    bregman_tiled_model_free(model);
    return NULL;
}

void bregman_tiled_model_free(struct tiled_model *model) {
    if (!model)
        return;
    bregman_learner_free(&model->learner);
    bregman_arena_clear(&model->arena);
    free(model);
}

void bregman_tiled_restart(struct tiled *tiled) {
    bregman_tiled_model_free(tiled->model);
    bregman_reservoir_free(&tiled->sample);
    bregman_scratch_free(&tiled->saved);
    *tiled = (struct tiled){.generator = bregman_seed_generator(0, 0), .next_stage = FIRST_STAGE};
}

/* ---- Work on the sample. Each call is false, or NULL, if memory has run out ---- */

struct stage {
    const struct learner *linear;
    struct tiled *tiled;
    struct layer layer;
    struct tile_search search;
    double *gradients;
    struct lifting *lifting;
    struct arena arena;
};

static bregman_example example_of(const struct sampled_row *row) {
    return (bregman_example){.weight = row->feedback.weight, .initial = row->feedback.initial};
}

/* A new model that has learned the sample, with the stage's layer as it stands. */
static struct tiled_model *replay(struct stage *stage) {
    const struct reservoir *sample = &stage->tiled->sample;
    struct tiled_model *model = bregman_new_tiled_model(stage->linear);
    bool made = model && bregman_keep_layer(&model->layers[model->layer_count++], &stage->layer,
                                            &model->arena);
    for (const struct sampled_row *row = sample->rows; made && row < sample->rows + sample->count;
         row++) {
        const bregman_example example = example_of(row);
        made = bregman_lift_sampled(model, row->features, stage->lifting) &&
               bregman_learner_prepare_row(&model->learner, &example, &stage->lifting->row,
                                           model->learner.scores, NULL) == BREGMAN_OK;
        if (made)
            bregman_learner_learn(&model->learner, &example, row->feedback.label, NULL);
    }
    if (!made)
        bregman_tiled_model_free(model);
    return made ? model : NULL;
}

/* Aims the search at what the model's saved weights miss. */
static bool aim_at_misses(struct stage *stage, struct tiled_model *model) {
    const struct reservoir *sample = &stage->tiled->sample;
    struct bregman_scratch *scratch = &stage->lifting->scratch;
    const size_t scores = model->learner.scores;
    for (size_t r = 0; r < sample->count; r++) {
        const struct sampled_row *row = &sample->rows[r];
        const bregman_example example = example_of(row);
        if (!bregman_lift_sampled(model, row->features, stage->lifting) ||
            bregman_learner_score_row(&model->learner, &example, &stage->lifting->row,
                                      BREGMAN_SAVED_WEIGHTS, scratch, NULL) != BREGMAN_OK)
            return false;
        bregman_loss_at(&model->learner, scores, scratch->scores, row->feedback.label,
                        scratch->gradient);
        for (size_t k = 0; k < scores; k++)
            stage->gradients[r * scores + k] = example.weight * scratch->gradient[k];
    }
    bregman_aim_tile_search(&stage->search, stage->gradients, scores);
    return true;
}

static void choose_tilings(struct stage *stage, size_t wanted) {
    stage->layer.tiling_count = wanted;
    bregman_choose_tilings(&stage->search, stage->layer.tilings, wanted, &stage->tiled->generator);
}

static bool start_afresh(struct stage *stage) {
    struct tiled_model *model = replay(stage); /* linear, as the layer is still empty */
    const bool aimed = model && aim_at_misses(stage, model);
    bregman_tiled_model_free(model);
    if (!aimed)
        return false;
    bregman_choose_curves(&stage->search, &stage->layer.ranking);
    choose_tilings(stage, FIRST_TILINGS);
    model = replay(stage);
    if (model) {
        bregman_tiled_model_free(stage->tiled->model);
        stage->tiled->model = model;
    }
    return model;
}

static bool add_layer(struct stage *stage) {
    struct tiled_model *model = stage->tiled->model;
    if (model->layer_count == MOST_LAYERS)
        return true;
    if (!aim_at_misses(stage, model))
        return false;
    choose_tilings(stage, LATER_TILINGS);
    if (!bregman_keep_layer(&model->layers[model->layer_count], &stage->layer, &model->arena))
        return false;
    model->layer_count++;
    return true;
}

void bregman_tiled_stage(struct learner *linear) {
    struct tiled *tiled = linear->tiled;
    const struct reservoir *sample = &tiled->sample;
    if (tiled->rows < tiled->next_stage || sample->count < FEWEST_SAMPLED)
        return;
    struct stage stage = {linear, tiled, .lifting = calloc(1, sizeof *stage.lifting)};
    stage.gradients = new_vector(&stage.arena, sample->count * linear->scores);
    stage.layer.tilings = bregman_allocate(&stage.arena, FIRST_TILINGS, sizeof(struct tiling));
    const bool afresh = !tiled->model || 4 * sample->count >= 3 * tiled->rows;
    if (stage.lifting && bregman_survey_columns(&stage.layer.ranking, sample, &stage.arena) &&
        bregman_start_tile_search(&stage.search, &stage.layer.ranking, sample, linear->scores,
                                  &stage.arena) &&
        (stage.layer.ranking.count == 0 || (afresh ? start_afresh(&stage) : add_layer(&stage))))
        while (tiled->next_stage <= tiled->rows)
            tiled->next_stage *= STAGE_RATIO;
    bregman_lifting_free(stage.lifting);
    bregman_arena_clear(&stage.arena);
}
