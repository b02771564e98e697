/* Another program, whose output is read as it comes. No shell stands between. */
#ifndef BREGMAN_CLI_FORMATS_CHILD_H
#define BREGMAN_CLI_FORMATS_CHILD_H

#include "io/stream/chunk.h"

struct program {
    const char *const *words; /* its name, which is sought on PATH, and its arguments */
    const char *reads;        /* such as "a workbook", for messages */
    const char *package;      /* on PyPI */
};

/* `input` is a descriptor, which becomes its standard input. NULL on failure. It borrows `name`,
 * which is the input's. */
void *child_start(const struct program *program, int input, const char *name, problem *failure);
/* The end of its output is a failure unless it has succeeded. */
chunk_source child_read;
/* Ends it, and any programs that it has started. */
void child_close(void *source);

/* The same for a signal handler. Inputs are read in turn, so there is at most one. */
void end_any_child(void);

#endif
