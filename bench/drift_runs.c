/* drift_runs SCENARIO CALLER SEEDS: a bandit with context, whose visitors change their tastes. For
 * each seed it prints the regret and the alarms before the change, and then those after it.
 * drift_runs SCENARIO visits SEED: the visits instead, each as its features and the arms' chances.
 */
#include <bregman/bandit.h>
#include <bregman/host.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHANGE = 50000, ROUNDS = 2 * CHANGE, NEVER = ROUNDS, MOST = 6 };

/* A segment likes one arm, and those that move go on to the next. Without segments, each arm has a
 * column that raises its logit. */
static const struct scenario {
    const char *name;
    size_t arms, segments, moving, columns;
    double liked, other;
} SCENARIOS[] = {{"swap", 2, 2, 2, 0, 0.10, 0.03},
                 {"four", 4, 4, 4, 2, 0.06, 0.03},
                 {"part", 4, 8, 1, 0, 0.10, 0.03},
                 {"numeric", 3, 0, 0, 5, 0, 0}};

/* The longest that a click takes, and how long a failure does. */
static const struct caller {
    const char *name, *options[3];
    size_t click, failure;
} CALLERS[] = {{"prompt", {NULL}, 0, 0},
               {"window", {"window=5000", "default-reward=0"}, 100, NEVER},
               {"late", {NULL}, 100, 5000},
               {"clicks", {NULL}, 100, NEVER},
               {"slow", {NULL}, 5000, NEVER}};

static const char *const NAMES[] = {"0", "1", "2", "3", "4", "5", "6", "7"};
static const bregman_arm ARMS[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}, {.name = "d"}};

struct generator {
    unsigned short state[3];
};

static struct generator seeded(size_t seed, unsigned short stream) {
    return (struct generator){{(unsigned short)seed, stream, (unsigned short)(40503 * seed)}};
}

static double uniform(struct generator *random) {
    return erand48(random->state);
}

static size_t below(struct generator *random, size_t count) {
    return (size_t)(uniform(random) * (double)count);
}

static double normal(struct generator *random) {
    const double radius = sqrt(-2 * log1p(-uniform(random)));
    return radius * cos(2 * M_PI * uniform(random));
}

struct visit {
    size_t count;
    bregman_feature context[MOST];
    double chances[MOST], best;
};

static struct visit next_visit(const struct scenario *scenario, bool changed,
                               struct generator *random) {
    struct visit visit = {0};
    for (; visit.count < scenario->columns; visit.count++)
        visit.context[visit.count] = (bregman_feature){NAMES[visit.count], "", normal(random), 0};
    size_t liked = 0;
    if (scenario->segments > 0) {
        const size_t segment = below(random, scenario->segments);
        visit.context[visit.count++] = (bregman_feature){"segment", NAMES[segment], 1, 0};
        liked = (segment + (changed && segment < scenario->moving)) % scenario->arms;
    }
    for (size_t arm = 0; arm < scenario->arms; arm++) {
        const double x = visit.context[(arm + changed) % scenario->arms].value;
        visit.chances[arm] = scenario->segments == 0 ? 1 / (1 + exp(2.5 - 0.7 * x))
                             : arm == liked          ? scenario->liked
                                                     : scenario->other;
        visit.best = fmax(visit.best, visit.chances[arm]);
    }
    return visit;
}

static void print_visits(const struct scenario *scenario, size_t seed) {
    struct generator random = seeded(seed, 1);
    for (size_t t = 0; t < ROUNDS; t++) {
        const struct visit visit = next_visit(scenario, t >= CHANGE, &random);
        for (const bregman_feature *f = visit.context; f < visit.context + visit.count; f++)
            printf(f->name[0] ? "%s=%s " : "x%s%s:%.4f ", f->space, f->name, f->value);
        for (size_t arm = 0; arm < scenario->arms; arm++)
            printf(",%.6f", visit.chances[arm]);
        putchar('\n');
    }
}

static void must(bregman_status status, const bregman_error *error) {
    if (status != BREGMAN_OK) {
        fprintf(stderr, "%s\n", error->message);
        exit(1);
    }
}

static void run(const struct scenario *scenario, const struct caller *caller, size_t seed) {
    static size_t due[ROUNDS], next[ROUNDS]; /* lists of rounds plus 1 */
    static bool clicked[ROUNDS];
    struct generator random = seeded(seed, 1), luck = seeded(seed, 2);
    bregman_model *model = NULL;
    bregman_error error;
    must(bregman_create("bandit", caller->options, NULL, &model, &error), &error);
    must(bregman_reseed(model, seed, 0, &error), &error);
    memset(due, 0, sizeof due);
    double regret = 0;
    size_t alarms = 0;
    for (size_t t = 0; t < ROUNDS; t++) {
        const struct visit visit = next_visit(scenario, t >= CHANGE, &random);
        const bregman_request request = {.arm_count = scenario->arms,
                                         .arms = ARMS,
                                         .feature_count = visit.count,
                                         .context = visit.context};
        bregman_choice choice;
        must(bregman_decide(model, &request, &choice, &error), &error);
        regret += visit.best - visit.chances[choice.index];
        clicked[t] = uniform(&luck) < visit.chances[choice.index];
        const size_t when = t + (clicked[t] ? below(&luck, caller->click + 1) : caller->failure);
        if (when < ROUNDS) {
            next[t] = due[when];
            due[when] = t + 1;
        }
        for (size_t number = due[t]; number > 0; number = next[number - 1]) {
            char id[24];
            snprintf(id, sizeof id, "%zu", number);
            must(bregman_reward(model, id, clicked[number - 1], &error), &error);
        }
        if ((t + 1) % CHANGE == 0) {
            printf("%.1f %zu\n", regret, bregman_alarms(model) - alarms);
            regret = 0;
            alarms = bregman_alarms(model);
        }
    }
    bregman_destroy(model);
}

int main(int count, char **words) {
    const struct scenario *scenario = NULL;
    const struct caller *caller = NULL;
    for (size_t i = 0; count == 4 && i < sizeof SCENARIOS / sizeof *SCENARIOS; i++)
        scenario = strcmp(words[1], SCENARIOS[i].name) == 0 ? &SCENARIOS[i] : scenario;
    for (size_t i = 0; count == 4 && i < sizeof CALLERS / sizeof *CALLERS; i++)
        caller = strcmp(words[2], CALLERS[i].name) == 0 ? &CALLERS[i] : caller;
    if (!scenario || (!caller && strcmp(words[2], "visits") != 0))
        return 2;
    const size_t seeds = strtoul(words[3], NULL, 10);
    if (!caller)
        print_visits(scenario, seeds);
    for (size_t seed = 0; caller && seed < seeds; seed++)
        run(scenario, caller, seed);
    return 0;
}
