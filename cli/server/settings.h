/* What PUT /v1/experiments/NAME sets. */
#ifndef BREGMAN_CLI_SERVER_SETTINGS_H
#define BREGMAN_CLI_SERVER_SETTINGS_H

#include "call.h"

struct settings {
    bool tracks; /* whether the rule is tracking, and not auto */
    double low, high, window_seconds, default_reward, wait_seconds;
    double retain_days, reward_cap, horizon_seconds; /* infinite for null */
};

extern const struct settings DEFAULT_SETTINGS;

/* Checks each key of the body by itself. */
bool check_settings(struct call *call);
/* Changes those settings that an object names. It must have passed that check. */
struct settings changed_settings(struct settings settings, const json_t *changes);
json_t *settings_json(const struct settings *settings);

static inline const char *rule_name(const struct settings *settings) {
    return settings->tracks ? "tracking" : "auto";
}

#endif
