#include "dsjson.h"

#include "io/plain_number.h"
#include "json_objects.h"

#include <math.h>

bool shows_dsjson(span line) {
    static const char *const keys[] = {"\"_label_cost\"", "\"_multi\"", "\"RewardValue\"", NULL};
    for (; line.length > 0; line = span_after(line, 1))
        if (line.text[0] == '"' && span_take_prefix(&line, keys))
            return true;
    return false;
}

/* Whether the page was never shown: Rank deferred it, and no outcome says that it was activated. */
static bool is_inactive(const json_t *event) {
    const json_t *outcomes = json_object_get(event, "o"),
                 *said = json_object_get(event, "_skipLearn");
    if (json_is_boolean(said))
        return json_is_true(said);
    bool is_deferred = json_is_true(json_object_get(event, "DeferredAction"));
    for (size_t i = 0; i < json_array_size(outcomes); i++) {
        const json_t *outcome = json_array_get(outcomes, i);
        is_deferred &= !json_is_true(json_object_get(outcome, "ActionTaken")) &&
                       !json_is_false(json_object_get(outcome, "DeferredAction"));
    }
    return is_deferred;
}

/* Events are dropped before any reward is known, so `pdrop` biases no mean, and needs no weight. */
static const char *why_skipped(const json_t *event) {
    const bool has_label =
        json_object_get(event, "_label_cost") || json_object_get(event, "_outcomes");
    if (!has_label)
        return json_object_get(event, "RewardValue") ? "dangling reward"
               : json_object_get(event, "c")         ? "no label"
                                                     : "checkpoint";
    return is_inactive(event)                                        ? "not activated"
           : json_number_value(json_object_get(event, "pdrop")) >= 1 ? "dropped"
                                                                     : NULL;
}

/* A key that begins with _ is a remark, and no feature. Jansson limits the depth. */
static void drop_remarks(json_t *json) {
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(json, next, key, value) {
        if (key[0] == '_' && strcmp(key, "_text") != 0)
            json_object_del(json, key);
        else
            drop_remarks(value);
    }
    for (size_t i = 0; i < json_array_size(json); i++)
        drop_remarks(json_array_get(json, i));
}

/* NULL unless it is text or a number. */
static json_t *as_name(json_t *id) {
    char digits[PLAIN_NUMBER_SIZE];
    if (json_is_integer(id))
        return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(id));
    if (json_is_real(id))
        return json_stringn(digits, plain_number_write(json_real_value(id), digits));
    return json_string_length(id) > 0 ? json_incref(id) : NULL;
}

/* Takes the id out of the action, and leaves its features. One without any has only its number. */
static json_t *take_name(json_t *action, size_t index) {
    json_t *identity = json_object_get(action, "i"),
           *name = as_name(json_object_get(identity, "id"));
    static const char *const others[] = {"_tag", "_id", "id"};
    for (size_t i = 0; !name && i < sizeof others / sizeof *others; i++)
        name = as_name(json_object_get(action, others[i]));
    json_object_del(identity, "id");
    json_object_del(identity, "constant");
    if (json_is_object(identity) && json_object_size(identity) == 0)
        json_object_del(action, "i");
    drop_remarks(action);
    return name ? name : json_sprintf("%zu", index + 1);
}

/* `_labelIndex` counts from 0, and the other two from 1. NaN if there is none. */
static double chosen_place(const json_t *event) {
    const json_t *index = json_object_get(event, "_labelIndex");
    const json_t *number = json_object_get(event, "_label_Action");
    number = number ? number : json_array_get(json_object_get(event, "a"), 0);
    return json_is_number(index)    ? json_number_value(index)
           : json_is_number(number) ? json_number_value(number) - 1
                                    : NAN;
}

/* Null unless `p` gives every action a chance. */
static json_t *least_chance(const json_t *event, size_t actions, double chosen) {
    const json_t *chances = json_object_get(event, "p");
    double least = json_array_size(chances) == actions ? chosen : 0;
    for (size_t i = 0; i < json_array_size(chances); i++)
        least = fmin(least, json_number_value(json_array_get(chances, i)));
    return least > 0 ? json_real(least) : json_null();
}

/* NULL if memory has run out. */
static json_t *make_row(const json_t *event, json_t *actions, size_t chosen, json_t *probability) {
    json_t *names = json_array(), *features = json_object(), *context = json_object_get(event, "c");
    const size_t count = json_array_size(actions);
    bool is_whole = true;
    for (size_t i = 0; i < count; i++) {
        json_t *action = json_array_get(actions, i), *name = take_name(action, i);
        is_whole &= json_array_append_new(names, name) == 0 &&
                    json_object_set(features, json_string_value(name), action) == 0;
    }
    drop_remarks(context); /* `actions` goes with them */
    const double cost = json_number_value(json_object_get(event, "_label_cost"));
    json_t *row = !is_whole ? NULL
                            : json_pack("{sO? sO? sO sO sO sf so sO sO}", "id",
                                        json_object_get(event, "EventId"), "time",
                                        json_object_get(event, "Timestamp"), "arms", names, "arm",
                                        json_array_get(names, chosen), "probability", probability,
                                        "reward", 0 - cost, "least_probability",
                                        least_chance(event, count, json_number_value(probability)),
                                        "arm_features", features, "context", context);
    json_decref(names);
    json_decref(features);
    return row;
}

static bool read_decision(const json_t *event, json_t **row, problem *failure) {
    json_t *actions = json_object_get(json_object_get(event, "c"), "_multi");
    json_t *probability = json_object_get(event, "_label_probability");
    probability = probability ? probability : json_array_get(json_object_get(event, "p"), 0);
    const double chosen = chosen_place(event);
    if (json_object_get(event, "_outcomes"))
        return complain(failure, EXIT_BAD_INPUT,
                        "this decision has several slots, and _outcomes gives a slot's chance only "
                        "after the slots before it are filled, from which no fair estimate of a "
                        "slate can be made; remove such lines");
    if (json_array_size(actions) == 0)
        return complain(failure, EXIT_BAD_INPUT, "this decision lists no actions in c._multi");
    if (!json_is_number(json_object_get(event, "_label_cost")) || !json_is_number(probability))
        return complain(failure, EXIT_BAD_INPUT,
                        "_label_cost and _label_probability must be numbers");
    if (!(chosen >= 0 && chosen < (double)json_array_size(actions) && chosen == floor(chosen)))
        return complain(failure, EXIT_BAD_INPUT,
                        "_labelIndex must be the chosen action's place in c._multi, from 0 to %zu",
                        json_array_size(actions) - 1);
    return (*row = make_row(event, actions, (size_t)chosen, probability)) || out_of_memory(failure);
}

bool read_dsjson(span line, json_t **row, const char **skip, problem *failure) {
    *row = NULL;
    *skip = "checkpoint";
    if (line.text[0] == '[' && !shows_dsjson(line))
        return true;
    json_t *event = parse_object(line, failure);
    const bool is_read =
        event && ((*skip = why_skipped(event)) || read_decision(event, row, failure));
    json_decref(event);
    return is_read;
}
