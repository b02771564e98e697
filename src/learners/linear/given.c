#include "learners/linear/given.h"

#include <stdio.h>
#include <stdlib.h>

/* Eight digits in one word: halved into fours, twos and ones, each part at once. */
static uint64_t eight_digits(uint64_t number) {
    const uint64_t fours = number / 10000 | number % 10000 << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007FU;
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000FU;
    return tens | (twos - 10 * tens) << 8;
}

bregman_feature bregman_name_column(size_t column, char room[COLUMN_NAME_SIZE]) {
    size_t length = 0;
    if (column < 10000000) { /* written as one word, so that the key need not wait for its bytes */
        const uint64_t digits = eight_digits(column);
        const size_t zeros = (size_t)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
        const uint64_t text = (digits | 0x3030303030303030U) >> 8 * zeros;
        memcpy(room, &text, sizeof text);
        length = 8 - zeros;
    } else {
        length = (size_t)snprintf(room, COLUMN_NAME_SIZE, "%zu", column);
    }
    return (bregman_feature){NULL, room, 0,
                             bregman_feature_key(bregman_feature_key(0, "", 0), room, length)};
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
