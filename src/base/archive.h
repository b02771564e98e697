/* The bytes of a saved state. Each call below writes its value or reads it, as the archive was
 * opened, so one function for each struct does both and the two cannot drift apart. */
#ifndef BREGMAN_BASE_ARCHIVE_H
#define BREGMAN_BASE_ARCHIVE_H

#include "base/names.h"

#include <stdint.h>

struct archive {
    const unsigned char *source; /* set while reading */
    unsigned char *target;       /* set while writing; with neither, bytes are only counted */
    size_t size, position;
    uint64_t version;    /* of the format; only what is read can have an earlier one */
    struct arena *arena; /* holds the text that is read */
    bool damaged;        /* stays set: later reads give zeros, or leave numbers as they were */
};

enum { ARCHIVE_MAGIC_SIZE = 8 };
bool bregman_archive_has_magic(const void *bytes, size_t size);

/* Checks the magic, version and checksum, and prepares to read what lies between them. */
bregman_status bregman_archive_open(struct archive *archive, const void *bytes, size_t size,
                                    bregman_error *error);
void bregman_archive_begin(struct archive *archive); /* writes the magic and version */
void bregman_archive_seal(struct archive *archive);  /* writes the checksum */

/* Whether `count` more values can follow. Ask before allocating room for them. */
bool bregman_archive_holds(struct archive *archive, size_t count);

void bregman_archive_count(struct archive *archive, size_t *count);
void bregman_archive_word(struct archive *archive, uint64_t *word);
void bregman_archive_flag(struct archive *archive, bool *flag);
void bregman_archive_numbers(struct archive *archive, double *numbers, size_t count);
/* Words of eight bytes that may hold anything, and bytes that are copied as they are. */
void bregman_archive_words(struct archive *archive, void *words, size_t count);
void bregman_archive_bytes(struct archive *archive, void *bytes, size_t size);
void bregman_archive_text(struct archive *archive, const char **text); /* may be NULL */
void bregman_archive_names(struct archive *archive, struct names *names);

/* A part that version 2 added is exchanged only if this is false; else its reader migrates. */
static inline bool is_version_1(const struct archive *archive) {
    return archive->version == 1;
}

static inline void archive_number(struct archive *archive, double *number) {
    bregman_archive_numbers(archive, number, 1);
}

#endif
