/* Plays a model of kind "play" in one of the scenarios. */
#include "base/error.h"
#include "learners/online/fixed_share.h"
#include "models/play/play.h"
#include "models/simulate/simulate.h"

enum { NUMBERS_A_BATCH = 4096 };

struct game {
    const struct game_scenario *scenario;
    struct game_scene scene;
    size_t batch;
    double *rows, *decisions;
    double *gains, *paths; /* only where the comparator switches */
};

static void follow_switches(struct game *game, const struct kernels *kernels, size_t rounds) {
    const size_t dim = game->scene.dim;
    for (size_t t = 0; t < rounds; t++) {
        const double *row = game->rows + t * dim;
        gains_over(kernels, dim, game->decisions + t * dim, row, 0, game->gains);
        bregman_extend_paths(game->paths, dim, game->scenario->switches, game->gains);
    }
}

static bregman_status play_until(bregman_model *model, struct game *game, size_t end,
                                 bregman_error *error) {
    struct game_scene *scene = &game->scene;
    while (scene->round < end) {
        const size_t rounds = end - scene->round < game->batch ? end - scene->round : game->batch;
        TRY(bregman_report_progress(model, scene->round, scene->rounds, error));
        memset(game->rows, 0, rounds * scene->dim * sizeof *game->rows);
        for (size_t t = 0; t < rounds; t++, scene->round++)
            game->scenario->write_row(scene, game->rows + t * scene->dim);
        TRY(bregman_play_rows(model, rounds, game->rows, game->decisions, error));
        if (game->paths)
            follow_switches(game, model->kernels, rounds);
    }
    return BREGMAN_OK;
}

static bregman_status take_reading(bregman_model *model, const struct game *game,
                                   struct reading *reading, bregman_error *error) {
    const struct game_scenario *scenario = game->scenario;
    const size_t dim = game->scene.dim;
    struct play *play = model->state;
    bregman_guarantee guarantee;
    TRY(bregman_play_certify(model, &guarantee, error));
    *reading = (struct reading){guarantee.regret.value, guarantee.bound.value,
                                guarantee.worst_case_bound.value};
    if (scenario->excess_loss) { /* on average it is at most the regret a round, by convexity */
        reading->regret = scenario->excess_loss(dim, bregman_play_average(play));
        reading->bound /= (double)game->scene.round;
        reading->worst_case_bound /= (double)game->scene.round;
    }
    const bool tracks = play->descent.method && play->descent.method->against;
    const double allowed = bregman_options_choice(&model->options, "rule").numbers[0];
    if (scenario->path > 0) {
        reading->regret = play->total_loss - scenario->target_loss * (double)game->scene.round;
        if (play->descent.method != &bregman_drift_method || allowed < scenario->path)
            reading->bound = reading->worst_case_bound = NAN;
    } else if (scenario->switches > 0) {
        reading->regret = bregman_best_path(game->paths, dim, scenario->switches);
        if (!tracks || allowed < (double)scenario->switches) /* its bounds are for a weaker rival */
            reading->bound = reading->worst_case_bound = NAN;
    } else if (tracks) { /* its bounds cover the fixed comparator too, which all rules here share */
        TRY(bregman_certify(&play->descent, play->best, &guarantee, error));
        reading->regret = guarantee.linearized_regret.value;
    }
    return BREGMAN_OK;
}

bregman_status bregman_run_game(bregman_model *model, const struct simulation *simulation,
                                size_t run, struct reading *readings, bregman_error *error) {
    const size_t dim = bregman_dim(model), rounds = simulation->world.rounds;
    struct game game = {.scenario = simulation->world.game,
                        .scene = {0, rounds, dim, bregman_seed_generator(~simulation->seed, run)},
                        .batch = NUMBERS_A_BATCH / dim + 1};
    struct arena *arena = &model->passing;
    game.rows = new_vector(arena, game.batch * dim);
    if (game.scenario->switches > 0) {
        game.decisions = new_vector(arena, game.batch * dim);
        game.gains = new_vector(arena, dim);
        game.paths = new_vector(arena, dim * (game.scenario->switches + 1));
    }
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    for (size_t point = 0; point < simulation->points; point++) {
        TRY(play_until(model, &game, round_of_point(rounds, simulation->points, point), error));
        TRY(take_reading(model, &game, &readings[point], error));
    }
    return BREGMAN_OK;
}
