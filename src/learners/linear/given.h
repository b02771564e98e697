/* A row's features as the caller gave them, before they have slots. */
#ifndef BREGMAN_LEARNERS_LINEAR_GIVEN_H
#define BREGMAN_LEARNERS_LINEAR_GIVEN_H

#include "learners/linear/recipe.h"

#include <bregman/rows.h>

enum { COLUMN_NAME_SIZE = 24 };

static inline bool derives_features(const struct recipe *recipe) {
    return recipe->rule_count > 0 || recipe->ngram > 1;
}

/* A column's feature is named in `room`. */
bregman_feature bregman_name_column(size_t column, char room[COLUMN_NAME_SIZE]);

static inline size_t column_in(const bregman_row *given, size_t i) {
    return given->columns ? given->columns[i] : i;
}

static inline bregman_feature feature_in(const bregman_row *given, size_t i,
                                         char room[COLUMN_NAME_SIZE]) {
    if (given->keys) /* a row that is only scored, without crosses, needs no names */
        return given->names ? bregman_feature_at(given, i)
                            : (bregman_feature){.value = given->values[i], given->keys[i]};
    bregman_feature feature = bregman_name_column(column_in(given, i), room);
    feature.value = given->values[i];
    return feature;
}

static inline uint64_t key_in(const bregman_row *given, size_t i) {
    char room[COLUMN_NAME_SIZE];
    return given->keys ? given->keys[i] : bregman_name_column(column_in(given, i), room).key;
}

static inline const char *space_in(const bregman_row *given, size_t i) {
    return given->keys ? or_empty(given->names[i].space) : "";
}

static inline size_t end_of_space(const bregman_row *given, size_t start) {
    size_t end = given->keys ? start + 1 : given->count;
    while (end < given->count && given->names[end].space == given->names[start].space)
        end++;
    return end;
}

/* Room in which to write rows with keys. All zeros is none. */
struct row_room {
    double *values; /* and the block that holds all three */
    uint64_t *keys;
    bregman_name *names;
    size_t size;
};

/* Each is false if memory has run out. Neither keeps what the room held. */
bool bregman_reserve_rows(struct row_room *room, size_t features);
bool bregman_row_of(const bregman_example *example, const struct recipe *recipe,
                    struct row_room *room, bregman_row *row);

#endif
