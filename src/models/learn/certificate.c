/* What `learn` adds to a certificate: the box that it covers, and the comparison with the default
 * rule's own learning rates. */
#include "models/learn/learn.h"

#include "learners/linear/mix.h"
#include "models/learn/nonlinear.h"

enum { MOST_LISTED = 200 }; /* weights */

static void list_sides(const struct learn *learn, const struct box *box, struct branch *object) {
    const struct learner *learner = &learn->learner;
    const size_t most = learner->scores > 1 ? MOST_LISTED / learner->scores : MOST_LISTED;
    const size_t count = lesser_size(learner->store.count - 1, most);
    struct branch list = bregman_add_branch(object, "features", BREGMAN_LIST, count);
    const uint32_t *positions = bregman_store_positions(&learner->store, object->arena);
    for (size_t i = 1; positions && i <= count; i++) {
        const uint32_t slot = learner->store.tenants[i].slot;
        struct branch item = bregman_add_branch(&list, NULL, BREGMAN_OBJECT, 3);
        bregman_add_text(&item, "name", bregman_slot_name(learn, positions, slot, object->arena));
        bregman_add_number(&item, "centre", bregman_box_centre(learner, slot));
        struct branch radii = bregman_add_branch(&item, "radius", BREGMAN_LIST, learner->scores);
        for (size_t score = 0; score < learner->scores; score++)
            bregman_add_number(&radii, NULL, bregman_box_radius(learner, box, slot, score));
    }
}

static void add_box(struct learn *learn, struct branch *certificate) {
    struct learner *learner = &learn->learner;
    struct box box;
    if (!bregman_certified_box(learner, &box)) {
        bregman_add_text(certificate, "box", NULL);
        return;
    }
    struct branch object = bregman_add_branch(certificate, "box", BREGMAN_OBJECT, 5);
    bregman_add_count(&object, "factor", BOX_FACTOR);
    bregman_add_number(&object, "least_effect", box.least_effect);
    struct branch levels = bregman_add_branch(&object, "level", BREGMAN_LIST, learner->scores);
    for (size_t score = 0; score < learner->scores; score++)
        bregman_add_number(&levels, NULL, bregman_box_level(learner, score));
    bregman_add_number(&object, "level_radius", box.level_radius);
    list_sides(learn, &box, &object);
}

void bregman_learn_add_to_certificate(bregman_model *model, struct branch *certificate) {
    struct learn *learn = model->state;
    const bregman_guarantee rates = bregman_against_rates(&learn->learner);
    add_box(learn, certificate);
    bregman_add_tiled_bound(&learn->learner, certificate);
    if (rates.regret.why_missing) {
        bregman_add_text(certificate, "learning_rates", NULL);
        return;
    }
    struct branch object = bregman_add_branch(certificate, "learning_rates", BREGMAN_OBJECT, 2);
    bregman_add_number(&object, "regret", rates.regret.value);
    bregman_add_number(&object, "bound", rates.bound.value);
}
