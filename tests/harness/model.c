#include "model.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct option_list {
    char text[1024];
    const char *items[16];
};

static const char *const *split(const char *options, struct option_list *list) {
    assert_in_range(snprintf(list->text, sizeof list->text, "%s", options), 0,
                    sizeof list->text - 1);
    size_t count = 0;
    char *rest = NULL;
    list->items[0] = strtok_r(list->text, " ", &rest);
    while (list->items[count] && count + 1 < COUNT(list->items))
        list->items[++count] = strtok_r(NULL, " ", &rest);
    assert_null(list->items[count]);
    return list->items;
}

bregman_status try_create(const char *options, const bregman_callbacks *callbacks,
                          bregman_model **model, bregman_error *error) {
    struct option_list list;
    return bregman_create("play", split(options, &list), callbacks, model, error);
}

bregman_status try_restore(const void *bytes, size_t size, const char *options,
                           const bregman_callbacks *callbacks, bregman_model **model,
                           bregman_error *error) {
    struct option_list list;
    return bregman_from_bytes(bytes, size, "play", split(options, &list), callbacks, model, error);
}

bregman_model *create(const char *options, const bregman_callbacks *callbacks) {
    bregman_model *model = NULL;
    bregman_error error = {0};
    bregman_status status = try_create(options, callbacks, &model, &error);
    expect(status == BREGMAN_OK, "'%s' is refused: %s", options, error.message);
    return model;
}

void update(bregman_model *model, size_t rounds, const double *rows, double *decisions) {
    bregman_error error = {0};
    expect_ok(bregman_update(model, rounds, bregman_dim(model), rows, decisions, &error), &error);
}

static double value_of(bregman_figure figure) {
    if (figure.why_missing)
        expect(isnan(figure.value) && *figure.why_missing, "%g is missing because '%s'",
               figure.value, figure.why_missing);
    else
        expect(isfinite(figure.value), "a figure is %g without a reason", figure.value);
    return figure.value;
}

struct figures certify(bregman_model *model, double *best_fixed) {
    bregman_guarantee guarantee = {0};
    bregman_error error = {0};
    expect_ok(bregman_certificate(model, &guarantee, &error), &error);
    for (size_t i = 0; best_fixed && i < bregman_dim(model); i++)
        best_fixed[i] = guarantee.best_fixed ? guarantee.best_fixed[i] : NAN;
    return (struct figures){value_of(guarantee.regret), value_of(guarantee.linearized_regret),
                            value_of(guarantee.bound), value_of(guarantee.worst_case_bound),
                            value_of(guarantee.comparator_gap)};
}

double summary_number(bregman_model *model, const char *key) {
    const bregman_value *summary = NULL;
    bregman_error error = {0};
    expect_ok(bregman_summary(model, &summary, &error), &error);
    const bregman_value *item = bregman_item(summary, key);
    if (item->type == BREGMAN_COUNT)
        return (double)item->count;
    return item->type == BREGMAN_NUMBER ? item->number : NAN;
}

void take_snapshot(bregman_model *model, struct snapshot *snapshot) {
    const void *bytes = NULL;
    bregman_error error = {0};
    expect_ok(bregman_to_bytes(model, &bytes, &snapshot->size, &error), &error);
    assert_in_range(snapshot->size, 1, sizeof snapshot->bytes - 1);
    memcpy(snapshot->bytes, bytes, snapshot->size);
}

bregman_model *restore(const struct snapshot *snapshot, const bregman_callbacks *callbacks) {
    bregman_model *model = NULL;
    bregman_error error = {0};
    expect_ok(try_restore(snapshot->bytes, snapshot->size, "", callbacks, &model, &error), &error);
    return model;
}

bool has_state(bregman_model *model, const struct snapshot *snapshot) {
    struct snapshot now;
    take_snapshot(model, &now);
    return now.size == snapshot->size && memcmp(now.bytes, snapshot->bytes, now.size) == 0;
}

void check_status(bregman_status status, bregman_status expected, const bregman_error *error,
                  const char *words, const char *file, int line) {
    const char *message = status == BREGMAN_OK ? "" : error->message;
    if (status != expected)
        fail_case(file, line, "the status is %d, not %d: %s", status, expected, message);
    if (status != BREGMAN_OK && (!*message || !strstr(message, words)))
        fail_case(file, line, "the message '%s' does not say '%s'", message, words);
}

void expect_refusal(const char *options, const bregman_callbacks *callbacks, const char *words) {
    bregman_model *model = NULL;
    bregman_error error = {0};
    describe_case("%s", options);
    expect_error(try_create(options, callbacks, &model, &error), BREGMAN_BAD_OPTION, &error, words);
    assert_null(model);
}

void expect_same_figures(struct figures actual, struct figures expected, double tolerance) {
    expect_same(actual.regret, expected.regret, tolerance);
    expect_same(actual.linearized_regret, expected.linearized_regret, tolerance);
    expect_same(actual.bound, expected.bound, tolerance);
    expect_same(actual.worst_case_bound, expected.worst_case_bound, tolerance);
    expect_same(actual.comparator_gap, expected.comparator_gap, tolerance);
}
