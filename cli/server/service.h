/* All the experiments and their file. One thread owns them, and serves calls a batch at a time. */
#ifndef BREGMAN_CLI_SERVER_SERVICE_H
#define BREGMAN_CLI_SERVER_SERVICE_H

#include "experiment.h"
#include "quotas.h"
#include "scrub.h"
#include "stopwatch.h"

#include <stdatomic.h>

enum { STATUS_COUNT = 600 };

/* The part that the HTTP thread uses too. */
struct vitals {
    atomic_bool is_failing; /* the last write failed */
    atomic_bool is_stopping;
    atomic_bool has_refused_reward; /* with 503, since the last batch */
    atomic_size_t bulk;             /* the bytes of models on their way in, and of large replies */
    atomic_size_t connections, replies[STATUS_COUNT];
};

/* Makes the call's part of the bulk so large, or refuses it if the others' is at the limit. */
bool hold_bulk(struct vitals *vitals, struct call *call, size_t bytes);
void release_bulk(struct vitals *vitals, struct call *call);

/* How far the erasure of deleted rows has come. Its times are by the monotonic clock. */
struct erasure {
    enum erasure_stage { RESTING, DROPPING_ROWS, SCRUBBING } stage;
    struct scrub scrub;
    bool is_awaited; /* it is for an experiment, and not only for retention */
    double next_step;
    double stuck_since; /* or 0 */
};

struct service {
    struct store store;
    uint64_t seed;
    struct experiment *experiments[MOST_EXPERIMENTS]; /* in the order of their numbers */
    size_t count;
    bool is_loaded; /* if not, some that are on disk are missing here */

    struct stopwatch stopwatch;
    struct moment now;    /* of the batch in hand */
    double durable_clock; /* of the last commit */
    double next_chores;   /* by the monotonic clock, as is the next */
    double next_try;      /* of a disk that has failed */
    size_t commits, failures;
    struct erasure erasure;
    struct vitals vitals;
};

/* Close it even after a failure. */
bool open_service(struct service *service, const char *path, uint64_t seed, problem *failure);
void close_service(struct service *service);

/* Gives every call in the list its reply, after one commit for them all. The list may be empty:
 * there are windows to close. Returns the seconds after which it wants to be called again. */
double serve_batch(struct service *service, struct call *calls);

struct experiment *find_experiment(const struct service *service, const char *name);
/* These two refuse the call if they return NULL. */
struct experiment *need_experiment(const struct service *service, struct call *call);
struct experiment *add_experiment(struct service *service, struct call *call);
void remove_experiment(struct service *service, struct experiment *experiment);

/* ---- deletion.c ---- */

void delete_experiment(struct service *service, struct call *call);
void resume_erasure(struct service *service);
/* Takes a step, between transactions. Returns the seconds until the next. */
double erase_deleted(struct service *service);
/* Holds each DELETE until nothing is left, or answers 202 if that cannot be now. */
void hold_deletions(struct service *service, struct call *calls);

/* ---- changes.c ---- */

bool check_reward(struct call *call);
void decide(struct service *service, struct call *call);
void reward(struct service *service, struct call *call);
void put_settings(struct service *service, struct call *call);
void put_model(struct service *service, struct call *call);

/* ---- views.c and metrics.c ---- */

void show_experiments(struct service *service, struct call *call);
void show_status(struct service *service, struct call *call);
void show_history(struct service *service, struct call *call);
void show_model(struct service *service, struct call *call);
void show_metrics(struct service *service, struct call *call);

#endif
