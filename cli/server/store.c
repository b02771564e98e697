#include "store.h"

#include "schema.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

bool store_fail(struct store *store, const char *why) {
    if (!store->failed)
        snprintf(store->why, sizeof store->why, "%s", why);
    store->failed = true;
    return false;
}

bool store_succeeded(const struct store *store, problem *failure) {
    return !store->failed || complain(failure, EXIT_BAD_INPUT, "%s: %s", store->path, store->why);
}

static bool check(struct store *store, int code) {
    return code == SQLITE_OK || store_fail(store, sqlite3_errmsg(store->db));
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

static int bind(sqlite3_stmt *query, int place, char type, va_list *arguments) {
    if (type == 'i')
        return sqlite3_bind_int64(query, place, va_arg(*arguments, int64_t));
    if (type == 'f')
        return sqlite3_bind_double(query, place, va_arg(*arguments, double));
    const char *bytes = va_arg(*arguments, const char *);
    if (type == 's')
        return sqlite3_bind_text(query, place, bytes, -1, SQLITE_STATIC);
    const size_t size = va_arg(*arguments, size_t);
    return type == 't' ? sqlite3_bind_text64(query, place, bytes, size, SQLITE_STATIC, SQLITE_UTF8)
                       : sqlite3_bind_blob64(query, place, bytes, size, SQLITE_STATIC);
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

/* SQLite would go on writing to a file that has lost its name, where no restart would look. */
static bool is_in_place(struct store *store) {
    int has_moved = 0;
    sqlite3_file_control(store->db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return !has_moved || store_fail(store, "the file has been moved, replaced or deleted");
}

bool store_commit(struct store *store) {
    end_queries(store);
    if (store_is_writing(store) && is_in_place(store))
        store_next(store, prepare(store, "COMMIT"));
    return !store->failed;
}

void store_abandon(struct store *store) {
    end_queries(store);
    store->failed = false;
    if (store_is_writing(store))
        store_execute(store, "ROLLBACK");
}

/* ---- Opening ---- */

/* flock is apart from SQLite's own locks, so readers pass it; and it ends with the process. */
static bool lock_file(struct store *store) {
    store->lock = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->lock >= 0 && flock(store->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    return store_fail(store, errno == EWOULDBLOCK
                                 ? "another server is using this file: stop it, or choose another"
                                 : strerror(errno));
}

int open_database(const char *path, sqlite3 **db) {
    char name[PATH_MAX + 2];
    snprintf(name, sizeof name, "%s%s", path[0] == '/' ? "" : "./", path);
    return sqlite3_open_v2(name, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
}

static bool connect(struct store *store) {
    if (open_database(store->path, &store->db) == SQLITE_OK)
        return check(store, sqlite3_busy_timeout(store->db, 2000));
    const int cause = sqlite3_system_errno(store->db);
    return store_fail(store, cause ? strerror(cause) : sqlite3_errmsg(store->db));
}

static bool prepare_to_serve(struct store *store, int version) {
    return store_execute(store, "PRAGMA synchronous = FULL; PRAGMA journal_mode = WAL;"
                                "PRAGMA journal_size_limit = 16777216") &&
           upgrade_schema(store, version);
}

/* A reader sees the file as it was at one moment, until it closes it. */
bool store_open(struct store *store, const char *path, bool to_serve, problem *failure) {
    *store = (struct store){.path = path, .lock = -1};
    int version = 0;
    start_json(); /* whatever uses JSON opens a store first */
    if (to_serve && lock_file(store) && connect(store) && check_schema(store, &version))
        prepare_to_serve(store, version);
    if (!to_serve && connect(store) && store_execute(store, "PRAGMA query_only = ON; BEGIN"))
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
