/* Bytes that one layer has read and not yet used, and the signatures that they may begin with. */
#ifndef BREGMAN_CLI_IO_STREAM_CHUNK_H
#define BREGMAN_CLI_IO_STREAM_CHUNK_H

#include "io/problem.h"

#include <stddef.h>

enum { CHUNK_SIZE = 64 * 1024 };

/* Waits for at least one byte, and never for more. A count of 0 is the end. */
typedef bool chunk_source(void *source, char *buffer, size_t capacity, size_t *count,
                          problem *failure);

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

typedef struct {
    const char *bytes, *meaning;
    size_t length;
} signature;

#define SIGNATURE(bytes, meaning)                                                                  \
    { bytes, meaning, sizeof(bytes) - 1 }

/* Finds the first signature that the chunk begins with, or NULL. The list ends with length 0.
 * It reads on only while a match is still possible, so a pipe's short first line is not held. */
bool chunk_recognise(struct chunk *chunk, const signature *signatures, const signature **found,
                     problem *failure);

#endif
