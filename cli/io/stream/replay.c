#include "replay.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_COPY = 1 << 30 }; /* a pipe may never end */

/* Adds to the head what the pipe has at hand. */
static bool read_head(struct replay *replay, problem *failure) {
    size_t count = 0;
    if (!bytes_read_stored(replay->pipe, replay->head + replay->size, REPLAY_HEAD - replay->size,
                           &count, failure))
        return false;
    replay->ended = count == 0;
    replay->size += count;
    return true;
}

static bool read_copy(struct replay *replay, char *buffer, size_t capacity, size_t *count,
                      problem *failure) {
    FILE *copy = replay->copy.stream;
    const ssize_t got =
        copy ? pread(fileno(copy), buffer, capacity, (off_t)(replay->position - REPLAY_HEAD)) : 0;
    *count = got > 0 ? (size_t)got : 0;
    replay->position += *count;
    return got > 0 ||
           complain(failure, EXIT_BAD_INPUT, "it is too long to be read again: give it as a file");
}

static bool read_replayed(void *source, char *buffer, size_t capacity, size_t *count,
                          problem *failure) {
    struct replay *replay = source;
    const size_t position = replay->position;
    if (position < REPLAY_HEAD) {
        if (position == replay->size && !replay->ended && !read_head(replay, failure))
            return false;
        const size_t left = (replay->size < REPLAY_HEAD ? replay->size : REPLAY_HEAD) - position;
        *count = left < capacity ? left : capacity;
        memcpy(buffer, replay->head + position, *count);
        replay->position += *count;
        return true;
    }
    if (position < replay->size)
        return read_copy(replay, buffer, capacity, count, failure);
    *count = 0;
    if (!replay->ended && !bytes_read_stored(replay->pipe, buffer, capacity, count, failure))
        return false;
    replay->ended = *count == 0;
    replay->position += *count;
    replay->size = replay->position;
    if (replay->is_spent || replay->size > LARGEST_COPY ||
        write(fileno(replay->copy.stream), buffer, *count) != (ssize_t)*count) {
        replay->is_spent = true;
        spool_close(&replay->copy);
    }
    return true;
}

static bool start(struct replay *replay, const char *path, problem *failure) {
    if (!(replay->head = malloc(REPLAY_HEAD)))
        return out_of_memory(failure);
    replay->pipe = bytes_open(path, failure);
    replay->is_spent = !replay->pipe || !spool_open(&replay->copy, &(problem){0});
    return replay->pipe;
}

byte_stream *replay_open(struct replay *replay, const char *path, problem *failure) {
    replay->position = 0;
    return replay->pipe || start(replay, path, failure) ? bytes_from(read_replayed, replay, failure)
                                                        : NULL;
}

bool replay_look_ahead(struct replay *replay, const char *path, problem *failure) {
    bool read = start(replay, path, failure);
    while (read && !replay->ended && replay->size < REPLAY_HEAD)
        read = read_head(replay, failure);
    return read;
}

void replay_close(struct replay *replay) {
    bytes_close(replay->pipe);
    spool_close(&replay->copy);
    free(replay->head);
}
