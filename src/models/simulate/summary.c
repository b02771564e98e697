/* What a simulation shows: its curves and its summary. */
#include "base/error.h"
#include "models/simulate/simulate.h"
#include "table/tables.h"

const char *const bregman_simulated_figures[FIGURES] = {"mean_regret", "standard_error", "bound",
                                                        "worst_case_bound"};

double bregman_simulated_figure(const struct point_tally *tally, const struct world *world,
                                size_t which) {
    const double runs = (double)world->runs;
    bregman_guarantee mean = {.regret.value = tally->mean.regret,
                              .linearized_regret.value = NAN,
                              .bound.value = tally->mean.bound,
                              .worst_case_bound.value = tally->mean.worst_case_bound};
    bregman_check_regret(&mean,
                         world->game && !world->game->excess_loss ? ON_EVERY_RUN : ON_AVERAGE);
    const double figures[FIGURES] = {mean.regret.value,
                                     runs > 1 ? sqrt(tally->deviations / (runs - 1) / runs) : NAN,
                                     mean.bound.value, mean.worst_case_bound.value};
    return isfinite(figures[which]) ? figures[which] : NAN;
}

bregman_status bregman_simulate_curves(bregman_model *model, bregman_table *curves,
                                       bregman_error *error) {
    const struct simulator *simulator = model->state;
    const struct simulation *simulation = &simulator->simulation;
    const size_t rows = simulation->count * simulation->points;
    struct table_maker maker = start_table(&model->passing, rows);
    const char **rules = bregman_add_text_column(&maker, "rule");
    double *rounds = bregman_add_number_column(&maker, "round");
    double *figures = bregman_add_columns(&maker, "", bregman_simulated_figures, FIGURES);
    if (model->passing.failed)
        return OUT_OF_MEMORY(error);
    for (size_t row = 0; row < rows; row++) {
        rules[row] = simulation->contestants[row / simulation->points].name;
        rounds[row] = (double)round_of_point(simulation->world.rounds, simulation->points,
                                             row % simulation->points);
        for (size_t i = 0; i < FIGURES; i++)
            figures[i * rows + row] =
                bregman_simulated_figure(&simulator->tallies[row], &simulation->world, i);
    }
    *curves = made_table(&maker, rows);
    return BREGMAN_OK;
}

/* The p of regret ≈ c tᵖ: least squares on the logarithms, with each tenfold of t weighing the
 * same. NaN unless there are two points and the regret is positive at all. */
static double fit_growth(const struct simulation *simulation, const struct point_tally *tallies) {
    double weights = 0, xs = 0, ys = 0, xxs = 0, xys = 0;
    for (size_t point = 0; point < simulation->points; point++) {
        const double t =
            (double)round_of_point(simulation->world.rounds, simulation->points, point);
        const double x = log(t), y = log(tallies[point].mean.regret);
        weights += 1 / t;
        xs += x / t;
        ys += y / t;
        xxs += x * x / t;
        xys += x * y / t;
    }
    return simulation->points > 1 ? (weights * xys - xs * ys) / (weights * xxs - xs * xs) : NAN;
}

static void describe_world(struct branch *object, const char *name_key, const struct world *world) {
    const struct game_scenario *game = world->game;
    bregman_add_text(object, name_key, world->name);
    bregman_add_text(object, "about", world->about);
    bregman_add_text(object, "game", game ? "play" : "bandit");
    bregman_add_text(object, "measure",
                     !game                ? "regret against the best arm"
                     : game->excess_loss  ? "excess loss of the average decision"
                     : game->path > 0     ? "regret against the moving target"
                     : game->switches > 0 ? "regret against the best sequence of experts"
                                          : "regret against the best fixed decision");
    bregman_add_text(object, "rules", world->rules);
    bregman_add_count(object, "rounds", world->rounds);
    bregman_add_count(object, "runs", world->runs);
}

static void list_worlds(struct branch *summary) {
    struct world world;
    size_t count = 0;
    while (bregman_world_at(count, &world))
        count++;
    struct branch list = bregman_add_branch(summary, "scenarios", BREGMAN_LIST, count);
    for (size_t i = 0; bregman_world_at(i, &world); i++) {
        struct branch object = bregman_add_branch(&list, NULL, BREGMAN_OBJECT, 7);
        describe_world(&object, "name", &world);
    }
}

bregman_status bregman_simulate_summarise(bregman_model *model, const bregman_guarantee *guarantee,
                                          struct branch *summary, struct branch *warnings,
                                          bregman_error *error) {
    (void)guarantee, (void)warnings, (void)error;
    const struct simulator *simulator = model->state;
    const struct simulation *simulation = &simulator->simulation;
    bregman_add_options(summary, &model->options);
    if (bregman_options_is(&model->options, "list", "yes"))
        list_worlds(summary);
    if (!simulator->tallies)
        return BREGMAN_OK;
    describe_world(summary, "scenario", &simulation->world);
    struct branch results =
        bregman_add_branch(summary, "results", BREGMAN_OBJECT, simulation->count);
    for (size_t rule = 0; rule < simulation->count; rule++) {
        const struct point_tally *tallies = simulator->tallies + rule * simulation->points;
        struct branch result = bregman_add_branch(&results, simulation->contestants[rule].name,
                                                  BREGMAN_OBJECT, FIGURES + 1);
        for (size_t i = 0; i < FIGURES; i++)
            bregman_add_number(
                &result, bregman_simulated_figures[i],
                bregman_simulated_figure(&tallies[simulation->points - 1], &simulation->world, i));
        bregman_add_number(&result, "growth", fit_growth(simulation, tallies));
    }
    return BREGMAN_OK;
}
