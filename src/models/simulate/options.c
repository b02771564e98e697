/* The options of `simulate`, and the simulation that they call for. */
#include "models/simulate/simulate.h"

#include "base/error.h"
#include "models/simulate/bandit_scenarios.h"

#include <bregman/simulate.h>

enum { GAME_ROUNDS = 10000, USUAL_RUNS = 20 };

const struct option_spec bregman_simulate_options[] = {
    {{"list", "", NULL, "list the scenarios"}, OPTION_FLAG, OPTION_UNSAVED},
    {{"rules", "A,B", NULL,
      "values of the --rule, --map, --update or --step of play or bandit play; + joins them, and "
      "@D sets a dimension (default: the scenario's)"},
     OPTION_TEXT,
     OPTION_REPLACEABLE},
    {{"rounds", "T", NULL, "the length of a run (default: the scenario's)"},
     OPTION_CHOICE,
     OPTION_REPLACEABLE},
    {{"runs", "N", NULL, "how many seeds to average over (default: the scenario's)"},
     OPTION_CHOICE,
     OPTION_REPLACEABLE},
    {{"dim", "D", NULL, "the length of a decision (default: the scenario's)"},
     OPTION_CHOICE,
     OPTION_REPLACEABLE},
    {{"points", "N", "200", "at how many evenly spaced rounds to write the figures"},
     OPTION_CHOICE,
     OPTION_REPLACEABLE},
    SEED_OPTION,
    THREADS_OPTION,
    KERNELS_OPTION,
    {{NULL, NULL, NULL, NULL}, OPTION_TEXT, OPTION_UNSAVED},
};

bool bregman_world_at(size_t index, struct world *world) {
    const struct game_scenario *game = NULL;
    for (size_t i = 0; (game = bregman_game_scenario_at(i)); i++)
        if (index-- == 0) {
            *world = (struct world){
                game->name, game->about, game->rules, GAME_ROUNDS, game->certain ? 1 : USUAL_RUNS,
                game};
            return true;
        }
    const bregman_bandit_scenario *shown = bregman_bandit_scenario_at(index);
    if (!shown)
        return false;
    const char *rules = bregman_find_scenario(shown->name)->rules;
    *world = (struct world){shown->name,   shown->about, rules ? rules : "auto,thompson,exp3",
                            shown->rounds, USUAL_RUNS,   NULL};
    return true;
}

static size_t count_or(const bregman_model *model, const char *name, size_t preset) {
    return bregman_options_text(&model->options, name)
               ? (size_t)bregman_options_choice(&model->options, name).numbers[0]
               : preset;
}

bregman_status bregman_open_simulator(bregman_model *model, struct archive *saved,
                                      bregman_error *error) {
    (void)saved;
    static const struct {
        const char *name;
        size_t most;
    } limits[] = {
        {"rounds", 1000000000}, {"runs", 1000000}, {"dim", MOST_SIMULATED_DIM}, {"points", 10000}};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        const size_t count = count_or(model, limits[i].name, 1);
        if (count == 0 || count > limits[i].most)
            return FAIL(error, BREGMAN_BAD_OPTION, "--%s must lie between 1 and %zu",
                        limits[i].name, limits[i].most);
    }
    return BREGMAN_OK;
}

bregman_status bregman_plan_simulation(bregman_model *model, const char *scenario,
                                       bregman_error *error) {
    struct simulator *simulator = model->state;
    struct simulation *simulation = &simulator->simulation;
    struct world *world = &simulation->world;
    const char *wanted = scenario ? scenario : "";
    for (size_t i = 0; i == 0 || strcmp(wanted, world->name) != 0; i++)
        if (!bregman_world_at(i, world))
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "there is no scenario '%.80s': see bregman simulate --list", wanted);
    const char *rules = bregman_options_text(&model->options, "rules");
    world->rules = rules ? rules : world->rules;
    world->rounds = count_or(model, "rounds", world->rounds);
    world->runs = count_or(model, "runs", world->runs);
    const size_t points = count_or(model, "points", 0);
    simulation->points = points < world->rounds ? points : world->rounds;
    simulation->dim = count_or(model, "dim", 0);
    simulation->seed = count_or(model, "seed", 0);
    simulation->threads = count_or(model, "threads", 0);
    simulation->kernels = model->kernels->name;
    return bregman_read_contestants(simulation, &simulator->arena, error);
}
