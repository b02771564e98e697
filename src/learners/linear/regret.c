/* The best model is known from least_squares.h where that applies, and else from the rows, if
 * history.h has kept them. A rule on a bounded set has its own theorem for a bound. The others have
 * that of tangents.h, at the best model or over a box. */
#include "learners/linear/learner.h"

#include "base/error.h"
#include "core/certificate.h"

enum { QUICK_WEIGHTS = 1024 };
static const char WITHOUT_SUMS[] = "its first rows were saved in version 1, which kept no sums";

static bool has_every_row(const struct learner *learner) {
    return learner->plan.keeps_history && learner->history.count == learner->rounds;
}

static bool find_fit(struct learner *learner, struct fit *fit) {
    if (!learner->squares)
        return false;
    *fit = bregman_fit_squares(learner);
    return isfinite(fit->loss) && isfinite(fit->linearized);
}

static const char *why_no_regret(const struct learner *learner) {
    if (learner->plan.keeps_history && !has_every_row(learner))
        return "the rows from before the load were not kept";
    if (!is_squared(&learner->plan.loss) || learner->store.count - 1 > MOST_FITTED)
        return "the exact regret needs the squared loss and at most 64 features, or --hindsight";
    return learner->squares ? "the sums for the exact regret overflow" : WITHOUT_SUMS;
}

/* ---- On a bounded set ---- */

static bregman_status squared_loss(void *squares, const double *u, double *value, double *gradient,
                                   bregman_error *error) {
    (void)error;
    *value = bregman_squared_loss_of(squares, u, gradient);
    return BREGMAN_OK;
}

static bregman_status fit_in_set(struct learner *learner, struct fit fit, struct optimum *best,
                                 struct arena *arena, bregman_error *error) {
    const size_t dim = learner->squares->columns;
    const struct geometry_plan plan = {dim, learner->plan.set, &bregman_euclidean,
                                       learner->plan.kernels, NULL};
    struct geometry geometry;
    double *unbounded = new_vector(arena, FACTOR_WIDTH);
    *best = (struct optimum){new_vector(arena, dim), fit.loss, 0};
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    TRY(bregman_geometry_init(&geometry, &plan, arena, error));
    bregman_fitted_model(learner->squares, unbounded);
    if (first_not_finite(dim, unbounded) == BREGMAN_NOWHERE)
        copy_vector(dim, best->u, unbounded);
    project(&geometry, (struct point){best->u, best->u});
    if (memcmp(best->u, unbounded, dim * sizeof *unbounded) == 0)
        return BREGMAN_OK;
    const struct total_loss loss = {squared_loss, learner->squares, 4 * (double)(dim * dim), false};
    return bregman_find_best_fixed(&geometry, &loss, best, error);
}

static bregman_status certify_in_set(struct learner *learner, bool searches,
                                     bregman_guarantee *guarantee, struct arena *arena,
                                     bregman_error *error) {
    struct fit fit;
    struct optimum best;
    TRY(learner->rule->certify(learner, guarantee, error));
    guarantee->against = "the best fixed linear model in the set";
    withhold_regret(guarantee, why_no_regret(learner));
    if (searches && find_fit(learner, &fit))
        TRY(fit_in_set(learner, fit, &best, arena, error));
    else if (searches && has_every_row(learner))
        TRY(bregman_search_history(learner, &best, arena, error));
    else
        return BREGMAN_OK;
    guarantee->regret = figure(learner->total_loss - best.value);
    guarantee->comparator_gap = figure(best.gap);
    return BREGMAN_OK;
}

/* ---- On all of space ---- */

static bregman_status certify_on_all(struct learner *learner, bool searches,
                                     bregman_guarantee *guarantee, struct arena *arena,
                                     bregman_error *error) {
    struct fit fit = {0};
    double bound = 0;
    set_all_figures(guarantee, missing_figure("the set is unbounded"));
    if (learner->rounds == 0 || find_fit(learner, &fit)) {
        guarantee->regret = figure(learner->total_loss - fit.loss);
        guarantee->comparator_gap = figure(0);
        bound = fit.linearized;
    } else if (searches && has_every_row(learner)) {
        struct optimum best;
        TRY(bregman_search_history(learner, &best, arena, error));
        guarantee->regret = figure(learner->total_loss - best.value);
        guarantee->comparator_gap =
            missing_figure("on all of space, no search can prove that it found the best model");
        bound = fmax(bregman_bound_in_box(learner), bregman_bound_at(learner, best.u));
    } else if (isnan(learner->tangents.height)) {
        set_all_figures(guarantee, missing_figure(WITHOUT_SUMS));
        return BREGMAN_OK;
    } else {
        guarantee->against = "the best fixed linear model in the box";
        withhold_regret(guarantee, why_no_regret(learner));
        bound = bregman_bound_in_box(learner);
    }
    guarantee->bound = figure(fmin(bound, learner->total_loss)); /* no model loses less than 0 */
    guarantee->regret.value += learner->excess;
    guarantee->bound.value += learner->excess;
    return BREGMAN_OK;
}

bregman_status bregman_learner_certify(struct learner *learner, bool searches,
                                       bregman_guarantee *guarantee, bregman_error *error) {
    guarantee->against = "the best fixed linear model in hindsight";
    if (learner->merged) {
        set_all_figures(guarantee, missing_figure("no theorem covers a merged model"));
        return BREGMAN_OK;
    }
    if (first_not_finite(2, learner->plan.set.numbers) != BREGMAN_NOWHERE) {
        set_all_figures(guarantee, missing_figure("the box has an infinite end"));
        return BREGMAN_OK;
    }
    struct arena arena = {0};
    const bregman_status status = (learner->plan.bounded ? certify_in_set : certify_on_all)(
        learner, searches, guarantee, &arena, error);
    bregman_arena_clear(&arena);
    return status;
}

bool bregman_certified_box(struct learner *learner, struct box *box) {
    struct fit fit;
    if (learner->merged || learner->plan.bounded || learner->rounds == 0 ||
        isnan(learner->tangents.height) || find_fit(learner, &fit))
        return false;
    *box = bregman_choose_box(learner);
    return true;
}

bool bregman_is_slow_to_certify(const struct learner *learner) {
    return !learner->plan.bounded && learner->store.count * learner->scores > QUICK_WEIGHTS;
}
