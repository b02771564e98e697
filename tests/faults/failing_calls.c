/* Linked into a copy of the command. It counts the calls that can fail for want of memory or of a
 * disk, makes the one numbered FAILING_CALL fail, and names it on standard error.
 *
 * A place is a whole chain of callers, and only its first two calls count: one that finds nothing
 * to clean up, and one that comes in the middle of a loop. */
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST = 64, MOST_PLACES = 4096, CALLS_PER_PLACE = 2 };

static uint64_t this_place(void) {
    void *callers[DEEPEST];
    uint64_t hash = 0;
    for (int depth = backtrace(callers, DEEPEST); depth-- > 0;)
        hash = (hash ^ hash >> 32 ^ (uintptr_t)callers[depth]) * 0x9E3779B97F4A7C15;
    return hash;
}

/* From 1, or 0 if the call does not count. */
static long number_this_call(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct {
        uint64_t place;
        long calls;
    } seen[MOST_PLACES];
    static long counted;
    const uint64_t place = this_place();
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (seen[i].calls > 0 && seen[i].place != place)
        if (++i == MOST_PLACES)
            abort();
    seen[i].place = place;
    const long number = ++seen[i].calls <= CALLS_PER_PLACE ? ++counted : 0;
    pthread_mutex_unlock(&lock);
    return number;
}

static const char *failing;

static bool fails_now(const char *name, int cause) {
    const int earlier_cause = errno;
    const bool fails = failing && number_this_call() == strtol(failing, NULL, 10);
    if (fails)
        fprintf(stderr, "failing: %s\n", name);
    errno = fails ? cause : earlier_cause;
    return fails;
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

/* What a runtime calls before or after main, as to count coverage, is not the command's. */
int __real_main(int count, char **words);  // NOLINT(bugprone-reserved-identifier)
int __wrap_main(int count, char **words) { // NOLINT(bugprone-reserved-identifier)
    failing = getenv("FAILING_CALL");
    const int status = __real_main(count, words);
    failing = NULL;
    return status;
}
