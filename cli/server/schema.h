/* The database's tables, and their versions. */
#ifndef BREGMAN_CLI_SERVER_SCHEMA_H
#define BREGMAN_CLI_SERVER_SCHEMA_H

#include "store.h"

/* Refuses another program's file, or a later version. An empty file, for a server, has version 0.
 */
bool check_schema(struct store *store, int *version);
/* Makes or migrates the tables, in one transaction. Only a server does: the rest read any version.
 */
bool upgrade_schema(struct store *store, int version);

#endif
