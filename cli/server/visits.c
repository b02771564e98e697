/* Units. A unit has one decision, and each later request for it is a visit: it is logged under an
 * id of its own, so that its rewards can be told from those of the others. While an experiment is
 * paused every request is a visit.
 *
 * The table `units` knows a unit by a digest, and holds only the arms that it drew. So it can
 * outlast retain_days, and the unit is never drawn or counted again. */
#include "experiment.h"

#include "answer.h"
#include "quotas.h"

#include <stdlib.h>
#include <string.h>

/* A byte at a time: among long ids that are much alike, whole words could cancel. The values are
 * stored, and must never change. */
static uint64_t digest_of(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = bregman_key_step(hash, (unsigned char)*text);
    return bregman_key_step(bregman_key_step(hash, 0), 0);
}

static int64_t unit_key(const struct experiment *experiment, const char *unit) {
    return (int64_t)digest_of((uint64_t)experiment->seed, unit);
}

void remember_unit(struct experiment *experiment, const struct offer *offer,
                   const bregman_slate *slate) {
    char *answer = answer_text(NULL, offer, slate, false);
    if (!answer)
        store_fail(experiment->store, "out of memory");
    store_write(experiment->store, "INSERT INTO units VALUES (?, ?, ?, ?)", "iiis",
                (int64_t)experiment->tally.last, experiment->number,
                unit_key(experiment, offer->unit), answer);
    free(answer);
}

/* Rendezvous hashing: the choice changes only if that arm goes, or one of a higher rank comes. */
static size_t find_substitute(const bregman_request *request, const bool *is_shown, uint64_t key) {
    size_t best = 0;
    uint64_t highest = 0;
    for (size_t i = 0; i < request->arm_count; i++) {
        const uint64_t rank = digest_of(key, request->arms[i].name);
        if (!is_shown[i] && rank >= highest) {
            highest = rank;
            best = i;
        }
    }
    return best;
}

static json_t *substitute_json(const char *arm) {
    return json_pack("{ss sf sb}", "arm", arm, "probability", 1.0, "substitute", true);
}

/* Each arm of `drawn` keeps its slot, if it is offered. */
static json_t *fill_slots(const struct offer *offer, json_t *drawn, uint64_t key) {
    const bregman_request *request = &offer->request;
    const size_t count = at_least_one(offer->layout.slots);
    bool is_shown[MOST_ARMS_OFFERED] = {0}, is_kept[BREGMAN_MOST_SLOTS] = {0};
    for (size_t slot = 0; slot < count; slot++) {
        const char *arm = arm_in(drawn, slot);
        for (size_t i = 0; arm && i < request->arm_count; i++)
            if (strcmp(request->arms[i].name, arm) == 0)
                is_shown[i] = is_kept[slot] = true;
    }
    json_t *slate = json_array();
    for (size_t slot = 0; slot < count; slot++) {
        if (is_kept[slot]) {
            json_array_append(slate, slot_in(drawn, slot));
            continue;
        }
        const size_t i = find_substitute(request, is_shown, key);
        is_shown[i] = true;
        json_array_append_new(slate, substitute_json(request->arms[i].name));
    }
    return slate;
}

/* Takes over the slate. */
static json_t *visit_json(const char *id, const struct offer *offer, json_t *slate) {
    if (offer->layout.slots > 0)
        return brief_answer(json_pack("{ss so}", "id", id, "slate", slate));
    json_t *answer = json_pack("{ss}", "id", id), *only = json_array_get(slate, 0);
    json_object_update(answer, only);
    if (only && !json_object_get(only, "probabilities"))
        json_object_set_new(
            answer, "probabilities",
            json_pack("{sO}", arm_in(only, 0), json_object_get(only, "probability")));
    json_decref(slate);
    return answer;
}

/* Takes over the answer. The visit's rewards go to `decision`, or if that is 0 are ignored. */
static void answer_visit(struct experiment *experiment, struct moment now, struct call *call,
                         const char *id, json_t *answer, int64_t decision) {
    reply_json(call, 200, answer);
    if (call->reply.status != 200 || !call->reply.bytes)
        store_fail(experiment->store, "out of memory");
    append_event(experiment, now,
                 (struct event){.kind = "visit",
                                .id = id,
                                .request = call->body,
                                .request_size = call->size,
                                .answer = call->reply.bytes,
                                .slots = call->offer.layout.slots,
                                .decision = decision});
}

bool answer_known_unit(struct experiment *experiment, struct moment now, struct call *call,
                       const char *id) {
    struct store *store = experiment->store;
    const int64_t key = unit_key(experiment, call->offer.unit);
    sqlite3_stmt *row =
        store_query(store, "SELECT decision, answer FROM units WHERE experiment = ? AND digest = ?",
                    "ii", experiment->number, key);
    if (!store_next(store, row))
        return store->failed;
    json_t *drawn = column_json(store, row, 1);
    json_t *slate = fill_slots(&call->offer, drawn, (uint64_t)key);
    answer_visit(experiment, now, call, id, visit_json(id, &call->offer, slate),
                 sqlite3_column_int64(row, 0));
    json_decref(drawn);
    return true;
}

/* Nothing is drawn: the arm comes first if it is offered, and the others follow in their order. */
void answer_paused(struct experiment *experiment, struct moment now, struct call *call,
                   const char *id, const char *arm) {
    const struct offer *offer = &call->offer;
    const size_t count = at_least_one(offer->layout.slots);
    json_t *slate = json_array();
    for (size_t i = 0; i < offer->request.arm_count; i++)
        if (strcmp(offer->arms[i].name, arm) == 0)
            json_array_append_new(slate, json_pack("{ss sf}", "arm", arm, "probability", 1.0));
    for (size_t i = 0; i < offer->request.arm_count && json_array_size(slate) < count; i++)
        if (strcmp(offer->arms[i].name, arm) != 0)
            json_array_append_new(slate, substitute_json(offer->arms[i].name));
    json_t *answer = visit_json(id, offer, slate);
    json_t *chances = json_object_get(answer, "probabilities"); /* a slate's answer has none */
    for (size_t i = 0; chances && i < offer->request.arm_count; i++)
        if (!json_object_get(chances, offer->arms[i].name))
            json_object_set_new(chances, offer->arms[i].name, json_real(0));
    json_object_set_new(answer, "paused", json_true());
    answer_visit(experiment, now, call, id, answer, 0);
}
