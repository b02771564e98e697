#include "offer.h"

#include "fields.h"
#include "json.h"
#include "quotas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *name_of(const json_t *arm) {
    return json_string_value(json_is_object(arm) ? json_object_get(arm, "name") : arm);
}

static bool holds_values(const json_t *json) {
    return json_is_object(json) || json_is_array(json);
}

/* At any depth, which Jansson limits. */
static size_t count_values(json_t *json) {
    size_t count = json && !json_is_null(json) && !holds_values(json);
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
        count += count_values(json_object_iter_value(at));
    for (size_t i = 0; i < json_array_size(json); i++)
        count += count_values(json_array_get(json, i));
    return count;
}

static size_t count_arm_features(const json_t *arms) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(arms); i++)
        count += count_values(json_object_get(json_array_get(arms, i), "features"));
    return count;
}

/* ---- Reading ---- */

const char *category_of(const json_t *value) {
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    return json_string_length(value) > 0 ? json_string_value(value) : NULL;
}

bool are_nested(json_t *features) {
    bool found = json_is_array(features);
    for (void *at = json_object_iter(features); at && !found;
         at = json_object_iter_next(features, at))
        found = holds_values(json_object_iter_value(at));
    return found;
}

/* Returns how many it has written. They get the names that they have in an export, so that a policy
 * learned from one finds them again. */
static size_t read_flat(json_t *object, bregman_feature *features) {
    size_t count = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const json_t *value = json_object_iter_value(at);
        const char *space = bregman_context_name(json_object_iter_key(at));
        if (json_is_number(value))
            features[count++] = (bregman_feature){space, "", json_number_value(value), 0};
        else if (category_of(value))
            features[count++] = (bregman_feature){space, category_of(value), 1, 0};
    }
    return count;
}

/* Flat ones go to *next, which it moves on. Nested ones are read as a log's cell of them would be.
 */
static bregman_status read_features(struct offer *offer, json_t *json, bregman_feature **next,
                                    const bregman_feature **features, size_t *count,
                                    bregman_error *fault) {
    if (!are_nested(json)) {
        *features = *next;
        *next += *count = read_flat(json, *next);
        return BREGMAN_OK;
    }
    char *text = json_text(json_incref(json));
    const bregman_status status =
        text ? bregman_flatten(&offer->nested, text, features, count, fault) : BREGMAN_NO_MEMORY;
    free(text);
    return status;
}

bregman_status read_offer(struct offer *offer, json_t *body, bregman_error *fault) {
    json_t *arms = json_object_get(body, "arms"), *context = json_object_get(body, "context");
    const size_t count = json_array_size(arms);
    offer->arms = calloc(count + 1, sizeof *offer->arms);
    offer->features =
        calloc(count_values(context) + count_arm_features(arms) + 1, sizeof *offer->features);
    if (!offer->arms || !offer->features)
        return BREGMAN_NO_MEMORY;
    offer->request = (bregman_request){.arm_count = count,
                                       .arms = offer->arms,
                                       .id = json_string_value(json_object_get(body, "id"))};
    offer->layout = (bregman_layout){
        .slots = (size_t)fmin(json_number_value(json_object_get(body, "slots")), (double)count),
        .unordered = json_is_false(json_object_get(body, "ordered"))};
    offer->unit = json_string_value(json_object_get(body, "unit"));
    bregman_feature *next = offer->features;
    bregman_status status = read_features(offer, context, &next, &offer->request.context,
                                          &offer->request.feature_count, fault);
    for (size_t i = 0; status == BREGMAN_OK && i < count; i++) {
        const json_t *given = json_array_get(arms, i);
        bregman_arm *arm = &offer->arms[i];
        arm->name = name_of(given);
        status = read_features(offer, json_object_get(given, "features"), &next, &arm->features,
                               &arm->feature_count, fault);
    }
    return status;
}

void free_offer(struct offer *offer) {
    free(offer->arms);
    free(offer->features);
    bregman_free_features(offer->nested);
}

/* ---- Checking ---- */

static bool check_value(struct call *call, json_t *value, const char *key) {
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (!is_name(call, json_object_iter_key(at), "a feature's name") ||
            !check_value(call, json_object_iter_value(at), json_object_iter_key(at)))
            return false;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!check_value(call, json_array_get(value, i), key))
            return false;
    return !json_is_number(value) || is_number(call, value, key, -LARGEST_NUMBER, LARGEST_NUMBER);
}

static bool check_features(struct call *call, json_t *features, const char *what) {
    bool has_shape = !features || json_is_null(features) || holds_values(features);
    for (size_t i = 0; i < json_array_size(features); i++)
        has_shape &= json_is_object(json_array_get(features, i)) ||
                     json_is_null(json_array_get(features, i));
    if (!has_shape || json_object_size(features) > MOST_FEATURES ||
        count_values(features) > MOST_FEATURES)
        return refuse(call, 400,
                      "%s must be an object, or a list of objects, with at most %d values", what,
                      MOST_FEATURES);
    return check_value(call, features, what);
}

static bool check_arm(struct call *call, json_t *arm) {
    return has_only(call, arm, "an arm", "name, features") &&
           is_name(call, name_of(arm), "an arm's name") &&
           check_features(call, json_object_get(arm, "features"), "an arm's features");
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool check_arms(struct call *call, const json_t *arms) {
    const char *names[MOST_ARMS_OFFERED];
    const size_t count = json_array_size(arms);
    if (count == 0 || count > MOST_ARMS_OFFERED)
        return refuse(call, 400, "arms must be a list of 1 to %d arms", MOST_ARMS_OFFERED);
    for (size_t i = 0; i < count; i++) {
        if (!check_arm(call, json_array_get(arms, i)))
            return false;
        names[i] = name_of(json_array_get(arms, i));
    }
    qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 1; i < count; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            return refuse(call, 400, "the arm '%s' is offered twice: keep one", names[i]);
    return true;
}

static bool check_layout(struct call *call) {
    const json_t *ordered = optional(call, "ordered");
    return may_be_count(call, "slots", 1, BREGMAN_MOST_SLOTS) &&
           (!ordered || json_is_boolean(ordered) ||
            refuse(call, 400, "ordered must be true or false"));
}

bool check_offer(struct call *call) {
    if (!read_body(call) ||
        !has_only(call, call->json, "the body", "arms, id, context, unit, slots, ordered"))
        return false;
    json_t *arms = json_object_get(call->json, "arms");
    json_t *context = json_object_get(call->json, "context");
    if (!check_arms(call, arms) || !check_features(call, context, "context") ||
        !may_be_name(call, "id") || !may_be_name(call, "unit") || !check_layout(call))
        return false;
    if (count_values(context) * (json_array_size(arms) + count_arm_features(arms)) > MOST_PRODUCTS)
        return refuse(call, 400,
                      "the context's features times the arms and theirs come to more than %d",
                      MOST_PRODUCTS);
    bregman_error fault;
    const bregman_status status = read_offer(&call->offer, call->json, &fault);
    return status == BREGMAN_OK ||
           (status == BREGMAN_BAD_DATA ? refuse(call, 400, "%s", fault.message)
                                       : refuse(call, 503, "out of memory"));
}
