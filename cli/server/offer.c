#include "offer.h"

#include "fields.h"
#include "quotas.h"

#include <bregman/host.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *name_of(const json_t *arm) {
    return json_string_value(json_is_object(arm) ? json_object_get(arm, "name") : arm);
}

static size_t count_arm_features(const json_t *arms) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(arms); i++)
        count += json_object_size(json_object_get(json_array_get(arms, i), "features"));
    return count;
}

/* ---- Reading ---- */

const char *category_of(const json_t *value) {
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    return json_string_length(value) > 0 ? json_string_value(value) : NULL;
}

/* Returns how many it has written. They get the names that they have in an export, so that a policy
 * learned from one finds them again. */
static size_t read_features(json_t *object, bregman_feature *features) {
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

bool read_offer(struct offer *offer, json_t *body) {
    json_t *arms = json_object_get(body, "arms"), *context = json_object_get(body, "context");
    const size_t count = json_array_size(arms);
    offer->arms = calloc(count + 1, sizeof *offer->arms);
    offer->features =
        calloc(json_object_size(context) + count_arm_features(arms) + 1, sizeof *offer->features);
    if (!offer->arms || !offer->features)
        return false;
    offer->request = (bregman_request){.arm_count = count,
                                       .arms = offer->arms,
                                       .id = json_string_value(json_object_get(body, "id")),
                                       .feature_count = read_features(context, offer->features),
                                       .context = offer->features};
    offer->layout = (bregman_layout){
        .slots = (size_t)fmin(json_number_value(json_object_get(body, "slots")), (double)count),
        .unordered = json_is_false(json_object_get(body, "ordered"))};
    offer->unit = json_string_value(json_object_get(body, "unit"));
    bregman_feature *next = offer->features + offer->request.feature_count;
    for (size_t i = 0; i < count; i++) {
        const json_t *arm = json_array_get(arms, i);
        const size_t features = read_features(json_object_get(arm, "features"), next);
        offer->arms[i] = (bregman_arm){name_of(arm), features, next};
        next += features;
    }
    return true;
}

void free_offer(struct offer *offer) {
    free(offer->arms);
    free(offer->features);
}

/* ---- Checking ---- */

static bool check_features(struct call *call, json_t *object, const char *what) {
    if (!object || json_is_null(object))
        return true;
    if (!json_is_object(object) || json_object_size(object) > MOST_FEATURES)
        return refuse(call, 400, "%s must be an object with at most %d keys", what, MOST_FEATURES);
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const json_t *value = json_object_iter_value(at);
        const char *key = json_object_iter_key(at);
        if (!is_name(call, key, "a feature's name") ||
            (json_is_number(value) &&
             !is_number(call, value, key, -LARGEST_NUMBER, LARGEST_NUMBER)))
            return false;
        if (json_is_object(value) || json_is_array(value))
            return refuse(call, 400, "'%s' is nested: give a number, string, boolean or null", key);
    }
    return true;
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
    if (!read_body(call) || !has_only(call, call->json, "the body", "arms, id, context, unit"))
        return false;
    json_t *arms = json_object_get(call->json, "arms");
    json_t *context = json_object_get(call->json, "context");
    if (!check_arms(call, arms) || !check_features(call, context, "context") ||
        !may_be_name(call, "id") || !may_be_name(call, "unit") || !check_layout(call))
        return false;
    if (json_object_size(context) * (json_array_size(arms) + count_arm_features(arms)) >
        MOST_PRODUCTS)
        return refuse(call, 400,
                      "the context's features times the arms and theirs come to more than %d",
                      MOST_PRODUCTS);
    return read_offer(&call->offer, call->json) || refuse(call, 503, "out of memory");
}
