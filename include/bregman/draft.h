/* A file that is replaced whole or not at all. bregman_save writes this way; a program can do the
 * same for results that must stay in step with a saved state. */
#ifndef BREGMAN_DRAFT_H
#define BREGMAN_DRAFT_H

#include <bregman/bregman.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Read these fields, but do not change them. All zeros is a draft that is not open. */
typedef struct {
    FILE *stream;    /* write here */
    char *path;      /* the file to replace, with links followed */
    char *temporary; /* where the bytes are for now; NULL for a device or a pipe */
    int lock;        /* a descriptor, open while there is a `temporary` */
} bregman_draft;

/* Starts a new file beside `path`, with the permissions of the one there. A device or a pipe
 * cannot be replaced, and is written directly. A link that leads to no file is refused. So is
 * a file that has another draft, in any process, with errno EWOULDBLOCK. */
BREGMAN_API bregman_status bregman_draft_open(bregman_draft *draft, const char *path,
                                              bregman_error *error);
/* Puts the bytes on disk and closes the stream. Finish all drafts before publishing any, so that
 * a full disk leaves every earlier file as it was. A draft that fails here cannot be published. */
BREGMAN_API bregman_status bregman_draft_finish(bregman_draft *draft, bregman_error *error);
BREGMAN_API bregman_status bregman_draft_publish(bregman_draft *draft, bregman_error *error);
/* Frees the draft, and removes its bytes unless they were published. */
BREGMAN_API void bregman_draft_close(bregman_draft *draft);

#ifdef __cplusplus
}
#endif

#endif
