/* DELETE, and the erasure of all that is deleted.
 *
 * One commit deletes an experiment: it replaces the name by a dot and the number, which no request
 * can name. Between later batches its rows go, a slice at a time, and then the file is scrubbed.
 * The nameless row goes last, so a restart finds what is left to do. The reply is held until then.
 */
#include "service.h"

#include <math.h>

enum { MOST_ROWS_ERASED = 500, MOST_BYTES_ERASED = 1024 * 1024 }; /* in one transaction */
enum { PAGES_BETWEEN_CHECKPOINTS = 1000 };                        /* as SQLite has it */
static const double RETRY_SECONDS = 0.1, LONGEST_REST = 1, PATIENT_SECONDS = 5;
/* The rest after a step, as a multiple of its time. Nobody waits for retention's passes. */
static const double REST_WHILE_DELETING = 1, REST_OTHERWISE = 50;

#define NAMELESS "(SELECT number FROM experiments WHERE name GLOB '.*')"

void delete_experiment(struct service *service, struct call *call) {
    struct experiment *experiment = need_experiment(service, call);
    if (!experiment)
        return;
    store_write(&service->store,
                "UPDATE experiments SET name = '.' || number, seed = 0, refused = 0 "
                "WHERE number = ?",
                "i", experiment->number);
    remove_experiment(service, experiment);
    service->erasure = (struct erasure){.stage = DROPPING_ROWS, .is_awaited = true};
    reply_json(call, 200, json_pack("{ss}", "status", "deleted"));
}

/* A crash may have come between a deletion and its erasure, which for retention leaves no sign. */
void resume_erasure(struct service *service) {
    struct store *store = &service->store;
    if (store_next(store, store_query(store, "SELECT 1 FROM " NAMELESS, "")))
        service->erasure = (struct erasure){.stage = DROPPING_ROWS, .is_awaited = true};
    else
        service->erasure = (struct erasure){.stage = SCRUBBING};
}

/* Returns whether there were any. */
static bool erase_events(struct store *store, int64_t number) {
    sqlite3_stmt *row = store_query(
        store,
        "SELECT position, ifnull(length(request), 0) + ifnull(length(answer), 0) + "
        "ifnull(length(bytes), 0) FROM events WHERE position > ? AND position < ? ORDER BY 1",
        "ii", origin_of(number), origin_of(number + 1));
    int64_t through = 0, count = 0, bytes = 0;
    for (; count < MOST_ROWS_ERASED && bytes < MOST_BYTES_ERASED && store_next(store, row);
         count++) {
        through = sqlite3_column_int64(row, 0);
        bytes += sqlite3_column_int64(row, 1);
    }
    sqlite3_reset(row);
    if (count > 0)
        store_write(store, "DELETE FROM events WHERE position > ? AND position <= ?", "ii",
                    origin_of(number), through);
    return count > 0;
}

/* Likewise. They can outlast their events. */
static bool erase_units(struct store *store, int64_t number) {
    store_write(store,
                "DELETE FROM units WHERE decision IN "
                "(SELECT decision FROM units WHERE experiment = ? LIMIT ?)",
                "ii", number, (int64_t)MOST_ROWS_ERASED);
    return sqlite3_changes(store->db) > 0;
}

/* Returns the stage that follows, if it is committed. */
static enum erasure_stage erase_rows(struct store *store) {
    for (sqlite3_stmt *row = store_query(store, "SELECT * FROM " NAMELESS, "");
         store_next(store, row);)
        if (erase_events(store, sqlite3_column_int64(row, 0)) ||
            erase_units(store, sqlite3_column_int64(row, 0)))
            return DROPPING_ROWS;
    store_write(store, "DELETE FROM snapshots WHERE experiment IN " NAMELESS, "");
    store_write(store, "DELETE FROM history WHERE experiment IN " NAMELESS, "");
    return SCRUBBING;
}

static enum erasure_stage take_step(struct store *store, struct erasure *erasure) {
    if (erasure->stage == DROPPING_ROWS)
        return erase_rows(store);
    if (!scrub_slice(store, &erasure->scrub) || erasure->scrub.done > 0)
        return SCRUBBING;
    if (erasure->is_awaited)
        store_write(store, "DELETE FROM experiments WHERE number IN " NAMELESS, "");
    return RESTING;
}

/* A step that fails changes nothing, and is tried again. */
double erase_deleted(struct service *service) {
    struct store *store = &service->store;
    struct erasure *erasure = &service->erasure;
    const double began = monotonic_seconds();
    if (service->vitals.is_failing || (erasure->stage == RESTING && !store->holds_deleted))
        return INFINITY;
    if (began < erasure->next_step)
        return erasure->next_step - began;
    if (erasure->stage == RESTING) {
        erasure->stage = SCRUBBING;
        store->holds_deleted = false;
    }
    store_be_patient(store, false);
    const enum erasure_stage next = take_step(store, erasure);
    const bool is_done = store_commit(store);
    store_abandon(store);
    store_be_patient(store, true);
    /* Retention's passes are too slow to hold up checkpoints, but one follows another. */
    sqlite3_wal_autocheckpoint(
        store->db, erasure->is_awaited && erasure->scrub.done > 0 ? 0 : PAGES_BETWEEN_CHECKPOINTS);
    const double now = monotonic_seconds();
    const double rest =
        (now - began) * (erasure->is_awaited ? REST_WHILE_DELETING : REST_OTHERWISE);
    erasure->next_step = now + fmin(is_done ? rest : fmax(rest, RETRY_SECONDS), LONGEST_REST);
    if (is_done) {
        erasure->stage = next;
        erasure->is_awaited &= next != RESTING;
        erasure->stuck_since = 0;
    } else if (erasure->stuck_since == 0) {
        erasure->stuck_since = now;
    }
    return erasure->next_step - now;
}

/* A 404 waits too, as it may answer the retry of a DELETE that a crash cut short. */
void hold_deletions(struct service *service, struct call *calls) {
    const struct erasure *erasure = &service->erasure;
    const bool gives_up =
        service->vitals.is_stopping || service->vitals.is_failing ||
        (erasure->stuck_since > 0 && monotonic_seconds() > erasure->stuck_since + PATIENT_SECONDS);
    for (struct call *call = calls; call; call = call->next) {
        if (call->route->change != delete_experiment || call->reply.status == 503)
            continue;
        call->is_held = erasure->is_awaited && !gives_up;
        if (erasure->is_awaited && gives_up)
            reply_json(call, 202,
                       json_pack("{ss ss}", "status", "erasing", "cause",
                                 service->vitals.is_stopping ? "the server is stopping"
                                                             : service->store.why));
    }
}
