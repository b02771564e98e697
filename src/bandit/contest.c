/* A contest's books: its arms, their bets, and saving them. contest_verdict.c reads them. */
#include "bandit/contest.h"

#include "bandit/features.h"

#include <stdlib.h>
#include <string.h>

static bool is_range(struct range range) {
    return range.high - range.low >= 1 / LARGEST_REWARD &&
           fmax(-range.low, range.high) <= LARGEST_REWARD;
}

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
    (*contest)->range = range;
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

static bregman_status take_offer(bregman_contest *contest, const bregman_request *request,
                                 size_t most_arms, bregman_error *error) {
    if (request->arm_count == 0 || !request->arms)
        return FAIL(error, BREGMAN_BAD_DATA, "a round must offer an arm");
    TRY(bregman_call_roll(&contest->roll, &contest->names, request, &contest->arena, error));
    const size_t count = contest->roll.total;
    if (count > most_arms)
        return FAIL(error, BREGMAN_BAD_DATA, "there can be at most %zu arms in all", most_arms);
    if (!bregman_grow(&contest->arena, &contest->arms, &contest->room, count,
                      sizeof *contest->arms) ||
        !bregman_enter_newcomers(&contest->roll, &contest->names, request, &contest->arena))
        return OUT_OF_MEMORY(error);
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
        const struct contender *arm = &contest->arms[contest->roll.numbers[i]];
        floors[i] = explores ? bregman_contest_floor(arm, request->arm_count) : 0;
    }
    return BREGMAN_OK;
}

static bool widen_pairs(bregman_contest *contest, size_t arms) {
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

/* If the arms just called are not those of the last outcome, files the recent bets by pair. */
static bool follow_offer(bregman_contest *contest) {
    const size_t count = contest->names.count;
    struct contender *arms = contest->arms;
    bool changed = false;
    for (size_t i = 0; i < count; i++)
        changed |= arms[i].on_offer != was_called(&contest->roll, i);
    if (!changed)
        return true;
    if (!widen_pairs(contest, count))
        return false;
    for (size_t up = 0; up < count; up++)
        for (size_t down = 0; arms[up].on_offer && down < count; down++)
            for (size_t j = 0; arms[down].on_offer && up != down && j < STAKES; j++)
                contest->pairs[pair_index(up, down) + j] +=
                    arms[up].recent.up[j] + arms[down].recent.down[j];
    for (size_t i = 0; i < count; i++) {
        arms[i].recent = (struct bets){0};
        arms[i].on_offer = was_called(&contest->roll, i);
    }
    return true;
}

static bregman_status check_outcome(size_t count, const double *probabilities, size_t chosen,
                                    bregman_error *error) {
    bool sound = chosen < count && probabilities[chosen] >= 1 / LARGEST_REWARD;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sound = sound && probabilities[i] >= 0;
        sum += probabilities[i];
    }
    if (sound && fabs(sum - 1) <= 1e-6)
        return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_DATA,
                "the probabilities must add up to 1, and the chosen arm's must be above 0");
}

static void add_bets(struct bets *sum, const struct bets *more) {
    for (size_t j = 0; j < STAKES; j++) {
        sum->up[j] += more->up[j];
        sum->down[j] += more->down[j];
    }
}

bregman_status bregman_contest_record(bregman_contest *contest, const bregman_request *request,
                                      const double *probabilities, size_t chosen, double reward,
                                      bregman_error *error) {
    TRY(check_value(contest->range, reward, error));
    TRY(check_outcome(request->arm_count, probabilities, chosen, error));
    TRY(take_offer(contest, request, BREGMAN_NOWHERE, error));
    const size_t count = contest->names.count;
    if (count <= BREGMAN_MOST_RIVALS && !follow_offer(contest))
        return OUT_OF_MEMORY(error);

    const double unit = unit_reward(contest->range, reward);
    const double centre = (0.5 + contest->total) / ((double)contest->rounds + 1);
    for (size_t i = 0; i < request->arm_count; i++) {
        struct contender *arm = &contest->arms[contest->roll.numbers[i]];
        struct bets round = {0};
        bregman_bet(&round, centre, probabilities[i], i == chosen ? unit : NAN);
        add_bets(&arm->lifetime, &round);
        add_bets(&arm->recent, &round);
        arm->offers++;
    }
    struct contender *drawn = &contest->arms[contest->roll.numbers[chosen]];
    drawn->decisions++;
    drawn->total += reward;
    drawn->weight += 1 / probabilities[chosen];
    drawn->weighted_total += reward / probabilities[chosen];
    contest->total += unit;
    /* A review visits every pair, so its turn comes seldom enough to cost little. */
    if (++contest->rounds % (16 + count * count / 4) == 0 && compares_pairs(contest))
        bregman_review_contest(contest);
    return BREGMAN_OK;
}

/* ---- Saved state ---- */

static void archive_bets(struct archive *archive, struct bets *bets) {
    bregman_archive_numbers(archive, bets->up, STAKES);
    bregman_archive_numbers(archive, bets->down, STAKES);
}

static void archive_contender(struct archive *archive, struct contender *arm) {
    bregman_archive_count(archive, &arm->offers);
    bregman_archive_count(archive, &arm->decisions);
    archive_number(archive, &arm->total);
    archive_number(archive, &arm->weight);
    archive_number(archive, &arm->weighted_total);
    archive_bets(archive, &arm->lifetime);
    archive_bets(archive, &arm->recent);
    bregman_archive_flag(archive, &arm->on_offer);
    bregman_archive_count(archive, &arm->beaten_at);
    archive_number(archive, &arm->peak);
}

/* False if memory has run out. */
static bool archive_contest(struct archive *archive, bregman_contest *contest) {
    const char *kind = "contest";
    archive->arena = &contest->arena;
    bregman_archive_text(archive, &kind);
    archive_number(archive, &contest->range.low);
    archive_number(archive, &contest->range.high);
    archive->damaged |= !kind || strcmp(kind, "contest") != 0 || !is_range(contest->range);
    bregman_archive_count(archive, &contest->rounds);
    bregman_archive_count(archive, &contest->founders);
    archive_number(archive, &contest->total);
    bregman_archive_dictionary(archive, &contest->names);
    size_t count = contest->names.count, paired = contest->paired;
    bregman_archive_count(archive, &paired);
    archive->damaged |= paired > count || paired > BREGMAN_MOST_RIVALS;
    if (archive->damaged || !bregman_archive_holds(archive, STAKES * (count + paired * paired)))
        return true;
    if (!widen_pairs(contest, paired) ||
        !bregman_grow(&contest->arena, &contest->arms, &contest->room, count,
                      sizeof *contest->arms))
        return false;
    for (size_t i = 0; i < count; i++)
        archive_contender(archive, &contest->arms[i]);
    bregman_archive_numbers(archive, contest->pairs, STAKES * paired * paired);
    return true;
}

static void write_contest(struct archive *archive, bregman_contest *contest) {
    bregman_archive_begin(archive);
    archive_contest(archive, contest); /* only reading can fail */
    bregman_archive_seal(archive);
}

bregman_status bregman_contest_to_bytes(bregman_contest *contest, const void **bytes, size_t *size,
                                        bregman_error *error) {
    struct archive counter = {0};
    write_contest(&counter, contest);
    bregman_arena_clear(&contest->saved);
    struct archive writer = {.target = bregman_allocate(&contest->saved, counter.position, 1)};
    if (!writer.target)
        return OUT_OF_MEMORY(error);
    write_contest(&writer, contest);
    *bytes = writer.target;
    *size = writer.position;
    return BREGMAN_OK;
}

bregman_status bregman_contest_from_bytes(const void *bytes, size_t size, bregman_contest **contest,
                                          bregman_error *error) {
    struct archive archive;
    *contest = NULL;
    TRY(bregman_archive_open(&archive, bytes, size, error));
    bregman_contest *read = calloc(1, sizeof *read);
    const bool had_memory = read && archive_contest(&archive, read) && !read->arena.failed;
    if (had_memory && !archive.damaged && archive.position == archive.size) {
        *contest = read;
        return BREGMAN_OK;
    }
    bregman_contest_destroy(read);
    return had_memory ? FAIL(error, BREGMAN_BAD_MODEL, "this is not a contest's saved state")
                      : OUT_OF_MEMORY(error);
}
