#include "outputs.h"

#include "formats/child.h"
#include "io/csv/table_writer.h"
#include "output_names.h"

#include <errno.h>
#include <signal.h>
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
    end_any_child();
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

/* ---- Writing ---- */

static bool open_output(struct outputs *outputs, enum flag flag, const char *path,
                        problem *failure) {
    if (names_standard_output(path)) {
        outputs->streams[flag] = stdout;
        outputs->uses_standard_output = true;
        return true;
    }
    /* Opening a pipe can wait for ever, and leaves nothing to remove. */
    bregman_error error;
    struct stat file;
    hold_signals(!(stat(path, &file) == 0 && S_ISFIFO(file.st_mode)));
    const bregman_status status = bregman_draft_open(&outputs->drafts[flag], path, &error);
    hold_signals(false);
    outputs->streams[flag] = outputs->drafts[flag].stream;
    return status == BREGMAN_OK || complain(failure, EXIT_BAD_INPUT, "%s", error.message);
}

bool open_outputs(struct outputs *outputs, const struct arguments *arguments, problem *failure) {
    for (enum flag flag = 0; flag <= FLAG_SAVE; flag++)
        if (arguments->flags[flag] && !check_output_name(arguments, flag, failure))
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
