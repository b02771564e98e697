/* Numbered tasks, spread over threads, whose results are gathered in order. So sums of them have
 * the same bits on any number of threads, and memory does not grow with the number of tasks. */
#ifndef BREGMAN_BASE_WORKERS_H
#define BREGMAN_BASE_WORKERS_H

#include <bregman/bregman.h>

struct work {
    size_t tasks, result_size;
    void *context;
    /* On any thread. A long task asks the progress callback of `watch` whether to stop. */
    bregman_status (*perform)(void *context, size_t task, const bregman_callbacks *watch,
                              void *result, bregman_error *error);
    void (*gather)(void *context, size_t task, const void *result); /* one at a time */
    /* On the caller's thread, at the start and ten times a second. A failure stops the work. */
    bregman_status (*report)(void *context, size_t done, bregman_error *error);
};

/* `threads` is 0 for one on each processor. Of several failures, the earliest task's comes back. */
bregman_status bregman_share_work(const struct work *work, size_t threads, bregman_error *error);

#endif
