/* A nameless temporary file that is written once, and then read from its start. */
#ifndef BREGMAN_CLI_FORMATS_SCRATCH_H
#define BREGMAN_CLI_FORMATS_SCRATCH_H

#include "io/stream/chunk.h"

#include <stdio.h>

FILE *scratch_open(problem *failure);
bool scratch_rewind(FILE *file, problem *failure); /* fails if any write has */
chunk_source scratch_read;
void scratch_close(void *file); /* which may be NULL */

#endif
