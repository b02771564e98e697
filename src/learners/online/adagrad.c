/* AdaGrad, which adagrad.h describes, as a method. The coordinates' penalties and stability terms
 * add up in the engine's sums, so the engine's `bound` is this method's. */
#include "learners/online/adagrad.h"

#include "learners/online/methods.h"

struct adagrad {
    struct adagrad_constants constants;
    double *roots; /* √S */
};

static bregman_status open_adagrad(struct descent *descent, const struct method_plan *plan,
                                   struct arena *arena, bregman_error *error) {
    struct adagrad *state = descent->state;
    const struct geometry *geometry = &descent->geometry;
    const double low = geometry->low, high = geometry->high;
    if (!set_is(descent, &bregman_box) && !set_is(descent, &bregman_all_of_space))
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule adagrad needs --set box:LO,HI or --set all");
    const double scale = plan->bare ? adagrad_default_scale(low, high) : plan->constants[0];
    state->constants = (struct adagrad_constants){low, high, scale, geometry->centre};
    state->roots = new_vector(arena, descent->geometry.dim);
    return scale > 0 ? BREGMAN_OK
                     : FAIL(error, BREGMAN_BAD_OPTION, "--rule adagrad needs a positive STEP");
}

static void step(struct round *round) {
    struct descent *descent = round->descent;
    struct adagrad *state = descent->state;
    const size_t dim = descent->geometry.dim;
    const double *z = round->direction->z, *w = descent->now.w;
    double *roots = descent->spare, *next = descent->next.w;
    for (size_t i = 0; i < dim; i++) {
        roots[i] = hypot(state->roots[i], z[i]);
        next[i] =
            z[i] != 0 ? adagrad_step(&state->constants, w[i], z[i], roots[i]).unprojected : w[i];
    }
    if (!is_finite_vector(descent, roots) || !bregman_project_next(descent))
        return;
    copy_vector(dim, state->roots, roots);
    for (size_t i = 0; i < dim; i++) {
        if (z[i] == 0)
            continue;
        const struct adagrad_step moved = adagrad_step(&state->constants, w[i], z[i], roots[i]);
        descent->sums.drift[i] += moved.drift;
        round->totals.penalty += moved.penalty;
        round->totals.stability += moved.stability;
    }
}

static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    (void)facts;
    const struct adagrad *state = descent->state;
    double roots = 0;
    for (size_t i = 0; i < descent->geometry.dim; i++)
        roots += state->roots[i];
    if (set_is(descent, &bregman_box))
        guarantee->worst_case_bound = figure(adagrad_bound(&state->constants, roots));
}

static void exchange(struct descent *descent, struct archive *archive) {
    const struct adagrad *state = descent->state;
    bregman_archive_numbers(archive, state->roots, descent->geometry.dim);
}

const struct method bregman_adagrad_method = {.state_size = sizeof(struct adagrad),
                                              .map = &bregman_euclidean,
                                              .takes = TAKES_START,
                                              .open = open_adagrad,
                                              .round = step,
                                              .certify = certify,
                                              .archive = exchange};
