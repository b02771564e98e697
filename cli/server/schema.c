/* docs/server-reference.md describes the tables. */
#include "schema.h"

enum { APPLICATION_ID = 0x42726567, SCHEMA_VERSION = 2 }; /* "Breg" */

/* What version 2 adds, but for columns. */
#define ADDITIONS                                                                                  \
    "CREATE UNIQUE INDEX rewards ON events (visit, slot, ifnull(event, '')) "                      \
    "WHERE visit IS NOT NULL;\n"                                                                   \
    "CREATE INDEX earnings ON events (decision, slot) WHERE decision IS NOT NULL;\n"               \
    "CREATE INDEX closings ON events (through) WHERE through IS NOT NULL;\n"                       \
    "CREATE TABLE units (\n"                                                                       \
    "  decision INTEGER PRIMARY KEY, experiment INTEGER NOT NULL,\n"                               \
    "  digest INTEGER NOT NULL, answer TEXT NOT NULL);\n"                                          \
    "CREATE UNIQUE INDEX digests ON units (experiment, digest);\n"

static const char SCHEMA[] =
    "CREATE TABLE service (clock REAL NOT NULL); -- seconds for which windows have run\n"
    "INSERT INTO service VALUES (0);\n"
    "CREATE TABLE experiments (\n"
    "  number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,\n"
    "  seed INTEGER NOT NULL, refused INTEGER NOT NULL);\n"
    "CREATE TABLE events (\n"
    "  position INTEGER PRIMARY KEY, -- experiment * 2^40 + 1, 2, 3, ...\n"
    "  experiment INTEGER NOT NULL,\n"
    "  kind TEXT NOT NULL, -- settings, model, decision, visit, reward, late, expired or close\n"
    "  time REAL NOT NULL, clock REAL NOT NULL, -- since 1970, and by the service's clock\n"
    "  id TEXT, request TEXT, answer TEXT, -- a decision's or visit's; settings are a request too\n"
    "  bytes BLOB, -- a model, or what the learner needs to learn from a decision\n"
    "  decision INTEGER, -- the position of the one that is rewarded or visited\n"
    "  through INTEGER, -- the last position that is closed\n"
    "  value REAL, -- the reward, or on closing the default\n"
    "  event TEXT, -- tells a reward from others for the same id and slot\n"
    "  visit INTEGER, -- the position of the decision or visit that has this id\n"
    "  slot INTEGER, total REAL, -- which is rewarded, and what it has earned so far\n"
    "  slots INTEGER -- of a slate\n"
    ");\n"
    "CREATE UNIQUE INDEX decisions ON events (experiment, id) WHERE id IS NOT "
    "NULL;\n" ADDITIONS "CREATE TABLE snapshots (\n"
    "  experiment INTEGER PRIMARY KEY, state TEXT NOT NULL,\n"
    "  learner BLOB NOT NULL, contest BLOB NOT NULL);\n"
    "CREATE TABLE history (\n"
    "  experiment INTEGER NOT NULL, closed INTEGER NOT NULL, point TEXT NOT NULL,\n"
    "  PRIMARY KEY (experiment, closed));\n";

static const char FROM_VERSION_1[] =
    "ALTER TABLE events ADD event TEXT; ALTER TABLE events ADD visit INTEGER;"
    "ALTER TABLE events ADD slot INTEGER; ALTER TABLE events ADD total REAL;"
    "ALTER TABLE events ADD slots INTEGER; DROP INDEX rewards;"
    "UPDATE events SET visit = decision, slot = 0, total = value WHERE decision IS NOT "
    "NULL;" ADDITIONS;

bool check_schema(struct store *store, int *version) {
    sqlite3_stmt *row = store_query(store,
                                    "SELECT *, (SELECT count(*) FROM sqlite_master) "
                                    "FROM pragma_application_id, pragma_user_version",
                                    "");
    if (!store_next(store, row))
        return false;
    const bool is_ours = sqlite3_column_int(row, 0) == APPLICATION_ID;
    *version = sqlite3_column_int(row, 1);
    const bool is_empty = !is_ours && *version == 0 && sqlite3_column_int(row, 2) == 0;
    sqlite3_reset(row);
    if (!is_ours && !(is_empty && store->lock >= 0))
        return store_fail(store, "this is not a database of Bregman's");
    return is_empty || (*version >= 1 && *version <= SCHEMA_VERSION) ||
           store_fail(store, "it has another version of the schema: upgrade Bregman to open it");
}

bool upgrade_schema(struct store *store, int version) {
    char stamp[100];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, SCHEMA_VERSION);
    return version == SCHEMA_VERSION ||
           (store_execute(store, "BEGIN IMMEDIATE") &&
            store_execute(store, version == 0 ? SCHEMA : FROM_VERSION_1) &&
            store_execute(store, stamp) && store_commit(store));
}
