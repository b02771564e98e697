/* Optimistic mirror descent (Rakhlin and Sridharan 2013), with one projection a round (Joulani,
 * György and Szepesvári 2017). It moves as if the last gradient will come again, and pays only for
 * the surprise e_t = z_t − z_{t−1}. The steps and the certificate are the engine's, on e.
 *
 * The caller may give any other hint h_t in place of z_{t−1}. The decision is then
 * P(∇R(a) − (V + h_t)/λ_t), where V is what the rounds so far have left: Σ z if lazy, and else
 * λ_{t−1} (θ_1 − θ_{t−1}) + e_{t−1}. */
#include "learners/online/methods.h"

struct optimistic {
    double *hint, *surprise, *direction;
    double *past; /* V */
};

static bregman_status open_optimistic(struct descent *descent, const struct method_plan *plan,
                                      struct arena *arena, bregman_error *error) {
    struct optimistic *state = descent->state;
    if (plan->engine.update == UPDATE_PLAIN)
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule optimistic needs --update active or lazy");
    if (plan->engine.step.rule <= STEP_ADAPTIVE && is_unbounded(&descent->geometry))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule optimistic on an unbounded set needs --step constant:ETA or sqrt:C");
    if (descent->update == UPDATE_PLAIN)
        descent->update = UPDATE_STABILISED;
    state->hint = new_vector(arena, descent->geometry.dim);
    state->past = new_vector(arena, descent->geometry.dim);
    state->surprise = new_vector(arena, descent->geometry.dim);
    state->direction = new_vector(arena, descent->geometry.dim);
    return BREGMAN_OK;
}

/* While λ is 0 every hint has been as good as the truth, and the decision trusts this one wholly.
 * Its θ is never read, and on a barrier would be infinite. */
static void lead(struct descent *descent, const double *slope) {
    struct geometry *geometry = &descent->geometry;
    const struct point next = descent->next;
    bregman_copy_point(geometry, next, descent->now);
    geometry->linear_oracle(geometry, slope, descent->now.w, next.w);
    double gain = 0;
    for (size_t i = 0; i < geometry->dim; i++)
        gain += slope[i] * (descent->now.w[i] - next.w[i]);
    if (!(gain > 0))
        bregman_copy_point(geometry, next, descent->now);
}

static void take_hint(struct descent *descent, const struct gradient *hint) {
    struct optimistic *state = descent->state;
    struct geometry *geometry = &descent->geometry;
    const struct point next = descent->next;
    const double lambda = any_inverse_step(&descent->schedule, &descent->totals,
                                           descent->totals.rounds + 1, geometry);
    geometry->kernels->add(geometry->dim, state->past, 1, hint->z, hint->offset, state->direction);
    if (isnan(state->past[0]))
        refuse_round(descent, "a state of version 1 takes hints only after one more round");
    if (lambda == 0 && !geometry->linear_oracle)
        refuse_round(descent, "with adaptive steps, hints need the set's extreme callback");
    if (!is_finite_vector(descent, state->direction))
        return;
    if (lambda == 0) {
        lead(descent, state->direction);
    } else {
        for (size_t i = 0; i < geometry->dim; i++)
            next.theta[i] = descent->anchor.theta[i] - state->direction[i] / lambda;
        if (is_finite_vector(descent, next.theta))
            project(geometry, next);
    }
    if (is_finite_vector(descent, next.w))
        copy_vector(geometry->dim, state->hint, hint->z);
}

static void step(struct round *round) {
    struct descent *descent = round->descent;
    struct optimistic *state = descent->state;
    const struct geometry *geometry = &descent->geometry;
    const struct gradient gradient = *round->direction;
    struct gradient surprise;
    geometry->kernels->add(geometry->dim, gradient.z, -1, state->hint, 0, state->surprise);
    if (bregman_measure_gradient(geometry, state->surprise, &surprise, NULL) != BREGMAN_OK) {
        refuse_round(descent, STEP_OVERFLOWS);
        return;
    }
    /* The active update takes the old hint back. The lazy one starts afresh from Σ z. */
    const struct gradient extra = descent->update == UPDATE_LAZY ? gradient : surprise;
    for (size_t i = 0; i < geometry->dim; i++)
        state->direction[i] = (gradient.z[i] - gradient.offset) + (extra.z[i] - extra.offset);
    struct round hinted = {descent, &(struct gradient){.z = state->direction}, &surprise,
                           round->totals};
    bregman_mirror_step(&hinted);
    round->totals = hinted.totals;
    if (geometry->failure)
        return;
    const double lambda = round->totals.inverse_step;
    double *past = state->surprise;
    if (descent->update == UPDATE_LAZY)
        geometry->kernels->add(geometry->dim, descent->sums.gradients, 1, gradient.z,
                               gradient.offset, past);
    else
        for (size_t i = 0; i < geometry->dim; i++)
            past[i] = lambda * (descent->first.theta[i] - descent->now.theta[i]) +
                      (past[i] - surprise.offset);
    if (geometry->linear_oracle && descent->schedule.growth != LAMBDA_OWN &&
        built_in_inverse_step(&descent->schedule, &round->totals, round->totals.rounds + 1) == 0) {
        geometry->kernels->add(geometry->dim, past, 1, gradient.z, gradient.offset,
                               state->direction);
        lead(descent, state->direction);
    }
    if (geometry->failure)
        return;
    state->surprise = state->past;
    state->past = past;
    copy_vector(geometry->dim, state->hint, gradient.z);
}

static void exchange(struct descent *descent, struct archive *archive) {
    const struct optimistic *state = descent->state;
    bregman_archive_numbers(archive, state->hint, descent->geometry.dim);
    if (is_version_1(archive))
        state->past[0] = NAN;
    else
        bregman_archive_numbers(archive, state->past, descent->geometry.dim);
}

const struct method bregman_optimistic_method = {.state_size = sizeof(struct optimistic),
                                                 .takes = TAKES_STEP | TAKES_UPDATE | TAKES_START,
                                                 .open = open_optimistic,
                                                 .round = step,
                                                 .hint = take_hint,
                                                 .archive = exchange};
