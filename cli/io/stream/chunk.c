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

static bool agrees_so_far(const struct chunk *chunk, const signature *candidate) {
    const size_t known = chunk_length(chunk);
    return memcmp(chunk->bytes + chunk->start, candidate->bytes,
                  known < candidate->length ? known : candidate->length) == 0;
}

bool chunk_recognise(struct chunk *chunk, const signature *signatures, const signature **found,
                     problem *failure) {
    *found = NULL;
    for (const signature *candidate = signatures; candidate->length && !*found; candidate++) {
        while (chunk_length(chunk) < candidate->length && agrees_so_far(chunk, candidate) &&
               !chunk->exhausted)
            if (!chunk_refill(chunk, failure))
                return false;
        if (chunk_length(chunk) >= candidate->length && agrees_so_far(chunk, candidate))
            *found = candidate;
    }
    return true;
}
