#include "base/workers.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/system.h"

enum { MOST_THREADS = 256, SLOTS_A_THREAD = 16, TENTH_OF_A_SECOND = 100000000 };

/* Where a result waits for those of earlier tasks. */
struct slot {
    void *result;
    bool ready;
    bregman_status status;
    bregman_error error;
};

struct team {
    const struct work *work;
    struct slot *slots;
    size_t slot_count;

    pthread_mutex_t lock; /* guards what follows, and each slot's `ready` */
    pthread_cond_t slot_freed, ended;
    size_t begun, gathered;
    bregman_status status; /* a failure stops every thread */
    bregman_error error;
};

static int has_failed(void *context, size_t done, size_t total) {
    (void)done, (void)total;
    struct team *team = context;
    pthread_mutex_lock(&team->lock);
    const bool failed = team->status != BREGMAN_OK;
    pthread_mutex_unlock(&team->lock);
    return failed;
}

static bool is_over(const struct team *team) {
    return team->status != BREGMAN_OK || team->gathered == team->work->tasks;
}

static void gather_ready(struct team *team) {
    while (!is_over(team) && team->slots[team->gathered % team->slot_count].ready) {
        struct slot *slot = &team->slots[team->gathered % team->slot_count];
        slot->ready = false;
        team->status = slot->status;
        if (slot->status == BREGMAN_OK)
            team->work->gather(team->work->context, team->gathered++, slot->result);
        else
            team->error = slot->error;
    }
    pthread_cond_broadcast(&team->slot_freed);
    if (is_over(team))
        pthread_cond_signal(&team->ended);
}

static void *take_tasks(void *context) {
    struct team *team = context;
    const struct work *work = team->work;
    const bregman_callbacks watch = {sizeof watch, team, .progress = has_failed};
    pthread_mutex_lock(&team->lock);
    while (team->status == BREGMAN_OK && team->begun < work->tasks) {
        if (team->begun == team->gathered + team->slot_count) {
            pthread_cond_wait(&team->slot_freed, &team->lock);
            continue;
        }
        const size_t task = team->begun++;
        struct slot *slot = &team->slots[task % team->slot_count];
        pthread_mutex_unlock(&team->lock);
        slot->status = work->perform(work->context, task, &watch, slot->result, &slot->error);
        pthread_mutex_lock(&team->lock);
        slot->ready = true;
        gather_ready(team);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

static void oversee(struct team *team) {
    pthread_mutex_lock(&team->lock);
    while (!is_over(team)) {
        if (wait_briefly(&team->ended, &team->lock, TENTH_OF_A_SECOND))
            continue;
        const size_t done = team->gathered;
        bregman_error error;
        pthread_mutex_unlock(&team->lock);
        const bregman_status status = team->work->report(team->work->context, done, &error);
        pthread_mutex_lock(&team->lock);
        if (status != BREGMAN_OK) {
            team->status = status;
            team->error = error;
        }
    }
    pthread_cond_broadcast(&team->slot_freed);
    pthread_mutex_unlock(&team->lock);
}

static bregman_status run_team(struct team *team, size_t threads, bregman_error *error) {
    pthread_t workers[MOST_THREADS];
    size_t started = 0;
    if (!make_steady_condition(&team->ended))
        return OUT_OF_MEMORY(error);
    while (started < threads && pthread_create(&workers[started], NULL, take_tasks, team) == 0)
        started++;
    if (started > 0)
        oversee(team);
    else
        team->status = FAIL(&team->error, BREGMAN_NO_MEMORY, "cannot start a thread");
    while (started > 0)
        pthread_join(workers[--started], NULL);
    pthread_cond_destroy(&team->ended);
    if (error && team->status != BREGMAN_OK)
        *error = team->error;
    return team->status;
}

bregman_status bregman_share_work(const struct work *work, size_t threads, bregman_error *error) {
    TRY(work->report(work->context, 0, error));
    const long processors = sysconf(_SC_NPROCESSORS_ONLN);
    if (threads == 0)
        threads = processors > 0 ? (size_t)processors : 1;
    threads = threads < work->tasks ? threads : work->tasks;
    threads = threads < MOST_THREADS ? threads : MOST_THREADS;
    const size_t slots = SLOTS_A_THREAD * threads;
    struct arena arena = {0};
    struct team team = {.work = work,
                        .slot_count = slots < work->tasks ? slots : work->tasks,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .slot_freed = PTHREAD_COND_INITIALIZER};
    team.slots = bregman_allocate(&arena, team.slot_count, sizeof *team.slots);
    for (size_t i = 0; i < team.slot_count && !arena.failed; i++)
        team.slots[i].result = bregman_allocate(&arena, 1, work->result_size);
    const bregman_status status =
        arena.failed ? OUT_OF_MEMORY(error) : run_team(&team, threads, error);
    pthread_cond_destroy(&team.slot_freed);
    pthread_mutex_destroy(&team.lock);
    bregman_arena_clear(&arena);
    return status;
}
