/* A made-up stream, and the calls that both C tests make on it. */
#ifndef BREGMAN_TESTS_LINEAR_SUPPORT_H
#define BREGMAN_TESTS_LINEAR_SUPPORT_H

#include <bregman/linear.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SUCCEEDS(call) assert_int_equal((call), BREGMAN_OK)

static const char *const CITIES[] = {"Oslo", "Lima", "Pune", "Kyiv", "Nice"};

struct row {
    bregman_feature features[2];
    bregman_example example;
};

/* The label is 0, 1 or 2, and so serves as a quantity or a class. */
static inline const bregman_example *make_row(struct row *row, size_t t) {
    const double age = (double)(t * 37 % 60);
    row->features[0] = (bregman_feature){"Age", "", age, 0};
    row->features[1] = (bregman_feature){"City", CITIES[t % 5], 1, 0};
    row->example =
        (bregman_example){row->features, 2, (double)(age > 30) + (t % 5 == 0), .weight = 1};
    return &row->example;
}

static inline bregman_model *trained(const char *const *options, size_t rounds) {
    bregman_model *model = NULL;
    struct row row;
    SUCCEEDS(bregman_create("learn", options, NULL, &model, NULL));
    for (size_t t = 0; t < rounds; t++)
        SUCCEEDS(bregman_linear_learn(model, make_row(&row, t), NULL, NULL));
    return model;
}

/* A copy of the saved state, which the caller frees. */
static inline unsigned char *state_of(bregman_model *model, size_t *size) {
    const void *bytes = NULL;
    SUCCEEDS(bregman_to_bytes(model, &bytes, size, NULL));
    unsigned char *copy = malloc(*size);
    assert_non_null(copy);
    return copy ? memcpy(copy, bytes, *size) : NULL;
}

static inline void assert_same_state(bregman_model *a, bregman_model *b) {
    size_t size = 0, other_size = 0;
    unsigned char *bytes = state_of(a, &size), *other = state_of(b, &other_size);
    assert_int_equal(size, other_size);
    assert_memory_equal(bytes, other, size);
    free(bytes);
    free(other);
}

#endif
