/* The SQLite file. After a failure every call does nothing until store_abandon, so a run of calls
 * needs one check, and no write can slip out of a transaction that SQLite has rolled back. */
#ifndef BREGMAN_CLI_SERVER_STORE_H
#define BREGMAN_CLI_SERVER_STORE_H

#include "io/problem.h"
#include "json.h"

#include <sqlite3.h>
#include <stdint.h>
#include <sys/stat.h>

enum { MOST_STATEMENTS = 64 };

#define DAMAGED "the log is damaged: restore a backup"

struct store {
    sqlite3 *db;
    const char *path;
    int lock; /* a descriptor of the file, or -1 */
    struct {
        const char *sql;
        sqlite3_stmt *prepared;
    } statements[MOST_STATEMENTS];
    ino_t companions[2];  /* a server's -wal and -shm files */
    struct stat as_found; /* if it is read without locks; else all zeros */
    bool holds_deleted;   /* the files may still have rows that must be gone */
    bool failed, blames_disk;
    char why[600];
};

/* An experiment's events have the positions after its origin, so they lie together and in order. */
static inline int64_t origin_of(int64_t experiment) {
    return experiment << 40;
}

/* sqlite3_open for a file that exists, even if its name is ":memory:" or begins with "file:". */
int open_database(const char *path, const char *vfs, sqlite3 **db);

/* Only one server can have a file, and only a server makes it. Close it even after a failure. */
bool store_open(struct store *store, const char *path, bool to_serve, problem *failure);
void store_close(struct store *store);

/* Statements without arguments or results. */
bool store_execute(struct store *store, const char *sql);
/* `sql` is a literal. `types` has a letter for each argument: i for int64_t, f for double, s for
 * text, and t (text) or b (bytes) for a pointer and a size_t. A NULL pointer is SQL's NULL. */
sqlite3_stmt *store_query(struct store *store, const char *sql, const char *types, ...);
bool store_next(struct store *store, sqlite3_stmt *query);
/* Begins a transaction if there is none. */
void store_write(struct store *store, const char *sql, const char *types, ...);
bool store_is_writing(const struct store *store);
/* Ends all queries, and returns once what was written is on disk. */
bool store_commit(struct store *store);
void store_abandon(struct store *store);
/* Whether to wait a while for another program's lock, as it does at first. */
void store_be_patient(struct store *store, bool is_patient);
/* Fails unless a restart would find all that is committed. */
bool store_check_place(struct store *store);
/* Empties the -wal file, and begins a transaction in which no program can change the main one. */
bool store_hold_still(struct store *store);
/* Fails if the file has changed under a reader that could take no locks. */
bool store_check_unchanged(struct store *store);

/* Marks a failure that is not SQLite's. Returns false. */
bool store_fail(struct store *store, const char *why);
/* True, or else the store's failure as a problem. */
bool store_succeeded(const struct store *store, problem *failure);

/* NaN if it is NULL. */
double column_number(sqlite3_stmt *query, int column);
/* "", and a failure, if it is NULL or memory has run out. */
const char *column_text(struct store *store, sqlite3_stmt *query, int column);
/* NULL, and a failure, if it is not JSON. The first makes every number a real. */
json_t *column_json(struct store *store, sqlite3_stmt *query, int column);
json_t *column_json_with_integers(struct store *store, sqlite3_stmt *query, int column);

#endif
