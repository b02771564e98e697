/* A contest's books: its arms, its pairs and its range. contest_outcomes.c enters the bets, and
 * contest_winner.c reads them. */
#include "models/bandit/contest.h"

#include "learners/bandit/features.h"
#include "models/bandit/agent.h"

#include <stdlib.h>
#include <string.h>

static const double CONTROLS_FLOOR = 0.1;

bregman_status bregman_contest_create(double low, double high, bregman_contest **contest,
                                      bregman_error *error) {
    const struct range range = {.low = low, .high = high};
    *contest = NULL;
    if (!is_range(range))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "the range needs its low end below its high end, and neither beyond %g",
                    LARGEST_REWARD);
    *contest = calloc(1, sizeof **contest);
    if (!*contest)
        return OUT_OF_MEMORY(error);
    (*contest)->declared = (*contest)->range = range;
    (*contest)->favourite = BREGMAN_NOWHERE;
    return BREGMAN_OK;
}

void bregman_contest_destroy(bregman_contest *contest) {
    if (!contest)
        return;
    bregman_arena_clear(&contest->arena);
    bregman_arena_clear(&contest->saved);
    free(contest->pairs);
    free(contest);
}

void bregman_contest_set_age(bregman_contest *contest, double age, double wait) {
    contest->age = age;
    contest->wait = wait;
}

bregman_status bregman_call_contenders(bregman_contest *contest, const bregman_request *request,
                                       size_t most_arms, bregman_error *error) {
    if (request->arm_count == 0 || !request->arms)
        return FAIL(error, BREGMAN_BAD_DATA, "a round must offer an arm");
    TRY(bregman_index_arms(&contest->arm_index, &contest->names, request, &contest->arena, error));
    const size_t known = contest->names.count, count = contest->arm_index.total;
    if (count > most_arms)
        return FAIL(error, BREGMAN_BAD_DATA, "there can be at most %zu arms in all", most_arms);
    if (!bregman_grow(&contest->arena, &contest->arms, &contest->room, count,
                      sizeof *contest->arms) ||
        !bregman_enter_newcomers(&contest->arm_index, &contest->names, request, &contest->arena))
        return OUT_OF_MEMORY(error);
    for (size_t i = known; i < count; i++)
        contest->arms[i].entered = contest->age;
    if (contest->founders == 0)
        contest->founders = count;
    return BREGMAN_OK;
}

/* A policy that chooses by features has no one best arm to find, and explores by itself. */
bregman_status bregman_contest_enter(bregman_contest *contest, const bregman_request *request,
                                     size_t most_arms, double *floors, bregman_error *error) {
    TRY(bregman_call_contenders(contest, request, most_arms, error));
    const bool explores = compares_pairs(contest) && !bregman_has_features(request);
    for (size_t i = 0; floors && i < request->arm_count; i++) {
        const struct contender *arm = &contest->arms[contest->arm_index.numbers[i]];
        floors[i] = explores ? bregman_contest_floor(arm, request->arm_count) : 0;
    }
    return BREGMAN_OK;
}

void bregman_contest_hold_out(const bregman_request *request, const char *control, size_t slots,
                              double *floors) {
    size_t place = 0;
    if (control && bregman_find_offered(request, control, &place, NULL) == BREGMAN_OK)
        floors[place] =
            fmax(floors[place],
                 CONTROLS_FLOOR / fmax(fmin((double)slots, (double)request->arm_count), 1));
}

bool bregman_widen_pairs(bregman_contest *contest, size_t arms) {
    const size_t old = STAKES * contest->paired * contest->paired, size = STAKES * arms * arms;
    if (size <= old)
        return true;
    double *pairs = realloc(contest->pairs, size * sizeof *pairs);
    if (!pairs)
        return false;
    memset(pairs + old, 0, (size - old) * sizeof *pairs);
    contest->pairs = pairs;
    contest->paired = arms;
    return true;
}

bool bregman_repeats_offer(const bregman_contest *contest) {
    bool same = true;
    for (size_t i = 0; i < contest->names.count; i++)
        same &= contest->arms[i].on_offer == was_requested(&contest->arm_index, i);
    return same;
}

/* Until the offer first changes there is no table. */
bool bregman_follow_offer(bregman_contest *contest) {
    const size_t count = contest->names.count;
    struct contender *arms = contest->arms;
    if (bregman_repeats_offer(contest))
        return true;
    if (contest->rounds > 0 && !bregman_widen_pairs(contest, count))
        return false;
    for (size_t up = 0; up < count; up++)
        for (size_t down = 0; arms[up].on_offer && down < count; down++)
            for (size_t j = 0; arms[down].on_offer && up != down && j < STAKES; j++)
                contest->pairs[pair_index(up, down) + j] +=
                    arms[up].recent.up[j] + arms[down].recent.down[j];
    for (size_t i = 0; i < count; i++) {
        arms[i].recent = (struct bets){0};
        arms[i].on_offer = was_requested(&contest->arm_index, i);
    }
    return true;
}

/* A lower end moves every reward alike, which a pair's bets do not feel. */
static void restate(struct contender *arm, bool falls) {
    for (; arm; arm = arm->heir) {
        halve_bets(&arm->lifetime);
        halve_bets(&arm->recent);
        bregman_shift_bets(&arm->lifetime, falls ? (double)arm->offers / 2 : 0);
        arm->overflow = 0;
    }
}

void bregman_double_range(bregman_contest *contest, double reward) {
    const bool falls = reward < contest->range.low;
    restate(&contest->uniform, falls);
    for (size_t i = 0; i < contest->names.count; i++)
        restate(&contest->arms[i], falls);
    for (size_t pair = 0; pair < contest->paired * contest->paired; pair++)
        bregman_halve_stakes(contest->pairs + STAKES * pair);
    contest->range = doubled_toward(contest->range, reward);
    contest->doublings++;
}
