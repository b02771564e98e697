/* Bytes that one layer has read and not yet used. */
#ifndef BREGMAN_CLI_IO_STREAM_CHUNK_H
#define BREGMAN_CLI_IO_STREAM_CHUNK_H

#include "io/problem.h"

#include <stddef.h>

enum { CHUNK_SIZE = 64 * 1024, MAGIC_SIZE = 16 };

/* Waits for at least one byte, and never for more. A count of 0 is the end. */
typedef bool chunk_source(void *source, char *buffer, size_t capacity, size_t *count,
                          problem *failure);

/* Start it zeroed, but for its source. */
struct chunk {
    chunk_source *read;
    void *source;
    size_t start, end; /* the unused bytes */
    bool exhausted;    /* the source has ended */
    char bytes[CHUNK_SIZE];
};

static inline size_t chunk_length(const struct chunk *chunk) {
    return chunk->end - chunk->start;
}

/* Adds to the unused bytes, of which there must be few, unless the source has ended. */
bool chunk_refill(struct chunk *chunk, problem *failure);

/* Copies the first bytes, padded with LFs. No magic number holds a line end, so it reads no further
 * than one, and a pipe's short first line is not held back. */
bool chunk_peek(struct chunk *chunk, char magic[MAGIC_SIZE], problem *failure);

#endif
