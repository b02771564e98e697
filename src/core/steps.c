#include "core/steps.h"

#include "base/error.h"

const char *const bregman_step_names[] = {"", "adaptive", "constant", "sqrt", "lipschitz", "own"};

/* `scale` is b, the scale of ψ. */
static struct schedule schedule_of(struct step step, const struct geometry *geometry,
                                   double scale) {
    switch (step.rule) {
    case STEP_CONSTANT:
        return (struct schedule){LAMBDA_CONSTANT, 1 / step.number, 0};
    case STEP_SQRT: /* η = c/√t */
        return (struct schedule){LAMBDA_BY_ROUNDS, 1 / step.number, 0};
    case STEP_LIPSCHITZ: { /* η = D/(G√t), or √(b/(Ht))/G */
        const double span =
            geometry->euclidean ? geometry->diameter : sqrt(scale / geometry->inverse_convexity);
        return (struct schedule){LAMBDA_BY_ROUNDS, step.number / span, step.number};
    }
    case STEP_OWN:
        return (struct schedule){LAMBDA_OWN, 1, 0};
    default: /* η = D/√(2S), or b/Σδ, which with entropy on the simplex is AdaHedge */
        if (geometry->euclidean)
            return (struct schedule){LAMBDA_BY_GRADIENTS, sqrt(2) / geometry->diameter, 0};
        /* Under entropy a move is a ratio, so η = 1/√S suits any units and needs no diameter. */
        if (geometry->map == &bregman_entropy && is_unbounded(geometry))
            return (struct schedule){LAMBDA_BY_GRADIENTS, 1, 0};
        return (struct schedule){LAMBDA_BY_STABILITY, geometry->linear_oracle ? 1 / scale : NAN, 0};
    }
}

bregman_status bregman_schedule_init(struct schedule *schedule, struct step step,
                                     const struct geometry *geometry, double max_divergence,
                                     bregman_error *error) {
    const bool adaptive = step.rule <= STEP_ADAPTIVE;
    const char *name = bregman_step_names[adaptive ? STEP_ADAPTIVE : step.rule];
    if (!adaptive && step.rule != STEP_OWN && step.number <= 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "--step %s:%g needs a positive number", name,
                    step.number);
    const bool capped = isfinite(max_divergence) && max_divergence > 0;
    *schedule = schedule_of(step, geometry, capped ? max_divergence : (double)geometry->dim);
    if (geometry->diameter == 0 || (schedule->unit > 0 && isfinite(schedule->unit)))
        return BREGMAN_OK;
    const bool unbounded = is_unbounded(geometry);
    const bool unknown = is_own_set(geometry) || !geometry->map;
    if (!(adaptive || step.rule == STEP_LIPSCHITZ) || !(unbounded || unknown))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--step %s gives steps beyond the range of numbers: rescale the problem", name);
    return FAIL(error, BREGMAN_BAD_OPTION, "--step %s needs %s: use --step constant:ETA or sqrt:C",
                name,
                unbounded             ? "a bounded set"
                : geometry->euclidean ? "the set's diameter"
                : adaptive            ? "the extreme callback"
                                      : "a built-in map and set");
}

double bregman_own_inverse_step(struct geometry *geometry, size_t round) {
    const bregman_callbacks *callbacks = geometry->own;
    double step = NAN;
    if (geometry->failure == BREGMAN_OK)
        bregman_vet_callback(geometry, "step", callbacks->step(callbacks->user, round, &step),
                             NULL);
    return step > 0 && isfinite(step) ? 1 / step : NAN;
}
