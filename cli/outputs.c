#include "outputs.h"

#include "io/byte_stream.h"
#include "io/table_writer.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Leaving nothing behind when a signal ends the program ---- */

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
static const struct outputs *unfinished; /* changes only while those signals are held */

static void remove_drafts_and_end(int number) {
    for (size_t i = 0; unfinished && i < OUTPUT_COUNT; i++)
        if (unfinished->drafts[i].temporary)
            unlink(unfinished->drafts[i].temporary);
    raise(number);
}

static void hold_signals(bool held) {
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof ENDING_SIGNALS / sizeof *ENDING_SIGNALS; i++)
        sigaddset(&signals, ENDING_SIGNALS[i]);
    pthread_sigmask(held ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}

static void catch_signals(void) {
    const struct sigaction clean_up = {.sa_handler = remove_drafts_and_end,
                                       .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < sizeof ENDING_SIGNALS / sizeof *ENDING_SIGNALS; i++) {
        struct sigaction inherited; /* nohup's wish to ignore one stands */
        if (sigaction(ENDING_SIGNALS[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(ENDING_SIGNALS[i], &clean_up, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* a file that grows too large is then an ordinary write error */
}

/* ---- Which names mean one file ---- */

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

static bool check_output(const struct arguments *arguments, enum flag flag, problem *failure) {
    const char *const *flags = arguments->flags;
    const char *name = flag_option(flag)->name, *path = flags[flag];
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
    const bool discarded = are_one(output, identify("/dev/null", -1));
    for (enum flag other = 0; other < flag && !discarded; other++)
        if (flags[other] && are_one(output, identify(flags[other], STDOUT_FILENO)))
            return complain(failure, EXIT_BAD_USAGE, "--%s and --%s both write to %s: change one",
                            flag_option(other)->name, name, path);
    return true;
}

/* ---- Writing ---- */

static bool open_output(struct outputs *outputs, enum flag flag, const char *path,
                        problem *failure) {
    const struct identity output = identify(path, STDOUT_FILENO);
    if (strcmp(path, "-") == 0 || (are_one(output, identify("-", STDOUT_FILENO)) &&
                                   !are_one(output, identify("/dev/null", -1)))) {
        outputs->streams[flag] = stdout;
        outputs->uses_standard_output = true;
        return true;
    }
    /* Opening a pipe can wait for ever, and leaves nothing to remove. */
    bregman_error error;
    hold_signals(!S_ISFIFO(output.status.st_mode));
    const bregman_status status = bregman_draft_open(&outputs->drafts[flag], path, &error);
    hold_signals(false);
    outputs->streams[flag] = outputs->drafts[flag].stream;
    return status == BREGMAN_OK || complain(failure, EXIT_BAD_INPUT, "%s", error.message);
}

bool open_outputs(struct outputs *outputs, const struct arguments *arguments, problem *failure) {
    for (enum flag flag = 0; flag <= FLAG_SAVE; flag++)
        if (arguments->flags[flag] && !check_output(arguments, flag, failure))
            return false;
    unfinished = outputs;
    catch_signals();
    for (enum flag flag = 0; flag <= FLAG_SAVE; flag++)
        if (arguments->flags[flag] && !open_output(outputs, flag, arguments->flags[flag], failure))
            return false;
    return true;
}

bool flush_standard_output(problem *failure) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           complain(failure, EXIT_BAD_INPUT, "cannot write to standard output: %s",
                    strerror(errno));
}

bool write_table(struct outputs *outputs, enum flag which, const bregman_table *table,
                 problem *failure) {
    FILE *stream = outputs->streams[which];
    if (!stream || table->width == 0)
        return true;
    if (!outputs->has_header[which])
        table_write_header(stream, table);
    outputs->has_header[which] = true;
    table_write_rows(stream, table);
    if (stream == stdout)
        return flush_standard_output(failure);
    return !ferror(stream) || complain(failure, EXIT_BAD_INPUT, "cannot write %s: %s",
                                       outputs->drafts[which].path, strerror(errno));
}

bool can_rewind_outputs(const struct outputs *outputs) {
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (i != FLAG_SAVE && i != FLAG_REPORT && outputs->streams[i] &&
            !outputs->drafts[i].temporary)
            return false;
    return true;
}

bool rewind_outputs(struct outputs *outputs, problem *failure) {
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        FILE *stream = outputs->streams[i];
        if (outputs->has_header[i] &&
            (fseek(stream, 0, SEEK_SET) != 0 || ftruncate(fileno(stream), 0) != 0))
            return complain(failure, EXIT_BAD_INPUT, "cannot write %s: %s", outputs->drafts[i].path,
                            strerror(errno));
        outputs->has_header[i] = false;
    }
    return true;
}

bool finish_outputs(struct outputs *outputs, problem *failure) {
    bregman_error error;
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (bregman_draft_finish(&outputs->drafts[i], &error) != BREGMAN_OK)
            return complain(failure, EXIT_BAD_INPUT, "%s", error.message);
    return flush_standard_output(failure);
}

/* The state goes last: if anything fails before it, the run can simply be repeated. */
bool publish_outputs(struct outputs *outputs, problem *failure) {
    bregman_error error;
    hold_signals(true);
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        if (bregman_draft_publish(&outputs->drafts[i], &error) != BREGMAN_OK)
            return complain(failure, EXIT_BAD_INPUT, "%s", error.message);
    return true;
}

/* Signals stay held: the program is about to end with the status that it has earned. */
void close_outputs(struct outputs *outputs) {
    hold_signals(true);
    unfinished = NULL;
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        bregman_draft_close(&outputs->drafts[i]);
}
