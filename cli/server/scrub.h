/* Erasing what deleted rows leave behind.
 *
 * secure_delete zeroes a row where it lies. But old pages last in the -wal file, and a page from
 * which SQLite has moved rows keeps copies of them in its unused middle. VACUUM would stop the
 * server and need as much disk again. So a pass over the file zeroes those middles, a slice at a
 * time. */
#ifndef BREGMAN_CLI_SERVER_SCRUB_H
#define BREGMAN_CLI_SERVER_SCRUB_H

#include "store.h"

/* Call it between transactions. It does the slice that begins at *offset, and moves that on: to 0
 * after the last. Fails the store if another program is using the file, and then changes nothing.
 */
bool scrub_slice(struct store *store, int64_t *offset);

#endif
