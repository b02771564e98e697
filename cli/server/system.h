/* All that the server does in one way on Linux and in another on macOS. */
#ifndef BREGMAN_CLI_SERVER_SYSTEM_H
#define BREGMAN_CLI_SERVER_SYSTEM_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/stat.h>

/* 0 if there is no such file. */
ino_t inode_of(const char *path);
struct timespec last_written(const struct stat *file);

/* Makes the database's file if there is none, and opens what a server locks with flock to have it
 * to itself. That lock must not meet SQLite's own. Returns -1, with errno, if it cannot. */
int open_lock(const char *database);

/* Its waits follow the monotonic clock. */
void make_steady_condition(pthread_cond_t *condition);
/* Whether it was woken before monotonic_seconds came to `until`. */
bool wait_until(pthread_cond_t *steady, pthread_mutex_t *mutex, double until);

#endif
