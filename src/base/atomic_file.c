/* A file's draft has one name, whoever writes it, and is locked for as long as it has that name. So
 * the draft is also the lock on the file, even on one that does not exist yet. Only the holder of
 * the lock renames or removes it, and the system frees the lock when its holder dies. */
#include "base/checksum.h"
#include "base/error.h"
#include "base/files.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A temporary file's name must fit in the 255 bytes that disks allow, as the file's own did. */
enum { ENDING_SIZE = 32, LONGEST_STEM = 255 - ENDING_SIZE };

/* The hash keeps it apart from a user's files, and from the draft of a name that begins alike. */
static char *temporary_name(const char *path) {
    const char *slash = strrchr(path, '/'), *own_name = slash ? slash + 1 : path;
    const size_t kept = (size_t)(own_name - path) + strnlen(own_name, LONGEST_STEM);
    char *name = malloc(kept + ENDING_SIZE);
    if (name) {
        memcpy(name, path, kept);
        (void)snprintf(name + kept, ENDING_SIZE, ".%016" PRIx64 ".tmp",
                       bregman_xxh64(own_name, strlen(own_name), 0));
    }
    return name;
}

/* Another writer may have renamed or removed the file just after it was opened here. */
static bool take_lock(int file, const char *name, bool made_here) {
    /* On a disk without locks, having made the file must do. */
    if (flock(file, LOCK_EX | LOCK_NB) != 0 && (errno == EWOULDBLOCK || !made_here))
        return false;
    struct stat opened, named;
    const bool same = fstat(file, &opened) == 0 && lstat(name, &named) == 0 &&
                      opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
    errno = EWOULDBLOCK;
    return same;
}

static void close_quietly(int file) {
    const int cause = errno;
    if (file >= 0)
        (void)close(file);
    errno = cause;
}

/* Removes what a writer left when it was killed. NFS locks only a file that is open for writing. */
static bregman_status clear_away(const char *name, bregman_error *error) {
    const int file = open(name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const bool gone =
        file < 0 ? errno == ENOENT : take_lock(file, name, false) && unlink(name) == 0;
    close_quietly(file);
    return gone || errno == EWOULDBLOCK
               ? BREGMAN_OK
               : bregman_system_failure(error, "remove another writer's file", name);
}

/* mkstemp would ignore the umask, which cannot be read safely while other threads run. */
static bregman_status create_temporary(bregman_draft *draft, mode_t mode, const char *path,
                                       bregman_error *error) {
    char *name = temporary_name(draft->path);
    if (!name)
        return OUT_OF_MEMORY(error);
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int file = open(name, flags, mode);
    bregman_status status = BREGMAN_OK;
    if (file < 0 && errno == EEXIST && (status = clear_away(name, error)) == BREGMAN_OK)
        file = open(name, flags, mode);
    if (file >= 0 && take_lock(file, name, true)) {
        draft->temporary = name;
        draft->lock = file;
        return BREGMAN_OK;
    }
    close_quietly(file);
    free(name);
    if (status != BREGMAN_OK)
        return status;
    if (errno != EEXIST && errno != EWOULDBLOCK)
        return bregman_system_failure(error, "write", path);
    errno = EWOULDBLOCK;
    return FAIL(error, BREGMAN_IO, "another run is saving to %.300s: try again when it has ended",
                path);
}

static bregman_status create_replacement(bregman_draft *draft, const struct stat *old,
                                         const char *path, bregman_error *error) {
    /* A rename would get round the old file's write protection. */
    if (faccessat(AT_FDCWD, draft->path, W_OK, AT_EACCESS) != 0)
        return bregman_system_failure(error, "write", path);
    TRY(create_temporary(draft, S_IRUSR | S_IWUSR, path, error));
    /* Only root may keep another user as owner, and some disks have no permissions. */
    if (fchown(draft->lock, old->st_uid, old->st_gid) != 0)
        (void)!fchown(draft->lock, (uid_t)-1, old->st_gid);
    (void)fchmod(draft->lock, old->st_mode & 0777);
    return BREGMAN_OK;
}

static bregman_status open_draft(bregman_draft *draft, const char *path, bregman_error *error) {
    struct stat old;
    const bool exists = stat(path, &old) == 0, replaces = exists && S_ISREG(old.st_mode);
    if (!exists && lstat(path, &old) == 0 && S_ISLNK(old.st_mode)) /* a rename would cut the link */
        return FAIL(error, BREGMAN_IO,
                    "cannot write %.300s: it is a link that leads to no file; name the file itself",
                    path);
    draft->path = replaces ? realpath(path, NULL) : strdup(path);
    if (!draft->path)
        return bregman_system_failure(error, "write", path);
    if (replaces)
        TRY(create_replacement(draft, &old, path, error));
    else if (!exists)
        TRY(create_temporary(draft, 0666, path, error));
    /* The stream is closed before the rename, and the lock must outlast both. */
    const int file = draft->temporary ? fcntl(draft->lock, F_DUPFD_CLOEXEC, 0)
                                      : open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    draft->stream = file >= 0 ? fdopen(file, "w") : NULL;
    if (draft->stream)
        return BREGMAN_OK;
    close_quietly(file);
    return bregman_system_failure(error, "write", path);
}

bregman_status bregman_draft_open(bregman_draft *draft, const char *path, bregman_error *error) {
    *draft = (bregman_draft){0};
    const bregman_status status = open_draft(draft, path, error);
    if (status != BREGMAN_OK)
        bregman_draft_close(draft);
    return status;
}

bregman_status bregman_draft_finish(bregman_draft *draft, bregman_error *error) {
    FILE *stream = draft->stream;
    if (!stream)
        return BREGMAN_OK;
    draft->stream = NULL;
    const bool written =
        fflush(stream) == 0 && !ferror(stream) && (!draft->temporary || reach_disk(fileno(stream)));
    bregman_status status =
        written ? BREGMAN_OK : bregman_system_failure(error, "write", draft->path);
    if (fclose(stream) != 0 && written)
        status = bregman_system_failure(error, "write", draft->path);
    if (status != BREGMAN_OK && draft->temporary) { /* without a name it can never be published */
        (void)unlink(draft->temporary);
        draft->temporary[0] = '\0';
    }
    return status;
}

bregman_status bregman_draft_publish(bregman_draft *draft, bregman_error *error) {
    TRY(bregman_draft_finish(draft, error));
    if (!draft->temporary)
        return BREGMAN_OK;
    if (rename(draft->temporary, draft->path) != 0)
        return bregman_system_failure(error, "replace", draft->path);
    /* The new name lasts only once its folder is on disk too, where folders can be synced. */
    const int folder = open(dirname(draft->temporary), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool lasts = folder < 0 || reach_disk(folder) || errno == EINVAL;
    const bregman_status status =
        lasts ? BREGMAN_OK : bregman_system_failure(error, "sync", draft->path);
    if (folder >= 0)
        (void)close(folder);
    close_quietly(draft->lock);
    free(draft->temporary);
    draft->temporary = NULL;
    return status;
}

void bregman_draft_close(bregman_draft *draft) {
    const int cause = errno;
    if (draft->stream)
        (void)fclose(draft->stream);
    if (draft->temporary) {
        (void)unlink(draft->temporary);
        (void)close(draft->lock);
    }
    free(draft->temporary);
    free(draft->path);
    *draft = (bregman_draft){0};
    errno = cause;
}
