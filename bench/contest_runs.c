/* Usage: contest_runs RUNS ROUNDS WAIT FLOORS ARM...
 *
 * Plays a site as the decision server would: a decision every 20 s, a window of 600 s, the range 0
 * to 1, and `winner` read after every 100 decisions. WAIT is wait_seconds, and FLOORS is 1 or 0.
 *
 * An ARM is one or two payouts joined by +, of which the second can only follow the first. A payout
 * is CHANCE,SIZE,SPREAD,DELAY: it pays SIZE·exp(SPREAD·N) after DELAY seconds, or if that is
 * negative after an exponential time with mean −DELAY.
 *
 * For each run it prints the round at which a winner was first named, and the first at which a
 * false one was (0 for never); whether a winner lapsed; and the regret at the end. */
#include <bregman/contest.h>
#include <bregman/host.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARMS = 5, PAYOUTS = 2, GAP = 20, WINDOW = 600 / GAP, MOST_BYTES = 160 };
static const bregman_arm ARMS[MOST_ARMS] = {
    {.name = "0"}, {.name = "1"}, {.name = "2"}, {.name = "3"}, {.name = "4"}};

struct payout {
    double chance, size, spread, delay;
};

struct site {
    long rounds;
    double wait;
    bool has_floors;
    bregman_request request;
    struct payout payouts[MOST_ARMS][PAYOUTS];
    double means[MOST_ARMS], best;
};

struct reward {
    long round;
    double value;
    struct reward *next; /* of those that are due together */
};

struct decision {
    double chances[MOST_ARMS], earned;
    size_t arm, pending_size;
    bool is_taught;
    unsigned char pending[MOST_BYTES];
    struct reward rewards[PAYOUTS];
    struct reward *due; /* at the time of this decision */
};

struct run {
    const struct site *site;
    struct decision *decisions;
    bregman_model *model;
    bregman_contest *contest;
};

static void check(bool failed) {
    if (failed)
        abort();
}

static double exponential(void) {
    return -log(1 - drand48());
}

static double normal(void) {
    const double radius = sqrt(2 * exponential());
    return radius * cos(2 * M_PI * drand48());
}

static void schedule_rewards(struct run *run, long round) {
    struct decision *made = &run->decisions[round];
    const struct payout *payouts = run->site->payouts[made->arm];
    for (size_t i = 0; i < PAYOUTS && drand48() < payouts[i].chance; i++) {
        const struct payout payout = payouts[i];
        const double delay = payout.delay < 0 ? -payout.delay * exponential() : payout.delay;
        const long due = round + (long)ceil(delay / GAP);
        if (due >= run->site->rounds)
            continue;
        made->rewards[i] = (struct reward){round, payout.size * exp(payout.spread * normal()),
                                           run->decisions[due].due};
        run->decisions[due].due = &made->rewards[i];
    }
}

static void decide(struct run *run, long round) {
    const struct site *site = run->site;
    struct decision *made = &run->decisions[round];
    double floors[MOST_ARMS];
    bregman_choice choice;
    bregman_pending_bytes pending;
    check(bregman_contest_enter(run->contest, &site->request, MOST_ARMS, floors, NULL) ||
          bregman_decide_to_bytes(run->model, &site->request, site->has_floors ? floors : NULL,
                                  &choice, &pending, NULL) ||
          pending.size > MOST_BYTES);
    made->arm = choice.index;
    made->pending_size = pending.size;
    memcpy(made->pending, pending.bytes, pending.size);
    memcpy(made->chances, choice.probabilities, site->request.arm_count * sizeof(double));
    schedule_rewards(run, round);
}

static void teach(struct run *run, struct decision *made, double before) {
    const bregman_pending_bytes pending = {made->pending, made->pending_size};
    check(made->is_taught
              ? bregman_revise_bytes(run->model, pending, before, made->earned, 0, 1, NULL)
              : bregman_reward_bytes(run->model, pending, made->earned, 0, 1, NULL));
    made->is_taught = true;
}

static bregman_outcome outcome_of(const struct run *run, long round) {
    const struct decision *made = &run->decisions[round];
    return (bregman_outcome){&run->site->request, made->chances,   made->arm,
                             made->earned,        (uint64_t)round, (double)round * GAP};
}

static void take_rewards(struct run *run, long now) {
    for (const struct reward *due = run->decisions[now].due; due; due = due->next) {
        struct decision *made = &run->decisions[due->round];
        const double before = made->earned;
        made->earned += due->value;
        teach(run, made, before);
        const bregman_outcome outcome = outcome_of(run, due->round);
        if (now - due->round > WINDOW)
            check(bregman_contest_revise(run->contest, &outcome, before, NULL));
    }
}

static void close_window(struct run *run, long round) {
    const bregman_outcome outcome = outcome_of(run, round);
    check(bregman_contest_close(run->contest, &outcome, NULL));
    if (!run->decisions[round].is_taught)
        teach(run, &run->decisions[round], 0);
}

static bool is_best_alone(const struct site *site, size_t arm) {
    for (size_t rival = 0; rival < site->request.arm_count; rival++)
        if (rival != arm && site->means[rival] > site->means[arm] * (1 - 1e-9))
            return false;
    return true;
}

static void play(const struct site *site, long number) {
    char seed[32];
    snprintf(seed, sizeof seed, "seed=%ld", number);
    struct run run = {.site = site, .decisions = calloc(site->rounds, sizeof *run.decisions)};
    check(!run.decisions ||
          bregman_create("bandit", (const char *[]){seed, NULL}, NULL, &run.model, NULL) ||
          bregman_contest_create(0, 1, &run.contest, NULL));
    long named_at = 0, false_at = 0;
    bool lapsed = false;
    double regret = 0;
    for (long round = 0; round < site->rounds; round++) {
        bregman_contest_set_age(run.contest, (double)round * GAP, site->wait);
        decide(&run, round);
        regret += site->best - site->means[run.decisions[round].arm];
        take_rewards(&run, round);
        if (round >= WINDOW)
            close_window(&run, round - WINDOW);
        if ((round + 1) % 100 != 0)
            continue;
        const char *winner = bregman_contest_verdict(run.contest).winner;
        lapsed |= named_at && !winner;
        if (winner && !named_at)
            named_at = round + 1;
        if (winner && !false_at && !is_best_alone(site, (size_t)(winner[0] - '0')))
            false_at = round + 1;
    }
    printf("%ld %ld %d %g\n", named_at, false_at, lapsed, regret);
    bregman_contest_destroy(run.contest);
    bregman_destroy(run.model);
    free(run.decisions);
}

/* Returns the arm's mean reward. */
static double read_arm(char *text, struct payout *payouts) {
    double mean = 0, reached = 1;
    for (struct payout *payout = payouts; payout < payouts + PAYOUTS && *text; payout++) {
        double *fields[] = {&payout->chance, &payout->size, &payout->spread, &payout->delay};
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            *fields[i] = strtod(text + (i > 0), &text);
        reached *= payout->chance;
        mean += reached * payout->size * exp(payout->spread * payout->spread / 2);
    }
    return mean;
}

int main(int count, char **words) {
    if (count < 7 || count > 5 + MOST_ARMS)
        return 2;
    struct site site = {.rounds = strtol(words[2], NULL, 10),
                        .wait = strtod(words[3], NULL),
                        .has_floors = words[4][0] == '1',
                        .request = {.arm_count = (size_t)count - 5, .arms = ARMS}};
    for (size_t i = 0; i < site.request.arm_count; i++) {
        site.means[i] = read_arm(words[5 + i], site.payouts[i]);
        site.best = fmax(site.best, site.means[i]);
    }
    for (long run = 0; run < strtol(words[1], NULL, 10); run++)
        play(&site, run);
    return 0;
}
