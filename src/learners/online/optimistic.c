/* Optimistic mirror descent (Rakhlin and Sridharan 2013), with one projection a round (Joulani,
 * György and Szepesvári 2017). It moves as if the last gradient will come again, and pays only for
 * the surprise e_t = z_t − z_{t−1}. The steps and the certificate are the engine's, on e. */
#include "learners/online/methods.h"

struct optimistic {
    double *hint, *surprise, *direction;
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
    state->surprise = new_vector(arena, descent->geometry.dim);
    state->direction = new_vector(arena, descent->geometry.dim);
    return BREGMAN_OK;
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
    if (!geometry->failure)
        copy_vector(geometry->dim, state->hint, gradient.z);
}

static void exchange(struct descent *descent, struct archive *archive) {
    const struct optimistic *state = descent->state;
    bregman_archive_numbers(archive, state->hint, descent->geometry.dim);
}

const struct method bregman_optimistic_method = {.state_size = sizeof(struct optimistic),
                                                 .takes = TAKES_STEP | TAKES_UPDATE | TAKES_START,
                                                 .open = open_optimistic,
                                                 .round = step,
                                                 .archive = exchange};
