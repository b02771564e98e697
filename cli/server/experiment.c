#include "experiment.h"

#include "answer.h"
#include "quotas.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BYTES_IN_A_PLAIN_EVENT = 256 };

void pass_event(struct experiment *experiment, double clock, size_t size) {
    experiment->tally.last++;
    experiment->tally.clock = clock;
    experiment->work += 1 + size / BYTES_IN_A_PLAIN_EVENT;
}

bool append_event(struct experiment *experiment, struct moment now, struct event event) {
    const bool is_reward = event.visit != 0; /* SQLite stores NaN as NULL */
    store_write(experiment->store,
                "INSERT INTO events VALUES (?,?,?,?,?,?,?,?,?, nullif(?, 0), nullif(?, 0), ?, ?, "
                "nullif(?, 0), ?, ?, nullif(?, 0)) "
                "ON CONFLICT (visit, slot, ifnull(event, '')) WHERE visit IS NOT NULL DO NOTHING",
                "iisffstsbiifsiffi", (int64_t)experiment->tally.last + 1, experiment->number,
                event.kind, now.time, now.clock, event.id, event.request, event.request_size,
                event.answer, event.bytes, event.size, event.decision, event.through,
                is_reward || event.through ? event.value : NAN, event.name, event.visit,
                is_reward ? (double)event.slot : NAN, is_reward ? event.total : NAN,
                (int64_t)event.slots);
    if (is_reward && sqlite3_changes(experiment->store->db) == 0)
        return false;
    experiment->is_touched = true;
    pass_event(experiment, now.clock, event.request_size + event.size);
    return true;
}

bool library_did(struct experiment *experiment, bregman_status status) {
    return status == BREGMAN_OK || store_fail(experiment->store, experiment->error.message);
}

static void start_learner(struct experiment *experiment, const struct settings *settings) {
    char rule[32], seed[32];
    snprintf(rule, sizeof rule, "rule=%s", rule_name(settings));
    snprintf(seed, sizeof seed, "seed=%" PRId64, experiment->seed);
    const char *const options[] = {rule, seed, "rewards=yes", NULL};
    bregman_destroy(experiment->learner);
    library_did(experiment,
                bregman_create("bandit", options, NULL, &experiment->learner, &experiment->error));
}

/* The rule and the range change only while there is nothing to lose. */
void take_settings(struct experiment *experiment, struct settings settings) {
    const struct settings old = experiment->settings;
    experiment->settings = settings;
    if (!experiment->learner || settings.tracks != old.tracks)
        start_learner(experiment, &settings);
    if (!experiment->contest || settings.low != old.low || settings.high != old.high) {
        bregman_contest_destroy(experiment->contest);
        library_did(experiment, bregman_contest_create(settings.low, settings.high,
                                                       &experiment->contest, &experiment->error));
    }
}

void take_model(struct experiment *experiment, bregman_model *model) {
    bregman_destroy(experiment->learner);
    experiment->learner = model;
    experiment->tally.model_at = experiment->tally.last;
    library_did(experiment, bregman_reseed(model, experiment->seed, experiment->tally.last,
                                           &experiment->error));
    experiment->settings.tracks = strcmp(bregman_option_value(model, "rule"), "tracking") == 0;
}

void tell_age(const struct experiment *experiment, double clock) {
    bregman_contest_set_age(experiment->contest, age_at(&experiment->tally, clock),
                            experiment->settings.wait_seconds);
}

bool take_decision(struct experiment *experiment, double clock, const struct offer *offer,
                   bregman_slate *slate, const bregman_pending_bytes **pending) {
    const bregman_request *request = &offer->request;
    bregman_layout layout = offer->layout;
    layout.slots = at_least_one(layout.slots);
    double floors[MOST_ARMS_OFFERED];
    tell_age(experiment, clock);
    const bregman_status entry =
        request->arm_count > MOST_ARMS_OFFERED
            ? BREGMAN_BAD_DATA
            : bregman_contest_enter(experiment->contest, request, MOST_ARMS_EVER, floors,
                                    &experiment->error);
    if (entry == BREGMAN_BAD_DATA)
        return false;
    if (entry == BREGMAN_OK)
        bregman_contest_hold_out(request,
                                 arm_named(&experiment->settings.control, experiment->learner),
                                 layout.slots, floors);
    experiment->is_touched = true;
    if (experiment->tally.decisions++ == 0)
        experiment->tally.began = clock;
    return library_did(experiment, entry) &&
           library_did(experiment,
                       bregman_decide_slate_to_bytes(experiment->learner, request, layout, floors,
                                                     slate, pending, &experiment->error));
}
