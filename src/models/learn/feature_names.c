/* The names of a model's features, and which indices of a matrix or a LIBSVM file are among them.
 */
#include "models/learn/learn.h"

#include <bregman/host.h>

#include "base/text.h"

#include <stdlib.h>

static const char *name_at_depth(const struct learn *learn, const uint32_t *positions,
                                 uint32_t slot, int depth, struct arena *arena) {
    const struct store *store = &learn->learner.store;
    const struct tenant *tenant = &store->tenants[positions[slot]];
    if (slot == BIAS_SLOT || depth > 8) /* parts that share slots can form long chains */
        return slot == BIAS_SLOT ? "(bias)" : "...";
    if (tenant->origin != FROM_NAME) {
        const char *first = name_at_depth(learn, positions, tenant->first, depth + 1, arena);
        const char *second = name_at_depth(learn, positions, tenant->second, depth + 1, arena);
        const char joiner = tenant->origin == FROM_CROSS ? '*' : ' ';
        return first && second ? bregman_format(arena, "%s%c%s", first, joiner, second) : NULL;
    }
    const char *space = store->names + tenant->first, *name = store->names + tenant->second;
    if (*space && *name)
        return bregman_format(arena, "%s%c%s", space, learn->columns.names.count > 0 ? '=' : '^',
                              name);
    return *space || *name ? bregman_format(arena, "%s%s", space, name)
                           : bregman_format(arena, "#%u", slot);
}

const char *bregman_slot_name(const struct learn *learn, const uint32_t *positions, uint32_t slot,
                              struct arena *arena) {
    return name_at_depth(learn, positions, slot, 0, arena);
}

bool bregman_linear_indices(const bregman_model *model, size_t *least, size_t *most) {
    if (model->job != &bregman_learn_job)
        return false;
    const struct store *store = &((const struct learn *)model->state)->learner.store;
    size_t first = SIZE_MAX, last = 0;
    for (size_t i = 1; i < store->count; i++) {
        const struct tenant *tenant = &store->tenants[i];
        if (tenant->origin != FROM_NAME)
            continue;
        const char *name = store->names + tenant->second;
        if (store->names[tenant->first] || !*name || name[strspn(name, "0123456789")])
            return false;
        const size_t index = (size_t)strtoull(name, NULL, 10);
        first = index < first ? index : first;
        last = index > last ? index : last;
    }
    if (first > last)
        return false;
    *least = first;
    *most = last;
    return true;
}
