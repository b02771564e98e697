/* All that the library does in one way on macOS and in another elsewhere. */
#ifndef BREGMAN_BASE_SYSTEM_H
#define BREGMAN_BASE_SYSTEM_H

#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#include <xlocale.h>

#define UNICODE_LOCALE "UTF-8"

/* Here fsync leaves the bytes in the drive's cache. Some file systems offer no more. */
static inline bool reach_disk(int file) {
    return fcntl(file, F_FULLFSYNC) == 0 || fsync(file) == 0;
}

static inline bool make_steady_condition(pthread_cond_t *condition) {
    return pthread_cond_init(condition, NULL) == 0;
}

static inline bool wait_briefly(pthread_cond_t *steady, pthread_mutex_t *lock, long nanoseconds) {
    const struct timespec span = {0, nanoseconds};
    return pthread_cond_timedwait_relative_np(steady, lock, &span) == 0;
}

#else

#define UNICODE_LOCALE "C.UTF-8"

static inline bool reach_disk(int file) {
    return fsync(file) == 0;
}

/* By default a timed wait follows the calendar's clock, which may be set back. */
static inline bool make_steady_condition(pthread_cond_t *condition) {
    pthread_condattr_t steady;
    if (pthread_condattr_init(&steady) != 0)
        return false;
    const bool made = pthread_condattr_setclock(&steady, CLOCK_MONOTONIC) == 0 &&
                      pthread_cond_init(condition, &steady) == 0;
    pthread_condattr_destroy(&steady);
    return made;
}

/* Whether it was woken within so long, which is less than a second. */
static inline bool wait_briefly(pthread_cond_t *steady, pthread_mutex_t *lock, long nanoseconds) {
    const long second = 1000000000;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + nanoseconds) / second;
    until.tv_nsec = (until.tv_nsec + nanoseconds) % second;
    return pthread_cond_timedwait(steady, lock, &until) == 0;
}

#endif

#endif
