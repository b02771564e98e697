/* Usage: lift_runs RUNS ROUNDS SITE CONTROL
 *
 * Plays one of the sites below as the decision server would, and reads the lift after every 100
 * decisions. If CONTROL is 1 the first arm is the control; if it is 0, lift is over even chances.
 *
 * For each run it prints whether the interval ever missed the true lift, the round at which it
 * first lay above 0 (0 for never), whether a winner was ever named, and the regret for each slot.
 */
#include <bregman/contest.h>
#include <bregman/host.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARMS = 6, MOST_SLOTS = 3, MOST_BYTES = 512 };
static const bregman_arm ARMS[MOST_ARMS] = {{.name = "0"}, {.name = "1"}, {.name = "2"},
                                            {.name = "3"}, {.name = "4"}, {.name = "5"}};

static double effect_of(size_t slot) {
    return slot == 0 ? 1 : slot == 1 ? 0.4 : 0.1;
}

/* The arms' rates move up one place for the second of two segments, or in every other period. */
static const struct site {
    const char *name;
    size_t arms, slots;
    double rates[MOST_ARMS];
    bool has_segments;
    long period;
} SITES[] = {{"equal", 2, 1, .rates = {0.05, 0.05}},
             {"plain", 2, 1, .rates = {0.04, 0.06}},
             {"drifting", 3, 1, .rates = {0.03, 0.06, 0.2}, .period = 4000},
             {"contextual", 2, 1, .rates = {0.03, 0.1}, .has_segments = true},
             {"equal-slates", 6, 3, .rates = {0.2, 0.2, 0.2, 0.2, 0.2, 0.2}},
             {"slates", 6, 3, .rates = {0.05, 0.05, 0.1, 0.1, 0.2, 0.3}}};

struct run {
    const struct site *site;
    const char *control;
    bregman_model *model;
    bregman_contest *contest;
    double true_lift, regret; /* both summed over the rounds */
};

static void check(bool failed) {
    if (failed)
        abort();
}

/* A site's rates rise, so its best slate is its last arms. */
static void keep_score(struct run *run, const bregman_outcome *slate, size_t shift) {
    const struct site *site = run->site;
    double baseline = run->control ? site->rates[shift] : 0;
    for (size_t i = 0; !run->control && i < site->arms; i++)
        baseline += site->rates[i] / (double)site->arms;
    for (size_t slot = 0; slot < site->slots; slot++) {
        const double effect = effect_of(slot), slots = (double)site->slots;
        const double rate = site->rates[(slate[slot].chosen + shift) % site->arms];
        run->true_lift += (slate[slot].reward - effect * baseline) / slots;
        run->regret += effect * (site->rates[site->arms - 1 - slot] - rate) / slots;
    }
}

/* One toss settles all the slots, so that they depend on each other. */
static void play_round(struct run *run, long round) {
    const struct site *site = run->site;
    const size_t shift = site->has_segments ? drand48() < 0.5
                         : site->period     ? (size_t)(round / site->period % 2)
                                            : 0;
    const bregman_feature segment = {.name = shift ? "new" : "old", .value = 1};
    const bregman_request request = {.arm_count = site->arms,
                                     .arms = ARMS,
                                     .context = &segment,
                                     .feature_count = site->has_segments};
    double floors[MOST_ARMS];
    bregman_slate shown;
    const bregman_pending_bytes *pending = NULL;
    check(bregman_contest_enter(run->contest, &request, MOST_ARMS, floors, NULL));
    bregman_contest_hold_out(&request, run->control, site->slots, floors);
    check(bregman_decide_slate_to_bytes(run->model, &request,
                                        (bregman_layout){.slots = site->slots}, floors, &shown,
                                        &pending, NULL));
    const double toss = drand48();
    bregman_outcome slate[MOST_SLOTS];
    unsigned char bytes[MOST_SLOTS][MOST_BYTES];
    bregman_pending_bytes kept[MOST_SLOTS];
    for (size_t slot = 0; slot < site->slots; slot++) {
        const bregman_choice *choice = &shown.choices[slot];
        const double rate = site->rates[(choice->index + shift) % site->arms];
        slate[slot] = (bregman_outcome){.request = &request,
                                        .probabilities = choice->probabilities,
                                        .chosen = choice->index,
                                        .reward = toss < effect_of(slot) * rate,
                                        .number = (uint64_t)round};
        check(pending[slot].size > MOST_BYTES);
        kept[slot] = (bregman_pending_bytes){
            memcpy(bytes[slot], pending[slot].bytes, pending[slot].size), pending[slot].size};
    }
    check(bregman_contest_close_slate(run->contest, slate, site->slots, NULL));
    keep_score(run, slate, shift);
    for (size_t slot = 0; slot < site->slots; slot++)
        check(bregman_reward_bytes(run->model, kept[slot], slate[slot].reward, 0, 1, NULL));
}

static void play(struct run run, long number, long rounds) {
    char seed[32];
    snprintf(seed, sizeof seed, "seed=%ld", number);
    check(bregman_create("bandit", (const char *[]){seed, NULL}, NULL, &run.model, NULL) ||
          bregman_contest_create(0, 1, &run.contest, NULL));
    long proved_at = 0;
    bool missed = false, named = false;
    for (long round = 1; round <= rounds; round++) {
        play_round(&run, round);
        if (round % 100 != 0)
            continue;
        const bregman_lift lift = bregman_contest_lift(run.contest, run.control);
        const double truth = run.true_lift / (double)round;
        missed |= !(lift.low <= truth && truth <= lift.high);
        named |= bregman_contest_verdict(run.contest).winner != NULL;
        if (lift.low > 0 && !proved_at)
            proved_at = round;
    }
    printf("%d %ld %d %g\n", missed, proved_at, named, run.regret);
    bregman_contest_destroy(run.contest);
    bregman_destroy(run.model);
}

int main(int count, char **words) {
    struct run run = {0};
    for (size_t i = 0; count == 5 && i < sizeof SITES / sizeof *SITES; i++)
        if (strcmp(words[3], SITES[i].name) == 0)
            run = (struct run){.site = &SITES[i], .control = words[4][0] == '1' ? "0" : NULL};
    if (!run.site)
        return 2;
    for (long number = 0; number < strtol(words[1], NULL, 10); number++)
        play(run, number, strtol(words[2], NULL, 10));
    return 0;
}
