/* A random sample of the rows learned (Vitter's reservoir), on which order.c tries the saved
 * model. */
#include "models/learn/learn.h"

#include "base/error.h"

#include <stdlib.h>

enum { LARGEST_KEPT_BYTES = 1 << 16 };

static bool opens_space(const bregman_example *example, size_t i) {
    return i == 0 || example->features[i].space != example->features[i - 1].space;
}

static size_t size_of_copy(const bregman_example *example) {
    size_t size = example->count * sizeof *example->features + 1;
    for (size_t i = 0; i < example->count; i++)
        size += opens_space(example, i) ? strlen(or_empty(example->features[i].space)) + 1 : 0;
    return size;
}

/* Scoring needs each feature's key, and for crosses its space; it needs no names. */
static void copy_features(const bregman_example *example, bool folds_spaces,
                          bregman_feature *copy) {
    char *next = (char *)(copy + example->count);
    const char *space = NULL;
    for (size_t i = 0; i < example->count; i++) {
        const bregman_feature *feature = &example->features[i];
        if (opens_space(example, i)) {
            space = next;
            next = stpcpy(next, or_empty(feature->space)) + 1;
        }
        copy[i] =
            (bregman_feature){space, "", feature->value,
                              feature->key ? feature->key : bregman_key_of(feature, folds_spaces)};
    }
}

bregman_status bregman_sample_row(struct learn *learn, const bregman_example *example,
                                  struct kept_row **kept, bregman_error *error) {
    struct sample *sample = &learn->sample;
    const size_t offered = sample->offered++;
    if (offered == 0)
        sample->generator = bregman_seed_generator(0, 0);
    const size_t place = offered < KEPT_ROWS
                             ? offered
                             : (size_t)bregman_random_below(&sample->generator, offered + 1);
    const size_t size = place < KEPT_ROWS ? size_of_copy(example) : SIZE_MAX;
    if (size > LARGEST_KEPT_BYTES)
        return BREGMAN_OK;
    bregman_feature *features = realloc(sample->rows[place].features, size);
    if (!features)
        return OUT_OF_MEMORY(error);
    copy_features(example, learn->learner.plan.recipe.folds_spaces, features);
    *kept = &sample->rows[place];
    **kept = (struct kept_row){features, example->count, offered, .initial = example->initial};
    return BREGMAN_OK;
}

void bregman_sample_free(struct sample *sample) {
    for (size_t i = 0; i < KEPT_ROWS; i++)
        free(sample->rows[i].features);
}
