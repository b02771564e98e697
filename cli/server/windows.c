/* Closing decisions' windows. */
#include "experiment.h"

#include "quotas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What one transaction does at most, so that requests do not wait long behind it. */
enum { MOST_BYTES_CLOSED = 256 * 1024 };

/* `answer` is the reply to the decision, which names every arm and its probability. */
static void enter_outcome(struct experiment *experiment, const json_t *answer, double reward) {
    bregman_arm arms[MOST_ARMS_OFFERED];
    double chances[MOST_ARMS_OFFERED];
    json_t *all = json_object_get(answer, "probabilities");
    const json_t *drawn = json_object_get(all, json_string_value(json_object_get(answer, "arm")));
    bregman_request request = {.arms = arms};
    size_t chosen = BREGMAN_NOWHERE;
    for (void *at = json_object_iter(all); at && request.arm_count < MOST_ARMS_OFFERED;
         at = json_object_iter_next(all, at), request.arm_count++) {
        arms[request.arm_count] = (bregman_arm){.name = json_object_iter_key(at)};
        chances[request.arm_count] = json_number_value(json_object_iter_value(at));
        if (json_object_iter_value(at) == drawn)
            chosen = request.arm_count;
    }
    bregman_error error;
    library_did(
        experiment,
        bregman_contest_record(experiment->contest, &request, chances, chosen, reward, &error),
        &error);
}

/* Points lie 2% apart, so a billion decisions have under a thousand. */
static void extend_history(struct experiment *experiment) {
    struct tally *tally = &experiment->tally;
    if (tally->closed < tally->next_point)
        return;
    tally->next_point = tally->closed + 1 + tally->closed / 50;
    if (experiment->is_replaying)
        return;
    char *text = json_text(point_json(experiment));
    if (!text)
        store_fail(experiment->store, "out of memory");
    store_write(experiment->store, "INSERT INTO history VALUES (?, ?, ?)", "iis",
                experiment->number, (int64_t)tally->closed, text);
    free(text);
}

void take_closing(struct experiment *experiment, int64_t through, double default_reward) {
    struct store *store = experiment->store;
    struct tally *tally = &experiment->tally;
    sqlite3_stmt *row =
        store_query(store,
                    "SELECT d.position, d.time, d.answer, r.value FROM events d "
                    "LEFT JOIN events r ON r.decision = d.position AND r.kind = 'reward' "
                    "WHERE d.position > ? AND d.position <= ? AND d.kind = 'decision' ORDER BY 1",
                    "ii", (int64_t)tally->closed_through, through);
    while (store_next(store, row)) {
        const bool is_rewarded = sqlite3_column_type(row, 3) != SQLITE_NULL;
        const double reward = is_rewarded ? sqlite3_column_double(row, 3) : default_reward;
        json_t *answer = column_json(store, row, 2);
        enter_outcome(experiment, answer, reward);
        json_decref(answer);
        if (!is_rewarded || experiment->settings.tracks)
            teach(experiment, sqlite3_column_int64(row, 0), reward);
        tally->defaulted += !is_rewarded;
        tally->closed++;
        tally->closed_time = sqlite3_column_double(row, 1);
        experiment->work++;
        extend_history(experiment);
    }
    tally->closed_through = through;
}

static sqlite3_stmt *open_decisions(struct experiment *experiment) {
    return store_query(experiment->store,
                       "SELECT position, clock, length(answer) FROM events "
                       "WHERE position > ? AND position <= ? AND kind = 'decision' ORDER BY 1",
                       "ii", (int64_t)experiment->tally.closed_through,
                       (int64_t)experiment->tally.last);
}

void find_oldest_open(struct experiment *experiment) {
    sqlite3_stmt *row = open_decisions(experiment);
    experiment->oldest_open =
        store_next(experiment->store, row) ? sqlite3_column_double(row, 1) : INFINITY;
}

void close_windows(struct experiment *experiment, struct moment now) {
    const double made_by = now.clock - experiment->settings.window_seconds;
    if (experiment->oldest_open > made_by)
        return;
    int64_t through = experiment->tally.last, bytes = 0;
    experiment->oldest_open = INFINITY;
    for (sqlite3_stmt *row = open_decisions(experiment); store_next(experiment->store, row);) {
        if (sqlite3_column_double(row, 1) > made_by || bytes > MOST_BYTES_CLOSED) {
            through = sqlite3_column_int64(row, 0) - 1;
            experiment->oldest_open = sqlite3_column_double(row, 1);
            break;
        }
        bytes += sqlite3_column_int64(row, 2);
    }
    const double value = experiment->settings.default_reward;
    append_event(experiment, now,
                 (struct event){.kind = "close", .through = through, .value = value});
    take_closing(experiment, through, value);
}
