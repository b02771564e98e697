/* The state of `simulate`, which is never saved, and its table of functions. */
#include "core/certificate.h"
#include "models/simulate/simulate.h"

static void close_simulator(bregman_model *model) {
    struct simulator *simulator = model->state;
    bregman_arena_clear(&simulator->arena);
    *simulator = (struct simulator){0};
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
    .options = bregman_simulate_options,
    .state_size = sizeof(struct simulator),
    .open = bregman_open_simulator,
    .close = close_simulator,
    .certify = certify,
    .summarise = bregman_simulate_summarise,
    .chart = bregman_simulate_chart,
};
