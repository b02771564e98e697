/* Usage: contest_adversary RUNS ROUNDS
 *
 * Two equal arms, and a world that waits for one to be lucky. Once the confidence passes 0.35 the
 * leader truly leads until it is named at 0.99, and then trails until it is behind in total.
 * `winner` is read after every 20 rounds. It prints in how many runs one was named, and a false
 * one. */
#include <bregman/contest.h>

#include <stdio.h>
#include <stdlib.h>

enum phase { WAITING, LEADING, TRAILING, BEHIND };
static const double RATE = 0.5, EDGES[] = {0, 0.5, -0.5, 0};
static const bregman_arm ARMS[] = {{.name = "0"}, {.name = "1"}};

/* Returns the phase that the run reached. */
static enum phase play(long rounds, bool *was_false) {
    const bregman_request request = {.arm_count = 2, .arms = ARMS};
    bregman_contest *contest = NULL;
    if (bregman_contest_create(0, 1, &contest, NULL))
        abort();
    enum phase phase = WAITING;
    size_t favoured = 0;
    double lead = 0; /* of the favoured arm's means, in total */
    for (long round = 0; round < rounds && !*was_false; round++) {
        const size_t arm = drand48() < 0.5;
        const double click = drand48() < RATE + (arm == favoured ? EDGES[phase] : -EDGES[phase]);
        if (bregman_contest_record(contest, &request, (double[]){0.5, 0.5}, arm, click, NULL))
            abort();
        lead += 2 * EDGES[phase];
        if (phase == TRAILING && lead < 0)
            phase = BEHIND;
        if ((round + 1) % 20 != 0)
            continue;
        const bregman_verdict verdict = bregman_contest_verdict(contest);
        const size_t leader = verdict.leader[0] == '1';
        if (phase == WAITING && verdict.confidence > 0.35) {
            phase = LEADING;
            favoured = leader;
        } else if (phase == LEADING && verdict.winner && verdict.confidence > 0.99) {
            phase = TRAILING;
        }
        *was_false = verdict.winner && (leader == favoured ? lead <= 0 : lead >= 0);
    }
    bregman_contest_destroy(contest);
    return phase;
}

int main(int count, char **words) {
    if (count != 3)
        return 2;
    long named = 0, wrong = 0;
    for (long run = 0; run < strtol(words[1], NULL, 10); run++) {
        bool was_false = false;
        named += play(strtol(words[2], NULL, 10), &was_false) >= TRAILING;
        wrong += was_false;
    }
    printf("%ld %ld\n", named, wrong);
    return 0;
}
