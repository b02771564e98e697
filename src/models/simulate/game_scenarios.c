#include "models/simulate/game_scenarios.h"

#include <math.h>

enum { SWITCHES = 4, JUMPS = 100 };
static const double CLOUD_CENTRE = 0.3;

static bool happens(struct game_scene *scene, double chance) {
    return random_uniform(&scene->generator) < chance;
}

/* A random corner of a cube, at that distance from the origin. */
static void scatter(struct game_scene *scene, double distance, double *row) {
    const double side = distance / sqrt((double)scene->dim);
    for (size_t i = 0; i < scene->dim; i++)
        row[i] = happens(scene, 0.5) ? side : -side;
}

/* The sum so far is ½, −½, ½, …, so the leader is always about to lose. */
static void alternate(struct game_scene *scene, double *row) {
    row[0] = scene->round == 0 ? 0.5 : scene->round % 2 ? -1 : 1;
}

static void signs(struct game_scene *scene, double *row) {
    scatter(scene, 1, row);
}

static void turn(struct game_scene *scene, double *row) {
    row[0] = 3 * scene->round < scene->rounds ? 1 : -1;
}

static void change_loser(struct game_scene *scene, double *row) {
    row[3 * scene->round < scene->rounds ? 0 : scene->dim - 1] = 1;
}

static void favour(struct game_scene *scene, size_t leader, double *row) {
    for (size_t i = 0; i < scene->dim; i++)
        row[i] = happens(scene, i == leader ? 0.3 : 0.5);
}

static void one_good_expert(struct game_scene *scene, double *row) {
    favour(scene, scene->dim - 1, row);
}

static void switching_expert(struct game_scene *scene, double *row) {
    favour(scene, scene->round * (SWITCHES + 1) / scene->rounds % scene->dim, row);
}

static void cloud(struct game_scene *scene, double *row) {
    scatter(scene, 0.5, row);
    row[0] += CLOUD_CENTRE;
}

/* The centre jumps between ½ and −½, so each jump is 1 long, and it is always ½ from the row. */
static void jumping_cloud(struct game_scene *scene, double *row) {
    scatter(scene, 0.5, row);
    row[0] += scene->round * (JUMPS + 1) / scene->rounds % 2 ? -0.5 : 0.5;
}

static double excess_in_cloud(size_t dim, const double *w) {
    double squares = (w[0] - CLOUD_CENTRE) * (w[0] - CLOUD_CENTRE);
    for (size_t i = 1; i < dim; i++)
        squares += w[i] * w[i];
    return squares / 2;
}

static void far_cloud(struct game_scene *scene, double *row) {
    scatter(scene, 1, row);
    row[0] += 100;
}

/* Each coordinate is a wave, a quarter turn behind the last. */
static void sway(struct game_scene *scene, double *row) {
    for (size_t i = 0; i < scene->dim; i++)
        row[i] = (0.5 + 0.5 * cos((double)scene->round / 50 - (double)i * M_PI / 2)) /
                 sqrt((double)scene->dim);
}

/* Σ 1/i² is less than 1.65, and Σ 1/i⁴ less than 1.05². */
static void uneven(struct game_scene *scene, double *row) {
    for (size_t i = 0; i < scene->dim; i++)
        row[i] = (happens(scene, 0.6) ? 1 : -1) / ((double)(i + 1) * (double)(i + 1));
}

#define UNIT_BALL .set = "ball:1", .steepest = 1, .largest_loss = 1
#define EXPERTS .set = "simplex", .steepest = 1, .grows_with_dim = true
#define CLOUD                                                                                      \
    .set = "ball:1", .dim = 2, .write_row = cloud, .quadratic = true, .steepest = 1.8,             \
    .largest_loss = 1.62

static const struct game_scenario SCENARIOS[] = {
    {"alternating", "gradients that change sign each round, which defeats follow-the-leader",
     "leader,descent", UNIT_BALL, .dim = 1, .write_row = alternate, .certain = true},
    {"signs", "random signs, on which every rule's mean regret grows as the root of the rounds",
     "descent,lipschitz,lazy", UNIT_BALL, .dim = 1, .write_row = signs},
    {"turn", "a gradient that reverses after a third of the rounds: lazy against active",
     "active,lazy", UNIT_BALL, .dim = 1, .write_row = turn, .certain = true},
    {"unstabilised", "two experts change places, and the textbook's shrinking steps never recover",
     "active+sqrt:1,active-plain+sqrt:1", EXPERTS, .dim = 2, .write_row = change_loser,
     .certain = true},
    {"dimension", "one good expert among 10, 100 or 1,000: Euclidean against entropy",
     "euclidean@10,entropy@10,euclidean@100,entropy@100,euclidean@1000,entropy@1000", EXPERTS,
     .dim = 100, .write_row = one_good_expert},
    {"curved", "strongly convex losses, on which regret need only grow as the logarithm",
     "descent,strongly-convex,newton", CLOUD},
    {"slow", "gradients that change slowly, so that the last is a good hint of the next",
     "descent,optimistic", UNIT_BALL, .dim = 2, .write_row = sway, .certain = true},
    {"switching", "ten experts, of whom the best changes four times", "descent,fixed-share",
     EXPERTS, .dim = 10, .write_row = switching_expert, .switches = SWITCHES},
    {"moving", "noisy sightings of a target that jumps 100 times", "descent,drift", .set = "ball:1",
     .dim = 2, .write_row = jumping_cloud, .quadratic = true, .steepest = 2, .largest_loss = 2,
     .path = JUMPS, .target_loss = 0.125},
    {"sgd", "stochastic gradient descent on random points, judged by its average decision",
     "lipschitz,descent", CLOUD, .excess_loss = excess_in_cloud},
    {"uneven", "a box whose coordinates have gradients of very different sizes", "descent,adagrad",
     .set = "box:-1,1", .dim = 50, .write_row = uneven, .steepest = 1.05, .largest_loss = 1.65},
    {"far", "no set at all, and a best decision that lies far from the start", "coin,adagrad",
     .set = "all", .dim = 2, .write_row = far_cloud, .quadratic = true},
    {"blind", "the losses of curved, for rules that see their values and no gradient",
     "descent,two-point,one-point", CLOUD},
};

const struct game_scenario *bregman_game_scenario_at(size_t index) {
    return index < sizeof SCENARIOS / sizeof *SCENARIOS ? &SCENARIOS[index] : NULL;
}
