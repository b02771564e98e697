/* The calls that write to the log. If the store fails, the service replaces their replies. */
#include "service.h"

#include "answer.h"
#include "fields.h"
#include "spelling.h"

#include <bregman/host.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void change_settings(struct service *service, struct experiment *experiment,
                            struct settings settings) {
    char *text = json_text(settings_json(&settings));
    if (!text)
        store_fail(&service->store, "out of memory");
    append_event(experiment, service->now,
                 (struct event){
                     .kind = "settings", .request = text, .request_size = text ? strlen(text) : 0});
    take_settings(experiment, settings);
    free(text);
}

static struct experiment *find_or_add(struct service *service, struct call *call) {
    struct experiment *experiment = find_experiment(service, call->experiment);
    if (!experiment && (experiment = add_experiment(service, call)))
        change_settings(service, experiment, DEFAULT_SETTINGS);
    return service->store.failed ? NULL : experiment;
}

/* ---- Decisions ---- */

enum { ROW_REQUEST = DECISION_SLOTS + 1, ROW_IS_VISIT, ROW_VISITED };

/* The row of the decision or visit that has this id, with those columns too; or NULL. */
static sqlite3_stmt *find_id(struct experiment *experiment, const char *id) {
    sqlite3_stmt *row =
        store_query(experiment->store,
                    "SELECT " DECISION_COLUMNS ", request, kind = 'visit', decision "
                    "FROM events d WHERE experiment = ? AND id = ?",
                    "is", experiment->number, id);
    return store_next(experiment->store, row) ? row : NULL;
}

static void answer_again(struct store *store, sqlite3_stmt *row, struct call *call) {
    json_t *earlier = column_json(store, row, ROW_REQUEST);
    if (!json_equal(earlier, call->json))
        refuse(call, 409, "the id '%s' was used for another request: use a new one",
               call->offer.request.id);
    else if (call->offer.layout.slots > 0)
        reply_json(call, 200, brief_answer(column_json(store, row, DECISION_ANSWER)));
    else
        reply_text(call, 200, JSON_TYPE, strdup(column_text(store, row, DECISION_ANSWER)));
    json_decref(earlier);
}

static void make_decision(struct service *service, struct experiment *experiment, struct call *call,
                          const char *id) {
    struct offer offer = call->offer;
    offer.request.id = id;
    bregman_slate slate;
    const bregman_pending_bytes *pending = NULL;
    if (!take_decision(experiment, service->now.clock, &offer, &slate, &pending)) {
        refuse(call, 409, "an experiment has at most %d arms in its life: start another",
               MOST_ARMS_EVER);
        return;
    }
    reply_text(call, 200, JSON_TYPE, answer_text(id, &offer, &slate, false));
    struct event event = {.kind = "decision",
                          .id = id,
                          .request = call->body,
                          .request_size = call->size,
                          .answer = call->reply.bytes,
                          .bytes = pending->bytes,
                          .size = pending->size,
                          .slots = offer.layout.slots};
    char *in_full = NULL, *joined = NULL;
    if (event.slots > 0) {
        event.answer = in_full = answer_text(id, &offer, &slate, true);
        event.bytes = joined = join_pending(pending, slate.slots, &event.size);
    }
    if (!call->reply.bytes || !event.answer || !event.bytes)
        store_fail(&service->store, "out of memory");
    append_event(experiment, service->now, event);
    free(in_full);
    free(joined);
    if (offer.unit)
        remember_unit(experiment, &offer, &slate);
    experiment->oldest_open = fmin(experiment->oldest_open, service->now.clock);
}

static void answer_offer(struct service *service, struct experiment *experiment,
                         struct call *call) {
    const char *id = call->offer.request.id;
    sqlite3_stmt *earlier = id ? find_id(experiment, id) : NULL;
    if (earlier) {
        answer_again(&service->store, earlier, call);
        return;
    }
    char made[UUID_SIZE];
    if (!id) {
        make_id(service->now.time, made);
        id = made;
    }
    const char *paused = arm_named(&experiment->settings.paused, experiment->learner);
    if (paused)
        answer_paused(experiment, service->now, call, id, paused);
    else if (!call->offer.unit || !answer_known_unit(experiment, service->now, call, id))
        make_decision(service, experiment, call, id);
}

void decide(struct service *service, struct call *call) {
    struct experiment *experiment = find_or_add(service, call);
    json_t *sent = NULL;
    if (!experiment ||
        (!bregman_reading_of(experiment->learner)->as_written && !normalise_offer(call, &sent)))
        return;
    answer_offer(service, experiment, call);
    respell_reply(call, sent);
}

/* ---- Rewards ---- */

bool check_reward(struct call *call) {
    if (!read_body(call) || !has_only(call, call->json, "the body", "id, reward, event, slot"))
        return false;
    return is_name(call, json_string_value(json_object_get(call->json, "id")), "id") &&
           may_be_name(call, "event") && may_be_count(call, "slot", 0, BREGMAN_MOST_SLOTS - 1) &&
           is_number(call, json_object_get(call->json, "reward"), "reward", -LARGEST_NUMBER,
                     LARGEST_NUMBER);
}

static void reply_status(struct call *call, const char *status) {
    reply_json(call, 200, json_pack("{ss}", "status", status));
}

static bool has_slot(struct call *call, int slots) {
    const json_t *slot = optional(call, "slot");
    if (slots == 0)
        return json_number_value(slot) == 0 ||
               refuse(call, 400, "this id's decision is no slate: leave out slot");
    return (slot && json_number_value(slot) < slots) ||
           refuse(call, 400, "this id's decision is a slate: give a slot from 0 to %d", slots - 1);
}

static bool is_uncounted(struct store *store, sqlite3_stmt *visit, size_t slot) {
    json_t *answer = column_json(store, visit, DECISION_ANSWER);
    const bool is_substitute = json_object_get(slot_in(answer, slot), "substitute");
    json_decref(answer);
    return is_substitute || sqlite3_column_int64(visit, ROW_VISITED) == 0;
}

static const char *kind_of_reward(const struct experiment *experiment, sqlite3_stmt *decision,
                                  double clock) {
    if (!decision || clock - sqlite3_column_double(decision, DECISION_CLOCK) >
                         experiment->settings.horizon_seconds)
        return "expired";
    return sqlite3_column_int64(decision, DECISION_POSITION) <= experiment->tally.closed_through
               ? "late"
               : "reward";
}

/* A reward without an event's name counts as one more name. */
static void file_reward(struct service *service, struct experiment *experiment, sqlite3_stmt *row,
                        struct call *call) {
    struct store *store = &service->store;
    const bool is_visit = sqlite3_column_int(row, ROW_IS_VISIT);
    struct event event = {.name = json_string_value(optional(call, "event")),
                          .visit = sqlite3_column_int64(row, DECISION_POSITION),
                          .decision =
                              sqlite3_column_int64(row, is_visit ? ROW_VISITED : DECISION_POSITION),
                          .slot = (size_t)json_number_value(optional(call, "slot")),
                          .value = json_number_value(optional(call, "reward"))};
    if (!has_slot(call, sqlite3_column_int(row, DECISION_SLOTS)))
        return;
    if (is_visit && is_uncounted(store, row, event.slot)) {
        reply_status(call, "ignored");
        return;
    }
    const struct receipt receipt = {experiment->tally.last + 1, event.decision, service->now.clock,
                                    event.value, event.slot};
    sqlite3_stmt *decision = is_visit ? decision_at(store, event.decision) : row;
    struct earnings earned = {0};
    if (decision)
        read_earnings(store, decision, receipt.position, &earned);
    const double before = event.slot < earned.slots ? earned.of[event.slot] : NAN;
    event.kind = kind_of_reward(experiment, decision, receipt.clock);
    event.total = strcmp(event.kind, "expired") == 0 ? before : plus(before, event.value);
    if (!append_event(experiment, service->now, event)) {
        reply_status(call, "duplicate");
        return;
    }
    take_reward(experiment, event.kind, receipt, decision, &earned);
    reply_status(call, strcmp(event.kind, "reward") == 0 ? "accepted" : event.kind);
}

void reward(struct service *service, struct call *call) {
    const char *id = json_string_value(json_object_get(call->json, "id"));
    struct experiment *experiment = need_experiment(service, call);
    if (!experiment)
        return;
    sqlite3_stmt *row = find_id(experiment, id);
    if (row)
        file_reward(service, experiment, row, call);
    else
        refuse(call, 404, "no decision has the id '%s'", id);
}

/* ---- Settings and models ---- */

static bool may_change(struct call *call, const struct experiment *experiment,
                       const struct settings *to) {
    const struct settings *from = &experiment->settings;
    const bool has_decided = experiment->tally.decisions > 0;
    if (has_decided && (to->low != from->low || to->high != from->high))
        return refuse(call, 409, "the range is fixed by the first decision: use a new experiment");
    if (has_decided && to->reward_cap != from->reward_cap)
        return refuse(call, 409, "reward_cap is fixed by the first decision: use a new experiment");
    if (to->tracks != from->tracks && (has_decided || experiment->tally.model_at))
        return refuse(call, 409,
                      "another rule would lose what has been learned: use a new experiment");
    return true;
}

void put_settings(struct service *service, struct call *call) {
    struct experiment *experiment = find_experiment(service, call->experiment);
    const struct settings settings =
        changed_settings(experiment ? experiment->settings : DEFAULT_SETTINGS, call->json);
    if (experiment && !may_change(call, experiment, &settings))
        return;
    if (settings.default_reward < settings.low || settings.default_reward > settings.high) {
        refuse(call, 400, "default_reward is %.15g, but must lie in the range %.15g to %.15g",
               settings.default_reward, settings.low, settings.high);
        return;
    }
    if (settings.reward_cap <= settings.low) {
        refuse(call, 400, "reward_cap is %.15g, but must lie above the range's low end, %.15g",
               settings.reward_cap, settings.low);
        return;
    }
    if (!experiment && !(experiment = add_experiment(service, call)))
        return;
    change_settings(service, experiment, settings);
    reply_json(call, 200, settings_json(&settings));
}

static bool can_serve(struct call *call, const bregman_model *model) {
    const char *rule = bregman_option_value(model, "rule");
    if (strcmp(rule, "auto") != 0 && strcmp(rule, "tracking") != 0)
        return refuse(call, 400, "the model's rule is %s, but must be auto or tracking", rule);
    if (bregman_option_value(model, "window") || bregman_option_value(model, "delay"))
        return refuse(call, 400, "the model has a --window or --delay of its own: leave it out");
    return true;
}

void put_model(struct service *service, struct call *call) {
    bregman_model *model = NULL;
    bregman_error error;
    const bregman_status status =
        bregman_from_bytes(call->body, call->size, "bandit", NULL, NULL, &model, &error);
    if (status != BREGMAN_OK) {
        refuse(call, status == BREGMAN_NO_MEMORY ? 503 : 400, "the body is no saved policy: %s",
               error.message);
        return;
    }
    struct experiment *experiment = can_serve(call, model) ? find_or_add(service, call) : NULL;
    if (!experiment) {
        bregman_destroy(model);
        return;
    }
    append_event(experiment, service->now,
                 (struct event){.kind = "model", .bytes = call->body, .size = call->size});
    take_model(experiment, model);
    reply_json(call, 200, settings_json(&experiment->settings));
}
