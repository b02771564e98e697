/* Linked into a copy of the command. It counts the calls that can fail for want of memory or of a
 * disk, makes the one numbered FAILING_CALL fail, and names it on standard error. */
#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool fails_now(const char *name, int cause) {
    static atomic_long calls;
    const char *failing = getenv("FAILING_CALL");
    if (!failing || ++calls != strtol(failing, NULL, 10))
        return false;
    fprintf(stderr, "failing: %s\n", name);
    errno = cause;
    return true;
}

/* The linker's --wrap chooses these names. */
#define WRAP(type, name, parameters, arguments, cause, failure)                                    \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        return fails_now(#name, cause) ? (failure) : __real_##name arguments;                      \
    }

WRAP(void *, malloc, (size_t size), (size), ENOMEM, NULL)
WRAP(void *, calloc, (size_t count, size_t size), (count, size), ENOMEM, NULL)
WRAP(void *, realloc, (void *old, size_t size), (old, size), ENOMEM, NULL)
WRAP(char *, strdup, (const char *text), (text), ENOMEM, NULL)
WRAP(char *, strndup, (const char *text, size_t most), (text, most), ENOMEM, NULL)
WRAP(char *, realpath, (const char *path, char *to), (path, to), ENOMEM, NULL)
WRAP(FILE *, fopen, (const char *path, const char *mode), (path, mode), ENOMEM, NULL)
WRAP(FILE *, fdopen, (int file, const char *mode), (file, mode), ENOMEM, NULL)
WRAP(FILE *, open_memstream, (char **text, size_t *size), (text, size), ENOMEM, NULL)
WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *settings, void *(*work)(void *), void *argument),
     (thread, settings, work, argument), EAGAIN, EAGAIN)
WRAP(int, rename, (const char *from, const char *to), (from, to), EIO, -1)

/* Thousands of runs need not wait for the disk. */
int __wrap_fsync(int file) { // NOLINT(bugprone-reserved-identifier)
    (void)file;
    return fails_now("fsync", EIO) ? -1 : 0;
}

__attribute__((constructor)) static void count_the_allocations_of_jansson(void) {
    json_set_alloc_funcs(__wrap_malloc, free);
}
