/* Step rules. Each gives λ_t = 1/η_t, which never falls and may be 0. */
#ifndef BREGMAN_CORE_STEPS_H
#define BREGMAN_CORE_STEPS_H

#include "core/sets.h"

/* The running totals that the step rules and the certificate read. */
struct totals {
    size_t rounds;
    double largest;      /* of the gradients' sizes g_t */
    double squares;      /* S = Σ g_t², in units that `largest` sets */
    double stability;    /* Σ δ_t */
    double inverse_step; /* λ of the last round */
    double excess;       /* Σ ⟨z_t, w_t − centre⟩ */
    double penalty;      /* the plain update's penalty at the centre */
    double loss;         /* Σ ⟨z_t, w_t⟩ since the engine was made or loaded */
    double offsets;      /* what was taken off every coordinate of the gradients */
};

/* Squares of sizes leave the range of doubles long before the sizes do. */
static inline double size_unit(double largest) {
    return largest > 1e100 ? 0x1p-600 : largest < 1e-100 ? 0x1p600 : 1;
}

static inline void count_size(struct totals *totals, double size) {
    if (size > totals->largest) {
        const double change = size_unit(size) / size_unit(totals->largest);
        totals->squares = totals->squares * change * change;
        totals->largest = size;
    }
    const double scaled = size * size_unit(totals->largest);
    totals->squares += scaled * scaled;
}

static inline double root_of_squares(const struct totals *totals) {
    return sqrt(totals->squares) * (1 / size_unit(totals->largest));
}

/* Where none is stated, the engine's steps are adaptive. */
enum step_rule { STEP_UNSTATED, STEP_ADAPTIVE, STEP_CONSTANT, STEP_SQRT, STEP_LIPSCHITZ, STEP_OWN };

struct step {
    enum step_rule rule;
    double number; /* η, c or G */
};

extern const char *const bregman_step_names[STEP_OWN + 1];

enum step_growth {
    LAMBDA_CONSTANT,     /* λ = unit */
    LAMBDA_BY_ROUNDS,    /* λ = unit · √t */
    LAMBDA_BY_GRADIENTS, /* λ = unit · √S */
    LAMBDA_BY_STABILITY, /* λ = unit · Σ δ */
    LAMBDA_OWN
};

struct schedule {
    enum step_growth growth;
    double unit;
    double stated_size; /* the G of `lipschitz`, else 0 */
};

/* `max_divergence` is B, the cap on ψ; it may be infinite. */
bregman_status bregman_schedule_init(struct schedule *schedule, struct step step,
                                     const struct geometry *geometry, double max_divergence,
                                     bregman_error *error);

static inline double built_in_inverse_step(const struct schedule *schedule,
                                           const struct totals *totals, size_t round) {
    switch (schedule->growth) {
    case LAMBDA_BY_ROUNDS:
        return schedule->unit * sqrt((double)round);
    case LAMBDA_BY_GRADIENTS:
        return schedule->unit * root_of_squares(totals);
    case LAMBDA_BY_STABILITY:
        return schedule->unit * totals->stability;
    default:
        return schedule->unit;
    }
}

/* NaN, if the callback fails or its step is not positive. */
double bregman_own_inverse_step(struct geometry *geometry, size_t round);

static inline double any_inverse_step(const struct schedule *schedule, const struct totals *totals,
                                      size_t round, struct geometry *geometry) {
    return schedule->growth == LAMBDA_OWN ? bregman_own_inverse_step(geometry, round)
                                          : built_in_inverse_step(schedule, totals, round);
}

#endif
