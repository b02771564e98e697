/* Saved states on disk. */
#ifndef BREGMAN_BASE_FILES_H
#define BREGMAN_BASE_FILES_H

#include "base/dictionary.h"

#include <bregman/draft.h>

/* Words errno: "cannot ACTION PATH: cause". */
bregman_status bregman_system_failure(bregman_error *error, const char *action, const char *path);

/* Reads a file into memory that the caller frees, even after a failure. It stops early if the file
 * is plainly no saved state, which bregman_archive_open then says. */
bregman_status bregman_read_state(const char *path, unsigned char **bytes, size_t *size,
                                  bregman_error *error);

/* The files that a model was loaded from or saved to, and the checksum that each then ended with.
 * A lock would have to last as long as the model; this lets a save see another's in between. */
struct known_files {
    struct dictionary paths;
    uint64_t *seals;
    size_t room;
};

bregman_status bregman_know_file(struct known_files *known, const char *path,
                                 const unsigned char *bytes, size_t size, struct arena *arena,
                                 bregman_error *error);
/* Adds the files that `to` does not know yet. False if memory has run out. */
bool bregman_share_files(struct known_files *to, const struct known_files *from,
                         struct arena *arena);
/* Refuses to replace a known file that has come to hold another state. */
bregman_status bregman_write_state(struct known_files *known, const char *path,
                                   const unsigned char *bytes, size_t size, struct arena *arena,
                                   bregman_error *error);

#endif
