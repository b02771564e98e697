#include "dsjson.h"

#include "io/plain_number.h"
#include "json_objects.h"

#include <bregman/bandit.h>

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

/* What one slot showed and earned. A plain decision has one. */
struct slot {
    double action; /* its place in c._multi */
    double chance, least, cost;
};

static double number_in(const json_t *json) {
    return json_is_number(json) ? json_number_value(json) : NAN;
}

static double number_at(const json_t *object, const char *key, double otherwise) {
    const json_t *value = json_object_get(object, key);
    return value ? number_in(value) : otherwise;
}

/* `_labelIndex` counts from 0, and `_label_Action` and `a` from 1. The chosen action is ranked
 * first. */
static struct slot plain_slot(const json_t *event, size_t actions) {
    const json_t *ranking = json_object_get(event, "a"), *chances = json_object_get(event, "p");
    const double number = number_at(event, "_label_Action", number_in(json_array_get(ranking, 0)));
    struct slot slot = {
        .action = number_at(event, "_labelIndex", number - 1),
        .chance = number_at(event, "_label_probability", number_in(json_array_get(chances, 0))),
        .cost = number_at(event, "_label_cost", NAN)};
    slot.least = json_array_size(chances) == actions ? slot.chance : 0;
    for (size_t i = 0; i < json_array_size(chances); i++)
        slot.least = fmin(slot.least, json_number_value(json_array_get(chances, i)));
    return slot;
}

/* The chance that a slot did not take the action. NaN if its list lacks both that and some chance.
 */
static double chance_to_pass(const json_t *outcome, double action) {
    const json_t *ranking = json_object_get(outcome, "_a"),
                 *chances = json_object_get(outcome, "_p");
    double total = 0;
    for (size_t i = 0; i < json_array_size(ranking); i++) {
        if (number_in(json_array_get(ranking, i)) == action)
            return 1 - number_in(json_array_get(chances, i));
        total += number_in(json_array_get(chances, i));
    }
    return total > 0.99 ? 1 : NAN;
}

static double first_of(const json_t *json) {
    return number_in(json_is_array(json) ? json_array_get(json, 0) : json);
}

/* Each slot draws among the actions that are left, so `_p` is a chance given the earlier slots.
 * Times the chances that each of those passed the action over, its inverse is a weight whose mean
 * is 1, as that of the action's true chance in this slot would be. Here actions count from 0. */
static struct slot slot_at(const json_t *outcomes, size_t index) {
    const json_t *outcome = json_array_get(outcomes, index);
    struct slot slot = {.action = first_of(json_object_get(outcome, "_a")),
                        .chance = first_of(json_object_get(outcome, "_p")),
                        .cost = number_at(outcome, "_label_cost", NAN)};
    for (size_t i = 0; i < index; i++)
        slot.chance *= chance_to_pass(json_array_get(outcomes, i), slot.action);
    return slot;
}

static bool check_slot(struct slot slot, size_t actions, bool is_plain, problem *failure) {
    if (!(slot.action >= 0 && slot.action < (double)actions && slot.action == floor(slot.action)))
        return complain(failure, EXIT_BAD_INPUT,
                        "%s must be the chosen action's place in c._multi, from 0 to %zu",
                        is_plain ? "_labelIndex" : "the first of each slot's _a", actions - 1);
    return !isnan(slot.cost + slot.chance) ||
           complain(failure, EXIT_BAD_INPUT, "%s",
                    is_plain ? "_label_cost and _label_probability must be numbers"
                             : "each slot in _outcomes needs a _label_cost of its own, and in _a "
                               "and _p all the actions that it could draw");
}

/* Adds its name to one, and its features to the other. Actions are chosen by their places, so two
 * may share an id. False if memory has run out. */
static bool take_action(json_t *action, json_t *names, json_t *features) {
    const size_t index = json_array_size(names);
    json_t *name = take_name(action, index);
    if (name && json_object_get(features, json_string_value(name))) {
        json_t *taken = name;
        name = json_sprintf("%s#%zu", json_string_value(taken), index + 1);
        json_decref(taken);
    }
    return json_array_append_new(names, name) == 0 &&
           json_object_set(features, json_string_value(name), action) == 0;
}

static bool add_rows(const json_t *event, json_t *names, json_t *features, json_t *rows,
                     problem *failure) {
    const json_t *outcomes = json_object_get(event, "_outcomes");
    const size_t actions = json_array_size(names), slots = outcomes ? json_array_size(outcomes) : 1;
    if (slots == 0 || slots > BREGMAN_MOST_SLOTS)
        return complain(failure, EXIT_BAD_INPUT, "_outcomes must list 1 to %d slots",
                        BREGMAN_MOST_SLOTS);
    for (size_t i = 0; i < slots; i++) {
        const struct slot slot = outcomes ? slot_at(outcomes, i) : plain_slot(event, actions);
        if (!check_slot(slot, actions, !outcomes, failure))
            return false;
        json_t *row = json_pack(
            "{sO? sO? si si sO sO sf sf so sO sO}", "id", json_object_get(event, "EventId"), "time",
            json_object_get(event, "Timestamp"), "slot", (int)i, "slots", (int)slots, "arms", names,
            "arm", json_array_get(names, (size_t)slot.action), "probability", slot.chance, "reward",
            0 - slot.cost, "least_probability",
            slot.least > 0 ? json_real(slot.least) : json_null(), "arm_features", features,
            "context", json_object_get(event, "c"));
        if (json_array_append_new(rows, row) != 0)
            return out_of_memory(failure);
    }
    return true;
}

static bool read_decision(const json_t *event, json_t *rows, problem *failure) {
    json_t *context = json_object_get(event, "c"), *actions = json_object_get(context, "_multi");
    if (json_array_size(actions) == 0)
        return complain(failure, EXIT_BAD_INPUT, "this decision lists no actions in c._multi");
    json_t *names = json_array(), *features = json_object();
    bool is_read = true;
    for (size_t i = 0; is_read && i < json_array_size(actions); i++)
        is_read =
            take_action(json_array_get(actions, i), names, features) || out_of_memory(failure);
    drop_remarks(context); /* `actions` goes with them */
    is_read = is_read && add_rows(event, names, features, rows, failure);
    json_decref(names);
    json_decref(features);
    return is_read;
}

bool read_dsjson(span line, json_t *rows, const char **skip, problem *failure) {
    *skip = "checkpoint";
    if (line.text[0] == '[' && !shows_dsjson(line))
        return true;
    bool is_cut = false; /* as when a log is copied while it is being written */
    json_t *event = parse_object(line, &is_cut, failure);
    *skip = is_cut ? "cut short" : event ? why_skipped(event) : NULL;
    const bool is_read = *skip || (event && read_decision(event, rows, failure));
    json_decref(event);
    return is_read;
}
