/* Usage: replay_log DATABASE MODEL
 *
 * Plays the whole log of a file's first experiment through the library, with none of the server's
 * code and no snapshot, and saves the learner. It knows the rule auto, the range 0 to 1, an age at
 * which all arms keep their floors, and requests whose arms are plain names and whose contexts are
 * plain strings. */
#include <bregman/contest.h>
#include <bregman/host.h>

#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 16, MOST_SLOTS = 2 };

#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))

struct slot {
    double earned, told; /* by its rewards, and to the learner; NaN at first */
    bregman_pending_bytes pending;
};

struct decision {
    sqlite3_int64 position;
    size_t count;
    struct slot slots[MOST_SLOTS];
};

static sqlite3 *db;
static bregman_model *learner;
static bregman_contest *contest;
static struct decision *decisions;
static size_t count, closed, told; /* so many are made, closed, and known to the learner */
static bool adds_up;               /* a decision has had two rewards in its window */

static sqlite3_stmt *prepare(const char *sql) {
    sqlite3_stmt *query = NULL;
    CHECK(sqlite3_prepare_v2(db, sql, -1, &query, NULL) == SQLITE_OK);
    return query;
}

static const char *text(sqlite3_stmt *query, int column) {
    return (const char *)sqlite3_column_text(query, column);
}

/* The same copy of a name, whenever it comes. */
static const char *kept(const char *name) {
    static char names[4 * MOST][MOST];
    size_t i = 0;
    while (names[i][0] && strcmp(names[i], name) != 0)
        i++;
    snprintf(names[i], MOST, "%s", name);
    return names[i];
}

/* The arms are drawn afresh, and must be those that the server answered. */
static void decide(sqlite3_stmt *event, sqlite3_stmt *parts) {
    bregman_arm arms[MOST];
    bregman_feature context[MOST];
    bregman_request request = {.arms = arms, .id = text(event, 6), .context = context};
    bregman_layout layout = {.slots = 1};
    sqlite3_bind_text(parts, 1, text(event, 2), -1, SQLITE_STATIC);
    while (sqlite3_step(parts) == SQLITE_ROW)
        if (strcmp(text(parts, 0), "$.arms") == 0)
            arms[request.arm_count++] = (bregman_arm){.name = kept(text(parts, 2))};
        else if (strcmp(text(parts, 0), "$.context") == 0)
            context[request.feature_count++] =
                (bregman_feature){kept(text(parts, 1)), kept(text(parts, 2)), 1, 0};
        else if (text(parts, 2) && strcmp(text(parts, 1), "slots") == 0)
            layout.slots = (size_t)sqlite3_column_int(parts, 2);
    sqlite3_reset(parts);
    double floors[MOST];
    bregman_slate slate;
    const bregman_pending_bytes *pending = NULL;
    CHECK(layout.slots <= MOST_SLOTS &&
          !bregman_contest_enter(contest, &request, MOST, floors, NULL));
    CHECK(
        !bregman_decide_slate_to_bytes(learner, &request, layout, floors, &slate, &pending, NULL));
    struct decision *made = &decisions[count++];
    *made = (struct decision){.position = sqlite3_column_int64(event, 0), .count = slate.slots};
    for (size_t j = 0; j < slate.slots; j++) {
        CHECK(strcmp(slate.choices[j].arm, text(event, j == 0 ? 3 : 8)) == 0);
        void *copy = malloc(pending[j].size);
        CHECK(copy);
        memcpy(copy, pending[j].bytes, pending[j].size);
        made->slots[j] = (struct slot){NAN, NAN, {copy, pending[j].size}};
    }
}

static void tell(struct slot *slot, double value) {
    CHECK(isnan(slot->told)
              ? !bregman_reward_bytes(learner, slot->pending, value, 0, 1, NULL)
              : !bregman_revise_bytes(learner, slot->pending, slot->told, value, 0, 1, NULL));
    slot->told = value;
}

static void reward(struct decision *decision, int place, double value) {
    const size_t number = (size_t)(decision - decisions);
    for (size_t j = 0; j < decision->count; j++)
        adds_up |= number >= closed && !isnan(decision->slots[j].earned);
    struct slot *slot = &decision->slots[place];
    slot->earned = isnan(slot->earned) ? value : slot->earned + value;
    if (!bregman_hears_at_close(learner) || number < told) {
        tell(slot, slot->earned);
        return;
    }
    for (; !adds_up && told < count && decisions[told].count == 1 &&
           !isnan(decisions[told].slots->earned);
         told++)
        tell(decisions[told].slots, decisions[told].slots->earned);
}

static void close_through(sqlite3_int64 position, double default_reward) {
    for (; closed < count && decisions[closed].position <= position; closed++)
        for (size_t j = 0; j < decisions[closed].count; j++) {
            struct slot *slot = &decisions[closed].slots[j];
            if (isnan(slot->told))
                tell(slot, isnan(slot->earned) ? default_reward : slot->earned);
        }
    told = told > closed ? told : closed;
}

static struct decision *decision_at(sqlite3_int64 position) {
    size_t i = count;
    while (i > 0 && decisions[i - 1].position != position)
        i--;
    CHECK(i > 0);
    return &decisions[i - 1];
}

int main(int words, char **paths) {
    CHECK(words == 3 && sqlite3_open(paths[1], &db) == SQLITE_OK);
    sqlite3_stmt *facts =
        prepare("SELECT 'seed=' || seed, (SELECT count(id) FROM events) FROM experiments");
    sqlite3_stmt *parts = prepare("SELECT path, key, atom FROM json_tree(?)");
    sqlite3_stmt *event = prepare(
        "SELECT position, kind, request, coalesce(json_extract(answer, '$.arm'), "
        "json_extract(answer, '$.slate[0].arm')), coalesce(decision, through), value, id, slot, "
        "json_extract(answer, '$.slate[1].arm') FROM events WHERE experiment = 0 ORDER BY 1");
    CHECK(sqlite3_step(facts) == SQLITE_ROW);
    const char *const options[] = {"rule=auto", text(facts, 0), "rewards=yes", NULL};
    decisions = calloc((size_t)sqlite3_column_int64(facts, 1) + 1, sizeof *decisions);
    CHECK(decisions && !bregman_create("bandit", options, NULL, &learner, NULL));
    CHECK(!bregman_contest_create(0, 1, &contest, NULL));
    while (sqlite3_step(event) == SQLITE_ROW)
        if (strcmp(text(event, 1), "decision") == 0)
            decide(event, parts);
        else if (strcmp(text(event, 1), "reward") == 0 || strcmp(text(event, 1), "late") == 0)
            reward(decision_at(sqlite3_column_int64(event, 4)), sqlite3_column_int(event, 7),
                   sqlite3_column_double(event, 5));
        else if (strcmp(text(event, 1), "close") == 0)
            close_through(sqlite3_column_int64(event, 4), sqlite3_column_double(event, 5));
    CHECK(!bregman_save(learner, paths[2], NULL));
    sqlite3_finalize(facts);
    sqlite3_finalize(parts);
    sqlite3_finalize(event);
    return sqlite3_close(db);
}
