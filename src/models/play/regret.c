/* The engine certifies linear losses. For the others, this finds the true regret. */
#include "base/error.h"
#include "core/certificate.h"
#include "models/play/play.h"
#include "offline/hindsight.h"

static const char ONLY_GRADIENTS[] = "only the gradients of the losses are known";
static const char ONLY_VALUES[] = "only the values of the losses are known";

/* Projects play->best. Without a projection it is a search, which may stop short. */
static bregman_status bring_in(struct play *play, bregman_guarantee *guarantee,
                               bregman_error *error) {
    if (play->plane.project) {
        project(&play->plane, (struct point){play->best, play->best});
        return bregman_geometry_check(&play->plane, error);
    }
    struct optimum nearest = {.u = play->best};
    copy_vector(play->dim, play->descent.spare, play->best);
    copy_vector(play->dim, play->best, play->descent.now.w);
    TRY(bregman_find_nearest(&play->plane, play->descent.spare, &nearest, error));
    guarantee->comparator_gap = figure(nearest.gap * (double)play->descent.totals.rounds);
    return BREGMAN_OK;
}

/* Σ ⟨z_t, w_t − u⟩ − ½ Σ ‖w_t − u‖², in which the rows' own size has gone. */
static bregman_figure quadratic_regret_against(struct play *play, const double *u) {
    const struct descent *descent = &play->descent;
    const double rounds = (double)descent->totals.rounds, *first = descent->first.w;
    const double *average = bregman_play_average(play);
    double spread = play->spread;
    for (size_t i = 0; i < play->dim; i++)
        spread += rounds * (u[i] - first[i]) * ((u[i] - average[i]) - (average[i] - first[i]));
    return figure(bregman_linear_regret(descent, u) - spread / 2 + play->probing);
}

/* The best fixed point is the nearest to the mean of the rows, which is the mean of w_t − z_t. */
static bregman_status quadratic_regret(struct play *play, bregman_guarantee *guarantee,
                                       bregman_error *error) {
    const struct descent *descent = &play->descent;
    const double rounds = (double)descent->totals.rounds;
    const double *average = bregman_play_average(play);
    double *best = play->best;
    for (size_t i = 0; i < play->dim; i++)
        best[i] = average[i] - descent->sums.gradients[i] / rounds;
    TRY(bring_in(play, guarantee, error));
    guarantee->regret = quadratic_regret_against(play, best);
    return BREGMAN_OK;
}

static bregman_status certify_fixed(bregman_model *model, bregman_guarantee *guarantee,
                                    bregman_error *error) {
    struct play *play = model->state;
    const struct geometry *geometry = &play->descent.geometry;
    TRY(bregman_certify(&play->descent, play->best, guarantee, error));
    if (!guarantee->best_fixed || play->loss == PLAY_LINEAR || geometry->diameter == 0)
        return BREGMAN_OK;
    if (play->loss == PLAY_UNKNOWN) {
        withhold_regret(guarantee, ONLY_GRADIENTS);
        guarantee->best_fixed = play->best; /* that of the linearized regret */
    } else if (model->callbacks.project && !geometry->euclidean) {
        withhold_regret(guarantee, "the search for the best point needs a Euclidean projection");
    } else {
        return play->loss == PLAY_QUADRATIC ? quadratic_regret(play, guarantee, error)
                                            : bregman_play_own_regret(model, guarantee, error);
    }
    return BREGMAN_OK;
}

/* A method that learns from the values of a caller's losses has no gradient to sum. */
static bool has_gradients(const bregman_model *model) {
    const struct play *play = model->state;
    return !sees_only_values(play) || (!model->callbacks.objective && play->loss != PLAY_VALUE);
}

static double curvature_of(const struct play *play) {
    return play->loss == PLAY_LINEAR ? 0 : play->loss == PLAY_QUADRATIC ? 1 : NAN;
}

/* A method's comparators include every fixed decision, so its bounds hold for this one. */
static bregman_status certify_given(bregman_model *model, const double *u,
                                    bregman_guarantee *guarantee, bregman_error *error) {
    struct play *play = model->state;
    struct descent *descent = &play->descent;
    TRY(bregman_certify_against(descent, u, guarantee, error));
    if (!guarantee->best_fixed || descent->geometry.diameter == 0)
        return BREGMAN_OK;
    if (!has_gradients(model))
        guarantee->regret = guarantee->linearized_regret = guarantee->comparator_gap =
            missing_figure(ONLY_VALUES);
    else if (play->loss == PLAY_UNKNOWN)
        guarantee->regret = guarantee->comparator_gap = missing_figure(ONLY_GRADIENTS);
    if (play->loss == PLAY_QUADRATIC)
        guarantee->regret = quadratic_regret_against(play, u);
    if (play->loss == PLAY_OWN)
        TRY(bregman_play_own_regret_against(model, guarantee, error));
    if (descent->method && descent->method->certify) {
        bregman_guarantee its = *guarantee;
        descent->method->certify(descent, &(struct loss_facts){curvature_of(play), u, true}, &its);
        guarantee->bound = its.bound;
        guarantee->worst_case_bound = its.worst_case_bound;
    }
    if (play->lacks_stability)
        withhold_bounds(guarantee, "version 1 of the saved state kept no bound on this set");
    return bregman_geometry_check(&descent->geometry, error);
}

static bregman_status find_figures(bregman_model *model, bregman_guarantee *guarantee,
                                   bregman_error *error) {
    struct play *play = model->state;
    struct descent *descent = &play->descent;
    const struct method *method = descent->method;
    const bool fixed = !method || !method->against;
    if (descent->totals.rounds == 0 || descent->geometry.diameter == 0)
        return certify_fixed(model, guarantee, error);
    /* The quadratic loss has a best decision on any set: the nearest to the mean of the rows. */
    const bool endless = play->loss == PLAY_QUADRATIC && is_unbounded(&descent->geometry);
    if (endless && play->compares) {
        TRY(quadratic_regret(play, guarantee, error));
        return certify_given(model, play->best, guarantee, error);
    }
    if (!method)
        return certify_fixed(model, guarantee, error);

    if (!fixed || !has_gradients(model)) {
        set_all_figures(
            guarantee, missing_figure(fixed ? ONLY_VALUES
                                            : "the best sequence is known only for linear losses"));
    } else if (endless) {
        set_all_figures(guarantee, missing_figure("the set is unbounded"));
        guarantee->best_fixed = play->best;
        guarantee->comparator_gap = figure(0);
        TRY(quadratic_regret(play, guarantee, error));
    } else {
        TRY(certify_fixed(model, guarantee, error));
    }
    const struct loss_facts facts = {
        .curvature = curvature_of(play),
        .comparator = guarantee->regret.why_missing ? NULL : guarantee->best_fixed};
    if (method->certify)
        method->certify(descent, &facts, guarantee);
    return bregman_geometry_check(&descent->geometry, error);
}

bregman_status bregman_play_certify(bregman_model *model, bregman_guarantee *guarantee,
                                    bregman_error *error) {
    const struct play *play = model->state;
    const struct method *method = play->descent.method;
    const double loss_size = play->loss == PLAY_OWN ? fabs(play->total_loss) : play->spread;
    guarantee->against = play->comparator            ? "the given decision"
                         : method && method->against ? method->against
                                                     : "the best fixed decision in the set";
    if (!play->not_convex)
        TRY(play->comparator ? certify_given(model, play->comparator, guarantee, error)
                             : find_figures(model, guarantee, error));
    if (play->not_convex) {
        set_all_figures(guarantee, missing_figure(NOT_CONVEX));
        return BREGMAN_OK;
    }
    if (!method || !method->too_flat) {
        bregman_allow_for_rounding(&play->descent, loss_size, guarantee);
        return BREGMAN_OK;
    }
    const bregman_figure linearized = guarantee->linearized_regret;
    guarantee->linearized_regret =
        missing_figure("the bounds rest on the stated curvature, which linear losses lack");
    bregman_allow_for_rounding(&play->descent, loss_size, guarantee);
    if (play->loss == PLAY_OWN && guarantee->regret.value > guarantee->bound.value)
        withhold_bounds(guarantee, method->too_flat);
    if (!(linearized.value > guarantee->bound.value))
        guarantee->linearized_regret = linearized;
    return BREGMAN_OK;
}
