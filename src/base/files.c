#include "base/files.h"

#include "base/checksum.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SEAL_SIZE = 8 };

bregman_status bregman_system_failure(bregman_error *error, const char *action, const char *path) {
    if (errno == ENOMEM)
        return OUT_OF_MEMORY(error);
    char cause[128] = "";
    (void)strerror_r(errno ? errno : EIO, cause, sizeof cause);
    return FAIL(error, BREGMAN_IO, "cannot %s %.300s: %s", action, path, cause);
}

bregman_status bregman_read_state(const char *path, unsigned char **bytes, size_t *size,
                                  bregman_error *error) {
    *bytes = NULL;
    *size = 0;
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return bregman_system_failure(error, "read", path);
    bregman_status status = BREGMAN_OK;
    for (size_t room = 4096; status == BREGMAN_OK; room *= 2) {
        unsigned char *grown = realloc(*bytes, room);
        if (!grown) {
            status = OUT_OF_MEMORY(error);
            break;
        }
        *bytes = grown;
        *size += fread(grown + *size, 1, room - *size, stream);
        if (ferror(stream))
            status = bregman_system_failure(error, "read", path);
        if (*size < room || !bregman_archive_has_magic(grown, *size))
            break;
    }
    (void)fclose(stream);
    return status;
}

/* ---- The files that a model knows ---- */

static uint64_t seal_of(const unsigned char *bytes, size_t size) {
    return read_little_endian(bytes + size - SEAL_SIZE, SEAL_SIZE);
}

/* NULL if memory has run out. A new file's seal is 0 until it is set. */
static uint64_t *seal_for(struct known_files *known, const char *path, struct arena *arena) {
    if (!bregman_grow(arena, &known->seals, &known->room, known->paths.count + 1,
                      sizeof *known->seals))
        return NULL;
    const size_t number = bregman_enter(&known->paths, path, strlen(path), arena);
    return number == BREGMAN_NOWHERE ? NULL : &known->seals[number];
}

/* The one name that all of a file's names lead to, even before it exists. A path that leads to no
 * folder stands for itself. */
static bregman_status find_place(const char *path, char place[PATH_MAX], bregman_error *error) {
    if (realpath(path, place))
        return BREGMAN_OK;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX], whole[PATH_MAX];
    (void)snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    if (errno == ENOENT && realpath(folder, whole) &&
        snprintf(place, PATH_MAX, "%s/%s", whole[1] ? whole : "", name) < PATH_MAX)
        return BREGMAN_OK;
    if (errno == ENOMEM)
        return OUT_OF_MEMORY(error);
    (void)snprintf(place, PATH_MAX, "%s", path);
    return BREGMAN_OK;
}

static bregman_status seal_at(struct known_files *known, const char *path, struct arena *arena,
                              uint64_t **seal, bregman_error *error) {
    char place[PATH_MAX];
    TRY(find_place(path, place, error));
    *seal = seal_for(known, place, arena);
    return *seal ? BREGMAN_OK : OUT_OF_MEMORY(error);
}

bregman_status bregman_know_file(struct known_files *known, const char *path,
                                 const unsigned char *bytes, size_t size, struct arena *arena,
                                 bregman_error *error) {
    uint64_t *seal = NULL;
    TRY(seal_at(known, path, arena, &seal, error));
    *seal = seal_of(bytes, size);
    return BREGMAN_OK;
}

bool bregman_share_files(struct known_files *to, const struct known_files *from,
                         struct arena *arena) {
    for (size_t i = 0; i < from->paths.count; i++) {
        uint64_t *seal = seal_for(to, from->paths.entries[i].key, arena);
        if (!seal)
            return false;
        *seal = *seal ? *seal : from->seals[i];
    }
    return true;
}

/* A file that is gone, or is no state, has nobody's work in it. */
static bool holds_another_state(const char *path, uint64_t seal) {
    unsigned char magic[ARCHIVE_MAGIC_SIZE], end[SEAL_SIZE];
    struct stat status;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const bool is_state = fstat(file, &status) == 0 &&
                          pread(file, magic, sizeof magic, 0) == sizeof magic &&
                          bregman_archive_has_magic(magic, sizeof magic) &&
                          pread(file, end, sizeof end, status.st_size - SEAL_SIZE) == sizeof end;
    (void)close(file);
    return is_state && seal_of(end, sizeof end) != seal;
}

bregman_status bregman_write_state(struct known_files *known, const char *path,
                                   const unsigned char *bytes, size_t size, struct arena *arena,
                                   bregman_error *error) {
    uint64_t *seal = NULL;
    bregman_draft draft;
    TRY(seal_at(known, path, arena, &seal, error));
    TRY(bregman_draft_open(&draft, path, error));
    bregman_status status = BREGMAN_OK;
    if (*seal && draft.temporary && holds_another_state(draft.path, *seal)) {
        status = FAIL(error, BREGMAN_IO,
                      "%.300s has changed since this model was loaded from it or saved to it, and "
                      "saving would undo that: load it again, save to another name, or delete it",
                      path);
        errno = EEXIST;
    } else {
        fwrite(bytes, 1, size, draft.stream);
        status = bregman_draft_publish(&draft, error);
        if (!draft.temporary) /* it has its name, even if its folder could not be synced */
            *seal = seal_of(bytes, size);
    }
    bregman_draft_close(&draft);
    return status;
}
