#include "learners/linear/tiles/sample.h"

#include <stdlib.h>

static struct families families_of(const bregman_row *given, size_t i) {
    if (!given->keys || given->values[i] != 1)
        return (struct families){{0, 1}};
    const char *space = space_in(given, i), *name = or_empty(given->names[i].name);
    const uint64_t within = bregman_feature_key(0, space, strlen(space));
    const size_t start = strcspn(name, "= ");
    return (struct families){
        {(uint32_t)within, (uint32_t)bregman_feature_key(within, name, name[start] ? start : 0)}};
}

/* The n-th row takes a random one of n places, of which only the first are kept (Vitter 1985). */
bool bregman_reservoir_offer(struct reservoir *sample, const bregman_row *given,
                             struct keyed_row features, struct feedback feedback,
                             struct generator *generator) {
    if (!sample->rows && !(sample->rows = calloc(RESERVOIR_ROWS, sizeof *sample->rows)))
        return false;
    const size_t count = features.count;
    const size_t place = sample->count < RESERVOIR_ROWS
                             ? sample->count
                             : (size_t)bregman_random_below(generator, sample->offered + 1);
    if (place < RESERVOIR_ROWS) {
        struct sampled_row *row = &sample->rows[place];
        double *block =
            realloc(row->features.values,
                    1 + count * (sizeof(double) + sizeof(uint64_t) + sizeof *row->families));
        if (!block)
            return false;
        *row = (struct sampled_row){
            {count, block, (void *)(block + count)}, (void *)(block + 2 * count), feedback};
        memcpy(row->features.values, features.values, count * sizeof(double));
        memcpy(row->features.keys, features.keys, count * sizeof(uint64_t));
        for (size_t i = 0, kept = 0; kept < count; i++)
            if (given->values[i] != 0)
                row->families[kept++] = families_of(given, i);
        sample->count += place == sample->count;
    }
    sample->offered++;
    return true;
}

void bregman_reservoir_free(struct reservoir *sample) {
    for (size_t i = 0; i < sample->count; i++)
        free(sample->rows[i].features.values);
    free(sample->rows);
    *sample = (struct reservoir){0};
}
