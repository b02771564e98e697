/* The driver: one run of a command, from its arguments to its summary. */
#ifndef BREGMAN_CLI_RUN_H
#define BREGMAN_CLI_RUN_H

#include "io/csv/table_reader.h"
#include "outputs.h"
#include "progress.h"

enum { MOST_ADDED = 4 };

struct run {
    const struct arguments *arguments;
    bregman_model *model;
    struct outputs outputs;
    struct progress progress;
    problem *failure;
    bregman_error error; /* for any call of the library */

    bool interactive;       /* each line is answered as it arrives */
    table_reader **readers; /* those opened so far */
    size_t reader_count;
    const table_reader *latest; /* whose table is being fed, be it one of those or not */
    table_facts *facts; /* of each file; those of `readers` are added when the feeding has ended */
    size_t fact_count;

    bregman_value added[MOST_ADDED]; /* to the model's summary */
    size_t added_count;
};

bool run_command(const struct arguments *arguments, problem *failure);

/* ---- For a command's `feed` ---- */

/* Replaces the run's model by a new one, or by the saved one. */
bool open_model(struct run *run);
/* Loads the state at `saved` with the run's options, or if that is NULL makes a new one. */
bool load_model(struct run *run, const char *saved, bregman_model **model);
/* Prints warnings, which --strict makes a failure. */
bool warn(struct run *run, const bregman_value *warnings);

static inline void add_to_summary(struct run *run, bregman_value item) {
    run->added[run->added_count++] = item;
}

table_options reading_options(struct run *run, bool line_by_line);
/* The run owns the reader. NULL on failure. */
table_reader *open_input(struct run *run, const char *path, bool line_by_line);
/* Gives the model every file in turn, a batch at a time. */
bool feed_in_batches(struct run *run);
bool feed_file(struct run *run, table_reader *reader);
/* As table_read, and tells the model what only the reader knows of the dates. */
bool read_rows(struct run *run, table_reader *reader, bool whole, bregman_table *table);
/* Gives it the table that the reader has just read, and writes what comes of it. */
bool feed_table(struct run *run, const bregman_table *table, const table_reader *reader);

/* Words a failed call's `error`, at its place in the reader's last table if there is a reader. */
bool succeeded(struct run *run, bregman_status status, const table_reader *reader);

/* Where the library should put a table: nowhere, unless it is to be written. */
static inline bregman_table *if_wanted(const struct run *run, enum flag flag,
                                       bregman_table *table) {
    *table = (bregman_table){0};
    return run->outputs.streams[flag] ? table : NULL;
}

#endif
