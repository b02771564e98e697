#include "worker.h"

#include "bell.h"
#include "system.h"

#include <string.h>

/* Moves all of `more` to the end of the queue. */
static void join_queues(struct queue *queue, struct queue *more) {
    if (!more->first)
        return;
    *(queue->last ? &queue->last->next : &queue->first) = more->first;
    queue->last = more->last;
    *more = (struct queue){0};
}

static void wait_for_calls(struct worker *worker, double seconds) {
    const double until = monotonic_seconds() + seconds;
    while (!worker->waiting.first && !worker->is_stopping &&
           wait_until(&worker->wake, &worker->mutex, until)) {
    }
}

/* Takes the calls whose replies must wait out of the batch, and returns them. */
static struct queue take_held(struct queue *batch) {
    struct queue held = {0}, answered = {0};
    for (struct call *call = batch->first, *next = NULL; call; call = next) {
        next = call->next;
        call->next = NULL;
        join_queues(call->is_held ? &held : &answered, &(struct queue){call, call});
    }
    *batch = answered;
    return held;
}

static void *work(void *argument) {
    struct queue held = {0};
    struct worker *worker = argument;
    for (double rest = 0;;) {
        struct queue batch = held;
        pthread_mutex_lock(&worker->mutex);
        wait_for_calls(worker, rest);
        join_queues(&batch, &worker->waiting);
        const bool is_stopping = worker->is_stopping;
        pthread_mutex_unlock(&worker->mutex);
        if (is_stopping)
            return NULL;

        rest = serve_batch(worker->service, batch.first);
        held = take_held(&batch);
        if (!batch.first)
            continue;
        pthread_mutex_lock(&worker->mutex);
        join_queues(&worker->answered, &batch);
        pthread_mutex_unlock(&worker->mutex);
        ring_bell();
    }
}

bool start_worker(struct worker *worker, struct service *service, problem *failure) {
    *worker = (struct worker){.service = service, .mutex = PTHREAD_MUTEX_INITIALIZER};
    make_steady_condition(&worker->wake);
    const int cause = pthread_create(&worker->thread, NULL, work, worker);
    return cause == 0 ||
           complain(failure, EXIT_BAD_INPUT, "cannot start a thread: %s", strerror(cause));
}

/* One at a time, so that a commit is under way while the next requests are read. */
void give_call(struct worker *worker, struct call *call) {
    pthread_mutex_lock(&worker->mutex);
    join_queues(&worker->waiting, &(struct queue){call, call});
    pthread_mutex_unlock(&worker->mutex);
    pthread_cond_signal(&worker->wake);
}

struct call *take_answered(struct worker *worker) {
    struct queue answered = {0};
    hush_bell();
    pthread_mutex_lock(&worker->mutex);
    join_queues(&answered, &worker->answered);
    pthread_mutex_unlock(&worker->mutex);
    return answered.first;
}

void stop_worker(struct worker *worker) {
    pthread_mutex_lock(&worker->mutex);
    worker->is_stopping = true;
    pthread_mutex_unlock(&worker->mutex);
    pthread_cond_signal(&worker->wake);
    pthread_join(worker->thread, NULL);
    pthread_cond_destroy(&worker->wake);
}
