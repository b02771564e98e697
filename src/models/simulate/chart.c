/* Each rule's curves, at no more points than a chart can show. */
#include "models/chart_series.h"
#include "models/simulate/simulate.h"

enum { MOST_CHARTED = 300 };

bregman_status bregman_simulate_chart(bregman_model *model, struct branch *root,
                                      bregman_error *error) {
    (void)error;
    const struct simulator *simulator = model->state;
    const struct simulation *simulation = &simulator->simulation;
    const size_t shown = simulation->points < MOST_CHARTED ? simulation->points : MOST_CHARTED;
    size_t points[MOST_CHARTED];
    model->chart_series->count = 0;
    if (!simulator->tallies)
        return BREGMAN_OK;
    for (size_t i = 0; i < shown; i++) {
        points[i] = round_of_point(simulation->points, shown, i) - 1;
        bregman_new_mark(model->chart_series,
                         round_of_point(simulation->world.rounds, simulation->points, points[i]));
    }
    struct branch rules = bregman_add_branch(root, "rules", BREGMAN_LIST, simulation->count);
    for (size_t rule = 0; rule < simulation->count; rule++) {
        const struct point_tally *tallies = simulator->tallies + rule * simulation->points;
        struct branch curves = bregman_add_branch(&rules, NULL, BREGMAN_OBJECT, 1 + FIGURES);
        bregman_add_text(&curves, "name", simulation->contestants[rule].name);
        for (size_t k = 0; k < FIGURES; k++) {
            struct branch list =
                bregman_add_branch(&curves, bregman_simulated_figures[k], BREGMAN_LIST, shown);
            for (size_t i = 0; i < shown; i++)
                bregman_add_number(
                    &list, NULL,
                    bregman_simulated_figure(&tallies[points[i]], &simulation->world, k));
        }
    }
    return BREGMAN_OK;
}
