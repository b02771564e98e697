#include "models/learn/nonlinear.h"

#include "base/error.h"
#include "learners/linear/tiles/tiled.h"

void bregman_add_tiles(const struct learner *learner, struct branch *summary) {
    const struct tiled *tiled = learner->tiled;
    size_t curves = 0, tilings = 0;
    if (!tiled)
        return;
    for (size_t i = 0; tiled->model && i < tiled->model->layer_count; i++) {
        curves += bregman_curved_columns(&tiled->model->layers[i]);
        tilings += tiled->model->layers[i].tiling_count;
    }
    struct branch object = bregman_add_branch(summary, "nonlinear", BREGMAN_OBJECT, 3);
    bregman_add_count(&object, "curves", curves);
    bregman_add_count(&object, "tilings", tilings);
    bregman_add_number(&object, "share", bregman_saved_share(&tiled->blend));
}

void bregman_add_tiled_bound(const struct learner *learner, struct branch *certificate) {
    if (!learner->tiled)
        return;
    const double bound = bregman_tiled_bound(learner);
    if (isnan(bound)) {
        bregman_add_text(certificate, "tiled", NULL);
        return;
    }
    struct branch object = bregman_add_branch(certificate, "tiled", BREGMAN_OBJECT, 2);
    bregman_add_text(&object, "against",
                     "the best fixed model of the same curves and tiles, in its box");
    bregman_add_number(&object, "bound", bound);
}

bregman_status bregman_linear_borrow_tiles(bregman_model *model, const bregman_model *lender,
                                           bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_learn_job, error));
    struct learn *learn = model->state;
    const struct tiled *its = lender->job == &bregman_learn_job
                                  ? ((const struct learn *)lender->state)->learner.tiled
                                  : NULL;
    if (!its || !learn->learner.tiled || !learn->has_loss || learn->learner.rounds > 0)
        return FAIL(error, BREGMAN_BAD_MODEL,
                    "both models must be nonlinear, and the one that borrows must have a loss "
                    "and no rows yet");
    return its->model ? bregman_tiled_borrow(&learn->learner, its->model, error) : BREGMAN_OK;
}
