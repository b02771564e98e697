/* Each set of word kernels against strtod and bregman_feature_key, on random words. */
#include "io/vw/word_kernels.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { WORDS = 150, TEXT_SIZE = 64 * WORDS };

static uint64_t seed = 1;

static size_t below(size_t count) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 33) % count;
}

static char *write_letters(char *at, const char *choice, size_t count) {
    while (count-- > 0)
        *at++ = choice[below(strlen(choice))];
    return at;
}

/* Mostly a number, and otherwise something very like one. */
static char *write_value(char *at) {
    if (below(4) == 0)
        return write_letters(at, "0123456789.-+eE:x", below(9));
    at = write_letters(at, "-", below(2));
    at = write_letters(at, "0123456789", below(10));
    at = write_letters(at, ".", below(2));
    at = write_letters(at, "0123456789", below(10));
    if (below(2) == 0)
        return at;
    at = write_letters(write_letters(at, "eE", 1), "-+", 1);
    return write_letters(write_letters(at, "0001", 1), "0123456789", 1);
}

/* Returns how many were plain. */
static size_t try_a_namespace(const struct word_kernels *kernels) {
    static char text[TEXT_SIZE], given[TEXT_SIZE];
    char *starts[WORDS], *at = text;
    const size_t count = below(WORDS);
    for (size_t i = 0; i < count; i++) {
        starts[i] = at = write_letters(at, " \t", 1 + below(8) / 7);
        at = write_letters(at, "ab19=.e-\xC3\xA9", 1 + below(18));
        if (below(3) > 0)
            at = write_value(write_letters(at, ":", 1));
    }
    at = write_letters(at, " ", count == 0 ? 1 : below(2));
    write_letters(at, "|\n", 1);
    memcpy(given, text, sizeof text);

    double values[WORD_ROOM];
    uint64_t keys[WORD_ROOM];
    bregman_name names[WORD_ROOM];
    uint8_t others[WORD_ROOM];
    struct words words = {text, .to = {values, keys, names}};
    const struct space space = {"s", 77, -0.5};
    assert_int_equal(kernels->split(&words, 1, &space), at - text);
    assert_int_equal(words.count, count);
    const size_t other_count = kernels->read(&words, others);
    for (size_t i = 0, other = 0; i < count; i++) {
        const char *word = given + (starts[i] - text);
        const size_t size = strcspn(word, " \t|\n"), length = strcspn(word, " \t|\n:");
        assert_true(names[i].space == space.name && names[i].name == starts[i]);
        if (other < other_count && others[other] == i) {
            other++;
            assert_memory_equal(starts[i], word, size + 1);
            assert_true(keys[i] == space.key && values[i] == space.scale);
            continue;
        }
        char *end = NULL;
        const double value = space.scale * (length < size ? strtod(word + length + 1, &end) : 1);
        assert_true(length == size || (end == word + size && length + 1 < size));
        assert_memory_equal(&values[i], &value, sizeof value);
        assert_int_equal(strlen(starts[i]), length);
        assert_int_equal(keys[i], bregman_feature_key(space.key, word, length));
    }
    return count - other_count;
}

static void plain_words_are_read_exactly_and_others_are_left_alone(void **state) {
    (void)state;
    const struct word_kernels *kernels[3];
    for (size_t set = list_word_kernels(kernels); set-- > 0;) {
        size_t plain = 0;
        for (size_t turn = 0; turn < 2000; turn++)
            plain += try_a_namespace(kernels[set]);
        assert_true(plain > 60000);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_words_are_read_exactly_and_others_are_left_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
