#include "harness/bandit.h"

#include "base/checksum.h"

#define SUCCEED(call) expect((call) == BREGMAN_OK, "%s", error.message)

const bregman_arm ARMS[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}, {.name = "d"},
                            {.name = "e"}, {.name = "f"}, {.name = "g"}, {.name = "h"},
                            {.name = "i"}, {.name = "j"}};
const char *const RULES[] = {"rule=auto",     "rule=exp3",     "rule=tsallis", "rule=ogd",
                             "rule=tracking", "rule=thompson", "rule=ucb",     "rule=greedy"};

bregman_model *new_model(const char *kind, const char *const *options) {
    bregman_model *model = NULL;
    bregman_error error;
    SUCCEED(bregman_create(kind, options, NULL, &model, &error));
    return model;
}

bregman_model *seeded_bandit(const char *rule, size_t seed) {
    char option[32];
    snprintf(option, sizeof option, "seed=%zu", seed);
    describe_case("%s %s", rule, option);
    return new_bandit(rule, option);
}

bregman_model *reloaded(bregman_model *model) {
    const void *bytes = NULL;
    size_t size = 0;
    bregman_model *copy = NULL;
    bregman_error error;
    SUCCEED(bregman_to_bytes(model, &bytes, &size, &error));
    SUCCEED(bregman_from_bytes(bytes, size, "bandit", NULL, NULL, &copy, &error));
    bregman_destroy(model);
    return copy;
}

uint64_t state_checksum(bregman_model *model) {
    const void *bytes = NULL;
    size_t size = 0;
    bregman_error error;
    SUCCEED(bregman_to_bytes(model, &bytes, &size, &error));
    return bregman_xxh64(bytes, size, 0);
}

bregman_choice ask(bregman_model *model, bregman_request request) {
    bregman_choice choice = {0};
    bregman_error error;
    SUCCEED(bregman_decide(model, &request, &choice, &error));
    return choice;
}

bregman_choice decide(bregman_model *model, size_t count, const char *id) {
    return ask(model, (bregman_request){.arm_count = count, .arms = ARMS, .id = id});
}

void reward(bregman_model *model, const char *id, double value) {
    bregman_error error;
    SUCCEED(bregman_reward(model, id, value, &error));
}

size_t play_row(bregman_model *model, size_t count, const double *row) {
    const bregman_choice choice = decide(model, count, NULL);
    reward(model, choice.id, row[choice.index]);
    return choice.index;
}

bregman_guarantee certificate(bregman_model *model) {
    bregman_guarantee guarantee = {0};
    bregman_error error;
    SUCCEED(bregman_certificate(model, &guarantee, &error));
    return guarantee;
}

double regret_limit(bregman_model *model) {
    bregman_figure limit = {0};
    bregman_error error;
    SUCCEED(bregman_regret_limit(model, &limit, &error));
    return limit.value;
}

const bregman_value *summary_item(bregman_model *model, const char *key) {
    const bregman_value *summary = NULL;
    bregman_error error;
    SUCCEED(bregman_summary(model, &summary, &error));
    return bregman_item(summary, key);
}
