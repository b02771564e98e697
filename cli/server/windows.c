/* Closing decisions' windows. */
#include "experiment.h"

#include <math.h>
#include <stdlib.h>

/* What one transaction does at most, so that requests do not wait long behind it. */
enum { MOST_BYTES_CLOSED = 256 * 1024 };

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
                    "SELECT " DECISION_COLUMNS " FROM events d "
                    "WHERE d.position > ? AND d.position <= ? AND d.kind = 'decision' ORDER BY 1",
                    "ii", (int64_t)tally->closed_through, through);
    tell_age(experiment, tally->clock);
    while (store_next(store, row)) {
        settle(experiment, row, default_reward);
        tally->closed++;
        tally->closed_time = sqlite3_column_double(row, DECISION_TIME);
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
