/* A pipe that can be read again, as its first bytes are kept and the others are copied to a
 * nameless temporary file. */
#ifndef BREGMAN_CLI_IO_STREAM_REPLAY_H
#define BREGMAN_CLI_IO_STREAM_REPLAY_H

#include "byte_stream.h"
#include "spool.h"

#include <stdatomic.h>

enum { REPLAY_HEAD = 4 << 20 }; /* bytes, which can be read again even without the copy */

/* All zeros before the first reading. */
struct replay {
    byte_stream *pipe;
    char *head;
    struct spool copy;
    atomic_bool is_spent; /* the copy was given up, or outgrew its limit or the disk */
    atomic_size_t size;   /* these two are for any thread */
    size_t position;
    bool ended;
};

/* The pipe's bytes from the start. Close them before the next call. NULL on failure. */
byte_stream *replay_open(struct replay *replay, const char *path, problem *failure);
/* Instead of the first such call: reads the head, or the whole pipe if that is shorter. */
bool replay_look_ahead(struct replay *replay, const char *path, problem *failure);
void replay_close(struct replay *replay);

#endif
