/* Deleting the events that retain_days lets go. Age goes by the service's clock: the date can be
 * wrong either way, and that clock never runs ahead of the true time. */
#include "experiment.h"

#include <math.h>

/* In one transaction, so that requests do not wait long behind it. */
enum { MOST_FORGOTTEN = 2000 };

/* Only the start of the log goes, so no decision that stays loses its reward or its closing. */
bool forget_old_events(struct experiment *experiment, struct moment now) {
    struct store *store = experiment->store;
    const int64_t origin = origin_of(experiment->number);
    const double made_by = now.clock - experiment->settings.retain_days * 86400;
    if (isinf(made_by))
        return false;
    if (isinf(experiment->oldest_open)) /* visits and late rewards bring no closing */
        experiment->tally.closed_through = experiment->tally.last;
    sqlite3_stmt *row = store_query(
        store, "SELECT position, clock FROM events WHERE position > ? AND position <= ? ORDER BY 1",
        "ii", origin, (int64_t)experiment->tally.closed_through);
    int64_t through = 0, count = 0;
    for (; count < MOST_FORGOTTEN && store_next(store, row); count++) {
        if (sqlite3_column_double(row, 1) > made_by)
            break;
        through = sqlite3_column_int64(row, 0);
    }
    if (count == 0)
        return false;
    if (through > experiment->needless_until)
        save_snapshot(experiment);
    store_write(store, "DELETE FROM events WHERE position > ? AND position <= ?", "ii", origin,
                through);
    store->holds_deleted = true;
    return count == MOST_FORGOTTEN;
}
