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

/* The decision's row, with its position, request, answer and clock; or NULL. */
static sqlite3_stmt *find_decision(struct experiment *experiment, const char *id) {
    sqlite3_stmt *row = store_query(
        experiment->store,
        "SELECT position, request, answer, clock FROM events WHERE experiment = ? AND id = ?", "is",
        experiment->number, id);
    return store_next(experiment->store, row) ? row : NULL;
}

static void answer_again(struct store *store, sqlite3_stmt *row, struct call *call) {
    json_t *earlier = column_json(store, row, 1);
    const char *answer = column_text(store, row, 2);
    if (json_equal(earlier, call->json))
        reply_text(call, 200, JSON_TYPE, strdup(answer));
    else
        refuse(call, 409, "the id '%s' was used for another request: use a new one",
               call->offer.request.id);
    json_decref(earlier);
}

static void answer_offer(struct service *service, struct experiment *experiment,
                         struct call *call) {
    const bregman_request *request = &call->offer.request;
    sqlite3_stmt *earlier = request->id ? find_decision(experiment, request->id) : NULL;
    if (earlier) {
        answer_again(&service->store, earlier, call);
        return;
    }
    char made[UUID_SIZE];
    if (!request->id)
        make_id(service->now.time, made);
    bregman_request named = *request;
    const char *id = named.id = request->id ? request->id : made;
    bregman_choice choice;
    bregman_pending_bytes pending;
    if (!take_decision(experiment, service->now.clock, &named, &choice, &pending)) {
        refuse(call, 409, "an experiment has at most %d arms in its life: start another",
               MOST_ARMS_EVER);
        return;
    }
    reply_text(call, 200, JSON_TYPE, answer_text(id, request, &choice));
    if (!call->reply.bytes)
        store_fail(&service->store, "out of memory");
    append_event(experiment, service->now,
                 (struct event){.kind = "decision",
                                .id = id,
                                .request = call->body,
                                .request_size = call->size,
                                .answer = call->reply.bytes,
                                .bytes = pending.bytes,
                                .size = pending.size});
    experiment->oldest_open = fmin(experiment->oldest_open, service->now.clock);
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
    if (!read_body(call) || !has_only(call, call->json, "the body", "id, reward, event"))
        return false;
    const json_t *event = json_object_get(call->json, "event");
    return is_name(call, json_string_value(json_object_get(call->json, "id")), "id") &&
           (!event || json_is_null(event) || is_name(call, json_string_value(event), "event")) &&
           is_number(call, json_object_get(call->json, "reward"), "reward", -LARGEST_NUMBER,
                     LARGEST_NUMBER);
}

static void reply_status(struct call *call, const char *status) {
    reply_json(call, 200, json_pack("{ss}", "status", status));
}

/* A reward without an event's name counts as one more name. */
static void file_reward(struct service *service, struct experiment *experiment,
                        sqlite3_stmt *decision, struct call *call) {
    struct store *store = &service->store;
    struct event event = {.name = json_string_value(json_object_get(call->json, "event")),
                          .decision = sqlite3_column_int64(decision, 0),
                          .value = json_number_value(json_object_get(call->json, "reward"))};
    const double delay = service->now.clock - sqlite3_column_double(decision, 3);
    sqlite3_stmt *earlier =
        store_query(store, "SELECT count(*), total(event IS ?) FROM events WHERE decision = ?",
                    "si", event.name, event.decision);
    if (!store_next(store, earlier) || sqlite3_column_int(earlier, 1) > 0) {
        reply_status(call, "duplicate");
        return;
    }
    if (sqlite3_column_int(earlier, 0) >= MOST_REWARDS) {
        refuse(call, 409, "a decision has at most %d rewards: send fewer, larger ones",
               MOST_REWARDS);
        return;
    }
    event.kind = delay > experiment->settings.horizon_seconds         ? "expired"
                 : event.decision <= experiment->tally.closed_through ? "late"
                                                                      : "reward";
    append_event(experiment, service->now, event);
    take_reward(experiment, event.kind, event.decision, event.value);
    reply_status(call, strcmp(event.kind, "reward") == 0 ? "accepted" : event.kind);
}

void reward(struct service *service, struct call *call) {
    const char *id = json_string_value(json_object_get(call->json, "id"));
    struct experiment *experiment = need_experiment(service, call);
    if (!experiment)
        return;
    sqlite3_stmt *row = find_decision(experiment, id);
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
