/* Erasing what deleted rows leave behind.
 *
 * secure_delete zeroes a row where it lies. But old pages last in the -wal file, and a page from
 * which SQLite has moved rows keeps copies of them in its unused middle. VACUUM would stop the
 * server and need as much disk again. So a pass over the file zeroes those middles, a slice at a
 * time. */
#ifndef BREGMAN_CLI_SERVER_SCRUB_H
#define BREGMAN_CLI_SERVER_SCRUB_H

#include "store.h"

enum { MOST_CHANGED_PAGES = 16384 };

/* A pass. All zeros is one that has not begun. */
struct scrub {
    int64_t done; /* pages */
    int64_t changed_count;
    uint32_t changed[MOST_CHANGED_PAGES]; /* of those, the ones to do again */
};

/* Does the next slice, between transactions. After the last, `done` is 0 again. Fails the store if
 * another program is using the file. It finds what has changed since the last slice in the -wal
 * file, so a checkpoint between the two can make it miss a copy. */
bool scrub_slice(struct store *store, struct scrub *scrub);

#endif
