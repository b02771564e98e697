/* What PUT /v1/experiments/NAME sets. */
#ifndef BREGMAN_CLI_SERVER_SETTINGS_H
#define BREGMAN_CLI_SERVER_SETTINGS_H

#include "call.h"
#include "quotas.h"

#include <bregman/host.h>

/* An arm's name as it was sent, and as spelling.h would have it. Both are empty for null. */
struct arm_setting {
    char sent[4 * LONGEST_NAME + 1], normal[4 * LONGEST_NAME + 1];
};

struct settings {
    bool tracks; /* whether the rule is tracking, and not auto */
    double low, high, window_seconds, default_reward, wait_seconds;
    double retain_days, reward_cap, horizon_seconds; /* infinite for null */
    struct arm_setting control, paused;
};

extern const struct settings DEFAULT_SETTINGS;

/* Checks each key of the body by itself. */
bool check_settings(struct call *call);
/* Changes those settings that an object names. It must have passed that check. */
struct settings changed_settings(struct settings settings, const json_t *changes);
json_t *settings_json(const struct settings *settings);

/* The name by which that learner's experiment knows the arm, or NULL. */
static inline const char *arm_named(const struct arm_setting *arm, const bregman_model *learner) {
    return !arm->sent[0] ? NULL : bregman_reading_of(learner)->as_written ? arm->sent : arm->normal;
}

static inline const char *rule_name(const struct settings *settings) {
    return settings->tracks ? "tracking" : "auto";
}

#endif
