/* Crosses and n-grams are so many that their records take most of a round's time and of a model's
 * memory, and each is seen too seldom for six rates to pay. So once they have taken many slots, all
 * shared slots get thin records. mix_thin.h learns those. */
#include "learners/linear/mix.h"

#include <float.h>
#include <stdlib.h>

static void thin_one(struct learner *learner, uint32_t slot, const struct records *thin) {
    const struct head *head = mix_head(learner, slot);
    const double largest = widened(head->largest);
    if (largest == 0)
        return;
    const double usual = widened(head->scale) + fabs(head->centre);
    const uint32_t scales =
        thin_scales(0 < usual && 4 * usual < largest ? usual : largest, largest);
    const double shrink = smaller(widened(head->scale) / widened(scales), 1);
    const double centre = head->centre / widened(scales), kept = largest / thin_largest(scales);
    *(struct thin_head *)head_in(thin, slot) = (struct thin_head){
        (float)(head->squares * shrink * shrink + head->seen * centre * centre), scales};
    for (size_t score = 0; score < learner->scores; score++) {
        const struct piece *piece = piece_of(&learner->store, slot, score);
        const float weight = piece->of[saved_learner(learner->state)];
        *(struct thin_piece *)piece_in(thin, slot, score) =
            (struct thin_piece){weight, (float)(piece->of[SAFEGUARD] * kept)};
        learner->tangents.rounding += kept < 1 ? FLT_EPSILON * fabsf(piece->of[SAFEGUARD]) : 0;
        struct piece *bias = piece_of(&learner->store, BIAS_SLOT, score);
        for (size_t k = 0; k < SAFEGUARD; k++)
            bias->of[k] -= weight * (float)centre;
    }
}

bool bregman_mix_thin_out(struct learner *learner) {
    struct store *store = &learner->store;
    struct mix *mix = learner->state;
    const struct records thin = bregman_new_records(THIN_LAYOUT, store->slots, store->pieces, true);
    if (!thin.block)
        return false;
    for (size_t i = 0; i < store->count; i++)
        if (store->tenants[i].slot >= store->first_shared)
            thin_one(learner, store->tenants[i].slot, &thin);
    size_t kept = 0;
    for (size_t i = 0; i < mix->centred_count; i++)
        if (mix->centred[i] < store->first_shared)
            mix->centred[kept++] = mix->centred[i];
    mix->centred_count = kept;
    bregman_store_thin(store, thin);
    return true;
}

/* ---- Rows ---- */

static void swap_features(struct sparse_row *row, size_t i, size_t j) {
    const uint32_t slot = row->slots[i];
    const double value = row->values[i];
    row->slots[i] = row->slots[j];
    row->values[i] = row->values[j];
    row->slots[j] = slot;
    row->values[j] = value;
}

size_t bregman_mix_put_full_first(const struct learner *learner, struct sparse_row *row) {
    size_t full = 0, end = row->count;
    for (size_t i = 0; i < row->named; i++)
        if (!is_thin(&learner->store, row->slots[i]))
            swap_features(row, full++, i);
    bregman_mix_add_absent(learner->state, row);
    for (; (full + row->count - end) % WIDEST_GROUP != 0; row->count++) {
        row->slots[row->count] = IDLE_SLOT;
        row->values[row->count] = 0;
    }
    while (end < row->count)
        swap_features(row, full++, end++);
    return full;
}
