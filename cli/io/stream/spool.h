/* Records in a nameless temporary file, to be read back in any order. Memory holds only where each
 * one ends. */
#ifndef BREGMAN_CLI_IO_STREAM_SPOOL_H
#define BREGMAN_CLI_IO_STREAM_SPOOL_H

#include "io/vw/example_text.h"

#include <stdio.h>

/* All zeros is a spool that is not open. */
struct spool {
    FILE *stream; /* write a record here, then end it */
    size_t *ends, count, room;
};

bool spool_open(struct spool *spool, problem *failure);
void spool_close(struct spool *spool);
bool spool_end_record(struct spool *spool, problem *failure);

/* Appends a record to the batch's text. */
bool spool_read(struct spool *spool, size_t index, struct example_batch *batch, problem *failure);

/* An example is a record, with the number of its line. */
bool spool_add_example(struct spool *spool, const bregman_example *example, const bregman_row *row,
                       size_t line, problem *failure);
/* Reads the examples that `order` lists, as many as suit a batch, and at least one. */
bool spool_read_examples(struct spool *spool, const size_t *order, size_t count,
                         struct example_batch *batch, problem *failure);

#endif
