#include "replay.h"

#include <unistd.h>

enum { LARGEST_COPY = 1 << 30 }; /* a pipe may never end */

static bool read_replayed(void *source, char *buffer, size_t capacity, size_t *count,
                          problem *failure) {
    struct replay *replay = source;
    FILE *copy = replay->copy.stream;
    if (replay->position < replay->size) {
        const ssize_t got =
            copy ? pread(fileno(copy), buffer, capacity, (off_t)replay->position) : 0;
        *count = got > 0 ? (size_t)got : 0;
        replay->position += *count;
        return got > 0 || complain(failure, EXIT_BAD_INPUT,
                                   "it is too long to be read again: use --shuffle yes, or a file");
    }
    *count = 0;
    if (!replay->ended && !bytes_read_stored(replay->pipe, buffer, capacity, count, failure))
        return false;
    replay->ended = *count == 0;
    replay->position += *count;
    replay->size = replay->position;
    if (replay->is_spent || replay->size > LARGEST_COPY ||
        write(fileno(copy), buffer, *count) != (ssize_t)*count) {
        replay->is_spent = true;
        spool_close(&replay->copy);
    }
    return true;
}

byte_stream *replay_open(struct replay *replay, const char *path, problem *failure) {
    if (!replay->pipe && (replay->pipe = bytes_open(path, failure)))
        replay->is_spent = !spool_open(&replay->copy, &(problem){0});
    replay->position = 0;
    return replay->pipe ? bytes_from(read_replayed, replay, failure) : NULL;
}

void replay_close(struct replay *replay) {
    bytes_close(replay->pipe);
    spool_close(&replay->copy);
}
