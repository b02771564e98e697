/* bregman bandit backup */
#include "copying.h"

/* The draft needs no journal, as it is published whole or not at all. The pages say that their file
 * is in WAL mode, in which other programs could not read it in a read-only folder. */
static bool copy_pages(struct copying *copying, const bregman_draft *draft) {
    sqlite3 *copy = NULL;
    /* The draft is locked already, and on NFS SQLite's own locks would collide with that. */
    int code = open_database(draft->temporary, "unix-none", &copy);
    if (code == SQLITE_OK)
        code = sqlite3_exec(copy, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = OFF",
                            NULL, NULL, NULL);
    sqlite3_backup *backup =
        code == SQLITE_OK ? sqlite3_backup_init(copy, "main", copying->store.db, "main") : NULL;
    code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
    sqlite3_backup_finish(backup);
    if (code == SQLITE_DONE)
        code = sqlite3_exec(copy, "SELECT count(*) FROM sqlite_master; PRAGMA journal_mode = OFF",
                            NULL, NULL, NULL);
    sqlite3_close(copy);
    return code == SQLITE_OK ||
           complain(copying->failure, EXIT_BAD_INPUT, "cannot copy %s to %s: %s",
                    copying->store.path, draft->path, sqlite3_errstr(code));
}

static bool copy_database(struct copying *copying) {
    const bregman_draft *draft = &copying->outputs.drafts[FLAG_OUTPUT];
    if (!draft->temporary)
        return complain(copying->failure, EXIT_BAD_USAGE, "a backup must go to an ordinary file");
    sqlite3_stmt *row =
        store_query(&copying->store, "SELECT count(*) FROM events WHERE id IS NOT NULL", "");
    if (store_next(&copying->store, row))
        copying->decisions = (size_t)sqlite3_column_int64(row, 0);
    return copy_pages(copying, draft);
}

static bool back_up(const struct arguments *arguments, problem *failure) {
    return run_copying(arguments, copy_database, failure);
}

const struct command bandit_backup_command = {
    .name = "bandit backup",
    .operands = "--db FILE -o COPY",
    .purpose = "copy a server's database, even while it runs",
    .about = "Copies the database as it was at one moment. To restore it, serve the copy.",
    .example = "bregman bandit backup --db decisions.db -o copy.db",
    .flags =
        ONLY(FLAG_DB) | ONLY(FLAG_OUTPUT) | ONLY(FLAG_JSON) | ONLY(FLAG_QUIET) | ONLY(FLAG_HELP),
    .needed = ONLY(FLAG_DB) | ONLY(FLAG_OUTPUT),
    .output_help = "where to write the copy",
    .act = back_up,
};
