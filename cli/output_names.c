#include "output_names.h"

#include "io/stream/byte_stream.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct identity {
    struct stat status; /* of the file or, if it does not exist yet, of its folder */
    const char *name;   /* within that folder, or "" */
    bool found;
};

static struct identity identify(const char *path, int dash_means) {
    struct identity identity = {.name = ""};
    identity.found = (strcmp(path, "-") == 0 ? fstat(dash_means, &identity.status)
                                             : stat(path, &identity.status)) == 0;
    if (!identity.found) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s", path);
        identity.name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
        identity.found = stat(dirname(folder), &identity.status) == 0;
    }
    return identity;
}

static bool are_one(struct identity a, struct identity b) {
    return a.found && b.found && a.status.st_dev == b.status.st_dev &&
           a.status.st_ino == b.status.st_ino && strcmp(a.name, b.name) == 0;
}

static bool is_discarded(struct identity output) {
    return are_one(output, identify("/dev/null", -1));
}

bool names_standard_output(const char *path) {
    const struct identity output = identify(path, STDOUT_FILENO);
    return strcmp(path, "-") == 0 ||
           (are_one(output, identify("-", STDOUT_FILENO)) && !is_discarded(output));
}

static bool overwrites(struct identity output, const char *input) {
    return input && S_ISREG(output.status.st_mode) &&
           are_one(output, identify(input, STDIN_FILENO));
}

/* SQLite keeps a database's latest records in files beside it. */
static bool overwrites_database(struct identity output, const char *path) {
    static const char *const endings[] = {"", "-wal", "-shm"};
    char whole[PATH_MAX], part[PATH_MAX + 4];
    for (size_t i = 0; path && realpath(path, whole) && i < sizeof endings / sizeof *endings; i++) {
        snprintf(part, sizeof part, "%s%s", whole, endings[i]);
        if (overwrites(output, part))
            return true;
    }
    return false;
}

bool check_not_an_output(const struct arguments *arguments, const char *input, problem *failure) {
    for (enum flag flag = 0; flag <= FLAG_SAVE; flag++) {
        const char *path = arguments->flags[flag];
        if (path && overwrites(identify(path, STDOUT_FILENO), input))
            return complain(failure, EXIT_BAD_USAGE,
                            "--%s %s would overwrite an input: choose another name, or leave its "
                            "model out with --ignore",
                            FLAGS[flag].name, path);
    }
    return true;
}

bool check_output_name(const struct arguments *arguments, enum flag flag, problem *failure) {
    const char *const *flags = arguments->flags;
    const char *name = FLAGS[flag].name, *path = flags[flag];
    const struct identity output = identify(path, STDOUT_FILENO);
    bool is_input = overwrites(output, flags[FLAG_OUTCOMES]) ||
                    overwrites_database(output, flags[FLAG_DB]) ||
                    (flag != FLAG_SAVE && overwrites(output, flags[FLAG_LOAD]));
    const char *policy = model_option(arguments, "policy");
    if (policy && strncmp(policy, "model:", strlen("model:")) == 0)
        is_input = is_input || overwrites(output, policy + strlen("model:"));
    for (size_t i = 0; i < arguments->file_count; i++)
        is_input = is_input || overwrites(output, arguments->files[i]);
    if (is_input)
        return complain(failure, EXIT_BAD_USAGE,
                        "--%s %s would overwrite an input: choose another name", name, path);
    span stem = span_of(path);
    if (take_compressed_ending(&stem))
        return complain(failure, EXIT_BAD_USAGE,
                        "--%s %s would not be compressed: drop the ending, or write to - and pipe "
                        "that to a compressor",
                        name, path);
    if (span_take_suffix(&stem, (const char *const[]){".parquet", ".xlsx", ".jsonl", NULL}))
        return complain(failure, EXIT_BAD_USAGE,
                        "--%s %s would not be in that format, which Bregman only reads: choose "
                        "another ending, such as .csv",
                        name, path);
    for (enum flag other = 0; other < flag && !is_discarded(output); other++)
        if (flags[other] && are_one(output, identify(flags[other], STDOUT_FILENO)))
            return complain(failure, EXIT_BAD_USAGE, "--%s and --%s both write to %s: change one",
                            FLAGS[other].name, name, path);
    return true;
}
