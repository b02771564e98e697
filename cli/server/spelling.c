#include "spelling.h"

#include "answer.h"
#include "io/unicode.h"

#include <stdlib.h>

static bool may_change(const char *text) {
    return text && unicode_may_change(span_of(text));
}

static bool features_may_change(const bregman_feature *features, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (may_change(features[i].space) || may_change(features[i].name))
            return true;
    return false;
}

static bool offer_may_change(const bregman_request *request) {
    for (const bregman_arm *arm = request->arms; arm < request->arms + request->arm_count; arm++)
        if (may_change(arm->name) || features_may_change(arm->features, arm->feature_count))
            return true;
    return features_may_change(request->context, request->feature_count);
}

/* A copy with every key and string in the one form. A checked request is nested only so far. NULL
 * if memory has run out. */
static json_t *normalise_json(json_t *json) {
    if (json_is_string(json)) {
        char *normal = unicode_normalise(span_of(json_string_value(json)));
        json_t *string = normal ? json_string(normal) : NULL;
        free(normal);
        return string;
    }
    if (!json_is_array(json) && !json_is_object(json))
        return json_incref(json);
    json_t *copy = json_is_array(json) ? json_array() : json_object();
    bool whole = copy;
    for (size_t i = 0; whole && i < json_array_size(json); i++)
        whole = json_array_append_new(copy, normalise_json(json_array_get(json, i))) == 0;
    for (void *at = json_object_iter(json); whole && at; at = json_object_iter_next(json, at)) {
        char *key = unicode_normalise(span_of(json_object_iter_key(at)));
        whole = json_object_set_new(copy, key, normalise_json(json_object_iter_value(at))) == 0;
        free(key);
    }
    if (!whole)
        json_decref(copy);
    return whole ? copy : NULL;
}

static bool keep_as_sent(json_t *normal, const struct call *call, const char *key) {
    json_t *value = json_object_get(call->json, key);
    return !value || json_object_set(normal, key, value) == 0;
}

bool normalise_offer(struct call *call, json_t **sent) {
    *sent = NULL;
    if (!offer_may_change(&call->offer.request))
        return true;
    json_t *normal = normalise_json(call->json);
    const bool whole =
        normal && keep_as_sent(normal, call, "id") && keep_as_sent(normal, call, "unit");
    if (!whole || json_equal(normal, call->json)) {
        json_decref(normal);
        return whole || refuse(call, 503, "out of memory");
    }
    char *body = json_text(normal);
    if (!body)
        return refuse(call, 503, "out of memory");
    json_t *arms = json_incref(json_object_get(call->json, "arms"));
    forget_request(call);
    call->body = body;
    call->size = strlen(body);
    if (call->route->check(call))
        *sent = arms;
    else
        json_decref(arms);
    return *sent;
}

/* A unit's reply can name arms that this request does not. */
static const char *respelt(const json_t *spellings, const char *normal) {
    const char *name = json_string_value(json_object_get(spellings, normal));
    return name ? name : normal;
}

static void respell_slot(json_t *slot, const json_t *spellings) {
    json_object_set_new(slot, "arm", json_string(respelt(spellings, arm_in(slot, 0))));
    json_t *all = json_object_get(slot, "probabilities");
    if (!all)
        return;
    json_t *chances = json_object();
    for (void *at = json_object_iter(all); at; at = json_object_iter_next(all, at))
        json_object_set(chances, respelt(spellings, json_object_iter_key(at)),
                        json_object_iter_value(at));
    json_object_set_new(slot, "probabilities", chances);
}

void respell_reply(struct call *call, json_t *sent) {
    if (!sent || call->reply.status != 200) {
        json_decref(sent);
        return;
    }
    json_t *reply = parse_json(call->reply.bytes, call->reply.size, 0, NULL);
    json_t *spellings = json_object();
    for (size_t i = 0; i < json_array_size(sent); i++) {
        json_t *arm = json_array_get(sent, i);
        json_object_set(spellings, call->offer.arms[i].name,
                        json_is_object(arm) ? json_object_get(arm, "name") : arm);
    }
    for (size_t slot = 0; arm_in(reply, slot); slot++)
        respell_slot(slot_in(reply, slot), spellings);
    reply_json(call, 200, reply);
    json_decref(spellings);
    json_decref(sent);
}
