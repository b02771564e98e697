#include "chunk.h"

#include <string.h>

bool chunk_refill(struct chunk *chunk, problem *failure) {
    if (chunk->exhausted)
        return true;
    const size_t kept = chunk_length(chunk);
    memmove(chunk->bytes, chunk->bytes + chunk->start, kept);
    chunk->start = 0;
    chunk->end = kept;

    size_t count = 0;
    if (!chunk->read(chunk->source, chunk->bytes + kept, CHUNK_SIZE - kept, &count, failure))
        return false;
    chunk->end += count;
    chunk->exhausted = count == 0;
    return true;
}

bool chunk_peek(struct chunk *chunk, char magic[MAGIC_SIZE], problem *failure) {
    while (chunk->end < MAGIC_SIZE && !chunk->exhausted && !strpbrk(chunk->bytes, "\r\n"))
        if (!chunk_refill(chunk, failure))
            return false;
    memset(magic, '\n', MAGIC_SIZE);
    memcpy(magic, chunk->bytes, chunk->end < MAGIC_SIZE ? chunk->end : MAGIC_SIZE);
    return true;
}
