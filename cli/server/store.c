#include "store.h"

#include "schema.h"
#include "system.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { PATIENT_MILLISECONDS = 2000 };

bool store_fail(struct store *store, const char *why) {
    if (!store->failed) {
        snprintf(store->why, sizeof store->why, "%s", why);
        store->blames_disk = false;
    }
    store->failed = true;
    return false;
}

bool store_succeeded(const struct store *store, problem *failure) {
    return !store->failed || complain(failure, EXIT_BAD_INPUT, "%s: %s", store->path, store->why);
}

static bool check(struct store *store, int code) {
    if (code != SQLITE_OK && !store->failed) {
        store_fail(store, sqlite3_errmsg(store->db));
        store->blames_disk = code == SQLITE_FULL || code == SQLITE_IOERR;
    }
    return code == SQLITE_OK;
}

bool store_execute(struct store *store, const char *sql) {
    return !store->failed && check(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(struct store *store, const char *sql) {
    size_t i = 0;
    while (i < MOST_STATEMENTS && store->statements[i].sql && store->statements[i].sql != sql)
        i++;
    if (i == MOST_STATEMENTS)
        store_fail(store, "there is no room for another statement");
    if (store->failed)
        return NULL;
    if (!store->statements[i].sql &&
        check(store, sqlite3_prepare_v2(store->db, sql, -1, &store->statements[i].prepared, NULL)))
        store->statements[i].sql = sql;
    sqlite3_reset(store->statements[i].prepared);
    return store->statements[i].prepared;
}

static int bind(sqlite3_stmt *query, int index, char type, va_list *arguments) {
    if (type == 'i')
        return sqlite3_bind_int64(query, index, va_arg(*arguments, int64_t));
    if (type == 'f')
        return sqlite3_bind_double(query, index, va_arg(*arguments, double));
    const char *bytes = va_arg(*arguments, const char *);
    if (type == 's')
        return sqlite3_bind_text(query, index, bytes, -1, SQLITE_STATIC);
    const size_t size = va_arg(*arguments, size_t);
    return type == 't' ? sqlite3_bind_text64(query, index, bytes, size, SQLITE_STATIC, SQLITE_UTF8)
                       : sqlite3_bind_blob64(query, index, bytes, size, SQLITE_STATIC);
}

static sqlite3_stmt *bound(struct store *store, const char *sql, const char *types,
                           va_list *arguments) {
    sqlite3_stmt *query = prepare(store, sql);
    for (int i = 0; query && types[i]; i++)
        check(store, bind(query, i + 1, types[i], arguments));
    return query;
}

sqlite3_stmt *store_query(struct store *store, const char *sql, const char *types, ...) {
    va_list arguments;
    va_start(arguments, types);
    sqlite3_stmt *query = bound(store, sql, types, &arguments);
    va_end(arguments);
    return query;
}

bool store_next(struct store *store, sqlite3_stmt *query) {
    const int code = store->failed ? SQLITE_DONE : sqlite3_step(query);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        check(store, code);
    return code == SQLITE_ROW;
}

double column_number(sqlite3_stmt *query, int column) {
    return sqlite3_column_type(query, column) == SQLITE_NULL ? NAN
                                                             : sqlite3_column_double(query, column);
}

/* SQLite tells a NULL from a want of memory only by the error code of the very last call. */
const char *column_text(struct store *store, sqlite3_stmt *query, int column) {
    const char *text = (const char *)sqlite3_column_text(query, column);
    if (!text)
        store_fail(store, sqlite3_errcode(store->db) == SQLITE_NOMEM ? "out of memory" : DAMAGED);
    return text ? text : "";
}

static json_t *parse_column(struct store *store, sqlite3_stmt *query, int column, size_t flags) {
    const char *text = column_text(store, query, column);
    json_t *json = parse_json(text, strlen(text), flags, NULL);
    if (!json)
        store_fail(store, errno == ENOMEM ? "out of memory" : DAMAGED);
    return json;
}

json_t *column_json(struct store *store, sqlite3_stmt *query, int column) {
    return parse_column(store, query, column, JSON_DECODE_INT_AS_REAL);
}

json_t *column_json_with_integers(struct store *store, sqlite3_stmt *query, int column) {
    return parse_column(store, query, column, 0);
}

bool store_is_writing(const struct store *store) {
    return !sqlite3_get_autocommit(store->db);
}

void store_write(struct store *store, const char *sql, const char *types, ...) {
    if (!store_is_writing(store))
        store_next(store, prepare(store, "BEGIN IMMEDIATE"));
    va_list arguments;
    va_start(arguments, types);
    store_next(store, bound(store, sql, types, &arguments));
    va_end(arguments);
}

static void end_queries(struct store *store) {
    for (size_t i = 0; i < MOST_STATEMENTS; i++)
        sqlite3_reset(store->statements[i].prepared);
}

bool store_commit(struct store *store) {
    end_queries(store);
    if (store_is_writing(store) && store_check_place(store))
        store_next(store, prepare(store, "COMMIT"));
    return !store->failed;
}

void store_abandon(struct store *store) {
    end_queries(store);
    store->failed = false;
    if (store_is_writing(store))
        store_execute(store, "ROLLBACK");
}

void store_be_patient(struct store *store, bool is_patient) {
    sqlite3_busy_timeout(store->db, is_patient ? PATIENT_MILLISECONDS : 0);
}

/* ---- The files ---- */

static const char *const COMPANIONS[] = {"-wal", "-shm"};

/* The inode of such a file beside the database, or 0. */
static ino_t find_companion(const struct store *store, size_t which) {
    char name[PATH_MAX + 8];
    snprintf(name, sizeof name, "%s%s", sqlite3_db_filename(store->db, "main"), COMPANIONS[which]);
    return inode_of(name);
}

static bool checkpoint(struct store *store, int mode) {
    store_be_patient(store, false);
    const int code = sqlite3_wal_checkpoint_v2(store->db, "main", mode, NULL, NULL);
    store_be_patient(store, true);
    return code == SQLITE_OK;
}

/* SQLite would go on writing to a file that has lost its name, where no restart would look. A lost
 * -wal file is still open, so what it holds is saved to the main file while that is possible. */
bool store_check_place(struct store *store) {
    int has_moved = 0;
    if (store->failed)
        return false;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved)
        return store_fail(store, "the file has been moved, replaced or deleted");
    if (find_companion(store, 0) == store->companions[0] &&
        find_companion(store, 1) == store->companions[1])
        return true;
    store_abandon(store);
    checkpoint(store, SQLITE_CHECKPOINT_PASSIVE);
    return store_fail(store, "its -wal or -shm file has been moved, replaced or deleted: put it "
                             "back, or restart the server");
}

/* Only a checkpoint writes the main file, and only a writer gives it anything to write. */
bool store_hold_still(struct store *store) {
    sqlite3_file *wal = NULL;
    sqlite3_int64 size = 0;
    if (!store_check_place(store))
        return false;
    const int code =
        sqlite3_wal_checkpoint_v2(store->db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    if (code == SQLITE_BUSY)
        return store_fail(store, "another program is using the file");
    return check(store, code) && store_execute(store, "BEGIN IMMEDIATE") &&
           check(store,
                 sqlite3_file_control(store->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &wal)) &&
           ((wal->pMethods->xFileSize(wal, &size) == SQLITE_OK && size == 0) ||
            store_fail(store, "another program is writing to the file"));
}

bool store_check_unchanged(struct store *store) {
    const struct timespec then = last_written(&store->as_found);
    struct stat now;
    return store->as_found.st_ino == 0 ||
           (stat(store->path, &now) == 0 && last_written(&now).tv_sec == then.tv_sec &&
            last_written(&now).tv_nsec == then.tv_nsec) ||
           store_fail(store, "it changed while it was being read: try again");
}

/* ---- Opening ---- */

/* flock is apart from SQLite's own locks, so readers pass it; and it ends with the process. */
static bool lock_file(struct store *store) {
    store->lock = open_lock(store->path);
    if (store->lock >= 0 && flock(store->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    return store_fail(store, errno == EWOULDBLOCK
                                 ? "another server is using this file: stop it, or choose another"
                                 : strerror(errno));
}

int open_database(const char *path, const char *vfs, sqlite3 **db) {
    char name[PATH_MAX + 2];
    snprintf(name, sizeof name, "%s%s", path[0] == '/' ? "" : "./", path);
    return sqlite3_open_v2(name, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, vfs);
}

static bool check_connection(struct store *store, int code) {
    if (code == SQLITE_OK)
        return check(store, sqlite3_busy_timeout(store->db, PATIENT_MILLISECONDS));
    const int cause = sqlite3_system_errno(store->db);
    return store_fail(store, cause ? strerror(cause) : sqlite3_errmsg(store->db));
}

static bool connect(struct store *store) {
    return check_connection(store, open_database(store->path, NULL, &store->db));
}

/* Version 1 did not zero what it freed. Without room to rewrite it, it is served all the same. */
static void prepare_to_serve(struct store *store, int version) {
    if (!store_execute(store, "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;" /* for macOS */
                              "PRAGMA journal_mode = WAL;"
                              "PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = ON;"
                              "SELECT count(*) FROM sqlite_master")) /* makes the companions */
        return;
    store->companions[0] = find_companion(store, 0);
    store->companions[1] = find_companion(store, 1);
    if (version == 1)
        (void)sqlite3_exec(store->db, "VACUUM", NULL, NULL, NULL);
    upgrade_schema(store, version);
}

static bool may_write_beside(const struct store *store) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s", sqlite3_db_filename(store->db, "main"));
    return access(name, W_OK) == 0 && access(dirname(name), W_OK) == 0;
}

/* Even to read in WAL mode SQLite makes the companions, unless it is told to take no locks. */
static bool reconnect_without_locks(struct store *store) {
    const bool has_wal = find_companion(store, 0) != 0;
    sqlite3_str *spelling = sqlite3_str_new(NULL);
    sqlite3_str_appendall(spelling, "file:");
    for (const char *at = sqlite3_db_filename(store->db, "main"); *at; at++)
        sqlite3_str_appendf(spelling, "%%%02x", (unsigned char)*at);
    sqlite3_str_appendall(spelling, has_wal ? "?vfs=unix-none" : "?immutable=1");
    char *uri = sqlite3_str_finish(spelling);
    if (!uri || stat(store->path, &store->as_found) != 0) {
        sqlite3_free(uri);
        return store_fail(store, strerror(errno));
    }
    sqlite3_close(store->db);
    const int code = sqlite3_open_v2(uri, &store->db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL);
    sqlite3_free(uri);
    return check_connection(store, code) && store_execute(store, "PRAGMA locking_mode = EXCLUSIVE");
}

static bool connect_to_read(struct store *store) {
    return connect(store) &&
           (may_write_beside(store) || (find_companion(store, 0) && find_companion(store, 1)) ||
            reconnect_without_locks(store));
}

/* A reader sees the file as it was at one moment, until it closes it. */
bool store_open(struct store *store, const char *path, bool to_serve, problem *failure) {
    *store = (struct store){.path = path, .lock = -1};
    int version = 0;
    start_json(); /* the server's commands all open a store first */
    if (to_serve && lock_file(store) && connect(store) && check_schema(store, &version))
        prepare_to_serve(store, version);
    if (!to_serve && connect_to_read(store) &&
        store_execute(store, "PRAGMA query_only = ON; BEGIN"))
        check_schema(store, &version);
    return store_succeeded(store, failure);
}

/* Closing any descriptor of the file drops SQLite's locks, so ours goes last. */
void store_close(struct store *store) {
    for (size_t i = 0; i < MOST_STATEMENTS; i++)
        sqlite3_finalize(store->statements[i].prepared);
    sqlite3_close(store->db);
    if (store->lock >= 0)
        (void)close(store->lock);
}
