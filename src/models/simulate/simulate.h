/* The model of kind "simulate": rules of `play` or of `bandit`, each run many times. */
#ifndef BREGMAN_MODELS_SIMULATE_SIMULATE_H
#define BREGMAN_MODELS_SIMULATE_SIMULATE_H

#include "models/model.h"
#include "models/simulate/game_scenarios.h"

/* A scenario of either kind. */
struct world {
    const char *name, *about, *rules;
    size_t rounds, runs;
    const struct game_scenario *game; /* NULL for a bandit's */
};

/* False past the last. */
bool bregman_world_at(size_t index, struct world *world);

enum { MOST_RULE_OPTIONS = 12, MOST_SIMULATED_DIM = 1000000 };

/* A rule, as the options of the model that plays it. */
struct contestant {
    const char *name;
    const char *options[MOST_RULE_OPTIONS];
    size_t option_count, dim;
};

struct simulation {
    struct world world; /* with the rounds, runs and rules that were asked for */
    size_t dim, points, seed, threads;
    const char *kernels;
    struct contestant *contestants;
    size_t count;
};

/* One run's figures after some round. */
struct reading {
    double regret, bound, worst_case_bound;
};

/* One rule at one point, over the runs so far. */
struct point_tally {
    struct reading mean;
    double deviations; /* Σ (regret − mean)², by Welford's update */
};

struct simulator {
    struct arena arena; /* holds the last simulation */
    struct simulation simulation;
    struct point_tally *tallies; /* by rule, then point; NULL unless it has ended well */
};

/* The points lie evenly, and the last is at the end. */
static inline size_t round_of_point(size_t rounds, size_t points, size_t point) {
    return (size_t)ceil((double)rounds * (double)(point + 1) / (double)points - 0.5);
}

extern const struct option_spec bregman_simulate_options[];
bregman_status bregman_open_simulator(bregman_model *model, struct archive *saved,
                                      bregman_error *error);
bregman_status bregman_plan_simulation(bregman_model *model, const char *scenario,
                                       bregman_error *error);

/* Makes the contestants from world.rules, and refuses any that cannot play. */
bregman_status bregman_read_contestants(struct simulation *simulation, struct arena *arena,
                                        bregman_error *error);
bregman_status bregman_open_contestant(const struct simulation *simulation,
                                       const struct contestant *contestant, size_t run,
                                       const bregman_callbacks *callbacks, bregman_model **model,
                                       bregman_error *error);

/* Each plays one run on a new model, and writes a reading for each point. */
bregman_status bregman_run_game(bregman_model *model, const struct simulation *simulation,
                                size_t run, struct reading *readings, bregman_error *error);
bregman_status bregman_run_bandit(bregman_model *model, const struct simulation *simulation,
                                  size_t run, struct reading *readings, bregman_error *error);

/* The names of what is shown of a rule at a point, and their values. */
enum { FIGURES = 4 };
extern const char *const bregman_simulated_figures[FIGURES];
double bregman_simulated_figure(const struct point_tally *tally, const struct world *world,
                                size_t which);

/* The results of a simulation that has ended well, and the entry of bregman_simulate_job. */
bregman_status bregman_simulate_curves(bregman_model *model, bregman_table *curves,
                                       bregman_error *error);
summariser bregman_simulate_summarise;
charter bregman_simulate_chart;

#endif
