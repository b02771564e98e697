#include "settings.h"

#include "fields.h"
#include "io/unicode.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

const struct settings DEFAULT_SETTINGS = {.low = 0,
                                          .high = 1,
                                          .window_seconds = 600,
                                          .default_reward = 0,
                                          .wait_seconds = 86400,
                                          .retain_days = INFINITY,
                                          .reward_cap = INFINITY,
                                          .horizon_seconds = INFINITY};

enum { YEAR = 365 * 86400 };

/* The settings that are one number. Those whose default is null may be null. */
static const struct number_setting {
    const char *key;
    size_t offset;
    double least, most;
} NUMBERS[] = {
#define NUMBER(key, least, most)                                                                   \
    { #key, offsetof(struct settings, key), least, most }
    NUMBER(window_seconds, 0.001, YEAR),
    NUMBER(default_reward, -LARGEST_NUMBER, LARGEST_NUMBER),
    NUMBER(retain_days, 0.00001, 36500),
    NUMBER(wait_seconds, 0, YEAR),
    NUMBER(reward_cap, -LARGEST_NUMBER, LARGEST_NUMBER),
    NUMBER(horizon_seconds, 0.001, YEAR),
    {0}};

static double value_of(const struct settings *settings, const struct number_setting *number) {
    return *(const double *)((const char *)settings + number->offset);
}

static bool check_rule(struct call *call, const json_t *rule) {
    const char *name = json_is_string(rule) ? json_string_value(rule) : "";
    return !rule || strcmp(name, "auto") == 0 || strcmp(name, "tracking") == 0 ||
           refuse(call, 400, "rule must be \"auto\" or \"tracking\"");
}

static bool check_range(struct call *call, const json_t *range) {
    const json_t *low = json_array_get(range, 0), *high = json_array_get(range, 1);
    if (!range)
        return true;
    if (json_array_size(range) != 2)
        return refuse(call, 400, "range must be a list of two numbers, such as [0, 1]");
    return is_number(call, low, "the range's low end", -LARGEST_NUMBER, LARGEST_NUMBER) &&
           is_number(call, high, "the range's high end", -LARGEST_NUMBER, LARGEST_NUMBER) &&
           (json_number_value(high) - json_number_value(low) >= 1 / LARGEST_NUMBER ||
            refuse(call, 400, "the range's low end must be below its high end"));
}

static bool check_numbers(struct call *call) {
    for (const struct number_setting *number = NUMBERS; number->key; number++) {
        const json_t *value = json_object_get(call->json, number->key);
        if (value && !(json_is_null(value) && isinf(value_of(&DEFAULT_SETTINGS, number))) &&
            !is_number(call, value, number->key, number->least, number->most))
            return false;
    }
    return true;
}

static bool check_arm(struct call *call, const char *key) {
    const json_t *name = json_object_get(call->json, key);
    return !name || json_is_null(name) || is_name(call, json_string_value(name), key);
}

bool check_settings(struct call *call) {
    return read_body(call) &&
           has_only(call, call->json, "the body",
                    "rule, range, window_seconds, default_reward, retain_days, wait_seconds, "
                    "reward_cap, horizon_seconds, control, paused") &&
           check_arm(call, "control") && check_arm(call, "paused") &&
           check_rule(call, json_object_get(call->json, "rule")) &&
           check_range(call, json_object_get(call->json, "range")) && check_numbers(call);
}

static void take_number(double *setting, const json_t *value) {
    if (value)
        *setting = json_is_null(value) ? INFINITY : json_number_value(value);
}

/* If memory has run out, the name is left as it was sent. */
static void take_arm(struct arm_setting *arm, const json_t *value) {
    if (!value)
        return;
    snprintf(arm->sent, sizeof arm->sent, "%s",
             json_is_string(value) ? json_string_value(value) : "");
    const span sent = span_of(arm->sent);
    char *normal = unicode_may_change(sent) ? unicode_normalise(sent) : NULL;
    const bool fits = normal && strlen(normal) < sizeof arm->normal;
    snprintf(arm->normal, sizeof arm->normal, "%s", fits ? normal : sent.text);
    free(normal);
}

struct settings changed_settings(struct settings settings, const json_t *changes) {
    const char *rule = json_string_value(json_object_get(changes, "rule"));
    if (rule)
        settings.tracks = strcmp(rule, "tracking") == 0;
    take_number(&settings.low, json_array_get(json_object_get(changes, "range"), 0));
    take_number(&settings.high, json_array_get(json_object_get(changes, "range"), 1));
    for (const struct number_setting *number = NUMBERS; number->key; number++)
        take_number((double *)((char *)&settings + number->offset),
                    json_object_get(changes, number->key));
    take_arm(&settings.control, json_object_get(changes, "control"));
    take_arm(&settings.paused, json_object_get(changes, "paused"));
    return settings;
}

static const char *as_sent(const struct arm_setting *arm) {
    return arm->sent[0] ? arm->sent : NULL;
}

json_t *settings_json(const struct settings *settings) {
    json_t *json = json_pack("{ss s[ff] ss? ss?}", "rule", rule_name(settings), "range",
                             settings->low, settings->high, "control", as_sent(&settings->control),
                             "paused", as_sent(&settings->paused));
    for (const struct number_setting *number = NUMBERS; number->key; number++) {
        const double value = value_of(settings, number);
        json_object_set_new(json, number->key, isinf(value) ? json_null() : json_real(value));
    }
    return json;
}
