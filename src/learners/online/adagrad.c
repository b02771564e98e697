/* AdaGrad, which adagrad.h describes, as a method. The coordinates' penalties and stability terms
 * add up in the engine's sums, so the engine's `bound` is this method's. */
#include "learners/online/adagrad.h"

#include "learners/online/methods.h"

struct adagrad {
    double scale;  /* c, or 0 if each coordinate's range sets it */
    double *roots; /* √S */
};

static struct adagrad_constants constants_of(const struct descent *descent, size_t i) {
    const struct geometry *geometry = &descent->geometry;
    const double low = low_end(geometry, i), high = high_end(geometry, i);
    const double scale = ((const struct adagrad *)descent->state)->scale;
    return (struct adagrad_constants){
        low, high, scale > 0 ? scale : adagrad_default_scale(low, high), geometry->centre};
}

static bregman_status open_adagrad(struct descent *descent, const struct method_plan *plan,
                                   struct arena *arena, bregman_error *error) {
    struct adagrad *state = descent->state;
    if (!set_is(descent, &bregman_box) && !set_is(descent, &bregman_all_of_space))
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule adagrad needs --set box:LO,HI or --set all");
    state->scale = plan->constants[0];
    state->roots = new_vector(arena, descent->geometry.dim);
    return plan->bare || state->scale > 0
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_OPTION, "--rule adagrad needs a positive STEP");
}

static void step(struct round *round) {
    struct descent *descent = round->descent;
    struct adagrad *state = descent->state;
    const size_t dim = descent->geometry.dim;
    const double *z = round->direction->z, *w = descent->now.w;
    double *roots = descent->spare, *next = descent->next.w;
    struct adagrad_constants constants = constants_of(descent, 0);
    for (size_t i = 0; i < dim; i++) {
        constants = descent->geometry.ends ? constants_of(descent, i) : constants;
        roots[i] = hypot(state->roots[i], z[i]);
        next[i] = z[i] != 0 ? adagrad_step(&constants, w[i], z[i], roots[i]).unprojected : w[i];
    }
    if (!is_finite_vector(descent, roots) || !bregman_project_next(descent))
        return;
    copy_vector(dim, state->roots, roots);
    count_size(&round->totals, round->direction->size); /* the scale of the sums' rounding */
    for (size_t i = 0; i < dim; i++) {
        if (z[i] == 0)
            continue;
        constants = descent->geometry.ends ? constants_of(descent, i) : constants;
        const struct adagrad_step moved = adagrad_step(&constants, w[i], z[i], roots[i]);
        descent->sums.drift[i] += moved.drift;
        round->totals.penalty += moved.penalty;
        round->totals.stability += moved.stability;
    }
}

static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    (void)facts;
    const struct adagrad *state = descent->state;
    if (is_unbounded(&descent->geometry))
        return;
    double sum = 0;
    for (size_t i = 0; i < descent->geometry.dim; i++) {
        const struct adagrad_constants constants = constants_of(descent, i);
        sum += adagrad_bound(&constants, state->roots[i]);
    }
    guarantee->worst_case_bound = figure(sum);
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
