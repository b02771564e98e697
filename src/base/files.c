#include "base/files.h"

#include "base/archive.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A temporary file's name must fit in the 255 bytes that disks allow, as the file's own did. */
enum { ENDING_SIZE = 32, LONGEST_STEM = 255 - ENDING_SIZE };

static bregman_status system_failure(bregman_error *error, const char *action, const char *path) {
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
        return system_failure(error, "read", path);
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
            status = system_failure(error, "read", path);
        if (*size < room || !bregman_archive_has_magic(grown, *size))
            break;
    }
    (void)fclose(stream);
    return status;
}

/* mkstemp would ignore the umask, which cannot be read safely while other threads run. */
static int create_temporary(bregman_draft *draft, mode_t mode) {
    const char *slash = strrchr(draft->path, '/'), *own_name = slash ? slash + 1 : draft->path;
    const size_t kept = (size_t)(own_name - draft->path) + strnlen(own_name, LONGEST_STEM);
    char *name = malloc(kept + ENDING_SIZE);
    if (name)
        memcpy(name, draft->path, kept);
    for (int attempt = 0; name && attempt < 1000; attempt++) {
        (void)snprintf(name + kept, ENDING_SIZE, ".%ld-%d.tmp", (long)getpid(), attempt);
        const int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file >= 0) {
            draft->temporary = name;
            return file;
        }
        if (errno != EEXIST)
            break;
    }
    free(name);
    return -1;
}

static int create_replacement(bregman_draft *draft, const struct stat *old) {
    /* A rename would get round the old file's write protection. */
    if (faccessat(AT_FDCWD, draft->path, W_OK, AT_EACCESS) != 0)
        return -1;
    const int file = create_temporary(draft, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        /* Only root may keep another user as owner, and some disks have no permissions. */
        if (fchown(file, old->st_uid, old->st_gid) != 0)
            (void)!fchown(file, (uid_t)-1, old->st_gid);
        (void)fchmod(file, old->st_mode & 0777);
    }
    return file;
}

bregman_status bregman_draft_open(bregman_draft *draft, const char *path, bregman_error *error) {
    struct stat old;
    const bool exists = stat(path, &old) == 0, replaces = exists && S_ISREG(old.st_mode);
    *draft = (bregman_draft){0};
    if (!exists && lstat(path, &old) == 0 && S_ISLNK(old.st_mode)) /* a rename would cut the link */
        return FAIL(error, BREGMAN_IO,
                    "cannot write %.300s: it is a link that leads to no file; name the file itself",
                    path);
    draft->path = replaces ? realpath(path, NULL) : strdup(path);
    const int file = !draft->path ? -1
                     : replaces   ? create_replacement(draft, &old)
                     : exists     ? open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC)
                                  : create_temporary(draft, 0666);
    draft->stream = file >= 0 ? fdopen(file, "w") : NULL;
    if (draft->stream)
        return BREGMAN_OK;
    const bregman_status status = system_failure(error, "write", path);
    if (file >= 0)
        (void)close(file);
    bregman_draft_close(draft);
    return status;
}

bregman_status bregman_draft_finish(bregman_draft *draft, bregman_error *error) {
    FILE *stream = draft->stream;
    if (!stream)
        return BREGMAN_OK;
    draft->stream = NULL;
    const bool written =
        fflush(stream) == 0 && !ferror(stream) && (!draft->temporary || fsync(fileno(stream)) == 0);
    bregman_status status = written ? BREGMAN_OK : system_failure(error, "write", draft->path);
    if (fclose(stream) != 0 && written)
        status = system_failure(error, "write", draft->path);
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
        return system_failure(error, "replace", draft->path);
    /* The new name lasts only once its folder is on disk too, where folders can be synced. */
    const int folder = open(dirname(draft->temporary), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool lasts = folder < 0 || fsync(folder) == 0 || errno == EINVAL;
    const bregman_status status = lasts ? BREGMAN_OK : system_failure(error, "sync", draft->path);
    if (folder >= 0)
        (void)close(folder);
    free(draft->temporary);
    draft->temporary = NULL;
    return status;
}

void bregman_draft_close(bregman_draft *draft) {
    if (draft->stream)
        (void)fclose(draft->stream);
    if (draft->temporary)
        (void)unlink(draft->temporary);
    free(draft->temporary);
    free(draft->path);
    *draft = (bregman_draft){0};
}
