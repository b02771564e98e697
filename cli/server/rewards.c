/* What a decision has earned. Its rewards add up; without any, its closing gives it the default.
 * The learner hears of each change, and the contest of each that comes after the closing. */
#include "experiment.h"

#include "quotas.h"

#include <math.h>
#include <string.h>

static double capped(const struct experiment *experiment, double reward) {
    return fmin(reward, experiment->settings.reward_cap);
}

/* NaN if the query has no row. */
static double number_from(struct store *store, sqlite3_stmt *row) {
    return store_next(store, row) ? column_number(row, 0) : NAN;
}

/* The sum of the decision's rewards before this one, or NaN if it had none. */
static double earned_before(struct store *store, struct receipt receipt) {
    return number_from(store, store_query(store,
                                          "SELECT sum(value) FROM events WHERE decision = ? "
                                          "AND position < ? AND kind != 'expired'",
                                          "ii", receipt.decision, receipt.position));
}

static double default_earned(struct store *store, int64_t decision) {
    return number_from(
        store, store_query(store, "SELECT value FROM events WHERE through >= ? ORDER BY through",
                           "i", decision));
}

/* The row has the columns of DECISION_COLUMNS. NULL, and a failure, if there is none. */
static sqlite3_stmt *decision_at(struct store *store, int64_t decision) {
    sqlite3_stmt *row = store_query(
        store, "SELECT " DECISION_COLUMNS " FROM events d WHERE position = ?", "i", decision);
    if (store_next(store, row))
        return row;
    store_fail(store, "a decision is missing from the log: restore a backup");
    return NULL;
}

/* Here and in `judge`, `before` is NaN the first time. */
static void update_learner(struct experiment *experiment, sqlite3_stmt *row, double before,
                           double after) {
    if (!row || sqlite3_column_int64(row, DECISION_POSITION) < experiment->tally.model_at)
        return;
    bregman_pending_bytes pending = {.bytes = sqlite3_column_blob(row, DECISION_BYTES)};
    pending.size = (size_t)sqlite3_column_bytes(row, DECISION_BYTES);
    const double low = experiment->settings.low, high = experiment->settings.high;
    after = capped(experiment, after);
    library_did(experiment,
                isnan(before)
                    ? bregman_reward_bytes(experiment->learner, pending, after, low, high,
                                           &experiment->error)
                    : bregman_revise_bytes(experiment->learner, pending, capped(experiment, before),
                                           after, low, high, &experiment->error));
}

/* The reply to the decision names every arm and its probability. */
static void judge(struct experiment *experiment, sqlite3_stmt *row, double before, double after) {
    bregman_arm arms[MOST_ARMS_OFFERED];
    double chances[MOST_ARMS_OFFERED];
    json_t *answer = column_json(experiment->store, row, DECISION_ANSWER);
    json_t *all = json_object_get(answer, "probabilities");
    const json_t *drawn = json_object_get(all, json_string_value(json_object_get(answer, "arm")));
    bregman_request request = {.arms = arms};
    bregman_outcome outcome = {
        .request = &request,
        .probabilities = chances,
        .chosen = BREGMAN_NOWHERE,
        .reward = capped(experiment, after),
        .number = (uint64_t)sqlite3_column_int64(row, DECISION_POSITION),
        .time = age_at(&experiment->tally, sqlite3_column_double(row, DECISION_CLOCK))};
    for (void *at = json_object_iter(all); at && request.arm_count < MOST_ARMS_OFFERED;
         at = json_object_iter_next(all, at), request.arm_count++) {
        arms[request.arm_count] = (bregman_arm){.name = json_object_iter_key(at)};
        chances[request.arm_count] = json_number_value(json_object_iter_value(at));
        if (json_object_iter_value(at) == drawn)
            outcome.chosen = request.arm_count;
    }
    library_did(experiment,
                isnan(before)
                    ? bregman_contest_close(experiment->contest, &outcome, &experiment->error)
                    : bregman_contest_revise(experiment->contest, &outcome,
                                             capped(experiment, before), &experiment->error));
    json_decref(answer);
}

static double plus(double earned, double reward) {
    return isnan(earned) ? reward : earned + reward;
}

/* The sum of the decision's rewards up to a position, or NaN if it had none. */
static double earned_by(struct store *store, sqlite3_stmt *row, int64_t position) {
    const struct receipt next = {.position = position + 1,
                                 .decision = sqlite3_column_int64(row, DECISION_POSITION)};
    return next.decision < position ? earned_before(store, next) : NAN;
}

/* The learner may have heard a part, before it began to hear at close. */
static void tell_held(struct experiment *experiment, sqlite3_stmt *row, double earned) {
    update_learner(experiment, row,
                   earned_by(experiment->store, row, experiment->tally.heard_through), earned);
}

/* A reward need not wait for its window if no earlier decision is waiting. */
static void tell_in_turn(struct experiment *experiment) {
    struct tally *tally = &experiment->tally;
    sqlite3_stmt *row = store_query(experiment->store,
                                    "SELECT " DECISION_COLUMNS " FROM events d WHERE position > "
                                    "max(?, ?) AND position < ? AND kind = 'decision' ORDER BY 1",
                                    "iii", (int64_t)tally->told_through,
                                    (int64_t)tally->closed_through, (int64_t)tally->last);
    while (store_next(experiment->store, row)) {
        const double earned = earned_by(experiment->store, row, tally->last);
        if (isnan(earned))
            return;
        tell_held(experiment, row, earned);
        tally->told_through = sqlite3_column_int64(row, DECISION_POSITION);
    }
}

static void take_timely_reward(struct experiment *experiment, struct receipt receipt) {
    struct tally *tally = &experiment->tally;
    const double earned = earned_before(experiment->store, receipt);
    const bool waits = bregman_hears_at_close(experiment->learner);
    tally->rewards++;
    tally->further += !isnan(earned);
    if (!waits)
        tally->heard_through = receipt.position;
    if (!waits || receipt.decision <= tally->told_through)
        update_learner(experiment, decision_at(experiment->store, receipt.decision), earned,
                       plus(earned, receipt.value));
    else if (tally->further == 0) /* or a first reward may not be the whole */
        tell_in_turn(experiment);
}

void count_late_reward(struct experiment *experiment, struct receipt receipt) {
    struct store *store = experiment->store;
    const double earned = earned_before(store, receipt), after = plus(earned, receipt.value);
    const double before = isnan(earned) ? default_earned(store, receipt.decision) : earned;
    sqlite3_stmt *row = decision_at(store, receipt.decision);
    if (!row || isnan(before)) {
        store_fail(store, DAMAGED);
        return;
    }
    if (experiment->needless_until >= receipt.decision) /* a replay would read the decision */
        experiment->needless_until = receipt.decision - 1;
    tell_age(experiment, receipt.clock);
    judge(experiment, row, before, after);
    update_learner(experiment, row, before, after);
}

void take_reward(struct experiment *experiment, const char *kind, int64_t decision, double value) {
    struct tally *tally = &experiment->tally;
    const struct receipt receipt = {tally->last, decision, tally->clock, value};
    if (strcmp(kind, "reward") == 0) {
        take_timely_reward(experiment, receipt);
        return;
    }
    tally->late++;
    if (strcmp(kind, "late") == 0)
        count_late_reward(experiment, receipt);
}

void settle(struct experiment *experiment, sqlite3_stmt *row, double earned,
            double default_reward) {
    const double reward = isnan(earned) ? default_reward : earned;
    judge(experiment, row, NAN, reward);
    if (isnan(earned))
        update_learner(experiment, row, NAN, reward);
    else if (bregman_hears_at_close(experiment->learner) &&
             sqlite3_column_int64(row, DECISION_POSITION) > experiment->tally.told_through)
        tell_held(experiment, row, reward);
    experiment->tally.defaulted += isnan(earned);
}
