#include "models/simulate/bandit_scenarios.h"

#include <math.h>
#include <string.h>

enum { ARMS = 10 };

static void set_chances(struct scene *scene, size_t leader, double its_chance, double the_others) {
    for (size_t arm = 0; arm < ARMS; arm++)
        scene->chances[arm] = arm == leader ? its_chance : the_others;
}

/* Phase j lasts ⌈1.6ʲ⌉ rounds. */
static void swing(struct scene *scene) {
    bool good_times = false;
    double length = 1;
    for (size_t end = 0; end <= scene->round;) {
        end += (size_t)ceil(length);
        length *= 1.6;
        good_times = !good_times;
    }
    set_chances(scene, 0, good_times ? 1 : 0.1, good_times ? 0.9 : 0);
}

static void daily(struct scene *scene) {
    const size_t hour = scene->round / 500;
    const double traffic = 1 + sin(2 * M_PI * (double)hour / 20) / 2;
    set_chances(scene, 0, 0.06 * traffic, 0.04 * traffic);
}

static void switch_leader(struct scene *scene) {
    set_chances(scene, scene->round / 20000 % ARMS, 0.6, 0.5);
}

static void riser(struct scene *scene) {
    if (scene->round == 30000)
        scene->chances[1] = 0.7;
}

static void offer_some(struct scene *scene) {
    scene->count = 0;
    for (size_t arm = 0; arm < ARMS; arm++)
        if (arm == 0 || random_uniform(&scene->generator) < (arm % 2 ? 0.1 : 0.9))
            scene->offered[scene->count++] = arm;
}

static void latecomer(struct scene *scene) {
    scene->chances[ARMS] = 0.7;
    scene->count = scene->round < 50000 ? ARMS : ARMS + 1;
}

static double small_basket(struct generator *generator) {
    return 0.02 + 0.04 * random_uniform(generator);
}

static double heavy_tailed_basket(struct generator *generator) {
    return fmin(1, 0.03 * exp(bregman_random_normal(generator)));
}

#define SCENARIO(name, about, ...)                                                                 \
    { .shown = {(name), (about), 100000}, __VA_ARGS__ }
#define CHANCES(count, from, to) .arms = (count), .first = (from), .last = (to)

static const struct scenario SCENARIOS[] = {
    SCENARIO("gap", "one arm pays 60% of the time, nine pay 50%", CHANCES(ARMS, 0.6, 0.5)),
    SCENARIO("rare", "one arm pays 3%, nine pay 2%", CHANCES(ARMS, 0.03, 0.02)),
    SCENARIO("wide", "one arm pays 90%, nine pay 10%", CHANCES(ARMS, 0.9, 0.1)),
    SCENARIO("ladder", "ten arms from 1% to 5%", CHANCES(ARMS, 0.01, 0.05), .ladder = true),
    SCENARIO("k34", "34 arms from 0.2% to 1%", CHANCES(34, 0.002, 0.01), .ladder = true),
    SCENARIO("k100", "one arm pays 60%, 99 pay 50%", CHANCES(100, 0.6, 0.5)),
    SCENARIO("k1000", "1,000 arms from 1% to 10%", CHANCES(1000, 0.01, 0.1), .ladder = true),
    SCENARIO("swing", "one arm leads by 10 points while all swing between good and bad times",
             .arms = ARMS, .change = swing),
    SCENARIO("daily", "6% against 4%, all rising and falling by half every 10,000 rounds",
             .arms = ARMS, .change = daily),
    SCENARIO("switch", "gap, with a new best arm every 20,000 rounds", .arms = ARMS,
             .change = switch_leader, .rules = "auto,tracking,thompson"),
    SCENARIO("riser", "gap, until a poor arm rises to 70% in round 30,000", CHANCES(ARMS, 0.6, 0.5),
             .change = riser, .rules = "auto,tracking,thompson"),
    SCENARIO("delay", "gap, with rewards 2,000 rounds late", CHANCES(ARMS, 0.6, 0.5),
             .window = 2000),
    SCENARIO("silent", "rare; a click comes within 100 rounds, and silence counts after 5,000",
             CHANCES(ARMS, 0.03, 0.02), .window = 5000, .success_delay = 100),
    SCENARIO("shop", "rare, but a success pays only 0.02 to 0.06", CHANCES(ARMS, 0.03, 0.02),
             .prize = small_basket),
    SCENARIO("heavy", "rare, but a success pays a log-normal amount near 0.03",
             CHANCES(ARMS, 0.03, 0.02), .prize = heavy_tailed_basket),
    SCENARIO("offer", "ten arms from 30% to 60%, half of them seldom offered",
             CHANCES(ARMS, 0.3, 0.6), .ladder = true, .change = offer_some),
    SCENARIO("late", "gap, and a new arm that pays 70% from round 50,000",
             CHANCES(ARMS + 1, 0.6, 0.5), .change = latecomer),
    SCENARIO("against-greedy", "ten arms that all pay, but for the one that greedy would pick",
             .arms = ARMS, .victim = &bregman_greedy_rule, .rules = "greedy,exp3,auto"),
    SCENARIO("against-ucb", "ten arms that all pay, but for the one that UCB would pick",
             .arms = ARMS, .victim = &bregman_ucb_rule, .rules = "ucb,exp3,auto"),
};

enum { SCENARIO_COUNT = sizeof SCENARIOS / sizeof *SCENARIOS };

const bregman_bandit_scenario *bregman_bandit_scenario_at(size_t index) {
    return index < SCENARIO_COUNT ? &SCENARIOS[index].shown : NULL;
}

const struct scenario *bregman_find_scenario(const char *name) {
    for (size_t i = 0; name && i < SCENARIO_COUNT; i++)
        if (strcmp(SCENARIOS[i].shown.name, name) == 0)
            return &SCENARIOS[i];
    return NULL;
}
