/* Diagonal AdaGrad (Duchi, Hazan and Singer 2011). Each coordinate is a plain descent of its own,
 * with η = c/√(Σ z_i²). Their penalties and stability terms add up in the engine's sums, so the
 * engine's `bound` is this method's. */
#include "learners/online/methods.h"

struct adagrad {
    double scale;  /* c */
    double *roots; /* √(Σ z_i²) */
};

static bregman_status open_adagrad(struct descent *descent, const struct method_plan *plan,
                                   struct arena *arena, bregman_error *error) {
    struct adagrad *state = descent->state;
    const double side = descent->geometry.high - descent->geometry.low;
    if (!set_is(descent, "box") && !set_is(descent, "all"))
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule adagrad needs --set box:LO,HI or --set all");
    state->scale = !plan->bare              ? plan->rule.numbers[0]
                   : set_is(descent, "box") ? side / sqrt(2)
                                            : 1;
    state->roots = new_vector(arena, descent->geometry.dim);
    return state->scale > 0
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_OPTION, "--rule adagrad needs a positive STEP");
}

static bregman_status step(struct descent *descent, struct gradient gradient, struct totals *totals,
                           bregman_error *error) {
    struct adagrad *state = descent->state;
    const size_t dim = descent->geometry.dim;
    const double *z = gradient.z, *w = descent->now.w;
    double *roots = descent->spare, *next = descent->next.w;
    for (size_t i = 0; i < dim; i++) {
        roots[i] = hypot(state->roots[i], z[i]);
        next[i] = roots[i] > 0 ? w[i] - state->scale * (z[i] / roots[i]) : w[i];
    }
    if (first_not_finite(dim, roots) != BREGMAN_NOWHERE)
        return bregman_step_overflows(error);
    TRY(bregman_project_next(descent, error));
    copy_vector(dim, state->roots, roots);
    for (size_t i = 0; i < dim; i++) {
        if (z[i] == 0)
            continue;
        const double change = next[i] - w[i], pull = roots[i] * (change / state->scale);
        descent->sums.drift[i] += pull;
        totals->penalty += pull * (change / 2 - (next[i] - descent->geometry.centre));
        totals->stability += state->scale * z[i] * (z[i] / roots[i]) / 2;
    }
    return BREGMAN_OK;
}

/* A coordinate's regret is at most (W²/(2c) + c) √(Σ z_i²), on a side of length W. */
static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    (void)facts;
    const struct adagrad *state = descent->state;
    const double side = descent->geometry.high - descent->geometry.low;
    double roots = 0;
    for (size_t i = 0; i < descent->geometry.dim; i++)
        roots += state->roots[i];
    if (set_is(descent, "box"))
        guarantee->worst_case_bound =
            figure((side * (side / state->scale) / 2 + state->scale) * roots);
}

static void exchange(struct descent *descent, struct archive *archive) {
    const struct adagrad *state = descent->state;
    bregman_archive_numbers(archive, state->roots, descent->geometry.dim);
}

const struct method bregman_adagrad_method = {.state_size = sizeof(struct adagrad),
                                              .map = "euclidean",
                                              .takes = TAKES_START,
                                              .open = open_adagrad,
                                              .round = step,
                                              .certify = certify,
                                              .archive = exchange};
