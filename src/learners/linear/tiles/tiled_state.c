/* The tiled model's saved state, its merging, and its certificate. */
#include "learners/linear/tiles/tiled.h"

#include "base/error.h"
#include "learners/linear/mix.h"

#include <math.h>

void bregman_tiled_archive(struct learner *linear, struct archive *archive) {
    struct tiled *tiled = linear->tiled;
    size_t layers = tiled->model ? tiled->model->layer_count : 0;
    archive_number(archive, &linear->excess);
    bregman_archive_words(archive, &tiled->blend, sizeof tiled->blend / sizeof(double));
    bregman_archive_words(archive, &tiled->trends, sizeof tiled->trends / sizeof(double));
    bregman_archive_generator(archive, &tiled->generator);
    bregman_archive_count(archive, &tiled->rows);
    bregman_archive_count(archive, &tiled->next_stage);
    bregman_archive_count(archive, &layers);
    if (layers > MOST_LAYERS || tiled->trends.count > MOST_TRENDS || tiled->next_stage == 0 ||
        tiled->rows > SIZE_MAX / 8)
        archive->damaged = true;
    if (layers == 0 || archive->damaged)
        return;
    if (archive->source && !(tiled->model = bregman_new_tiled_model(linear))) {
        archive->damaged = archive->arena->failed = true;
        return;
    }
    struct tiled_model *model = tiled->model;
    model->layer_count = layers;
    for (size_t i = 0; i < layers && !archive->damaged; i++)
        bregman_layer_archive(&model->layers[i], archive, &model->arena);
    if (!archive->damaged)
        bregman_learner_archive(&model->learner, archive);
    archive->damaged = archive->damaged || model->learner.scores != linear->scores;
}

/* ---- Merging. The merged model has the shards' layers, and averages their scores ----
 */

static bool has_layer(const struct tiled_model *model, const struct layer *layer) {
    for (size_t i = 0; i < model->layer_count; i++)
        if (model->layers[i].name == layer->name)
            return true;
    return false;
}

static bregman_status join_layers(struct tiled_model *merged, const struct tiled_model *its,
                                  bregman_error *error) {
    for (const struct layer *layer = its->layers; layer < its->layers + its->layer_count; layer++) {
        if (has_layer(merged, layer))
            continue;
        if (merged->layer_count == MOST_LAYERS)
            return FAIL(error, BREGMAN_BAD_MODEL,
                        "the models have over %d different layers of tiles between them: use fewer "
                        "shards",
                        MOST_LAYERS);
        if (!bregman_keep_layer(&merged->layers[merged->layer_count++], layer, &merged->arena))
            return OUT_OF_MEMORY(error);
    }
    return BREGMAN_OK;
}

bregman_status bregman_tiled_borrow(struct learner *linear, const struct tiled_model *lender,
                                    bregman_error *error) {
    struct tiled_model *model = bregman_new_tiled_model(linear);
    const bregman_status status = model ? join_layers(model, lender, error) : OUT_OF_MEMORY(error);
    if (status != BREGMAN_OK) {
        bregman_tiled_model_free(model);
        return status;
    }
    bregman_tiled_restart(linear->tiled);
    linear->tiled->model = model;
    linear->tiled->next_stage = SIZE_MAX;
    return BREGMAN_OK;
}

/* mix_merge.c averages a weight over the shards that have it. But the others have tiles of their
 * own for the same effect, so here their 0 has to count. */
static bool count_absences(struct learner *merged, const struct shard *shards, size_t count,
                           struct arena *arena) {
    const struct store *store = &merged->store;
    double *present = new_vector(arena, store->slots), all = 0;
    if (!present)
        return false;
    for (const struct shard *shard = shards; shard < shards + count; shard++) {
        const double mass = mix_of(shard->learner)->epoch.mass;
        all += mass;
        for (size_t i = 0; i < shard->learner->store.count; i++)
            present[shard->slots[i]] += mass;
    }
    for (size_t i = 1; i < store->count; i++) {
        const uint32_t slot = store->tenants[i].slot;
        const double share = present[slot] / all;
        if (!(share > 0 && share < 1))
            continue;
        mix_head(merged, slot)->centre /= share;
        for (size_t score = 0; score < merged->scores; score++)
            for (size_t k = 0; k < SAFEGUARD; k++)
                ((struct piece *)piece_of(store, slot, score))->of[k] *= (float)share;
    }
    return true;
}

/* Different tilings would blur each other in the slots that they share. So once half of those are
 * `claimed`, a shard with tilings of its own adds only to the linear model. */
static bool finds_room(const struct tiled_model *merged, const struct tiled_model *its,
                       size_t *claimed) {
    if (has_layer(merged, &its->layers[0]))
        return true;
    *claimed += its->learner.store.count;
    return merged->layer_count == 0 || *claimed <= all_slots(&merged->learner.store) / 2;
}

bregman_status bregman_tiled_merge(struct learner *merged, const struct shard *shards, size_t count,
                                   struct arena *arena, bregman_error *error) {
    struct tiled *tiled = merged->tiled;
    struct shard *lifted = bregman_allocate(arena, count, sizeof *lifted);
    size_t used = 0, claimed = 0, fewest_layers = MOST_LAYERS;
    if (!lifted)
        return OUT_OF_MEMORY(error);
    for (const struct shard *shard = shards; shard < shards + count; shard++) {
        const struct tiled *its = shard->learner->tiled;
        tiled->rows += its->rows;
        if (!its->model)
            continue;
        if (!tiled->model && !(tiled->model = bregman_new_tiled_model(merged)))
            return OUT_OF_MEMORY(error);
        if (!finds_room(tiled->model, its->model, &claimed))
            continue;
        TRY(join_layers(tiled->model, its->model, error));
        fewest_layers = lesser_size(fewest_layers, its->model->layer_count);
        bregman_add_blend(&tiled->blend, &its->blend);
        bregman_merge_trends(&tiled->trends, &its->trends,
                             (double)its->rows / fmax((double)tiled->rows, 1));
        lifted[used++] = (struct shard){&its->model->learner, NULL, shard->scores};
    }
    if (used == 0)
        return BREGMAN_OK;
    tiled->next_stage = 2 * tiled->rows + 1;
    TRY(bregman_learner_merge(&tiled->model->learner, lifted, used, arena, error));
    return fewest_layers == tiled->model->layer_count ||
                   count_absences(&tiled->model->learner, lifted, used, arena)
               ? BREGMAN_OK
               : OUT_OF_MEMORY(error);
}

/* ---- The certificate ---- */

/* With L the total loss of the predictions issued, of the tiled learner, or of a fixed model u,
 *
 *     L(issued) − L(u) = (L(issued) − L(tiled)) + (L(tiled) − L(u))
 *
 * The first term is known, and tangents.h bounds the second on any rows, so it does not matter that
 * replayed rows had helped to choose their own tiles. Rows that the tiled learner never saw only
 * add to L(u). A later layer's features are 0 in the rows before its stage. */
double bregman_tiled_bound(const struct learner *linear) {
    if (!linear->tiled->model || linear->merged)
        return NAN;
    const struct learner *lifted = &linear->tiled->model->learner;
    return issued_loss(linear) + fmin(bregman_bound_in_box(lifted) - lifted->total_loss, 0);
}
