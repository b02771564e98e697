#include "learners/linear/given.h"

#include <stdlib.h>

bregman_feature bregman_name_column(size_t column, char room[COLUMN_NAME_SIZE]) {
    char *end = room + COLUMN_NAME_SIZE - 1, *name = end;
    *end = '\0';
    do
        *--name = (char)('0' + column % 10);
    while ((column /= 10) > 0);
    return (bregman_feature){
        NULL, name, 0,
        bregman_feature_key(bregman_feature_key(0, "", 0), name, (size_t)(end - name))};
}

bool bregman_reserve_rows(struct row_room *room, size_t features) {
    enum { EACH = sizeof(double) + sizeof(uint64_t) + sizeof(bregman_name) };
    if (features < room->size)
        return true;
    const size_t size = features + features / 4 + 1;
    double *block = features < SIZE_MAX / 2 / EACH ? malloc(size * EACH) : NULL;
    if (!block)
        return false;
    free(room->values);
    *room = (struct row_room){block, (void *)(block + size), (void *)(block + 2 * size), size};
    return true;
}

bool bregman_row_of(const bregman_example *example, const struct recipe *recipe,
                    struct row_room *room, bregman_row *row) {
    if (!bregman_reserve_rows(room, example->count))
        return false;
    const struct row_room to = *room;
    for (size_t i = 0; i < example->count; i++) {
        const bregman_feature *feature = &example->features[i];
        to.values[i] = feature->value;
        to.keys[i] = feature->key && !recipe->folds_names ? feature->key
                                                          : bregman_key_under(recipe, feature);
        to.names[i] = (bregman_name){feature->space, feature->name};
    }
    *row = (bregman_row){example->count, to.values, to.keys, .names = to.names};
    return true;
}
