/* What a decision has earned. Each slot's rewards add up; without any, the closing gives it the
 * default. The learner hears of each change, and the contest of each that comes after the closing.
 *
 * A reward's event holds its slot's total, so a unit's millionth costs no more than its first. */
#include "experiment.h"

#include "answer.h"
#include "quotas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double capped(const struct experiment *experiment, double reward) {
    return fmin(reward, experiment->settings.reward_cap);
}

/* ---- Reading the log ---- */

/* NaN if the query has no row. */
static double number_from(struct store *store, sqlite3_stmt *row) {
    return store_next(store, row) ? column_number(row, 0) : NAN;
}

sqlite3_stmt *decision_at(struct store *store, int64_t position) {
    sqlite3_stmt *row = store_query(
        store, "SELECT " DECISION_COLUMNS " FROM events d WHERE position = ?", "i", position);
    return store_next(store, row) ? row : NULL;
}

static double earned_before(struct store *store, int64_t decision, size_t slot, int64_t position) {
    return number_from(store,
                       store_query(store,
                                   "SELECT total FROM events WHERE decision = ? AND slot = ? "
                                   "AND position < ? ORDER BY position DESC",
                                   "iii", decision, (int64_t)slot, position));
}

void read_earnings(struct store *store, sqlite3_stmt *decision, int64_t position,
                   struct earnings *earned) {
    earned->slots = at_least_one((size_t)sqlite3_column_int64(decision, DECISION_SLOTS));
    if (earned->slots > BREGMAN_MOST_SLOTS) {
        store_fail(store, DAMAGED);
        earned->slots = 1;
    }
    for (size_t slot = 0; slot < earned->slots; slot++)
        earned->of[slot] =
            earned_before(store, sqlite3_column_int64(decision, DECISION_POSITION), slot, position);
}

static bool has_any(const struct earnings *earned) {
    for (size_t slot = 0; slot < earned->slots; slot++)
        if (!isnan(earned->of[slot]))
            return true;
    return false;
}

static struct earnings with_default(struct earnings earned, double default_reward) {
    for (size_t slot = 0; slot < earned.slots; slot++)
        if (isnan(earned.of[slot]))
            earned.of[slot] = default_reward;
    return earned;
}

static double default_earned(struct store *store, int64_t decision) {
    return number_from(
        store, store_query(store, "SELECT value FROM events WHERE through >= ? ORDER BY through",
                           "i", decision));
}

/* Each slot's bytes follow their number. */
void *join_pending(const bregman_pending_bytes *pending, size_t slots, size_t *size) {
    *size = 0;
    for (size_t slot = 0; slot < slots; slot++)
        *size += sizeof(uint32_t) + pending[slot].size;
    char *bytes = malloc(*size + 1), *end = bytes;
    for (size_t slot = 0; bytes && slot < slots; slot++) {
        const uint32_t length = (uint32_t)pending[slot].size;
        memcpy(end, &length, sizeof length);
        memcpy(end + sizeof length, pending[slot].bytes, length);
        end += sizeof length + length;
    }
    return bytes;
}

/* Empty if they are damaged. */
static bregman_pending_bytes pending_of(sqlite3_stmt *decision, size_t slot) {
    const char *bytes = sqlite3_column_blob(decision, DECISION_BYTES);
    const size_t size = (size_t)sqlite3_column_bytes(decision, DECISION_BYTES);
    if (sqlite3_column_int64(decision, DECISION_SLOTS) == 0)
        return (bregman_pending_bytes){bytes, size};
    uint32_t length = 0;
    for (size_t at = 0; bytes && at + sizeof length <= size; at += length) {
        memcpy(&length, bytes + at, sizeof length);
        at += sizeof length;
        if (slot-- == 0 && at + length <= size)
            return (bregman_pending_bytes){bytes + at, length};
    }
    return (bregman_pending_bytes){0};
}

/* ---- Telling the learner and the contest ---- */

/* `before` is NaN the first time. */
static void update_learner(struct experiment *experiment, sqlite3_stmt *decision, size_t slot,
                           double before, double after) {
    if (sqlite3_column_int64(decision, DECISION_POSITION) < experiment->tally.model_at)
        return;
    const bregman_pending_bytes pending = pending_of(decision, slot);
    const double low = experiment->settings.low, high = experiment->settings.high;
    after = capped(experiment, after);
    library_did(experiment,
                isnan(before)
                    ? bregman_reward_bytes(experiment->learner, pending, after, low, high,
                                           &experiment->error)
                    : bregman_revise_bytes(experiment->learner, pending, capped(experiment, before),
                                           after, low, high, &experiment->error));
}

/* Reads one slot of a logged answer, which lists so many arms. Returns the chosen one's place. */
static size_t read_chances(json_t *slot, size_t count, bregman_arm *arms, double *chances) {
    json_t *all = json_object_get(slot, "probabilities");
    const json_t *drawn = json_object_get(all, arm_in(slot, 0));
    size_t chosen = BREGMAN_NOWHERE, i = 0;
    for (void *at = json_object_iter(all); at && i < count;
         at = json_object_iter_next(all, at), i++) {
        arms[i] = (bregman_arm){.name = json_object_iter_key(at)};
        chances[i] = json_number_value(json_object_iter_value(at));
        chosen = json_object_iter_value(at) == drawn ? i : chosen;
    }
    return chosen;
}

/* At the closing `before` is NaN. Later it is what the slot `changed` had earned. */
static void judge(struct experiment *experiment, sqlite3_stmt *row, const struct earnings *earned,
                  size_t changed, double before) {
    json_t *answer = column_json(experiment->store, row, DECISION_ANSWER);
    const size_t count = json_object_size(json_object_get(slot_in(answer, 0), "probabilities"));
    double *chances = calloc(earned->slots * count + 1, sizeof *chances);
    if (!chances || count > MOST_ARMS_OFFERED)
        store_fail(experiment->store, chances ? DAMAGED : "out of memory");
    bregman_arm arms[MOST_ARMS_OFFERED];
    const bregman_request request = {.arms = arms, .arm_count = count};
    bregman_outcome slate[BREGMAN_MOST_SLOTS];
    const bool is_read = chances && !experiment->store->failed;
    for (size_t slot = 0; is_read && slot < earned->slots; slot++)
        slate[slot] = (bregman_outcome){
            .request = &request,
            .probabilities = chances + slot * count,
            .chosen = read_chances(slot_in(answer, slot), count, arms, chances + slot * count),
            .reward = capped(experiment, earned->of[slot]),
            .number = (uint64_t)sqlite3_column_int64(row, DECISION_POSITION),
            .time = age_at(&experiment->tally, sqlite3_column_double(row, DECISION_CLOCK))};
    if (is_read)
        library_did(experiment, isnan(before)
                                    ? bregman_contest_close_slate(experiment->contest, slate,
                                                                  earned->slots, &experiment->error)
                                    : bregman_contest_revise_slate(
                                          experiment->contest, slate, earned->slots, changed,
                                          capped(experiment, before), &experiment->error));
    free(chances);
    json_decref(answer);
}

/* The learner may have heard a part, before it began to hear at close. */
static void tell_held(struct experiment *experiment, sqlite3_stmt *decision, size_t slot,
                      double earned) {
    const int64_t position = sqlite3_column_int64(decision, DECISION_POSITION);
    const int64_t heard = experiment->tally.heard_through;
    update_learner(experiment, decision, slot,
                   position < heard ? earned_before(experiment->store, position, slot, heard + 1)
                                    : NAN,
                   earned);
}

/* A reward need not wait for its window if no earlier decision is waiting. A slate's always do. */
static void tell_in_turn(struct experiment *experiment) {
    struct tally *tally = &experiment->tally;
    sqlite3_stmt *row = store_query(experiment->store,
                                    "SELECT " DECISION_COLUMNS " FROM events d WHERE position > "
                                    "max(?, ?) AND position < ? AND kind = 'decision' ORDER BY 1",
                                    "iii", (int64_t)tally->told_through,
                                    (int64_t)tally->closed_through, (int64_t)tally->last);
    while (store_next(experiment->store, row) && sqlite3_column_int64(row, DECISION_SLOTS) <= 1) {
        const int64_t position = sqlite3_column_int64(row, DECISION_POSITION);
        const double earned = earned_before(experiment->store, position, 0, tally->last + 1);
        if (isnan(earned))
            return;
        tell_held(experiment, row, 0, earned);
        tally->told_through = position;
    }
}

static void take_timely_reward(struct experiment *experiment, struct receipt receipt,
                               sqlite3_stmt *decision, const struct earnings *earned) {
    struct tally *tally = &experiment->tally;
    const double before = earned->of[receipt.slot];
    const bool waits = bregman_hears_at_close(experiment->learner);
    tally->rewards++;
    tally->further += has_any(earned);
    if (!waits)
        tally->heard_through = receipt.position;
    if (!waits || receipt.decision <= tally->told_through)
        update_learner(experiment, decision, receipt.slot, before, plus(before, receipt.value));
    else if (tally->further == 0) /* or a first reward may not be the whole */
        tell_in_turn(experiment);
}

static void take_late_reward(struct experiment *experiment, struct receipt receipt,
                             sqlite3_stmt *decision, const struct earnings *earned) {
    const size_t slot = receipt.slot;
    struct earnings now =
        with_default(*earned, default_earned(experiment->store, receipt.decision));
    const double before = now.of[slot];
    if (isnan(before)) {
        store_fail(experiment->store, DAMAGED);
        return;
    }
    now.of[slot] = plus(earned->of[slot], receipt.value);
    if (experiment->needless_until >= receipt.decision) /* a replay would read the decision */
        experiment->needless_until = receipt.decision - 1;
    tell_age(experiment, receipt.clock);
    judge(experiment, decision, &now, slot, before);
    update_learner(experiment, decision, slot, before, now.of[slot]);
}

void take_reward(struct experiment *experiment, const char *kind, struct receipt receipt,
                 sqlite3_stmt *decision, const struct earnings *earned) {
    const bool is_timely = strcmp(kind, "reward") == 0;
    experiment->tally.late += !is_timely;
    if (strcmp(kind, "expired") == 0)
        return;
    if (!decision || receipt.slot >= earned->slots)
        store_fail(experiment->store, DAMAGED);
    else if (is_timely)
        take_timely_reward(experiment, receipt, decision, earned);
    else
        take_late_reward(experiment, receipt, decision, earned);
}

void replay_reward(struct experiment *experiment, const char *kind, struct receipt receipt) {
    struct earnings earned = {0};
    sqlite3_stmt *decision = decision_at(experiment->store, receipt.decision);
    if (decision)
        read_earnings(experiment->store, decision, receipt.position, &earned);
    take_reward(experiment, kind, receipt, decision, &earned);
}

void settle(struct experiment *experiment, sqlite3_stmt *decision, double default_reward) {
    const bool is_held =
        bregman_hears_at_close(experiment->learner) &&
        sqlite3_column_int64(decision, DECISION_POSITION) > experiment->tally.told_through;
    struct earnings earned = {0};
    read_earnings(experiment->store, decision, experiment->tally.last, &earned);
    const struct earnings closed = with_default(earned, default_reward);
    judge(experiment, decision, &closed, 0, NAN);
    for (size_t slot = 0; slot < earned.slots; slot++)
        if (isnan(earned.of[slot]))
            update_learner(experiment, decision, slot, NAN, default_reward);
        else if (is_held)
            tell_held(experiment, decision, slot, earned.of[slot]);
    experiment->tally.defaulted += !has_any(&earned);
}
