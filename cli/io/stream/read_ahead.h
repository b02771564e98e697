/* A ring of batches that other threads fill and parse while the caller uses an earlier one. They
 * are handed over in order, so threads change no result. */
#ifndef BREGMAN_CLI_IO_STREAM_READ_AHEAD_H
#define BREGMAN_CLI_IO_STREAM_READ_AHEAD_H

#include "line_reader.h"

enum { MOST_WORKERS = 7 };

struct batch_reader {
    void *context;
    size_t batch_size, batches, workers; /* a batch starts zeroed, and is used again and again */
    bool is_file; /* else only the caller fills, so that no worker is left waiting on a pipe */
    /* One batch after another; READ_END with the last. The sum of `bytes` ahead is limited. */
    read_status (*fill)(void *context, void *batch, size_t *bytes, problem *failure);
    /* Optional, and for several batches at once. Its failure comes before that of `fill`. */
    bool (*parse)(const void *context, void *batch, problem *failure);
    void (*free_batch)(void *batch);
};

typedef struct read_ahead read_ahead;

/* Reads nothing yet. NULL if memory has run out. */
read_ahead *ahead_open(struct batch_reader reader);
void ahead_close(read_ahead *ahead);

/* The next batch, valid until another is given. */
read_status ahead_next(read_ahead *ahead, void **batch, problem *failure);

#endif
