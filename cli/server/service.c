/* Group commit. A batch changes the experiments in memory as it writes its events. If the commit
 * fails, those that it touched are thrown away and read from the file again. */
#include "service.h"

#include "messages.h"

#include <math.h>
#include <string.h>

enum { GREATEST_NUMBER = 1 << 22 }; /* of an experiment, whose positions must fit 63 bits */
static const double CHORE_SECONDS = 1, SHORTEST_REST = 0.02;
static const double GRACE_SECONDS = 2;         /* twice the Retry-After of a 503 */
static const double MOST_UNSAVED_SECONDS = 60; /* of the clock, while no window is open */

/* ---- Memory for large messages ---- */

bool hold_bulk(struct vitals *vitals, struct call *call, size_t bytes) {
    release_bulk(vitals, call);
    if (vitals->bulk >= MOST_BULK)
        return refuse(call, 503, "too many large messages are under way: try again");
    vitals->bulk += call->bulk = bytes;
    return true;
}

void release_bulk(struct vitals *vitals, struct call *call) {
    vitals->bulk -= call->bulk;
    call->bulk = 0;
}

/* ---- Experiments ---- */

struct experiment *find_experiment(const struct service *service, const char *name) {
    for (size_t i = 0; i < service->count; i++)
        if (strcmp(service->experiments[i]->name, name) == 0)
            return service->experiments[i];
    return NULL;
}

struct experiment *need_experiment(const struct service *service, struct call *call) {
    struct experiment *experiment = find_experiment(service, call->experiment);
    if (!experiment)
        refuse(call, 404, "there is no experiment '%s': a first decision or PUT makes it",
               call->experiment);
    return experiment;
}

static void insert_experiment(struct service *service, struct experiment *experiment) {
    size_t at = service->count++;
    for (; at > 0 && service->experiments[at - 1]->number > experiment->number; at--)
        service->experiments[at] = service->experiments[at - 1];
    service->experiments[at] = experiment;
}

void remove_experiment(struct service *service, struct experiment *experiment) {
    size_t kept = 0;
    for (size_t i = 0; i < service->count; i++)
        if (service->experiments[i] != experiment)
            service->experiments[kept++] = service->experiments[i];
    service->count = kept;
    free_experiment(experiment);
}

/* A deleted experiment's number is free once it is erased. */
static int64_t least_free_number(struct store *store) {
    int64_t number = 0;
    sqlite3_stmt *row = store_query(store, "SELECT number FROM experiments ORDER BY 1", "");
    while (store_next(store, row) && sqlite3_column_int64(row, 0) == number)
        number++;
    return number;
}

/* The seed depends on the name, or two experiments on one page would draw in step. */
struct experiment *add_experiment(struct service *service, struct call *call) {
    const char *name = call->experiment;
    if (service->count == MOST_EXPERIMENTS) {
        refuse(call, 409,
               "a file holds at most %d experiments: delete one, or start another server",
               MOST_EXPERIMENTS);
        return NULL;
    }
    const int64_t number = least_free_number(&service->store);
    const int64_t seed = (int64_t)(bregman_feature_key(service->seed, name, strlen(name)) >> 16);
    struct experiment *experiment = blank_experiment(&service->store, number, name, seed);
    store_write(&service->store, "INSERT INTO experiments VALUES (?, ?, ?, 0)", "isi", number, name,
                seed);
    if (experiment)
        insert_experiment(service, experiment);
    return experiment;
}

static void drop_touched(struct service *service) {
    for (size_t i = service->count; i-- > 0;)
        if (service->experiments[i]->is_touched)
            remove_experiment(service, service->experiments[i]);
    service->is_loaded = false;
}

static void untouch_all(struct service *service) {
    for (size_t i = 0; i < service->count; i++)
        service->experiments[i]->is_touched = false;
}

/* Whether a gap in the experiments' numbers has events. */
static bool has_orphans(struct store *store) {
    return store_next(
        store, store_query(store,
                           "SELECT 1 FROM (SELECT 0 n UNION SELECT number + 1 FROM experiments) "
                           "WHERE (SELECT experiment FROM events WHERE position > n * ? "
                           "ORDER BY position) NOT IN (SELECT number FROM experiments UNION "
                           "SELECT -1)",
                           "i", origin_of(1)));
}

/* Reads those that are not in memory, and not deleted. */
static bool load_experiments(struct service *service) {
    struct store *store = &service->store;
    if (has_orphans(store))
        store_fail(store, "an experiment is missing: restore a backup");
    sqlite3_stmt *row = store_query(
        store, "SELECT number, name, seed, refused FROM experiments WHERE name NOT GLOB '.*'", "");
    while (store_next(store, row)) {
        const int64_t number = sqlite3_column_int64(row, 0);
        const char *name = column_text(store, row, 1);
        if (find_experiment(service, name))
            continue;
        if (service->count == MOST_EXPERIMENTS || number < 0 || number > GREATEST_NUMBER) {
            store_fail(store, DAMAGED);
            break;
        }
        struct experiment *experiment =
            blank_experiment(store, number, name, sqlite3_column_int64(row, 2));
        if (experiment) {
            insert_experiment(service, experiment);
            experiment->refused = sqlite3_column_int64(row, 3);
            restore_experiment(experiment);
        }
    }
    service->is_loaded = store_commit(store);
    if (service->is_loaded)
        untouch_all(service);
    else
        drop_touched(service);
    return service->is_loaded;
}

/* ---- Batches ---- */

/* The sender of a refused reward gets time to try again. */
static void read_clocks(struct service *service) {
    if (atomic_exchange(&service->vitals.has_refused_reward, false))
        hold_stopwatch(&service->stopwatch, GRACE_SECONDS);
    if (service->stopwatch.seconds < service->durable_clock)
        set_stopwatch(&service->stopwatch, service->durable_clock);
    service->now = (struct moment){seconds_since_1970(), read_stopwatch(&service->stopwatch)};
}

static void save_clock(struct service *service) {
    store_write(&service->store, "UPDATE service SET clock = ?", "f", service->now.clock);
}

static void do_chores(struct service *service) {
    bool needs_clock = service->now.clock > service->durable_clock + MOST_UNSAVED_SECONDS;
    bool has_more = false;
    store_check_place(&service->store);
    for (size_t i = 0; i < service->count; i++) {
        needs_clock |= isfinite(service->experiments[i]->oldest_open);
        has_more = has_more || forget_old_events(service->experiments[i], service->now);
    }
    if (needs_clock)
        save_clock(service);
    service->next_chores = monotonic_seconds() + (has_more ? SHORTEST_REST : CHORE_SECONDS);
}

static void make_change(struct service *service, struct call *call) {
    if (!call->reply.status)
        call->route->change(service, call);
    if (call->reply.status / 100 != 4 || !call->route->counts_refusals)
        return;
    struct experiment *experiment = find_experiment(service, call->experiment);
    if (experiment) {
        experiment->is_touched = true;
        store_write(&service->store, "UPDATE experiments SET refused = ? WHERE number = ?", "ii",
                    ++experiment->refused, experiment->number);
    }
}

/* Windows close last, as a reward in the batch came before now. */
static bool commit_changes(struct service *service, struct call *calls) {
    struct store *store = &service->store;
    read_clocks(service);
    for (struct call *call = calls; call && !store->failed; call = call->next)
        if (call->route->change)
            make_change(service, call);
    for (size_t i = 0; i < service->count; i++)
        close_windows(service->experiments[i], service->now);
    if (monotonic_seconds() >= service->next_chores)
        do_chores(service);
    for (size_t i = 0; i < service->count; i++)
        if (service->experiments[i]->is_touched && is_snapshot_due(service->experiments[i]))
            save_snapshot(service->experiments[i]);
    const bool wrote = store_is_writing(store);
    if (!store_commit(store))
        return false;
    untouch_all(service);
    if (wrote) {
        service->commits++;
        service->durable_clock = service->now.clock;
    }
    if (atomic_exchange(&service->vitals.is_failing, false))
        print_line(stderr, "bregman: %s can be written again", store->path);
    return true;
}

static void refuse_for_store(const struct store *store, struct call *call) {
    refuse(call, 503, "the database failed (%s), and nothing was changed: try again", store->why);
}

static void refuse_changes(struct service *service, struct call *calls) {
    for (struct call *call = calls; call; call = call->next)
        if (call->route->change && !call->is_held)
            refuse_for_store(&service->store, call);
    store_abandon(&service->store);
    set_stopwatch(&service->stopwatch, service->durable_clock);
}

/* A batch that fails costs a replay of the log, so after a failure a trial goes first. It must
 * change something, or SQLite would not write. */
static bool is_worth_trying(struct service *service) {
    if (!service->vitals.is_failing)
        return true;
    if (monotonic_seconds() < service->next_try)
        return false;
    store_be_patient(&service->store, false);
    store_write(&service->store, "UPDATE service SET clock = clock + 1e-6", "");
    const bool is_written = store_commit(&service->store);
    store_be_patient(&service->store, true);
    service->failures += !is_written;
    return is_written;
}

/* A disk may have room for the trial but not for a batch. Those then get a tenth of the time. */
static void undo_batch(struct service *service, struct call *calls, double began) {
    struct store *store = &service->store;
    const bool passed_trial = atomic_exchange(&service->vitals.is_failing, true);
    const bool should_wait = passed_trial && store->blames_disk;
    if (!passed_trial)
        print_line(stderr, "bregman: %s: %s; answering 503", store->path, store->why);
    service->failures++;
    refuse_changes(service, calls);
    drop_touched(service);
    load_experiments(service);
    if (should_wait)
        service->next_try = began + 10 * (monotonic_seconds() - began);
}

static double seconds_to_rest(const struct service *service) {
    if (service->vitals.is_failing)
        return CHORE_SECONDS;
    double rest = fmin(service->next_chores - monotonic_seconds(), TICK_SECONDS);
    for (size_t i = 0; i < service->count; i++) {
        const struct experiment *experiment = service->experiments[i];
        const double left =
            experiment->oldest_open + experiment->settings.window_seconds - service->now.clock;
        rest = fmin(rest, left > 0 ? fmax(left, SHORTEST_REST) : 0);
    }
    return rest;
}

/* A reply stays in memory until its client has taken it. */
static void show(struct service *service, struct call *call) {
    if (call->route->is_bulky && !hold_bulk(&service->vitals, call, 0))
        return;
    if (!service->store.failed)
        call->route->show(service, call);
    if (service->store.failed)
        refuse_for_store(&service->store, call);
    else if (call->reply.size > MOST_JSON_BYTES)
        hold_bulk(&service->vitals, call, call->reply.size);
}

double serve_batch(struct service *service, struct call *calls) {
    struct store *store = &service->store;
    const double began = monotonic_seconds();
    const bool is_loaded = service->is_loaded || load_experiments(service);
    if (is_loaded && !is_worth_trying(service))
        refuse_changes(service, calls);
    else if (!is_loaded || !commit_changes(service, calls))
        undo_batch(service, calls, began);
    for (struct call *call = calls; call; call = call->next)
        if (call->route->show)
            show(service, call);
    store_abandon(store); /* ends the reading */
    const double until_erasing = erase_deleted(service);
    hold_deletions(service, calls);
    return fmin(seconds_to_rest(service), until_erasing);
}

/* ---- Starting and stopping ---- */

bool open_service(struct service *service, const char *path, uint64_t seed, problem *failure) {
    struct store *store = &service->store;
    service->seed = seed;
    if (!store_open(store, path, true, failure))
        return false;
    sqlite3_stmt *row = store_query(store, "SELECT clock FROM service", "");
    if (store_next(store, row))
        service->durable_clock = sqlite3_column_double(row, 0);
    resume_erasure(service);
    load_experiments(service);
    for (size_t i = 0; i < service->count; i++)
        service->durable_clock = fmax(service->durable_clock, service->experiments[i]->tally.clock);
    set_stopwatch(&service->stopwatch, service->durable_clock);
    return store_succeeded(store, failure);
}

/* The snapshots only speed up the next start, so it does not matter if they fail. */
void close_service(struct service *service) {
    if (service->is_loaded) {
        read_clocks(service);
        save_clock(service);
        for (size_t i = 0; i < service->count; i++)
            if (service->experiments[i]->work > 0)
                save_snapshot(service->experiments[i]);
        store_commit(&service->store);
    }
    for (size_t i = 0; i < service->count; i++)
        free_experiment(service->experiments[i]);
    store_close(&service->store);
}
