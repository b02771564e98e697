/* Which of a matrix's columns, or of a LIBSVM file's indices, a model has met. */
#include "models/learn/learn.h"

#include <bregman/host.h>

#include <stdlib.h>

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
