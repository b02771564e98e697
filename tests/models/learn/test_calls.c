/* The typed calls: that they agree with each other, with tables, and across threads. */
#include "harness/linear.h"

#include <bregman/host.h>

#include <pthread.h>
#include <stdio.h>

enum { ROWS = 200 };

static double predicted(const bregman_model *model, size_t t, bregman_weights weights) {
    struct row row;
    bregman_prediction prediction = {.value = NAN};
    bregman_scratch *scratch = bregman_scratch_create();
    bregman_linear_predict(model, make_row(&row, t), weights, scratch, &prediction, NULL);
    bregman_scratch_destroy(scratch);
    return prediction.value;
}

static void live_weights_predict_what_learning_does(void **state) {
    (void)state;
    const char *const *settings[] = {LIST("loss=squared", "quadratic=::"), LIST("loss=softmax"),
                                     LIST("loss=poisson", "rule=ogd", "set=ball:0.1")};
    for (size_t i = 0; i < 3; i++) {
        bregman_model *model = trained(settings[i], 1);
        for (size_t t = 1; t < ROWS; t++) {
            struct row row;
            bregman_prediction prediction;
            const double live = predicted(model, t, BREGMAN_LIVE_WEIGHTS);
            SUCCEEDS(bregman_linear_learn(model, make_row(&row, t), &prediction, NULL));
            assert_true(fabs(prediction.value - live) <= 1e-4);
        }
        bregman_destroy(model);
    }
}

static void a_table_teaches_what_named_features_do(void **state) {
    (void)state;
    double labels[ROWS], ages[ROWS];
    const char *cities[ROWS];
    for (size_t t = 0; t < ROWS; t++) {
        struct row row;
        labels[t] = make_row(&row, t)->label;
        ages[t] = row.features[0].value;
        cities[t] = row.features[1].name;
    }
    const bregman_column columns[] = {
        {"y", labels, NULL}, {"AGE", ages, NULL}, {"city", NULL, cities}};
    const char *const *options = LIST("loss=squared", "quadratic=age,city");
    bregman_model *by_table = trained(options, 0), *by_name = trained(options, ROWS);
    bregman_table results, trace;
    SUCCEEDS(bregman_guess(by_table, &(bregman_table){ROWS, 3, columns}, NULL));
    SUCCEEDS(bregman_feed(by_table, &(bregman_table){ROWS, 3, columns}, &results, &trace, NULL));
    assert_int_equal(results.rows, ROWS);
    assert_int_equal(trace.rows, ROWS);
    for (size_t t = 0; t < 10; t++)
        assert_true(predicted(by_table, t, BREGMAN_SAVED_WEIGHTS) ==
                    predicted(by_name, t, BREGMAN_SAVED_WEIGHTS));
    bregman_destroy(by_table);
    bregman_destroy(by_name);
}

static void a_save_and_load_between_any_rows_changes_no_byte(void **state) {
    (void)state;
    const char *const *options = LIST("loss=softmax", "quadratic=::", "bits=4");
    bregman_model *whole = trained(options, 60), *cut = trained(options, 0);
    for (size_t t = 0; t < 60; t++) {
        struct row row;
        size_t size = 0;
        unsigned char *bytes = state_of(cut, &size);
        bregman_destroy(cut);
        SUCCEEDS(bregman_from_bytes(bytes, size, "learn", NULL, NULL, &cut, NULL));
        SUCCEEDS(bregman_linear_learn(cut, make_row(&row, t), NULL, NULL));
        free(bytes);
    }
    assert_same_state(whole, cut);
    bregman_destroy(whole);
    bregman_destroy(cut);
}

static void a_refused_example_changes_nothing(void **state) {
    (void)state;
    bregman_model *model = trained(LIST("loss=softmax"), 30);
    bregman_model *untouched = trained(LIST("loss=softmax"), 30);
    const bregman_feature good = {"new", "", 1, 0}, bad[] = {good, {"", "a", INFINITY, 0}};
    const bregman_example examples[] = {{bad, 2, 7, .weight = 1},
                                        {&good, 1, 7, .weight = -1},
                                        {&good, 1, 7, .weight = 1, .initial = NAN},
                                        {&good, 1, 0.5, .weight = 1},
                                        {&good, 1, INFINITY, .weight = 1}};
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        assert_int_equal(bregman_linear_learn(model, &examples[i], NULL, NULL), BREGMAN_BAD_DATA);
    assert_same_state(model, untouched);
    bregman_destroy(model);
    bregman_destroy(untouched);
}

struct reader {
    const bregman_model *model;
    double sum;
};

static void *predict_all(void *context) {
    struct reader *reader = context;
    for (size_t t = 0; t < 2000; t++)
        reader->sum += predicted(reader->model, t, (bregman_weights)(t % 2));
    return NULL;
}

static void threads_share_a_model(void **state) {
    (void)state;
    bregman_model *model = trained(LIST("loss=softmax", "quadratic=::"), ROWS);
    struct reader alone = {model, 0}, readers[3] = {alone, alone, alone};
    pthread_t threads[3];
    predict_all(&alone);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, predict_all, &readers[i]), 0);
    for (size_t i = 0; i < 3; i++) {
        pthread_join(threads[i], NULL);
        assert_true(readers[i].sum == alone.sum);
    }
    bregman_destroy(model);
}

/* Names that differ in one digit are the hard case. Both ends of a key pick places in tables. */
static void keys_spread_evenly_and_never_change(void **state) {
    (void)state;
    enum { BINS = 1024, EACH = 64 };
    const char *const forms[] = {"%zu", "C12=%08zx", "a_rather_long_name_%zu_with_a_tail_as_well"};
    for (size_t i = 0; i < 6; i++) {
        double counts[BINS] = {0}, chi_squared = 0;
        for (size_t n = 0; n < BINS * EACH; n++) {
            char name[64];
            const int length = snprintf(name, sizeof name, forms[i / 2], n);
            const uint64_t key = bregman_feature_key(0, name, (size_t)length);
            counts[i % 2 ? key >> 54 : key % BINS]++;
        }
        for (size_t bin = 0; bin < BINS; bin++)
            chi_squared += (counts[bin] - EACH) * (counts[bin] - EACH) / EACH;
        assert_true(fabs(chi_squared - BINS) < 5 * sqrt(2 * BINS));
    }
    assert_int_equal(bregman_feature_key(bregman_feature_key(0, "city", 4), "Oslo", 4),
                     0x6FE061A8F7CE6F68U);
}

static void a_shuffle_is_uniform(void **state) {
    (void)state;
    size_t counts[9] = {0};
    for (uint64_t seed = 0; seed < 6000; seed++) {
        size_t order[3];
        bregman_shuffle(order, 3, seed, 0);
        assert_int_equal(1 << order[0] | 1 << order[1] | 1 << order[2], 7);
        counts[3 * order[0] + order[1]]++;
    }
    for (size_t i = 0; i < 9; i++)
        if (i % 4 != 0)
            assert_in_range(counts[i], 880, 1120);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_weights_predict_what_learning_does),
        cmocka_unit_test(a_table_teaches_what_named_features_do),
        cmocka_unit_test(a_save_and_load_between_any_rows_changes_no_byte),
        cmocka_unit_test(a_refused_example_changes_nothing),
        cmocka_unit_test(threads_share_a_model),
        cmocka_unit_test(keys_spread_evenly_and_never_change),
        cmocka_unit_test(a_shuffle_is_uniform),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
