/* Which features the default rule centres: those in over half of the rows, so that a date does not
 * fight the bias, until they are in under a quarter. mix.c has the symbols. */
#include "learners/linear/mix.h"

static void uncentre(struct learner *learner, uint32_t slot) {
    struct head *head = head_of(&learner->store, slot);
    const double scale = larger(widened(head->scale), fabs(head->centre));
    for (size_t score = 0; scale > 0 && score < learner->scores; score++) {
        const struct piece *piece = piece_of(&learner->store, slot, score);
        struct piece *bias = piece_of(&learner->store, BIAS_SLOT, score);
        for (size_t k = 0; k < SAFEGUARD; k++)
            bias->of[k] -= piece->of[k] * (float)(head->centre / scale);
    }
    const bool unconfirmed = widened(head->scale) == 0 || head->scale & UNCONFIRMED;
    head->scale = halved(scale) | (unconfirmed && scale > 0 ? UNCONFIRMED : 0);
    head->largest &= ~CENTRED;
    head->centre = 0;
}

void bregman_mix_add_absent(const struct mix *mix, struct row *row) {
    const uint32_t *centred = mix->centred;
    const uint8_t *held = row->held;
    uint32_t *slots = row->slots;
    double *values = row->values;
    size_t count = row->count;
    /* Without a branch, which nothing could foresee. */
    for (size_t i = 0, end = mix->centred_count; i < end; i++) {
        const uint32_t slot = centred[i];
        slots[count] = slot;
        values[count] = 0;
        count += !has_slot(held, slot);
    }
    row->count = count;
}

static double seen_in(const struct learner *learner, uint32_t slot) {
    return ((const struct head *)head_of(&learner->store, slot))->seen;
}

void bregman_mix_add_or_drop_absent(struct learner *learner) {
    struct mix *mix = learner->state;
    struct row *row = &learner->work.row;
    const double rare = mix->epoch.mass / 4;
    const size_t first = row->count;
    if (first == learner->store.count) /* none is absent */
        return;
    bregman_mix_add_absent(mix, row);
    bool any_rare = false;
    for (size_t i = first; i < row->count; i++)
        any_rare |= seen_in(learner, row->slots[i]) <= rare;
    if (!any_rare)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < mix->centred_count; i++) {
        const uint32_t slot = mix->centred[i];
        if (row_holds(row, slot) || seen_in(learner, slot) > rare)
            mix->centred[kept++] = slot;
        else
            uncentre(learner, slot);
    }
    mix->centred_count = kept;
    row->count = first;
    bregman_mix_add_absent(mix, row);
}

void bregman_mix_centre(struct learner *learner, uint32_t slot) {
    struct mix *mix = learner->state;
    ((struct head *)head_of(&learner->store, slot))->largest |= CENTRED;
    mix->centred[mix->centred_count++] = slot;
}

void bregman_mix_update_flags(struct learner *learner) {
    const struct mix *mix = learner->state;
    const struct row *row = &learner->work.row;
    const bool bias = learner->plan.recipe.bias;
    for (size_t i = bias; i < row->count; i++) {
        struct head *head = head_of(&learner->store, row->slots[i]);
        const double x = row->values[i];
        if (bias && !(head->largest & CENTRED) && head->seen > mix->epoch.mass / 2)
            bregman_mix_centre(learner, row->slots[i]);
        if (!(head->scale & UNCONFIRMED && x != 0 && fabs(x) * WILD_RATIO < widened(head->scale)))
            continue;
        *head = (struct head){head->seen, 0, head->largest & CENTRED ? x : 0, head->largest, 0};
        for (size_t score = 0; score < learner->scores; score++)
            memset(piece_of(&learner->store, row->slots[i], score), 0, SAFEGUARD * sizeof(float));
    }
}
