/* Usage: replay_log DATABASE MODEL
 *
 * Plays the whole log of a file's first experiment through the library, with none of the server's
 * code and no snapshot, and saves the learner. It knows the rule auto, the range 0 to 1, one reward
 * a decision, an age at which all arms keep their floors, and requests whose arms are plain names
 * and whose contexts are plain strings. */
#include <bregman/contest.h>
#include <bregman/host.h>

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 16 };

#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))

struct decision {
    sqlite3_int64 position;
    bregman_arm arms[MOST];
    double reward;
    bool is_rewarded;
    bregman_pending_bytes pending;
};

static sqlite3 *db;
static bregman_model *learner;
static bregman_contest *contest;
static struct decision *decisions;
static size_t count, closed;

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

/* The arm is drawn afresh, and must be the one that the server answered. */
static void decide(sqlite3_stmt *event, sqlite3_stmt *parts) {
    struct decision *made = &decisions[count++];
    bregman_feature context[MOST];
    bregman_request request = {.arms = made->arms, .id = text(event, 6), .context = context};
    sqlite3_bind_text(parts, 1, text(event, 2), -1, SQLITE_STATIC);
    while (sqlite3_step(parts) == SQLITE_ROW)
        if (strcmp(text(parts, 0), "$.arms") == 0)
            made->arms[request.arm_count++].name = kept(text(parts, 2));
        else if (strcmp(text(parts, 0), "$.context") == 0)
            context[request.feature_count++] =
                (bregman_feature){kept(text(parts, 1)), kept(text(parts, 2)), 1, 0};
    sqlite3_reset(parts);
    double floors[MOST];
    bregman_choice choice;
    bregman_pending_bytes pending;
    CHECK(!bregman_contest_enter(contest, &request, MOST, floors, NULL));
    CHECK(!bregman_decide_to_bytes(learner, &request, floors, &choice, &pending, NULL));
    CHECK(strcmp(choice.arm, text(event, 3)) == 0);
    void *copy = malloc(pending.size);
    CHECK(copy);
    made->pending =
        (bregman_pending_bytes){memcpy(copy, pending.bytes, pending.size), pending.size};
    made->position = sqlite3_column_int64(event, 0);
}

static void reward(struct decision *decision, double value) {
    CHECK(
        decision->is_rewarded
            ? !bregman_revise_bytes(learner, decision->pending, decision->reward, value, 0, 1, NULL)
            : !bregman_reward_bytes(learner, decision->pending, value, 0, 1, NULL));
    decision->is_rewarded = true;
    decision->reward = value;
}

static void close_through(sqlite3_int64 position, double default_reward) {
    for (; closed < count && decisions[closed].position <= position; closed++)
        if (!decisions[closed].is_rewarded)
            reward(&decisions[closed], default_reward);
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
        "SELECT position, kind, request, json_extract(answer, '$.arm'), "
        "coalesce(decision, through), value, id FROM events WHERE experiment = 0 ORDER BY 1");
    CHECK(sqlite3_step(facts) == SQLITE_ROW);
    const char *const options[] = {"rule=auto", text(facts, 0), "rewards=yes", NULL};
    decisions = calloc((size_t)sqlite3_column_int64(facts, 1) + 1, sizeof *decisions);
    CHECK(decisions && !bregman_create("bandit", options, NULL, &learner, NULL));
    CHECK(!bregman_contest_create(0, 1, &contest, NULL));
    while (sqlite3_step(event) == SQLITE_ROW)
        if (strcmp(text(event, 1), "decision") == 0)
            decide(event, parts);
        else if (strcmp(text(event, 1), "reward") == 0 || strcmp(text(event, 1), "late") == 0)
            reward(decision_at(sqlite3_column_int64(event, 4)), sqlite3_column_double(event, 5));
        else if (strcmp(text(event, 1), "close") == 0)
            close_through(sqlite3_column_int64(event, 4), sqlite3_column_double(event, 5));
    CHECK(!bregman_save(learner, paths[2], NULL));
    sqlite3_finalize(facts);
    sqlite3_finalize(parts);
    sqlite3_finalize(event);
    return sqlite3_close(db);
}
