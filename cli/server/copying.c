#include "copying.h"

#include "messages.h"

#include <limits.h>
#include <unistd.h>

/* Its server would go on writing to a file that is gone, and its -wal file would spoil a copy. */
static bool replaces_no_live_database(const struct copying *copying) {
    const char *path = copying->outputs.drafts[FLAG_OUTPUT].path;
    char name[PATH_MAX + 4];
    snprintf(name, sizeof name, "%s-wal", path ? path : "");
    return !path || access(name, F_OK) != 0 ||
           complain(copying->failure, EXIT_BAD_INPUT,
                    "%s is a database in use, as its -wal file shows: choose another name", path);
}

/* A new file has the umask's mode, and one that is replaced would keep its own. */
static void keep_private(const struct copying *copying) {
    const bregman_draft *draft = &copying->outputs.drafts[FLAG_OUTPUT];
    struct stat database, copy;
    if (!draft->temporary || stat(copying->store.path, &database) != 0 ||
        fstat(fileno(draft->stream), &copy) != 0)
        return;
    const mode_t shared = copy.st_gid == database.st_gid ? S_IRWXG | S_IRWXO : S_IRWXO;
    /* Some disks have no permissions. */
    (void)fchmod(fileno(draft->stream), copy.st_mode & (S_IRWXU | (database.st_mode & shared)));
}

static bool sum_up(const struct copying *copying) {
    const char *const *flags = copying->arguments->flags;
    FILE *stream = copying->outputs.uses_standard_output ? stderr : stdout;
    if (flags[FLAG_JSON])
        fprintf(stream, "{\"decisions\": %zu, \"warnings\": []}\n", copying->decisions);
    else if (!flags[FLAG_QUIET])
        print_line(stream, "Wrote %zu decision%s to %s%s.", copying->decisions,
                   plural(copying->decisions), flags[FLAG_OUTPUT],
                   flags[FLAG_EXPERIMENT] ? "; any whose window is still open are left out" : "");
    return flush_standard_output(copying->failure);
}

static bool write_copy(struct copying *copying, bool (*copy)(struct copying *copying)) {
    keep_private(copying);
    const bool is_written = copy(copying);
    store_check_unchanged(&copying->store);
    return is_written;
}

bool run_copying(const struct arguments *arguments, bool (*copy)(struct copying *copying),
                 problem *failure) {
    struct copying copying = {.arguments = arguments, .failure = failure};
    umask(077);
    const bool done = store_open(&copying.store, arguments->flags[FLAG_DB], false, failure) &&
                      open_outputs(&copying.outputs, arguments, failure) &&
                      replaces_no_live_database(&copying) && write_copy(&copying, copy) &&
                      store_succeeded(&copying.store, failure) &&
                      finish_outputs(&copying.outputs, failure) && sum_up(&copying) &&
                      publish_outputs(&copying.outputs, failure);
    close_outputs(&copying.outputs);
    store_close(&copying.store);
    return done;
}
