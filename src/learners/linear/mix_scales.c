/* What keeps the default rule's scales sound, for features and for labels. mix.c has the symbols.
 */
#include "learners/linear/mix.h"

#include "base/median.h"

#include <stdlib.h>

/* ---- Features are centred once they are in over half of the rows, so that a date does not fight
 * the bias, and until they are in under a quarter ---- */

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

void bregman_mix_add_absent(const struct mix *mix, struct sparse_row *row) {
    const uint32_t *centred = mix->centred;
    const struct sparse_row before = *row;
    uint32_t *slots = row->slots;
    size_t count = row->count;
    /* Without a branch, which nothing could foresee. */
    for (size_t i = 0, end = mix->centred_count; i < end; i++) {
        const uint32_t slot = centred[i];
        slots[count] = slot;
        count += !row_holds(&before, slot);
    }
    if (count > row->zeroed)
        memset(row->values + row->count, 0, (count - row->count) * sizeof *row->values);
    row->count = count;
}

static bool has_become_rare(const struct learner *learner, uint32_t slot) {
    return mix_head(learner, slot)->seen <= mix_of(learner)->epoch.mass / 4 &&
           !row_holds(&learner->work.row, slot);
}

bool bregman_mix_may_drop(struct learner *learner) {
    struct mix *mix = learner->state;
    if (learner->work.row.count == learner->store.count && mix->panel.held > 0) /* none is absent */
        return false;
    bool any = false;
    mix->least_seen = INFINITY;
    for (size_t i = 0; i < mix->centred_count; i++) {
        any = any || has_become_rare(learner, mix->centred[i]);
        mix->least_seen = smaller(mix->least_seen, mix_head(learner, mix->centred[i])->seen);
    }
    return any;
}

void bregman_mix_drop_rare(struct learner *learner) {
    struct mix *mix = learner->state;
    size_t kept = 0;
    for (size_t i = 0; i < mix->centred_count; i++)
        if (has_become_rare(learner, mix->centred[i]))
            uncentre(learner, mix->centred[i]);
        else
            mix->centred[kept++] = mix->centred[i];
    mix->centred_count = kept;
}

void bregman_mix_centre(struct learner *learner, uint32_t slot) {
    struct mix *mix = learner->state;
    mix_head(learner, slot)->largest |= CENTRED;
    mix->centred[mix->centred_count++] = slot;
    mix->least_seen = 0;
}

void bregman_mix_update_flags(struct learner *learner) {
    const struct mix *mix = learner->state;
    const struct sparse_row *row = &learner->work.row;
    const bool bias = learner->plan.recipe.bias;
    for (size_t i = bias; i < row->count; i++) {
        if (is_thin(&learner->store, row->slots[i]))
            break; /* as are all after it */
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

/* ---- One wild label must not spoil the model ---- */

/* Once labels have varied, a miss counts as at most four times the worst before it. */
double bregman_mix_limit_label(struct learner *learner, double score, struct feedback feedback) {
    struct epoch *epoch = &mix_of(learner)->epoch;
    struct label_scales *labels = &epoch->labels;
    const struct loss *loss = &learner->plan.loss;
    const double expected = is_count(loss) ? exp(fmin(score, LARGEST_EXPONENT)) : score;
    const double limit = 4 * labels->worst_miss, share = feedback.weight / epoch->mass;
    double label = feedback.label, miss = label - expected;
    if (labels->low < labels->high && limit > 0 && fabs(miss) > limit) {
        miss = copysign(limit, miss);
        label = expected + miss;
    }
    if (scores_like_labels(loss) && !is_squared(loss) && miss != 0 && labels->worst_miss == 0)
        epoch->unit = miss_per_slope(loss, label, fabs(miss));
    if (is_count(loss))
        labels->exposure += (exp(feedback.initial) - labels->exposure) * share;
    labels->mean += (label - labels->mean) * share;
    labels->mean_miss += (fabs(miss) - labels->mean_miss) * share;
    labels->worst_miss = larger(labels->worst_miss, fabs(miss));
    labels->low = label < labels->low ? label : labels->low;
    labels->high = larger(labels->high, label);
    if (epoch->rows <= EARLY_LABELS)
        epoch->early[(size_t)epoch->rows - 1] = label;
    return label;
}

bool bregman_mix_began_wildly(const struct learner *learner) {
    const struct epoch *epoch = &mix_of(learner)->epoch;
    if (!is_quantity(&learner->plan.loss) || epoch->rows < 4 ||
        learner->rounds > 2 * EARLY_LABELS || learner->merged)
        return false;
    const size_t count = (size_t)epoch->rows;
    double distances[EARLY_LABELS];
    copy_vector(count, distances, epoch->early);
    qsort(distances, count, sizeof *distances, bregman_compare_numbers);
    const double median = distances[count / 2];
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(distances[i] - median);
    qsort(distances, count, sizeof *distances, bregman_compare_numbers);
    const double usual = distances[2 * count / 3] > 0 ? distances[2 * count / 3] : fabs(median);
    return usual > 0 && distances[count - 1] > 32 * usual;
}
