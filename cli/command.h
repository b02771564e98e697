/* What sets one command apart from the others. The rest is the driver's. */
#ifndef BREGMAN_CLI_COMMAND_H
#define BREGMAN_CLI_COMMAND_H

#include "io/problem.h"

#include <bregman/bregman.h>

#include <stdio.h>

/* The options that the command line handles itself; all others go to the model. */
enum flag {
    FLAG_OUTPUT,
    FLAG_WEIGHTS_OUT,
    FLAG_TRACE,
    FLAG_REPORT,
    FLAG_SAVE,
    FLAG_LOAD,
    FLAG_OUTCOMES,
    FLAG_DB,
    FLAG_EXPERIMENT,
    FLAG_LISTEN,
    FLAG_TOKEN_FILE,
    FLAG_FORMAT,
    FLAG_FIRST_INDEX,
    FLAG_PASSES,
    FLAG_SHUFFLE,
    FLAG_SHEET,
    FLAG_SEPARATOR,
    FLAG_DECIMAL,
    FLAG_DATE_FORMAT,
    FLAG_HEADER,
    FLAG_ENCODING,
    FLAG_JSON,
    FLAG_QUIET,
    FLAG_STRICT,
    FLAG_SEED,
    FLAG_THREADS,
    FLAG_HELP,
    FLAG_COUNT
};

#define ONLY(flag) (1U << (flag))
#define SUMMARY_FLAGS (ONLY(FLAG_JSON) | ONLY(FLAG_QUIET) | ONLY(FLAG_STRICT) | ONLY(FLAG_HELP))
#define COMMON_FLAGS                                                                               \
    (~(ONLY(FLAG_WEIGHTS_OUT) | ONLY(FLAG_OUTCOMES) | ONLY(FLAG_FORMAT) | ONLY(FLAG_PASSES) |      \
       ONLY(FLAG_SHUFFLE) | ONLY(FLAG_DB) | ONLY(FLAG_EXPERIMENT) | ONLY(FLAG_LISTEN) |            \
       ONLY(FLAG_TOKEN_FILE) | ONLY(FLAG_REPORT) | ONLY(FLAG_FIRST_INDEX)))

struct arguments;
struct run;

struct command {
    const char *name, *kind; /* as typed, and the kind of model that does the work */
    const char *operands, *purpose, *about, *example;
    unsigned flags, needed;  /* those that it takes, and of them those that must be given */
    const char *output_help; /* NULL: the usual */
    size_t most_files;
    bool begins_with_model; /* its first operand is the state to load, and is not among its files */
    const char *const *omitted; /* options of the model that this command lacks, up to a NULL */
    const char *implied;        /* one that it always sets to yes */
    /* Optional: what to write in place of an option that is Vowpal Wabbit's, or else NULL. */
    const char *(*instead_of)(const char *typed, size_t length);

    /* For a command that runs no model, and so has no `kind`: all of its work. */
    bool (*act)(const struct arguments *arguments, problem *failure);

    bool (*feed)(struct run *run); /* gives the model its input, and writes its results */
    void (*describe)(FILE *stream, const bregman_value *summary); /* in words */
    /* With FLAG_REPORT: the sentence with which a report opens, as plain text. */
    void (*headline)(FILE *stream, const bregman_value *summary);
};

extern const struct command play_command, combine_command, portfolio_command;
extern const struct command learn_command, predict_command, inspect_command, merge_command;
extern const struct command bandit_play_command, bandit_learn_command, bandit_evaluate_command;
extern const struct command bandit_serve_command, bandit_export_command, bandit_backup_command;
extern const struct command simulate_command;

#endif
