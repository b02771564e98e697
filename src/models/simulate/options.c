/* The options of `simulate`, and the simulation that they call for. */
#include "models/simulate/simulate.h"

#include "base/error.h"
#include "models/simulate/bandit_scenarios.h"

enum { GAME_ROUNDS = 10000, USUAL_RUNS = 20 };

const struct option_spec bregman_simulate_options[] = {
    OPTION("list", "", NULL, "list the scenarios", FLAG, UNSAVED),
    OPTION(
        "rules", "A,B", NULL,
        "values of the --rule, --map, --update or --step of play or bandit play; + joins them, and "
        "@D sets a dimension (default: the scenario's)",
        TEXT, REPLACEABLE),
    OPTION("rounds", "T", NULL, "the length of a run (default: the scenario's)", CHOICE,
           REPLACEABLE),
    OPTION("runs", "N", NULL, "how many seeds to average over (default: the scenario's)", CHOICE,
           REPLACEABLE),
    OPTION("dim", "D", NULL, "the length of a decision (default: the scenario's)", CHOICE,
           REPLACEABLE),
    OPTION("points", "N", "200", "at how many evenly spaced rounds to write the figures", CHOICE,
           REPLACEABLE),
    SEED_OPTION,
    THREADS_OPTION,
    KERNELS_OPTION,
    END_OF_OPTIONS,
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

bregman_status bregman_open_simulator(bregman_model *model, struct archive *saved,
                                      bregman_error *error) {
    (void)saved;
    TRY(bregman_options_limit(&model->options, "rounds", 1000000000, error));
    TRY(bregman_options_limit(&model->options, "runs", 1000000, error));
    TRY(bregman_options_limit(&model->options, "dim", MOST_SIMULATED_DIM, error));
    return bregman_options_limit(&model->options, "points", 10000, error);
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
    world->rounds = bregman_options_count(&model->options, "rounds", world->rounds);
    world->runs = bregman_options_count(&model->options, "runs", world->runs);
    const size_t points = bregman_options_count(&model->options, "points", 0);
    simulation->points = points < world->rounds ? points : world->rounds;
    simulation->dim = bregman_options_count(&model->options, "dim", 0);
    simulation->seed = bregman_options_count(&model->options, "seed", 0);
    simulation->threads = bregman_options_count(&model->options, "threads", 0);
    simulation->kernels = model->kernels->name;
    return bregman_read_contestants(simulation, &simulator->arena, error);
}
