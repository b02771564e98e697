/* Runs every rule on every seed, and averages their readings. A task is one run of one rule. */
#include "base/error.h"
#include "base/workers.h"
#include "models/simulate/simulate.h"

#include <bregman/simulate.h>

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
    model->job->close(model);
    TRY(bregman_plan_simulation(model, scenario, error));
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
    const bregman_status status = bregman_share_work(&work, simulation->threads, error);
    if (status != BREGMAN_OK)
        model->job->close(model);
    return status == BREGMAN_OK && curves ? bregman_simulate_curves(model, curves, error) : status;
}
