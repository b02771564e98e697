#include "core/steps.h"

#include "base/error.h"

#include <string.h>

/* Each rule turns its number, and b, the scale of ψ, into a schedule. */

static struct schedule constant(double step, const struct geometry *geometry, double scale) {
    (void)geometry, (void)scale;
    return (struct schedule){STEP_CONSTANT, 1 / step, 0};
}

/* η = c/√t */
static struct schedule shrinking(double first_step, const struct geometry *geometry, double scale) {
    (void)geometry, (void)scale;
    return (struct schedule){STEP_BY_ROUNDS, 1 / first_step, 0};
}

/* η = D/(G√t), or √(b/(Ht))/G */
static struct schedule lipschitz(double size, const struct geometry *geometry, double scale) {
    const double span =
        geometry->euclidean ? geometry->diameter : sqrt(scale / geometry->inverse_convexity);
    return (struct schedule){STEP_BY_ROUNDS, size / span, size};
}

/* η = D/√(2S), or b/Σδ, which with entropy on the simplex is AdaHedge. */
static struct schedule adaptive(double unused, const struct geometry *geometry, double scale) {
    (void)unused;
    if (geometry->euclidean)
        return (struct schedule){STEP_BY_GRADIENTS, sqrt(2) / geometry->diameter, 0};
    return (struct schedule){STEP_BY_STABILITY, geometry->linear_oracle ? 1 / scale : NAN, 0};
}

static struct schedule own(double unused, const struct geometry *geometry, double scale) {
    (void)unused, (void)geometry, (void)scale;
    return (struct schedule){STEP_OWN, 1, 0};
}

static const struct step_rule {
    const char *name;
    struct schedule (*schedule)(double number, const struct geometry *, double scale);
    bool takes_number, reads_geometry;
} RULES[] = {
    {"constant", constant, true, false},  {"sqrt", shrinking, true, false},
    {"lipschitz", lipschitz, true, true}, {"adaptive", adaptive, false, true},
    {"own", own, false, false},
};

bregman_status bregman_schedule_init(struct schedule *schedule, const struct choice *step,
                                     const struct geometry *geometry, double max_divergence,
                                     bregman_error *error) {
    const struct step_rule *rule = RULES;
    while (rule->schedule != own && strcmp(rule->name, step->name) != 0)
        rule++;
    const double number = step->numbers[0];
    if (rule->takes_number && number <= 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "--step %s:%g needs a positive number", rule->name,
                    number);
    const double scale =
        isfinite(max_divergence) && max_divergence > 0 ? max_divergence : (double)geometry->dim;
    *schedule = rule->schedule(number, geometry, scale);
    if (geometry->diameter == 0 || (schedule->unit > 0 && isfinite(schedule->unit)))
        return BREGMAN_OK;
    const bool unbounded = strcmp(geometry->shape, "all") == 0;
    const bool unknown = strcmp(geometry->shape, "own") == 0 || !geometry->map;
    if (!rule->reads_geometry || !(unbounded || unknown))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--step %s gives steps beyond the range of numbers: rescale the problem",
                    rule->name);
    return FAIL(error, BREGMAN_BAD_OPTION, "--step %s needs %s: use --step constant:ETA or sqrt:C",
                rule->name,
                unbounded                    ? "a bounded set"
                : geometry->euclidean        ? "the set's diameter"
                : rule->schedule == adaptive ? "the extreme callback"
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
