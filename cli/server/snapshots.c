/* Saving an experiment, and restoring it from its snapshot and the events since. */
#include "experiment.h"

#include "answer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EVENTS_BETWEEN_SNAPSHOTS = 10000 };

/* For json_pack with an empty `ref`, and for json_unpack with &. */
#define STATE_FORMAT "{so sI sI sI sI sI sI sI sI sI sI sI sI sf sf sf}"
#define TALLY_FIELDS(ref, tally)                                                                   \
    "last", ref(tally).last, "closed_through", ref(tally).closed_through, "model_at",              \
        ref(tally).model_at, "decisions", ref(tally).decisions, "rewards", ref(tally).rewards,     \
        "late", ref(tally).late, "closed", ref(tally).closed, "defaulted", ref(tally).defaulted,   \
        "further", ref(tally).further, "next_point", ref(tally).next_point, "heard_through",       \
        ref(tally).heard_through, "told_through", ref(tally).told_through, "clock",                \
        ref(tally).clock, "began", ref(tally).began, "closed_time", ref(tally).closed_time

struct experiment *blank_experiment(struct store *store, int64_t number, const char *name,
                                    int64_t seed) {
    struct experiment *experiment = malloc(sizeof *experiment);
    if (!experiment) {
        store_fail(store, "out of memory");
        return NULL;
    }
    *experiment = (struct experiment){
        .store = store,
        .number = number,
        .seed = seed,
        .tally = {.last = origin_of(number), .closed_through = origin_of(number)},
        .oldest_open = INFINITY,
        .is_touched = true};
    snprintf(experiment->name, sizeof experiment->name, "%s", name);
    return experiment;
}

void free_experiment(struct experiment *experiment) {
    if (!experiment)
        return;
    bregman_destroy(experiment->learner);
    bregman_contest_destroy(experiment->contest);
    free(experiment);
}

/* A large model is saved less often, so that snapshots never outweigh the log. */
bool is_snapshot_due(const struct experiment *experiment) {
    return experiment->work >= EVENTS_BETWEEN_SNAPSHOTS + experiment->snapshot_size / 64;
}

static void note_snapshot(struct experiment *experiment, size_t size) {
    experiment->work = 0;
    experiment->snapshot_size = size;
    experiment->needless_until = experiment->tally.closed_through;
}

void save_snapshot(struct experiment *experiment) {
    const void *learner = NULL, *contest = NULL;
    size_t learner_size = 0, contest_size = 0;
    experiment->is_touched = true;
    if (experiment->store->failed ||
        !library_did(experiment, bregman_to_bytes(experiment->learner, &learner, &learner_size,
                                                  &experiment->error)) ||
        !library_did(experiment, bregman_contest_to_bytes(experiment->contest, &contest,
                                                          &contest_size, &experiment->error)))
        return;
    char *text = json_text(json_pack(STATE_FORMAT, "settings", settings_json(&experiment->settings),
                                     TALLY_FIELDS(, experiment->tally)));
    if (!text)
        store_fail(experiment->store, "out of memory");
    store_write(experiment->store, "REPLACE INTO snapshots VALUES (?, ?, ?, ?)", "isbb",
                experiment->number, text, learner, learner_size, contest, contest_size);
    free(text);
    note_snapshot(experiment, learner_size + contest_size);
}

static size_t column_size(sqlite3_stmt *row, int column) {
    return (size_t)sqlite3_column_bytes(row, column);
}

static bregman_model *column_model(struct experiment *experiment, sqlite3_stmt *row, int column) {
    const void *bytes = sqlite3_column_blob(row, column);
    bregman_model *model = NULL;
    library_did(experiment, bregman_from_bytes(bytes, column_size(row, column), "bandit", NULL,
                                               NULL, &model, &experiment->error));
    return model;
}

/* Version 1 did not note when an experiment began, so its oldest event stands for that. Its
 * learner heard each reward at once, unless the rule was tracking. */
static void complete_version_1(struct experiment *experiment, json_t *state) {
    sqlite3_stmt *row =
        store_query(experiment->store,
                    "SELECT clock FROM events WHERE position > ? AND position < ? "
                    "AND kind = 'decision' ORDER BY position",
                    "ii", origin_of(experiment->number), origin_of(experiment->number + 1));
    const double began = store_next(experiment->store, row)
                             ? sqlite3_column_double(row, 0)
                             : json_number_value(json_object_get(state, "clock"));
    const bool held = changed_settings(DEFAULT_SETTINGS, json_object_get(state, "settings")).tracks;
    const json_int_t heard = held ? 0 : json_integer_value(json_object_get(state, "last"));
    if (json_object_set_new(state, "began", json_real(began)) ||
        json_object_set_new(state, "heard_through", json_integer(heard)) ||
        json_object_set_new(state, "told_through", json_integer(0)) ||
        json_object_set_new(state, "further", json_integer(0)))
        store_fail(experiment->store, "out of memory");
}

/* It also stored late rewards without counting them. The new snapshot marks this as done. */
static void count_version_1_late_rewards(struct experiment *experiment) {
    sqlite3_stmt *row =
        store_query(experiment->store,
                    "SELECT position, decision, clock, value FROM events r WHERE position > ? AND "
                    "position <= ? "
                    "AND kind = 'late' AND EXISTS (SELECT 1 FROM events WHERE position = "
                    "r.decision) ORDER BY 1",
                    "ii", origin_of(experiment->number), (int64_t)experiment->tally.last);
    while (store_next(experiment->store, row)) {
        experiment->tally.late--; /* which has it already */
        replay_reward(experiment, "late",
                      (struct receipt){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                       sqlite3_column_double(row, 2), sqlite3_column_double(row, 3),
                                       0});
    }
    save_snapshot(experiment);
}

static void load_snapshot(struct experiment *experiment) {
    struct store *store = experiment->store;
    sqlite3_stmt *row =
        store_query(store, "SELECT state, learner, contest FROM snapshots WHERE experiment = ?",
                    "i", experiment->number);
    if (!store_next(store, row))
        return;
    json_t *state = column_json_with_integers(store, row, 0), *settings = NULL;
    const bool is_version_1 = json_is_object(state) && !json_object_get(state, "began");
    if (is_version_1)
        complete_version_1(experiment, state);
    if (json_unpack(state, STATE_FORMAT, "settings", &settings, TALLY_FIELDS(&, experiment->tally)))
        store_fail(store, DAMAGED);
    experiment->settings = changed_settings(DEFAULT_SETTINGS, settings);
    json_decref(state);
    experiment->learner = column_model(experiment, row, 1);
    const void *bytes = sqlite3_column_blob(row, 2);
    library_did(experiment, bregman_contest_from_bytes(bytes, column_size(row, 2),
                                                       &experiment->contest, &experiment->error));
    note_snapshot(experiment, column_size(row, 1) + column_size(row, 2));
    if (is_version_1)
        count_version_1_late_rewards(experiment);
}

/* The columns of the query in restore_experiment. */
enum { POSITION, KIND, CLOCK, REQUEST, ANSWER, BYTES, DECISION, THROUGH, VALUE, SLOT };

static void replay_decision(struct experiment *experiment, sqlite3_stmt *row) {
    json_t *body = column_json(experiment->store, row, REQUEST);
    json_t *answer = column_json(experiment->store, row, ANSWER);
    struct offer offer = {0};
    const bool is_read = read_offer(&offer, body, NULL) == BREGMAN_OK;
    offer.request.id = json_string_value(json_object_get(answer, "id"));
    const char *arms[BREGMAN_MOST_SLOTS];
    bool is_whole = is_read && offer.layout.slots <= BREGMAN_MOST_SLOTS;
    for (size_t slot = 0; is_whole && slot < at_least_one(offer.layout.slots); slot++)
        is_whole = (arms[slot] = arm_in(answer, slot)) != NULL;
    offer.layout.replay = arms;
    const bregman_pending_bytes *pending = NULL;
    if (!is_whole ||
        !take_decision(experiment, experiment->tally.clock, &offer, &(bregman_slate){0}, &pending))
        store_fail(experiment->store, is_read ? DAMAGED : "out of memory");
    free_offer(&offer);
    json_decref(body);
    json_decref(answer);
}

static void replay_event(struct experiment *experiment, sqlite3_stmt *row) {
    const char *kind = column_text(experiment->store, row, KIND);
    const double value = sqlite3_column_double(row, VALUE);
    pass_event(experiment, sqlite3_column_double(row, CLOCK),
               column_size(row, REQUEST) + column_size(row, BYTES));
    if (sqlite3_column_int64(row, POSITION) != experiment->tally.last ||
        (!experiment->learner && strcmp(kind, "settings") != 0)) {
        store_fail(experiment->store, DAMAGED);
    } else if (strcmp(kind, "settings") == 0) {
        json_t *settings = column_json(experiment->store, row, REQUEST);
        take_settings(experiment, changed_settings(DEFAULT_SETTINGS, settings));
        json_decref(settings);
    } else if (strcmp(kind, "model") == 0) {
        bregman_model *model = column_model(experiment, row, BYTES);
        if (model)
            take_model(experiment, model);
    } else if (strcmp(kind, "decision") == 0) {
        replay_decision(experiment, row);
    } else if (strcmp(kind, "close") == 0) {
        take_closing(experiment, sqlite3_column_int64(row, THROUGH), value);
    } else if (strcmp(kind, "visit") != 0) {
        replay_reward(experiment, kind,
                      (struct receipt){experiment->tally.last, sqlite3_column_int64(row, DECISION),
                                       experiment->tally.clock, value,
                                       (size_t)sqlite3_column_int64(row, SLOT)});
    }
}

void restore_experiment(struct experiment *experiment) {
    struct store *store = experiment->store;
    load_snapshot(experiment);
    sqlite3_stmt *row = store_query(
        store,
        "SELECT position, kind, clock, request, answer, bytes, decision, through, value, slot "
        "FROM events WHERE position > ? AND position < ? ORDER BY 1",
        "ii", (int64_t)experiment->tally.last, origin_of(experiment->number + 1));
    experiment->is_replaying = true;
    while (store_next(store, row))
        replay_event(experiment, row);
    experiment->is_replaying = false;
    if (!experiment->learner)
        store_fail(store, DAMAGED);
    find_oldest_open(experiment);
}
