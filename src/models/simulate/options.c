/* Runs every rule on every seed, and averages their readings. */
#include "models/simulate/simulate.h"

#include "base/error.h"
#include "base/workers.h"
#include "core/certificate.h"
#include "models/chart_series.h"
#include "models/simulate/bandit_scenarios.h"

#include <bregman/simulate.h>

enum { GAME_ROUNDS = 10000, USUAL_RUNS = 20 };

static const struct option_spec OPTIONS[] = {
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

static bregman_status open_simulator(bregman_model *model, struct archive *saved,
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

static void close_simulator(bregman_model *model) {
    struct simulator *simulator = model->state;
    bregman_arena_clear(&simulator->arena);
    *simulator = (struct simulator){0};
}

static bregman_status plan_simulation(bregman_model *model, const char *scenario,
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
    simulation->kernels = model->kernels->name;
    return bregman_read_contestants(simulation, &simulator->arena, error);
}

/* ---- The work: a task is one run of one rule ---- */

static bregman_status perform(void *context, size_t task, const bregman_callbacks *watch,
                              void *readings, bregman_error *error) {
    const struct simulator *simulator = ((bregman_model *)context)->state;
    const struct simulation *simulation = &simulator->simulation;
    const struct contestant *contestant = &simulation->contestants[task % simulation->count];
    const size_t run = task / simulation->count;
    bregman_model *model = NULL;
    bregman_error cause;
    TRY(bregman_open_contestant(simulation, contestant, run, watch, &model, error));
    const bregman_status status = (simulation->world.game ? bregman_run_game : bregman_run_bandit)(
        model, simulation, run, readings, &cause);
    bregman_destroy(model);
    return status == BREGMAN_OK ? status
                                : FAIL(error, status, "the rule '%.80s' fails in run %zu: %s",
                                       contestant->name, run + 1, cause.message);
}

static void gather(void *context, size_t task, const void *result) {
    const struct simulator *simulator = ((bregman_model *)context)->state;
    const struct simulation *simulation = &simulator->simulation;
    const struct reading *reading = result;
    const size_t runs = task / simulation->count + 1;
    struct point_tally *tally = simulator->tallies + task % simulation->count * simulation->points;
    for (size_t point = 0; point < simulation->points; point++, tally++, reading++) {
        struct reading *mean = &tally->mean;
        const double surprise = reading->regret - mean->regret;
        mean->regret += surprise / (double)runs;
        tally->deviations += surprise * (reading->regret - mean->regret);
        mean->bound += (reading->bound - mean->bound) / (double)runs;
        mean->worst_case_bound +=
            (reading->worst_case_bound - mean->worst_case_bound) / (double)runs;
    }
}

static bregman_status report(void *context, size_t done, bregman_error *error) {
    bregman_model *model = context;
    const struct simulation *simulation = &((struct simulator *)model->state)->simulation;
    const size_t rounds = simulation->world.rounds;
    return bregman_report_progress(model, done * rounds,
                                   simulation->count * simulation->world.runs * rounds, error);
}

bregman_status bregman_simulate(bregman_model *model, const char *scenario, bregman_table *curves,
                                bregman_error *error) {
    if (curves)
        *curves = (bregman_table){0};
    TRY(bregman_begin_call(model, &bregman_simulate_job, error));
    struct simulator *simulator = model->state;
    const struct simulation *simulation = &simulator->simulation;
    close_simulator(model);
    TRY(plan_simulation(model, scenario, error));
    simulator->tallies = bregman_allocate(&simulator->arena, simulation->count * simulation->points,
                                          sizeof(struct point_tally));
    if (!simulator->tallies)
        return OUT_OF_MEMORY(error);
    const struct work work = {.tasks = simulation->count * simulation->world.runs,
                              .result_size = simulation->points * sizeof(struct reading),
                              .context = model,
                              .perform = perform,
                              .gather = gather,
                              .report = report};
    const bregman_status status = bregman_share_work(&work, count_or(model, "threads", 0), error);
    if (status != BREGMAN_OK)
        close_simulator(model);
    return status == BREGMAN_OK && curves ? bregman_simulate_curves(model, curves, error) : status;
}

static bregman_status certify(bregman_model *model, bregman_guarantee *guarantee,
                              bregman_error *error) {
    (void)model, (void)error;
    guarantee->against = "the scenario's comparator";
    set_all_figures(guarantee, missing_figure("each rule has its own figures, under results"));
    return BREGMAN_OK;
}

const struct job bregman_simulate_job = {
    .kind = "simulate",
    .options = OPTIONS,
    .state_size = sizeof(struct simulator),
    .open = open_simulator,
    .close = close_simulator,
    .certify = certify,
    .summarise = bregman_simulate_summarise,
    .chart = bregman_simulate_chart,
};
