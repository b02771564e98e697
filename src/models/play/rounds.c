/* The public calls that play rounds: on rows, on a caller's losses, and as a minimiser. */
#include "base/error.h"
#include "core/certificate.h"
#include "models/play/play.h"

enum { NUMBERS_BETWEEN_REPORTS = 1 << 22 };

size_t bregman_dim(const bregman_model *model) {
    return model->job == &bregman_play_job ? ((const struct play *)model->state)->dim : 0;
}

const double *bregman_decision(const bregman_model *model) {
    if (bregman_dim(model) == 0)
        return NULL;
    const struct play *play = model->state;
    return play->loss == PLAY_VALUE ? play->descent.probes[play->told] : play->descent.now.w;
}

const double *bregman_play_average(struct play *play) {
    const size_t rounds = play->descent.totals.rounds;
    for (size_t i = 0; rounds > 0 && i < play->dim; i++)
        play->average[i] = play->descent.sums.decisions[i] / (double)rounds;
    return rounds > 0 ? play->average : NULL;
}

/* Shows a method the row's loss at each of its probes. */
static void show_values(struct play *play, const double *row) {
    struct descent *descent = &play->descent;
    const struct kernels *kernels = descent->geometry.kernels;
    const size_t probes = descent->method->probes;
    double *miss = descent->spare;
    for (size_t k = 0; k < probes; k++) {
        kernels->add(play->dim, descent->probes[k], -1, row, 0, miss);
        descent->values[k] = play->loss == PLAY_QUADRATIC
                                 ? kernels->dot(play->dim, miss, 0, miss) / 2
                                 : kernels->dot(play->dim, row, 0, descent->probes[k]);
    }
}

/* The loss ½‖w − a‖² has the gradient w − a. */
static bregman_status approach(struct play *play, const double *point, double *decision,
                               bregman_error *error) {
    struct descent *descent = &play->descent;
    const struct kernels *kernels = descent->geometry.kernels;
    const double spread = 2 * bregman_divergence(&play->plane, descent->now.w, descent->first);
    /* Probes lie evenly about w, so they lose more than it does by half their squared distance. */
    const double probing = sees_only_values(play)
                               ? bregman_divergence(&play->plane, descent->probes[0], descent->now)
                               : 0;
    kernels->add(play->dim, descent->now.w, -1, point, 0, play->gradient);
    TRY(bregman_descend_with_gap(descent, &play->gaps, play->gradient, decision, error));
    play->total_loss += kernels->dot(play->dim, play->gradient, 0, play->gradient) / 2 + probing;
    play->probing += probing;
    play->spread += spread;
    return BREGMAN_OK;
}

bregman_status bregman_play_rows(bregman_model *model, size_t rounds, const double *rows,
                                 double *decisions, bregman_error *error) {
    struct play *play = model->state;
    const size_t dim = play->dim, earlier = play->descent.totals.rounds;
    const bool by_values = sees_only_values(play);
    if (play->loss == PLAY_OWN || (by_values && model->callbacks.objective))
        return FAIL(error, BREGMAN_UNSUPPORTED,
                    "this model's losses come from its objective callback: use bregman_run");
    const bool quadratic = play->loss == PLAY_QUADRATIC, gaps = play->gaps.played.w;
    const size_t between_reports = padded(NUMBERS_BETWEEN_REPORTS / dim + 1); /* whole blocks */
    for (size_t done = 0, count = 0; done < rounds; done += count) {
        count = quadratic || by_values || gaps    ? 1
                : rounds - done < between_reports ? rounds - done
                                                  : between_reports;
        double *played = decisions ? decisions + done * dim : NULL;
        if (done > 0 && done % between_reports == 0)
            TRY(at_row(error, done, bregman_report_progress(model, done, rounds, error)));
        if (by_values)
            show_values(play, rows + done * dim);
        const bregman_status status =
            quadratic ? approach(play, rows + done * dim, played, error)
            : gaps    ? bregman_descend_with_gap(&play->descent, &play->gaps, rows + done * dim,
                                                 played, error)
                      : bregman_descend(&play->descent, count, rows + done * dim, played, error);
        TRY(at_row(error, play->descent.totals.rounds - earlier, status));
    }
    return BREGMAN_OK;
}

bregman_status bregman_update(bregman_model *model, size_t rounds, size_t dim, const double *rows,
                              double *decisions, bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_play_job, error));
    if (dim == 0 || (!rows && rounds > 0))
        return FAIL(error, BREGMAN_BAD_DATA, "a row needs at least one number");
    if (((const struct play *)model->state)->loss == PLAY_VALUE)
        return FAIL(error, BREGMAN_UNSUPPORTED,
                    "under --loss value, hand each loss back with bregman_tell (in Python, tell)");
    if (dim == bregman_dim(model))
        return bregman_play_rows(model, rounds, rows, decisions, error);
    const struct play before = *(struct play *)model->state;
    TRY(bregman_play_set_dim(model, dim, error));
    return bregman_play_undo(model, &before,
                             bregman_play_rows(model, rounds, rows, decisions, error));
}

bregman_status bregman_play_hint(bregman_model *model, const double *hint, bregman_error *error) {
    struct play *play = model->state;
    struct descent *descent = &play->descent;
    struct gradient guess;
    if (!descent->method || !descent->method->hint)
        return FAIL(error, BREGMAN_BAD_OPTION, NEEDS_OPTIMISM);
    TRY(bregman_measure_gradient(&descent->geometry, hint, &guess, error));
    if (descent->geometry.diameter == 0)
        return BREGMAN_OK;
    descent->method->hint(descent, &guess);
    TRY(bregman_geometry_check(&descent->geometry, error));
    bregman_copy_point(&descent->geometry, descent->now, descent->next);
    play->hinted = true;
    return BREGMAN_OK;
}

bregman_status bregman_hint(bregman_model *model, size_t dim, const double *hint,
                            bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_play_job, error));
    if (dim == 0 || !hint)
        return FAIL(error, BREGMAN_BAD_DATA, "a hint needs at least one number");
    const struct play before = *(struct play *)model->state;
    TRY(bregman_play_set_dim(model, dim, error));
    return bregman_play_undo(model, &before, bregman_play_hint(model, hint, error));
}

/* The gradient stays zeros: the method reads none. */
bregman_status bregman_play_tell(bregman_model *model, double value, bregman_error *error) {
    struct play *play = model->state;
    struct descent *descent = &play->descent;
    if (play->loss != PLAY_VALUE)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "a bare loss needs --loss value, and --rule one-point:T or two-point:T");
    if (!isfinite(value))
        return at_cell(error, BREGMAN_NOWHERE, 0,
                       FAIL(error, BREGMAN_BAD_DATA, "the loss is missing or not finite"));
    const double earlier = descent->values[play->told];
    descent->values[play->told] = value;
    if (play->told + 1 < descent->method->probes) {
        play->told++;
        return BREGMAN_OK;
    }
    const bregman_status status = bregman_descend(descent, 1, play->gradient, NULL, error);
    if (status != BREGMAN_OK) {
        descent->values[play->told] = earlier;
        return status;
    }
    play->total_loss += descent->values[0] / 2 + value / 2; /* the mean, of one value or of two */
    play->told = 0;
    return BREGMAN_OK;
}

bregman_status bregman_tell(bregman_model *model, double value, bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_play_job, error));
    return bregman_play_tell(model, value, error);
}

bregman_status bregman_play_objective(bregman_model *model, size_t round, const double *w,
                                      double *value, double *gradient, bregman_error *error) {
    const bregman_callbacks *own = &model->callbacks;
    const size_t dim = bregman_dim(model);
    *value = 0;
    memset(gradient, 0, dim * sizeof *gradient);
    if (own->objective(own->user, round, dim, w, value, gradient) != 0)
        return STOPPED_BY(error, "objective");
    return BREGMAN_OK;
}

static bregman_status begin_run(bregman_model *model, bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_play_job, error));
    if (!model->callbacks.objective || bregman_dim(model) == 0)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "this call needs the objective callback, and --dim or --start");
    return BREGMAN_OK;
}

/* Asks for the loss at each probe, and leaves zeros for the gradient. `cost` is their mean. */
static bregman_status ask_values(bregman_model *model, double *cost, bregman_error *error) {
    struct play *play = model->state;
    struct descent *descent = &play->descent;
    for (size_t k = 0; k < descent->method->probes; k++) {
        TRY(bregman_play_objective(model, descent->totals.rounds + 1, descent->probes[k],
                                   &descent->values[k], play->gradient, error));
        *cost += descent->values[k] / (double)descent->method->probes;
    }
    memset(play->gradient, 0, play->dim * sizeof *play->gradient);
    return BREGMAN_OK;
}

static bregman_status run_round(bregman_model *model, size_t done, size_t total, double *decision,
                                bregman_error *error) {
    struct play *play = model->state;
    double value = 0;
    if (done > 0 && done % 1024 == 0)
        TRY(bregman_report_progress(model, done, total, error));
    if (sees_only_values(play))
        TRY(ask_values(model, &value, error));
    else
        TRY(bregman_play_objective(model, play->descent.totals.rounds + 1, play->descent.now.w,
                                   &value, play->gradient, error));
    if ((play->loss == PLAY_OWN || sees_only_values(play)) && !isfinite(value))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the objective callback gave a loss that is not finite");
    TRY(bregman_descend_with_gap(&play->descent, &play->gaps, play->gradient, decision, error));
    play->total_loss += play->loss == PLAY_OWN ? value : 0;
    return BREGMAN_OK;
}

bregman_status bregman_run(bregman_model *model, size_t rounds, double *decisions,
                           bregman_error *error) {
    TRY(begin_run(model, error));
    for (size_t t = 0; t < rounds; t++) {
        double *decision = decisions ? decisions + t * bregman_dim(model) : NULL;
        TRY(at_row(error, t, run_round(model, t, rounds, decision, error)));
    }
    return BREGMAN_OK;
}

/* With exact gradients of one f, Jensen's inequality and then convexity give
 * f(average) − min f ≤ linearized regret / T. */
static bregman_status measure_gap(struct play *play, bregman_figure *gap, bregman_error *error) {
    struct descent *descent = &play->descent;
    if (descent->totals.rounds == 0) {
        *gap = missing_figure("no round has been played");
    } else if (!descent->geometry.linear_oracle) {
        *gap = missing_figure("the set is unbounded, or has no extreme callback");
    } else if (play->not_exact) {
        *gap = missing_figure("the gradients are not the exact ones of a convex function");
    } else {
        bregman_find_best_linear(descent, play->best);
        *gap = figure(bregman_linear_regret(descent, play->best) / (double)descent->totals.rounds);
    }
    return bregman_geometry_check(&descent->geometry, error);
}

/* Along any move, the slope of a convex function grows. `w` is where a round was just played. */
static void audit_exactness(struct play *play, const double *w) {
    const double steepest = play->descent.totals.largest, *z = play->gradient;
    double growth = 0, allowed = 0;
    for (size_t i = 0; i < play->dim; i++) {
        const double move = w[i] - play->last_decision[i];
        growth += (z[i] - play->last_gradient[i]) * move;
        allowed += (steepest + fabs(z[i])) * (1e-4 * fabs(move) + 1e-6 * fabs(w[i]));
        play->last_decision[i] = w[i];
        play->last_gradient[i] = z[i];
    }
    play->not_exact |= play->has_last && growth < -allowed;
    play->has_last = true;
}

bregman_status bregman_minimize(bregman_model *model, size_t max_rounds, bool exact,
                                double tolerance, bregman_minimum *minimum, bregman_error *error) {
    TRY(begin_run(model, error));
    struct play *play = model->state;
    if (!(tolerance >= 0) || (tolerance > 0 && !(exact && play->descent.geometry.linear_oracle)))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "a tolerance is 0, or is positive and has exact gradients and a bounded set");
    if (exact && sees_only_values(play))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "this rule estimates gradients, so they are not exact");
    bregman_figure gap = missing_figure("the gradients are not exact");
    if (exact)
        TRY(measure_gap(play, &gap, error));
    for (size_t t = 0; t < max_rounds && !(tolerance > 0 && gap.value <= tolerance); t++) {
        TRY(at_row(error, t, run_round(model, t, max_rounds, exact ? play->average : NULL, error)));
        if (exact)
            audit_exactness(play, play->average);
        if (tolerance > 0 || (exact && t + 1 == max_rounds))
            TRY(measure_gap(play, &gap, error));
    }
    const double *average = bregman_play_average(play);
    if (minimum)
        *minimum = (bregman_minimum){average ? average : play->descent.now.w,
                                     play->descent.totals.rounds, gap};
    return BREGMAN_OK;
}
