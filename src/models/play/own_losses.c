/* The regret under a caller's losses. The search for the best decision and the certificate both
 * take them to be convex, with the gradients given, so every point asked about is also a test of
 * that. */
#include "base/error.h"
#include "base/generator.h"
#include "core/audit.h"
#include "core/certificate.h"
#include "models/play/play.h"
#include "offline/hindsight.h"

struct own_losses {
    bregman_model *model;
    double *point, *gradient, value; /* of their sum, where it was last asked for */
    double noise;
};

/* Holds the sum against its last tangent, and against the tangents of the rounds as played. */
static void audit_total(struct own_losses *losses, struct tangent now, double size) {
    struct play *play = losses->model->state;
    const struct descent *descent = &play->descent;
    double span = 0;
    for (size_t i = 0; i < play->dim; i++)
        span += fabs(now.at[i]) + fabs(descent->first.w[i]);
    /* Near the minimum the rounds' values and gradients cancel, but their errors do not. */
    const double slopes = descent->totals.largest * (double)descent->totals.rounds;
    const double noise = 1e-6 * (size + slopes * span) + 1e-12 * (double)descent->totals.rounds;
    const struct tangent last = {losses->point, losses->gradient, losses->value};
    const double most_saved = bregman_linear_regret(descent, now.at);
    if (bends_down(play->dim, last, now, noise + losses->noise) ||
        play->total_loss - now.value > most_saved + noise + 1e-6 * fabs(play->total_loss))
        play->not_convex = true;
    copy_vector(play->dim, losses->point, now.at);
    copy_vector(play->dim, losses->gradient, now.gradient);
    losses->value = now.value;
    losses->noise = noise;
}

static bregman_status total_objective(void *context, const double *u, double *value,
                                      double *gradient, bregman_error *error) {
    struct own_losses *losses = context;
    bregman_model *model = losses->model;
    struct play *play = model->state;
    const size_t rounds = play->descent.totals.rounds;
    double size = *value = 0;
    memset(gradient, 0, play->dim * sizeof *gradient);
    for (size_t round = 1; round <= rounds; round++) {
        double loss = 0;
        TRY(bregman_play_objective(model, round, u, &loss, play->gradient, error));
        *value += loss;
        size += fabs(loss);
        model->kernels->add(play->dim, gradient, 1, play->gradient, 0, gradient);
    }
    if (!sees_only_values(play))
        audit_total(losses, (struct tangent){u, gradient, *value}, size);
    if (play->not_convex) /* only to end the search */
        return BREGMAN_BAD_DATA;
    return bregman_report_progress(model, rounds, rounds, error);
}

/* The search goes only where the gradients point, so a false one could keep it from the evidence.
 * These short steps from `centre` go in directions of their own. */
static bregman_status look_around(struct own_losses *losses, const double *centre,
                                  struct arena *arena, bregman_error *error) {
    struct play *play = losses->model->state;
    struct generator generator = bregman_seed_generator(0, 0);
    double *z = new_vector(arena, play->dim), *u = new_vector(arena, play->dim);
    double *gradient = new_vector(arena, play->dim), value = 0;
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    for (size_t look = 0; look < 4; look++) {
        for (size_t i = 0; i < play->dim; i++)
            z[i] = look % 2 ? -z[i] : bregman_random_normal(&generator);
        play->plane.linear_oracle(&play->plane, z, centre, u);
        TRY(bregman_geometry_check(&play->plane, error));
        for (size_t i = 0; i < play->dim; i++)
            u[i] = centre[i] + (u[i] - centre[i]) / 16;
        TRY(total_objective(losses, u, &value, gradient, error));
    }
    return BREGMAN_OK;
}

static bregman_status search(struct own_losses *losses, struct optimum *optimum,
                             struct arena *arena, bregman_error *error) {
    struct play *play = losses->model->state;
    const double cost = (double)play->descent.totals.rounds * (10 * (double)play->dim + 100);
    losses->point = new_vector(arena, play->dim);
    losses->gradient = new_vector(arena, play->dim);
    copy_vector(play->dim, optimum->u, bregman_play_average(play));
    if (play->plane.project)
        project(&play->plane, (struct point){optimum->u, optimum->u}); /* against rounding */
    TRY(bregman_geometry_check(&play->plane, error));
    TRY(look_around(losses, optimum->u, arena, error));
    return bregman_find_best_fixed(
        &play->plane, &(struct total_loss){total_objective, losses, cost, false}, optimum, error);
}

bregman_status bregman_play_own_regret(bregman_model *model, bregman_guarantee *guarantee,
                                       bregman_error *error) {
    struct play *play = model->state;
    struct own_losses losses = {model, .value = NAN};
    struct optimum optimum = {.u = play->best};
    struct arena arena = {0};
    const bregman_status status = search(&losses, &optimum, &arena, error);
    bregman_arena_clear(&arena);
    if (play->not_convex)
        return BREGMAN_OK;
    TRY(status);
    guarantee->regret = figure(play->total_loss - optimum.value);
    guarantee->comparator_gap = figure(optimum.gap);
    if (!isfinite(optimum.value))
        withhold_regret(guarantee, "the losses are not finite at the average decision");
    return BREGMAN_OK;
}

bregman_status bregman_play_own_regret_against(bregman_model *model, bregman_guarantee *guarantee,
                                               bregman_error *error) {
    struct play *play = model->state;
    struct arena arena = {0};
    struct own_losses losses = {model, new_vector(&arena, play->dim), new_vector(&arena, play->dim),
                                .value = NAN};
    double *gradient = new_vector(&arena, play->dim), value = 0;
    const bregman_status status =
        arena.failed ? OUT_OF_MEMORY(error)
                     : total_objective(&losses, play->comparator, &value, gradient, error);
    bregman_arena_clear(&arena);
    if (play->not_convex)
        return BREGMAN_OK;
    TRY(status);
    guarantee->regret = isfinite(value)
                            ? figure(play->total_loss - value)
                            : missing_figure("the losses are not finite at the given decision");
    guarantee->comparator_gap = figure(0);
    return BREGMAN_OK;
}
