/* What merging is under every rule: the shards' features find their slots in the merged store. */
#include "learners/linear/learner.h"

#include "base/error.h"
#include "learners/linear/tiles/tiled.h"

static uint32_t admit_named(struct store *store, const struct store *its,
                            const struct tenant *tenant) {
    const uint32_t slot = find_slot(store, tenant->key);
    return slot != IDLE_SLOT ? slot
                             : bregman_store_admit(store, tenant->key, its->names + tenant->first,
                                                   its->names + tenant->second);
}

static uint32_t admit_shared(struct store *store, const struct store *its, struct tenant tenant,
                             const uint32_t *moved) {
    if (is_taken(store, tenant.slot))
        return tenant.slot;
    if (tenant.origin == FROM_NAME)
        return bregman_store_share(store, tenant.key, its->names + tenant.first,
                                   its->names + tenant.second);
    tenant.first = moved[tenant.first];
    tenant.second = moved[tenant.second];
    bregman_store_take(store, tenant);
    return tenant.slot;
}

static bool admit_shard(struct store *store, struct shard *shard, struct arena *arena) {
    const struct store *its = &shard->learner->store;
    struct arena own = {0};
    uint32_t *moved = bregman_allocate(&own, its->slots, sizeof *moved); /* by the shard's slot */
    shard->slots = bregman_allocate(arena, its->count, sizeof *shard->slots);
    const bool room =
        moved && shard->slots && bregman_store_reserve(store, its->count, its->shared_taken);
    for (size_t i = 0; room && i < its->count; i++) {
        const struct tenant *tenant = &its->tenants[i];
        /* A shared slot holds many features, so it stays where they all look for it. */
        shard->slots[i] = moved[tenant->slot] = i == 0 ? BIAS_SLOT
                                                : tenant->slot < its->first_shared
                                                    ? admit_named(store, its, tenant)
                                                    : admit_shared(store, its, *tenant, moved);
    }
    bregman_arena_clear(&own);
    return room;
}

bregman_status bregman_learner_merge(struct learner *merged, struct shard *shards, size_t count,
                                     struct arena *arena, bregman_error *error) {
    merged->merged = true;
    merged->squares = NULL;
    for (size_t s = 0; s < count; s++) {
        if (!admit_shard(&merged->store, &shards[s], arena))
            return OUT_OF_MEMORY(error);
        merged->rounds += shards[s].learner->rounds;
        merged->total_loss += shards[s].learner->total_loss;
    }
    if (!bregman_tangents_reserve(merged))
        return OUT_OF_MEMORY(error);
    if (count > 0)
        TRY(merged->rule->merge(merged, shards, count, error));
    if (merged->tiled)
        TRY(bregman_tiled_merge(merged, shards, count, arena, error));
    return bregman_full_matrix_merge(merged, shards, count, arena) ? BREGMAN_OK
                                                                   : OUT_OF_MEMORY(error);
}
