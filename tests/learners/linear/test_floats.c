/* What floats must not cost: the certificate's sums, long counts, and the same bits however the
 * rows are cut. The rows have so many crosses that their records become thin. */
#include "harness/linear.h"
#include "learners/linear/mix.h"
#include "models/learn/learn.h"

#include <float.h>
#include <stdio.h>

enum { WIDTH = 40, ROUNDS = 150, WORDS = 500 };

static const char *const KERNELS[] = {"kernels=portable", "kernels=auto"};
static const char *const LOSS_OPTIONS[] = {"loss=squared", "loss=softmax", "loss=poisson"};

struct stream {
    bregman_feature features[ROUNDS][WIDTH];
    bregman_example examples[ROUNDS];
    char names[WORDS][8];
};

static double draw(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-53;
}

/* The first feature is a time stamp. The others span many sizes, and a few are missing or 0. */
static struct stream *make_stream(size_t words) {
    struct stream *stream = calloc(1, sizeof *stream);
    uint64_t state = 1;
    assert_non_null(stream);
    for (size_t i = 0; i < WORDS; i++)
        snprintf(stream->names[i], sizeof stream->names[i], "%zu", i);
    for (size_t t = 0; t < ROUNDS; t++) {
        bregman_feature *features = stream->features[t];
        features[0] = (bregman_feature){"time", "", 1.7e9 + (double)t, 0};
        for (size_t i = 1; i < WIDTH; i++) {
            const double kind = draw(&state), size = exp(8 * draw(&state) - 4);
            const char *name = stream->names[(size_t)(draw(&state) * (double)words)];
            features[i] = (bregman_feature){"", name, kind < 0.02 ? NAN : kind < 0.1 ? 0 : size, 0};
        }
        stream->examples[t] = (bregman_example){features, t % 7 == 6 ? 2 : WIDTH, (double)(t % 3),
                                                .weight = 0.5 + draw(&state)};
    }
    return stream;
}

static struct learner *learner_of(bregman_model *model) {
    return &((struct learn *)model->state)->learner;
}

static void add_exactly(const struct learner *learner, long double (*slopes)[4]) {
    const struct sparse_row *row = &learner->work.row;
    for (size_t i = 0; i < row->count; i++)
        for (size_t score = 0; score < learner->scores && !isnan(row->values[i]); score++)
            slopes[row->slots[i]][score] +=
                (long double)learner->work.gradient[score] * row->values[i];
}

static void check_rounding(const struct learner *learner, long double (*slopes)[4]) {
    double errors = 0, sizes = 0;
    for (uint32_t slot = (uint32_t)learner->store.first_shared; slot < learner->store.slots; slot++)
        for (size_t score = 0; score < learner->scores; score++) {
            const double unit = larger(learner->rule->slope_unit(learner, slot), DBL_MIN);
            const double slope = learner->rule->slope(learner, slot, score);
            errors += fabs((double)(slopes[slot][score] - slope)) / unit;
            sizes += fabs(slope) / unit;
        }
    assert_true(0 < errors && errors <= learner->tangents.rounding);
    assert_true(learner->tangents.rounding < 1e-4 * sizes);
}

static void the_sums_of_shared_slots_are_within_their_allowance(void **state) {
    (void)state;
    struct stream *stream = make_stream(WORDS);
    for (size_t i = 0; i < 15; i++) {
        const bool thin = i < 6 || i >= 12;
        if (i >= 12) /* wild values, before and after the slots become thin */
            stream->features[i == 12 ? ROUNDS - 9 : i == 13 ? ROUNDS / 2 : 8][1].value = 1e12;
        bregman_model *model = trained(
            LIST(LOSS_OPTIONS[i % 3], KERNELS[i % 2], "quadratic=::", thin ? "bits=15" : "bits=13"),
            0);
        const struct learner *learner = learner_of(model);
        long double(*slopes)[4] = calloc(all_slots(&learner->store), sizeof *slopes);
        assert_non_null(slopes);
        for (size_t t = 0; t < ROUNDS; t++) {
            SUCCEEDS(bregman_linear_learn(model, &stream->examples[t], NULL, NULL));
            add_exactly(learner, slopes);
        }
        assert_true(is_saturated(&learner->store) && (learner->store.thin.start != NULL) == thin);
        check_rounding(learner, slopes);
        free(slopes);
        bregman_destroy(model);
    }
    free(stream);
}

static bregman_model *reloaded(bregman_model *model, const char *kernels) {
    size_t size = 0;
    unsigned char *bytes = state_of(model, &size);
    bregman_destroy(model);
    SUCCEEDS(bregman_from_bytes(bytes, size, "learn", LIST(kernels), NULL, &model, NULL));
    free(bytes);
    return model;
}

/* With few words most rows are dense, and their records stay in the panel through a batch. */
static void a_batch_is_a_row_a_call_with_saves_between(void **state) {
    (void)state;
    for (size_t i = 0; i < 12; i++) {
        struct stream *stream = make_stream(i < 6 ? WORDS : WIDTH);
        const char *const *options =
            LIST(LOSS_OPTIONS[i % 3], KERNELS[i % 2], "bits=15", i < 6 ? "quadratic=::" : NULL);
        bregman_model *whole = trained(options, 0), *cut = trained(options, 0);
        stream->examples[90].weight = 0;
        stream->examples[100].label = NAN;
        SUCCEEDS(
            bregman_linear_feed(whole, BREGMAN_LEARN, stream->examples, ROUNDS, NULL, NULL, NULL));
        for (size_t t = 0; t < ROUNDS; t++) {
            SUCCEEDS(bregman_linear_learn(cut, &stream->examples[t], NULL, NULL));
            cut = t % 40 == 19 ? reloaded(cut, KERNELS[i % 2]) : cut;
        }
        assert_same_state(whole, cut);
        bregman_destroy(whole);
        bregman_destroy(cut);
        free(stream);
    }
}

static void a_thin_record_counts_on_past_2_to_the_24(void **state) {
    (void)state;
    struct stream *stream = make_stream(WORDS);
    bregman_model *model = trained(LIST("loss=squared", "quadratic=::", "bits=16"), 0);
    const struct learner *learner = learner_of(model);
    const bregman_example one = {&(bregman_feature){"", "0", 1e6, 0}, 1, .weight = 1};
    SUCCEEDS(bregman_linear_feed(model, BREGMAN_LEARN, stream->examples, ROUNDS, NULL, NULL, NULL));
    for (size_t t = 0; t < 30; t++) /* until the scale has grown to the value */
        SUCCEEDS(bregman_linear_learn(model, &one, NULL, NULL));
    uint32_t square = IDLE_SLOT;
    for (size_t i = 0; i < learner->work.row.count; i++)
        square = learner->work.row.values[i] == 1e12 ? learner->work.row.slots[i] : square;
    assert_true(is_thin(&learner->store, square));
    struct thin_head *head = head_in(&learner->store.thin, square);
    assert_true(thin_largest(head->scale) < 4e12);
    head->squares = 1e8F;
    for (size_t t = 0; t < 4000; t++)
        SUCCEEDS(bregman_linear_learn(model, &one, NULL, NULL));
    assert_true(fabs(head->squares - 1e8 - 4000) < 40);
    bregman_destroy(model);
    free(stream);
}

static void the_losses_of_classes_have_all_their_digits(void **state) {
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        bregman_model *two = trained(LIST("loss=logistic", KERNELS[i]), 0);
        bregman_model *many = trained(LIST("loss=softmax", KERNELS[i]), 0);
        for (int step = -2000; step <= 2000; step++) {
            const double p = step * abs(step) / 6000.0, scores[] = {0, p, -1};
            const double sum = 1 + exp(p) + exp(-1);
            double gradient[8];
            const double loss = bregman_loss_at(learner_of(two), 1, &p, -1, gradient);
            assert_true(fabs(loss / log1p(exp(p)) - 1) < 1e-15);
            assert_true(fabs(*gradient * (1 + exp(-p)) - 1) < 1e-15);
            assert_true(fabs(bregman_loss_at(learner_of(many), 3, scores, 0, gradient) / log(sum) -
                             1) < 2e-15);
            assert_true(fabs(gradient[0] - (1 / sum - 1)) + fabs(gradient[1] - exp(p) / sum) <
                        1e-15);
        }
        bregman_destroy(two);
        bregman_destroy(many);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sums_of_shared_slots_are_within_their_allowance),
        cmocka_unit_test(a_batch_is_a_row_a_call_with_saves_between),
        cmocka_unit_test(a_thin_record_counts_on_past_2_to_the_24),
        cmocka_unit_test(the_losses_of_classes_have_all_their_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
