#include "read_ahead.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { BYTES_AHEAD = 4 * MEBIBYTE };

struct slot {
    void *batch;
    size_t bytes;
    bool parsed, failed;
    problem failure;
};

/* Batch i lies in ring[i % batches]. Always released ≤ claimed ≤ filled ≤ released + batches. */
struct read_ahead {
    struct batch_reader reader;
    char *batches;
    pthread_t workers[MOST_WORKERS];
    size_t worker_count;

    pthread_mutex_t lock; /* guards what follows, and each slot's `parsed` */
    pthread_cond_t work_came, work_done;
    size_t released, claimed, filled;
    size_t bytes; /* in the batches that are filled and not yet released */
    bool lent;    /* the caller has the first of those */
    bool filling, ended, closing;
    struct slot ring[];
};

static struct slot *slot_of(read_ahead *ahead, size_t number) {
    return &ahead->ring[number % ahead->reader.batches];
}

/* ---- Sharing the work: all these are called with the lock held ---- */

static bool can_fill(const read_ahead *ahead) {
    return !ahead->filling && !ahead->ended && ahead->bytes < BYTES_AHEAD &&
           ahead->filled < ahead->released + ahead->reader.batches;
}

static void fill_next(read_ahead *ahead) {
    struct slot *slot = slot_of(ahead, ahead->filled);
    ahead->filling = true;
    pthread_mutex_unlock(&ahead->lock);
    const read_status status =
        ahead->reader.fill(ahead->reader.context, slot->batch, &slot->bytes, &slot->failure);
    pthread_mutex_lock(&ahead->lock);
    ahead->filling = slot->parsed = false;
    slot->failed = status == READ_FAILED;
    ahead->ended = status != READ_OK;
    ahead->bytes += slot->bytes;
    ahead->filled++;
    pthread_cond_signal(&ahead->work_came);
}

static void parse_next(read_ahead *ahead) {
    struct slot *slot = slot_of(ahead, ahead->claimed++);
    pthread_mutex_unlock(&ahead->lock);
    if (ahead->reader.parse &&
        !ahead->reader.parse(ahead->reader.context, slot->batch, &slot->failure))
        slot->failed = true;
    pthread_mutex_lock(&ahead->lock);
    slot->parsed = true;
    pthread_cond_signal(&ahead->work_done);
}

/* Does one piece of work or, if there is none, waits for `news`. */
static void work_or_wait(read_ahead *ahead, pthread_cond_t *news) {
    if (ahead->claimed < ahead->filled)
        parse_next(ahead);
    else if (ahead->reader.is_file && can_fill(ahead))
        fill_next(ahead);
    else
        pthread_cond_wait(news, &ahead->lock);
}

static void *work(void *context) {
    read_ahead *ahead = context;
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->closing)
        work_or_wait(ahead, &ahead->work_came);
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

/* Signals stay with the main thread. If a thread cannot start, the others do its share. */
static void start_workers(read_ahead *ahead) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (ahead->worker_count < ahead->reader.workers &&
           pthread_create(&ahead->workers[ahead->worker_count], NULL, work, ahead) == 0)
        ahead->worker_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* An input of one batch starts no thread. Workers are woken seldom: once half the ring is free. */
static void top_up(read_ahead *ahead) {
    if (ahead->filled == 0) {
        fill_next(ahead);
        if (!ahead->ended)
            start_workers(ahead);
    }
    if (2 * (ahead->filled - ahead->released) > ahead->reader.batches)
        return;
    while (!ahead->reader.is_file && can_fill(ahead))
        fill_next(ahead);
    pthread_cond_signal(&ahead->work_came);
}

/* ---- The caller's side ---- */

static void stop_workers(read_ahead *ahead) {
    pthread_mutex_lock(&ahead->lock);
    ahead->closing = true;
    pthread_cond_broadcast(&ahead->work_came);
    pthread_mutex_unlock(&ahead->lock);
    while (ahead->worker_count > 0)
        pthread_join(ahead->workers[--ahead->worker_count], NULL);
}

/* Releases the last batch. While the next is not ready, it helps with later ones. */
read_status ahead_next(read_ahead *ahead, void **batch, problem *failure) {
    pthread_mutex_lock(&ahead->lock);
    if (ahead->lent)
        ahead->bytes -= slot_of(ahead, ahead->released++)->bytes;
    top_up(ahead);
    const struct slot *slot = slot_of(ahead, ahead->released);
    while (ahead->released < ahead->filled ? !slot->parsed : !ahead->ended)
        work_or_wait(ahead, &ahead->work_done);
    ahead->lent = ahead->released < ahead->filled;
    const bool is_last = ahead->ended && ahead->released + 1 >= ahead->filled;
    pthread_mutex_unlock(&ahead->lock);
    if (is_last) /* a run may keep the readers of thousands of files */
        stop_workers(ahead);
    if (!ahead->lent)
        return READ_END;
    *batch = slot->batch;
    if (slot->failed)
        *failure = slot->failure;
    return slot->failed ? READ_FAILED : READ_OK;
}

read_ahead *ahead_open(struct batch_reader reader) {
    read_ahead *ahead = calloc(1, sizeof *ahead + reader.batches * sizeof *ahead->ring);
    if (!ahead || !(ahead->batches = calloc(reader.batches, reader.batch_size))) {
        free(ahead);
        return NULL;
    }
    ahead->reader = reader;
    for (size_t i = 0; i < reader.batches; i++)
        ahead->ring[i].batch = ahead->batches + i * reader.batch_size;
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->work_came, NULL);
    pthread_cond_init(&ahead->work_done, NULL);
    return ahead;
}

void ahead_close(read_ahead *ahead) {
    if (!ahead)
        return;
    stop_workers(ahead);
    pthread_cond_destroy(&ahead->work_came);
    pthread_cond_destroy(&ahead->work_done);
    pthread_mutex_destroy(&ahead->lock);
    for (size_t i = 0; i < ahead->reader.batches; i++)
        ahead->reader.free_batch(ahead->ring[i].batch);
    free(ahead->batches);
    free(ahead);
}
