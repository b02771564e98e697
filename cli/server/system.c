#define _GNU_SOURCE /* for statx */
#include "system.h"

#include "stopwatch.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct timespec as_timespec(double seconds) {
    return (struct timespec){(time_t)seconds, (long)((seconds - floor(seconds)) * 1e9)};
}

static int open_or_make(const char *path) {
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

#ifdef __APPLE__

ino_t inode_of(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 ? file.st_ino : 0;
}

struct timespec last_written(const struct stat *file) {
    return file->st_mtimespec;
}

/* Here flock and fcntl share their locks, so one on the database would shut SQLite out. */
int open_lock(const char *database) {
    char real[PATH_MAX], name[PATH_MAX + 8];
    const int file = open_or_make(database);
    if (file < 0 || close(file) != 0 || !realpath(database, real))
        return -1;
    snprintf(name, sizeof name, "%s-lock", real);
    return open_or_make(name);
}

void make_steady_condition(pthread_cond_t *condition) {
    pthread_cond_init(condition, NULL);
}

bool wait_until(pthread_cond_t *steady, pthread_mutex_t *mutex, double until) {
    const double left = until - monotonic_seconds();
    const struct timespec span = as_timespec(left);
    return left > 0 && pthread_cond_timedwait_relative_np(steady, mutex, &span) == 0;
}

#else

/* A stat would ask for its times too, which Linux then keeps exactly, at a cost to each write. */
ino_t inode_of(const char *path) {
    struct statx file;
    return statx(AT_FDCWD, path, 0, STATX_INO, &file) == 0 ? file.stx_ino : 0;
}

struct timespec last_written(const struct stat *file) {
    return file->st_mtim;
}

int open_lock(const char *database) {
    return open_or_make(database);
}

void make_steady_condition(pthread_cond_t *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

bool wait_until(pthread_cond_t *steady, pthread_mutex_t *mutex, double until) {
    const struct timespec deadline = as_timespec(until);
    return pthread_cond_timedwait(steady, mutex, &deadline) == 0;
}

#endif
