/* Joins shards under the default rule. Each saved weight v/s is averaged in proportion to n, how
 * much the shard saw of the feature, and each centre in proportion to t. Every rate starts again
 * from there, with the counts of a typical shard, so that it takes steps of the same size. */
#include "learners/linear/mix.h"

#include "base/error.h"

static void merge_epochs(struct learner *merged, const struct shard *shards, size_t count) {
    struct epoch *epoch = &mix_of(merged)->epoch;
    struct label_scales *labels = &epoch->labels;
    double mass = 0;
    for (size_t s = 0; s < count; s++) {
        const struct epoch *its = &mix_of(shards[s].learner)->epoch;
        const bool first = s == 0;
        mass += its->mass;
        labels->mean += (its->labels.mean - labels->mean) * (its->mass / mass);
        labels->exposure += (its->labels.exposure - labels->exposure) * (its->mass / mass);
        labels->mean_miss += its->labels.mean_miss / (double)count;
        labels->low = first ? its->labels.low : fmin(labels->low, its->labels.low);
        labels->high = first ? its->labels.high : fmax(labels->high, its->labels.high);
        labels->worst_miss = fmax(labels->worst_miss, its->labels.worst_miss);
        epoch->rows += its->rows;
        epoch->mass_of_norm += its->mass_of_norm / (double)count;
        epoch->kappa = first ? its->kappa : fmax(epoch->kappa, its->kappa);
        epoch->unit = first ? its->unit : fmin(epoch->unit, its->unit);
    }
    epoch->rows = ceil(epoch->rows / (double)count);
    epoch->mass = mass / (double)count;
    epoch->origin = offset_of(merged);
}

static void merge_head(struct head *head, struct head its, double share, size_t count) {
    const uint32_t largest = halved(fmax(widened(head->largest), widened(its.largest)));
    head->largest = largest | ((head->largest | its.largest) & CENTRED);
    head->scale = halved(fmax(widened(head->scale), widened(its.scale)));
    head->seen += its.seen / (double)count;
    head->centre += its.centre * share;
}

/* The merged head is complete but for G. */
static void merge_weights(struct learner *merged, const struct shard *shard, size_t position,
                          size_t count) {
    const struct learner *learner = shard->learner;
    const uint32_t from = learner->store.tenants[position].slot, to = shard->slots[position];
    const struct head its = any_head(learner, from);
    struct head *head = head_of(&merged->store, to);
    if (widened(its.scale) == 0 || its.seen == 0)
        return;
    const double shrink = widened(its.scale) / widened(head->scale);
    const double share = its.seen / (head->seen * (double)count);
    head->squares += its.squares * shrink * shrink / (double)count;
    for (size_t score = 0; score < merged->scores; score++) {
        const float saved =
            any_weight(learner, from, shard->scores[score], saved_learner(learner->state));
        struct piece *piece = piece_of(&merged->store, to, score);
        for (size_t k = 0; k < SAFEGUARD; k++)
            piece->of[k] += (float)(share * saved / shrink);
    }
}

bregman_status bregman_mix_merge(struct learner *merged, const struct shard *shards, size_t count,
                                 bregman_error *error) {
    struct mix *mix = merged->state;
    const struct store *store = &merged->store;
    merge_epochs(merged, shards, count);
    mix->follows_tails = true;
    for (const struct shard *shard = shards; shard < shards + count; shard++) {
        mix->follows_tails &= mix_of(shard->learner)->follows_tails;
        const struct store *its = &shard->learner->store;
        const double mass = mix_of(shard->learner)->epoch.mass;
        for (size_t i = 0; i < its->count; i++)
            merge_head(mix_head(merged, shard->slots[i]),
                       any_head(shard->learner, its->tenants[i].slot),
                       mass / (mix->epoch.mass * (double)count), count);
    }
    for (const struct shard *shard = shards; shard < shards + count; shard++)
        for (size_t i = 0; i < shard->learner->store.count; i++)
            merge_weights(merged, shard, i, count);
    if (!reserve_centred(merged, store->count))
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < store->count; i++)
        if (mix_head(merged, store->tenants[i].slot)->largest & CENTRED)
            mix->centred[mix->centred_count++] = store->tenants[i].slot;
    for (const struct shard *shard = shards; shard < shards + count; shard++)
        if (shard->learner->store.thin.start)
            return bregman_mix_thin_out(merged) ? BREGMAN_OK : OUT_OF_MEMORY(error);
    return BREGMAN_OK;
}
