/* The thread that owns the service. Calls that arrive during one commit share the next. It rings
 * the bell when it has answered some. */
#ifndef BREGMAN_CLI_SERVER_WORKER_H
#define BREGMAN_CLI_SERVER_WORKER_H

#include "service.h"

#include <pthread.h>

/* All zeros is an empty queue. */
struct queue {
    struct call *first, *last;
};

struct worker {
    struct service *service;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    struct queue waiting, answered;
    bool is_stopping;
};

bool start_worker(struct worker *worker, struct service *service, problem *failure);
void give_call(struct worker *worker, struct call *call);
struct call *take_answered(struct worker *worker);
/* Call it once every call has come back. */
void stop_worker(struct worker *worker);

#endif
