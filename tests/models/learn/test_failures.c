/* Memory that runs out at each allocation in turn, and saved states with each word damaged. */
#include "harness/linear.h"

#include "base/checksum.h"

#ifndef DAMAGE_STRIDE /* odd, so that it reaches every byte of a word */
#define DAMAGE_STRIDE 1
#endif

static const char *const *const SETTINGS[] = {
    LIST("loss=softmax", "quadratic=::", "ngram=2", "bits=6"),
    LIST("loss=squared", "rule=ogd", "set=box:-1,1", "quadratic=::", "bits=6"),
    LIST("loss=poisson", "l1=0.1", "bits=6"), LIST("loss=absolute", "bits=6"),
    LIST("loss=squared", "bits=6")};

static long allocations_left = -1; /* negative while none is to fail */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);

void *__wrap_calloc(size_t count, size_t size) {
    return allocations_left-- == 0 ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size) {
    return allocations_left-- == 0 ? NULL : __real_realloc(old, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Learns, describes, merges and saves, and stops at the first failure. */
static bregman_status exercise(bregman_model *model) {
    struct row rows[8];
    bregman_example examples[8];
    bregman_table results, trace;
    bregman_model *merged = NULL;
    for (size_t t = 0; t < 8; t++)
        examples[t] = *make_row(&rows[t], t);
    bregman_status status =
        bregman_linear_feed(model, BREGMAN_LEARN, examples, 8, &results, &trace, NULL);
    status = status ? status : bregman_summary(model, NULL, NULL);
    status = status
                 ? status
                 : bregman_linear_merge((const bregman_model *[]){model, model}, 2, &merged, NULL);
    status = status ? status : bregman_to_bytes(merged, NULL, NULL, NULL);
    bregman_destroy(merged);
    return status;
}

static void running_out_of_memory_is_reported(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof SETTINGS / sizeof *SETTINGS; i++) {
        size_t size = 0;
        bregman_model *model = trained(SETTINGS[i], 1);
        unsigned char *bytes = state_of(model, &size);
        bregman_destroy(model);
        for (long allowed = 0, failed = 1; failed; allowed++) {
            allocations_left = allowed;
            bregman_status status = bregman_from_bytes(bytes, size, NULL, NULL, NULL, &model, NULL);
            status = status ? status : exercise(model);
            failed = allocations_left < 0;
            allocations_left = -1;
            assert_int_equal(status, failed ? BREGMAN_NO_MEMORY : BREGMAN_OK);
            if (model)
                SUCCEEDS(exercise(model));
            bregman_destroy(model);
        }
        free(bytes);
    }
}

static void a_new_model_reports_it_too(void **state) {
    (void)state;
    const char *const *const settings[] = {
        LIST("loss=squared", "hindsight=yes", "quadratic=age,city", "bits=2"),
        LIST("loss=squared", "hindsight=yes", "rule=adagrad", "set=box:-1,1"),
        LIST("loss=squared", "hindsight=yes", "rule=ogd", "set=ball:1")};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        for (long allowed = 0, failed = 1; failed; allowed++) {
            bregman_model *model = NULL;
            allocations_left = allowed;
            bregman_status status = bregman_create("learn", settings[i], NULL, &model, NULL);
            status = status ? status : exercise(model);
            failed = allocations_left < 0;
            allocations_left = -1;
            assert_int_equal(status, failed ? BREGMAN_NO_MEMORY : BREGMAN_OK);
            bregman_destroy(model);
        }
}

/* Matching a name that is not ASCII takes memory, and so does a row that is wider than the last. */
static void a_row_that_finds_no_memory_teaches_nothing(void **state) {
    (void)state;
    bregman_feature features[40];
    for (size_t i = 0; i < 40; i++)
        features[i] = (bregman_feature){i ? "City" : "Âge", "", 1, (i + 1) * 0x9E3779B97F4A7C15U};
    const bregman_example example = {features, 40, 1, .weight = 1};
    const char *const *options = LIST("loss=squared", "quadratic=âge,city");
    bregman_model *untroubled = trained(options, 3);
    SUCCEEDS(bregman_linear_learn(untroubled, &example, NULL, NULL));
    for (long allowed = 0, failed = 1; failed; allowed++) {
        bregman_model *model = trained(options, 3);
        allocations_left = allowed;
        const bregman_status status = bregman_linear_learn(model, &example, NULL, NULL);
        failed = allocations_left < 0;
        allocations_left = -1;
        assert_int_equal(status, failed ? BREGMAN_NO_MEMORY : BREGMAN_OK);
        if (failed)
            SUCCEEDS(bregman_linear_learn(model, &example, NULL, NULL));
        assert_same_state(model, untroubled);
        bregman_destroy(model);
    }
    bregman_destroy(untroubled);
}

/* The checksum is put right, so that the checks behind it are what is tested. */
static bool is_refused(unsigned char *bytes, size_t size) {
    bregman_model *model = NULL;
    memcpy(bytes + size - 8, &(uint64_t){bregman_xxh64(bytes, size - 8, 0)}, 8);
    const bool refused =
        bregman_from_bytes(bytes, size, NULL, NULL, NULL, &model, NULL) != BREGMAN_OK;
    if (!refused)
        exercise(model);
    bregman_destroy(model);
    return refused;
}

/* Small numbers are counts, slots and ends of text, so each of those is also changed a little. */
static void a_damaged_state_is_refused_or_harmless(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof SETTINGS / sizeof *SETTINGS; i++) {
        size_t size = 0, refused = 0;
        bregman_model *model = trained(SETTINGS[i], 3);
        unsigned char *bytes = state_of(model, &size);
        bregman_destroy(model);
        for (size_t at = 16; at < size - 8; at += DAMAGE_STRIDE) {
            const bool small =
                (bytes[at] != 0 && bytes[at + 1] == 0) || (bytes[at - 1] != 0 && bytes[at] == 0);
            const unsigned char flip = small ? 0x01 : at % 2 ? 0xC0 : 0x05;
            if (!small && at % 3 != 0)
                continue;
            bytes[at] ^= flip;
            refused += is_refused(bytes, size);
            bytes[at] ^= flip;
        }
        assert_true(refused * DAMAGE_STRIDE > 50);
        free(bytes);
    }
}

/* The first stage comes in the middle of the exercise. Without memory it waits for the next row. */
static void tiles_outlive_a_lack_of_memory(void **state) {
    (void)state;
    for (long allowed = 0, failed = 1; failed; allowed += 1 + allowed / 100) {
        bregman_model *model = trained(LIST("loss=softmax", "nonlinear=yes", "bits=6"), 124);
        allocations_left = allowed;
        const bregman_status status = exercise(model);
        failed = allocations_left < 0;
        allocations_left = -1;
        assert_true(status == BREGMAN_OK || (failed && status == BREGMAN_NO_MEMORY));
        SUCCEEDS(exercise(model));
        bregman_destroy(model);
    }
}

static void damaged_tiles_are_refused_or_harmless(void **state) {
    (void)state;
    size_t size = 0, refused = 0;
    bregman_model *model = trained(LIST("loss=squared", "nonlinear=yes", "bits=4"), 130);
    unsigned char *bytes = state_of(model, &size);
    bregman_destroy(model);
    for (size_t at = 16; at < size - 8; at += 13) {
        bytes[at] ^= 0xC1;
        refused += is_refused(bytes, size);
        bytes[at] ^= 0xC1;
    }
    assert_true(refused > 50);
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(running_out_of_memory_is_reported),
                                       cmocka_unit_test(a_new_model_reports_it_too),
                                       cmocka_unit_test(tiles_outlive_a_lack_of_memory),
                                       cmocka_unit_test(damaged_tiles_are_refused_or_harmless),
                                       cmocka_unit_test(a_row_that_finds_no_memory_teaches_nothing),
                                       cmocka_unit_test(a_damaged_state_is_refused_or_harmless)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
