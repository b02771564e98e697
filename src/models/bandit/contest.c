/* A contest's books: its arms and their bets. contest_winner.c reads them. */
#include "models/bandit/contest.h"

#include "learners/bandit/features.h"

#include <stdlib.h>
#include <string.h>

static const double MOST_OVERFLOW = 0.1; /* of an arm's rewards, before the range grows */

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

static bregman_status take_offer(bregman_contest *contest, const bregman_request *request,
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
    TRY(take_offer(contest, request, most_arms, error));
    const bool explores = compares_pairs(contest) && !bregman_has_features(request);
    for (size_t i = 0; floors && i < request->arm_count; i++) {
        const struct contender *arm = &contest->arms[contest->arm_index.numbers[i]];
        floors[i] = explores ? bregman_contest_floor(arm, request->arm_count) : 0;
    }
    return BREGMAN_OK;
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

/* Whether the arms just called are those of the last outcome. */
static bool repeats_offer(const bregman_contest *contest) {
    bool same = true;
    for (size_t i = 0; i < contest->names.count; i++)
        same &= contest->arms[i].on_offer == was_requested(&contest->arm_index, i);
    return same;
}

/* When the offer changes, files the recent bets by pair. Until then there is no table. */
static bool follow_offer(bregman_contest *contest) {
    const size_t count = contest->names.count;
    struct contender *arms = contest->arms;
    if (repeats_offer(contest))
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

static bregman_status check_reward(double reward, bregman_error *error) {
    return fabs(reward) <= LARGEST_REWARD
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_DATA, "a reward must be a number of at most %g in size",
                      LARGEST_REWARD);
}

static bregman_status check_outcome(const bregman_outcome *outcome, bregman_error *error) {
    TRY(check_reward(outcome->reward, error));
    const size_t count = outcome->request->arm_count;
    const double *q = outcome->probabilities;
    bool sound = outcome->chosen < count && q[outcome->chosen] >= 1 / LARGEST_REWARD;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sound = sound && q[i] >= 0;
        sum += q[i];
    }
    if (!sound || fabs(sum - 1) > 1e-6)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the probabilities must add up to 1, and the chosen arm's must be above 0");
    return outcome->time >= 0 && isfinite(outcome->time)
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_DATA, "a decision's time must be an age, from 0 up");
}

/* ---- The range ---- */

static void halve_bets(struct bets *bets) {
    bregman_halve_stakes(bets->up);
    bregman_halve_stakes(bets->down);
}

/* A lower end moves every reward alike, which a pair's bets do not feel. */
static void double_range(bregman_contest *contest, double reward) {
    const bool falls = reward < contest->range.low;
    for (struct contender *arm = contest->arms; arm < contest->arms + contest->names.count; arm++) {
        halve_bets(&arm->lifetime);
        halve_bets(&arm->recent);
        bregman_shift_bets(&arm->lifetime, falls ? (double)arm->offers / 2 : 0);
        arm->overflow = 0;
    }
    for (size_t pair = 0; pair < contest->paired * contest->paired; pair++)
        bregman_halve_stakes(contest->pairs + STAKES * pair);
    contest->range = doubled_toward(contest->range, reward);
    contest->doublings++;
}

static double excess(struct range range, double reward) {
    return reward - clamped(range, reward);
}

/* A wider range weakens every later bet, so a rare excess is left to the margin. */
static void change_reward(bregman_contest *contest, struct contender *arm, double q,
                          const struct epoch *epoch, double before, double after) {
    const double zero = zero_of(contest);
    arm->total += after - before;
    arm->weighted_total += (after - before) / q;
    arm->size += (fabs(after - zero) - fabs(before - zero)) / q;
    contest->total += (after - before) / (contest->declared.high - contest->declared.low);
    bregman_note_excess(arm, excess(epoch->range, before) / q, excess(epoch->range, after) / q);
    arm->overflow +=
        (fabs(excess(contest->range, after)) - fabs(excess(contest->range, before))) / q;
    if (arm->overflow > MOST_OVERFLOW * arm->size)
        while (excess(contest->range, after) != 0)
            double_range(contest, after);
}

/* ---- Outcomes ---- */

/* `reward` is NaN for an arm that was not drawn. */
static struct bets bets_in(const struct epoch *epoch, double q, double reward) {
    struct bets bets = {0};
    bregman_bet(&bets, unit_reward(epoch->range, epoch->centre), q,
                isnan(reward) ? NAN : unit_reward(epoch->range, clamped(epoch->range, reward)));
    return bets;
}

static void add_bets(struct bets *sum, const struct bets *more, double sign) {
    for (size_t j = 0; j < STAKES; j++) {
        sum->up[j] += sign * more->up[j];
        sum->down[j] += sign * more->down[j];
    }
}

bregman_status bregman_contest_close(bregman_contest *contest, const bregman_outcome *outcome,
                                     bregman_error *error) {
    TRY(check_outcome(outcome, error));
    TRY(take_offer(contest, outcome->request, BREGMAN_NOWHERE, error));
    /* The terms of the bet rest on earlier decisions alone, as the theorem needs. */
    const struct epoch next = {.number = outcome->number,
                               .time = outcome->time,
                               .round = contest->rounds,
                               .centre = centre_of(contest),
                               .range = contest->range,
                               .doublings = contest->doublings};
    struct epochs *epochs = &contest->epochs;
    if ((contest->names.count <= BREGMAN_MOST_RIVALS && !follow_offer(contest)) ||
        !bregman_renew_epoch(epochs, next, &contest->arena))
        return OUT_OF_MEMORY(error);

    const struct epoch *epoch = &epochs->items[epochs->count - 1];
    for (size_t i = 0; i < outcome->request->arm_count; i++) {
        struct contender *arm = &contest->arms[contest->arm_index.numbers[i]];
        const struct bets round =
            bets_in(epoch, outcome->probabilities[i], i == outcome->chosen ? outcome->reward : NAN);
        add_bets(&arm->lifetime, &round, 1);
        add_bets(&arm->recent, &round, 1);
        if (arm->offers++ == 0)
            arm->first_round = contest->rounds;
    }
    /* It enters as having earned nothing, and then that changes. */
    struct contender *drawn = &contest->arms[contest->arm_index.numbers[outcome->chosen]];
    const double q = outcome->probabilities[outcome->chosen], zero = zero_of(contest);
    drawn->decisions++;
    drawn->weight += 1 / q;
    drawn->total += zero;
    drawn->weighted_total += zero / q;
    contest->total += unit_reward(contest->declared, zero);
    change_reward(contest, drawn, q, epoch, zero, outcome->reward);
    contest->rounds++;
    contest->latest = outcome->time;
    bregman_review_contest(contest);
    return BREGMAN_OK;
}

bregman_status bregman_contest_record(bregman_contest *contest, const bregman_request *request,
                                      const double *probabilities, size_t chosen, double reward,
                                      bregman_error *error) {
    const bregman_outcome outcome = {request, probabilities,   chosen,
                                     reward,  contest->rounds, contest->age};
    return bregman_contest_close(contest, &outcome, error);
}

/* Only the drawn arm's bets depend on the reward. */
static void replace_bets(bregman_contest *contest, const bregman_outcome *outcome,
                         const struct epoch *epoch, double before, bool by_pair) {
    const size_t drawn = contest->arm_index.numbers[outcome->chosen];
    const double q = outcome->probabilities[outcome->chosen];
    const struct bets old = bets_in(epoch, q, before);
    struct bets change = bets_in(epoch, q, outcome->reward);
    add_bets(&change, &old, -1);
    for (size_t doubling = epoch->doublings; doubling < contest->doublings; doubling++)
        halve_bets(&change);
    add_bets(&contest->arms[drawn].lifetime, &change, 1);
    if (!by_pair)
        add_bets(&contest->arms[drawn].recent, &change, 1);
    for (size_t i = 0; by_pair && i < outcome->request->arm_count; i++)
        for (size_t j = 0; i != outcome->chosen && j < STAKES; j++) {
            contest->pairs[pair_index(drawn, contest->arm_index.numbers[i]) + j] += change.up[j];
            contest->pairs[pair_index(contest->arm_index.numbers[i], drawn) + j] += change.down[j];
        }
}

bregman_status bregman_contest_revise(bregman_contest *contest, const bregman_outcome *outcome,
                                      double before, bregman_error *error) {
    TRY(check_outcome(outcome, error));
    TRY(check_reward(before, error));
    const struct epoch *epoch = bregman_epoch_of(&contest->epochs, outcome->number);
    if (!epoch)
        return FAIL(error, BREGMAN_BAD_DATA, "only a decision that has been closed can be revised");
    TRY(take_offer(contest, outcome->request, contest->names.count, error));
    struct contender *drawn = &contest->arms[contest->arm_index.numbers[outcome->chosen]];
    const double q = outcome->probabilities[outcome->chosen];
    const bool by_pair = compares_pairs(contest) && !repeats_offer(contest);
    if ((by_pair && !bregman_widen_pairs(contest, contest->names.count)) ||
        !bregman_note_late(contest, drawn, contest->age - outcome->time,
                           (outcome->reward - before) / q))
        return OUT_OF_MEMORY(error);
    replace_bets(contest, outcome, epoch, before, by_pair);
    change_reward(contest, drawn, q, epoch, before, outcome->reward);
    contest->revisions++;
    bregman_review_contest(contest);
    return BREGMAN_OK;
}
