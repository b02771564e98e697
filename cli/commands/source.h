/* One input of a linear model, whatever its format, as batches of examples. */
#ifndef BREGMAN_CLI_COMMANDS_SOURCE_H
#define BREGMAN_CLI_COMMANDS_SOURCE_H

#include "io/stream/replay.h"
#include "io/vw/example_reader.h"
#include "numbering.h"
#include "run.h"

struct source {
    struct run *run;
    text_format format;
    table_facts facts;
    table_reader *table; /* or else the two below */
    line_reader *lines;
    example_reader *text;
    struct numbering numbering;

    /* The batch that was read last. */
    const bregman_example *examples;
    const bregman_row *rows;
    size_t count;
    const size_t *line_numbers;
};

/* Close it even after a failure. `replay` may be NULL. */
bool source_open(struct source *source, struct run *run, const char *path, struct replay *replay);
/* The same for a bandit's log, whose text has raw labels. */
bool source_open_log(struct source *source, struct run *run, const char *path);
void source_close(struct source *source);
/* `action` says which of a table's columns must be there. */
read_status source_read(struct source *source, bregman_action action);
/* Words a library call's failure, at its place in the last batch. */
bool source_succeeded(const struct source *source, bregman_status status);

#endif
