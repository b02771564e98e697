/* Rows that are wide, odd or crowded into few slots, and the calls' refusals. */
#include "harness/linear.h"

#include <stdio.h>

enum { WIDTH = 48, ROUNDS = 40 };

struct wide_row {
    bregman_feature features[WIDTH];
    char names[WIDTH][8];
    bregman_example example;
};

/* Two namespaces, with some values 0, some missing, and in some rows a feature twice. */
static const bregman_example *make_wide_row(struct wide_row *row, size_t t, bool keyed) {
    for (size_t i = 0; i < WIDTH; i++) {
        const char *space = i < WIDTH / 2 ? "a" : "b", *name = row->names[i];
        const size_t draw = (t * 7 + i * i) % 13;
        snprintf(row->names[i], sizeof row->names[i], "%zu", (t % 3 + 1) * i % 42);
        const uint64_t key =
            bregman_feature_key(bregman_feature_key(0, space, 1), name, strlen(name));
        row->features[i] =
            (bregman_feature){space, name, draw == 12 ? NAN : (double)draw / 16, keyed ? key : 0};
    }
    row->example = (bregman_example){row->features, WIDTH, (double)(t % 3), .weight = 1};
    return &row->example;
}

static bregman_model *trained_on_wide_rows(const char *const *options, bool keyed) {
    bregman_model *model = trained(options, 0);
    struct wide_row row;
    for (size_t t = 0; t < ROUNDS; t++)
        SUCCEEDS(bregman_linear_learn(model, make_wide_row(&row, t, keyed), NULL, NULL));
    return model;
}

static double score_of(const bregman_model *model, const bregman_example *example,
                       bregman_weights weights) {
    bregman_scratch *scratch = bregman_scratch_create();
    bregman_prediction prediction;
    SUCCEEDS(bregman_linear_predict(model, example, weights, scratch, &prediction, NULL));
    const double score = prediction.scores[0];
    bregman_scratch_destroy(scratch);
    return score;
}

static const char *const SETTINGS[][3] = {
    {"loss=squared", "quadratic=::", "bits=18"}, {"loss=softmax", "quadratic=::", "no-bias=yes"},
    {"loss=absolute", "no-bias=yes", "bits=5"},  {"loss=softmax", "quadratic=ab", "bits=7"},
    {"loss=poisson", "ngram=3", "bits=12"},      {"loss=squared", "rule=adagrad", "ngram=2"},
    {"loss=softmax", "rule=ftrl", "bits=4"}};

/* Without keys, each feature goes the slow way. */
static void keys_change_no_byte(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof SETTINGS / sizeof *SETTINGS; i++) {
        const char *const *options = LIST(SETTINGS[i][0], SETTINGS[i][1], SETTINGS[i][2]);
        bregman_model *keyed = trained_on_wide_rows(options, true);
        bregman_model *named = trained_on_wide_rows(options, false);
        assert_same_state(keyed, named);
        bregman_destroy(keyed);
        bregman_destroy(named);
    }
}

static void the_portable_kernels_agree_and_live_weights_foretell_the_round(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof SETTINGS / sizeof *SETTINGS; i++) {
        const char *const *its = SETTINGS[i];
        bregman_model *widest = trained_on_wide_rows(LIST(its[0], its[1], its[2]), true);
        bregman_model *portable =
            trained_on_wide_rows(LIST(its[0], its[1], its[2], "kernels=portable"), true);
        struct wide_row row;
        bregman_prediction made;
        const bregman_example *example = make_wide_row(&row, ROUNDS, true);
        const double saved = score_of(portable, example, BREGMAN_SAVED_WEIGHTS);
        const double live = score_of(portable, example, BREGMAN_LIVE_WEIGHTS);
        assert_true(fabs(score_of(widest, example, BREGMAN_SAVED_WEIGHTS) - saved) < 1e-3);
        SUCCEEDS(bregman_linear_learn(widest, example, &made, NULL));
        assert_true(fabs(made.scores[0] - live) < 1e-3);
        bregman_destroy(widest);
        bregman_destroy(portable);
    }
}

/* Sequences of 15 words fill 256 shared slots, while one of the 16 own slots is still free. */
static void a_late_feature_gets_its_own_slot_though_the_shared_are_all_taken(void **state) {
    (void)state;
    bregman_model *model = trained(LIST("loss=squared", "bits=8", "ngram=8", "no-bias=yes"), 0);
    struct wide_row row;
    for (size_t t = 0; t <= ROUNDS; t++) {
        for (size_t i = 0; i < WIDTH; i++) {
            const char *name = &"abcdefghijklmno"[(t * i * i + t + i) % 15];
            const uint64_t within = bregman_feature_key(0, "", 0);
            row.features[i] =
                t < ROUNDS ? (bregman_feature){NULL, name, 1,
                                               bregman_feature_key(within, name, strlen(name))}
                           : (bregman_feature){"late", NULL, 1, 7};
        }
        row.example =
            (bregman_example){row.features, t < ROUNDS ? WIDTH : 1, (double)t, .weight = 1};
        SUCCEEDS(bregman_linear_learn(model, &row.example, NULL, NULL));
    }
    const bregman_coefficient *weights = NULL;
    size_t count = 0, late = 0;
    SUCCEEDS(bregman_linear_coefficients(model, 999, &weights, &count, NULL));
    for (size_t i = 0; i < count; i++)
        late += strcmp(weights[i].name, "late") == 0;
    assert_true(count > 256 && late == 1);
    bregman_destroy(model);
}

static void a_scratch_serves_any_model_and_leaves_out_what_it_does_not_know(void **state) {
    (void)state;
    bregman_scratch *scratch = bregman_scratch_create();
    const char *const settings[][2] = {
        {"bits=9", "ngram=2"}, {"bits=20", "quadratic=::"}, {"bits=12", "ngram=3"}};
    const bregman_feature strangers[] = {{"x", "p", 1, 0}, {"x", "q", 1, 0}, {"x", "r", 1e80, 0}};
    for (size_t i = 0; i < 3; i++) {
        bregman_model *model = trained(LIST("loss=squared", settings[i][0], settings[i][1]), 20);
        bregman_prediction made;
        bregman_example example = {strangers, .count = 2};
        SUCCEEDS(
            bregman_linear_predict(model, &example, BREGMAN_SAVED_WEIGHTS, scratch, &made, NULL));
        assert_true(made.value == score_of(model, &(bregman_example){0}, BREGMAN_SAVED_WEIGHTS));
        example.count = 3;
        assert_int_equal(
            bregman_linear_predict(model, &example, BREGMAN_SAVED_WEIGHTS, scratch, &made, NULL),
            BREGMAN_BAD_DATA);
        bregman_destroy(model);
    }
    bregman_scratch_destroy(scratch);
}

static void a_plain_rule_takes_a_missing_value_for_0(void **state) {
    (void)state;
    const char *const *options = LIST("loss=squared", "rule=ftrl");
    bregman_model *models[] = {trained(options, 9), trained(options, 9)};
    struct row row;
    double scores[2];
    for (size_t i = 0; i < 2; i++) {
        make_row(&row, 9);
        row.features[0].value = i ? NAN : 0;
        SUCCEEDS(bregman_linear_learn(models[i], &row.example, NULL, NULL));
        scores[i] = score_of(models[i], make_row(&row, 10), BREGMAN_SAVED_WEIGHTS);
        bregman_destroy(models[i]);
    }
    assert_true(scores[0] == scores[1] && scores[0] != 0);
}

static void a_models_columns_match_whatever_their_case_and_blanks(void **state) {
    (void)state;
    static const char LONG[] =
        "A column whose name is longer than the sixty-four bytes kept at hand";
    const double labels[] = {1, 5, 2, 7}, values[] = {0, 3, 1, 4};
    const bregman_column columns[] = {
        {"y", labels, NULL}, {"Âge", values, NULL}, {LONG, values, NULL}, {"size", values, NULL}};
    bregman_model *model = trained(LIST("loss=squared"), 0);
    SUCCEEDS(bregman_feed(model, &(bregman_table){4, 4, columns}, NULL, NULL, NULL));
    const double without = score_of(model, &(bregman_example){0}, BREGMAN_SAVED_WEIGHTS);
    const char *const spaces[] = {"ÂGE", LONG, " Size", "SIZE ", "\tsize", "", NULL};
    for (size_t i = 0; i < 7; i++) {
        const bregman_example example = {&(bregman_feature){spaces[i], NULL, 2, 0}, .count = 1};
        assert_int_equal(score_of(model, &example, BREGMAN_SAVED_WEIGHTS) > without, i < 5);
    }
    bregman_destroy(model);
}

static void numbers_out_of_range_are_refused_by_name(void **state) {
    (void)state;
    const struct {
        const char *rule;
        bregman_example example;
        const char *named;
    } cases[] = {
        {"rule=auto", {.weight = 2e12}, "weight 2e+12"},
        {"rule=auto", {.weight = 1, .initial = 201}, "initial score 201"},
        {"rule=auto", {&(bregman_feature){"age", NULL, 2e75, 0}, 1, .weight = 1}, "'age'"},
        {"rule=auto", {&(bregman_feature){NULL, NULL, -2e75, 0}, 1, .weight = 1}, "-2e+75"},
        {"rule=adagrad",
         {&(bregman_feature){"", "x", 1e75, 0}, 1, .weight = 1, .initial = 200},
         "overflows"},
        {"rule=ftrl",
         {&(bregman_feature){"", "x", 1e75, 0}, 1, .weight = 1, .initial = 200},
         "overflows"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bregman_model *model = trained(LIST("loss=poisson", cases[i].rule), 0);
        bregman_error error;
        assert_int_equal(bregman_linear_learn(model, &cases[i].example, NULL, &error),
                         BREGMAN_BAD_DATA);
        assert_non_null(strstr(error.message, cases[i].named));
        bregman_destroy(model);
    }
}

static void the_calls_refuse_other_kinds_and_merge_what_has_learned(void **state) {
    (void)state;
    bregman_model *game = NULL, *merged = NULL, *empty = trained(LIST("loss=squared"), 0);
    bregman_model *full = trained(LIST("loss=squared"), 9);
    struct row row;
    const bregman_example *example = make_row(&row, 0);
    SUCCEEDS(bregman_create("play", NULL, NULL, &game, NULL));
    assert_int_equal(bregman_linear_learn(game, example, NULL, NULL), BREGMAN_UNSUPPORTED);
    assert_int_equal(bregman_linear_predict(game, example, BREGMAN_SAVED_WEIGHTS, NULL, NULL, NULL),
                     BREGMAN_UNSUPPORTED);
    assert_null(bregman_linear_class(game, 0));
    assert_int_equal(bregman_linear_merge(NULL, 0, &merged, NULL), BREGMAN_BAD_OPTION);
    for (size_t count = 1; count <= 2; count++) {
        SUCCEEDS(
            bregman_linear_merge((const bregman_model *[]){empty, full}, count, &merged, NULL));
        assert_true(fabs(score_of(merged, example, BREGMAN_SAVED_WEIGHTS) -
                         score_of(count == 1 ? empty : full, example, BREGMAN_SAVED_WEIGHTS)) <
                    1e-6);
        bregman_destroy(merged);
    }
    bregman_destroy(game);
    bregman_destroy(empty);
    bregman_destroy(full);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_change_no_byte),
        cmocka_unit_test(the_portable_kernels_agree_and_live_weights_foretell_the_round),
        cmocka_unit_test(a_late_feature_gets_its_own_slot_though_the_shared_are_all_taken),
        cmocka_unit_test(a_scratch_serves_any_model_and_leaves_out_what_it_does_not_know),
        cmocka_unit_test(a_plain_rule_takes_a_missing_value_for_0),
        cmocka_unit_test(a_models_columns_match_whatever_their_case_and_blanks),
        cmocka_unit_test(numbers_out_of_range_are_refused_by_name),
        cmocka_unit_test(the_calls_refuse_other_kinds_and_merge_what_has_learned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
