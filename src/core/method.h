/* How a learner of learners/online takes over the engine's round. The engine still checks each
 * gradient, and keeps the sums from which regret is worked out. learners/online/methods.h lists
 * them. */
#ifndef BREGMAN_CORE_METHOD_H
#define BREGMAN_CORE_METHOD_H

#include "core/descent.h"

struct gradient {
    const double *z;
    double offset; /* taken off every coordinate: a simplex ignores it, and it would cost digits */
    double size;   /* g, in the norm that suits the geometry */
};

/* A round at work. It counts only if it ends without a failure. */
struct round {
    struct descent *descent;
    /* The engine moves by the first, and the second sets its step and δ. Both start as z_t. */
    const struct gradient *direction, *residual;
    struct totals totals; /* a copy that counts this round, but not yet the gradient's size */
};

struct method_plan {
    struct descent_plan engine;
    const struct method *method; /* NULL for the engine alone */
    double constants[3];         /* 0 where none is given */
    bool bare;                   /* whether none is */
    size_t seed;
};

/* What the job knows of the losses, beyond their gradients. */
struct loss_facts {
    double curvature;         /* their strong convexity: 0 if they are linear, NaN if unknown */
    const double *comparator; /* the best fixed decision, the one given, or NULL */
    bool given;               /* by the caller, so the bound need cover no other */
};

enum { TAKES_STEP = 1, TAKES_UPDATE = 2, TAKES_START = 4 };

struct method {
    size_t state_size;            /* of descent->state, which starts as zeros */
    const struct mirror_map *map; /* the only one that it works with, or NULL */
    unsigned takes;               /* the engine's options that mean something to it */
    const char *against;          /* the comparator, unless that is the best fixed decision */
    /* If its bounds rest on a curvature that the caller states: the reason, should that be false.
     */
    const char *too_flat;
    /* If not 0, it learns from the loss at so many descent->probes, which the job leaves in
     * descent->values before each round. It then reads no gradient. */
    size_t probes;

    /* Optional: refuses a size past its limit, before any memory is taken. */
    bregman_status (*check_size)(const struct method_plan *, bregman_error *);
    /* The engine is ready, and descent->now is w_1. */
    bregman_status (*open)(struct descent *, const struct method_plan *, struct arena *,
                           bregman_error *);
    /* Leaves w_{t+1} and its θ in descent->next. If it fails, its own state must be as it was. */
    void (*round)(struct round *);
    /* Optional: takes a guess at the coming gradient, and leaves in descent->next the decision
     * that it then makes. If it fails, its own state must be as it was. */
    void (*hint)(struct descent *, const struct gradient *);
    /* Optional: replaces those of the engine's figures that do not speak of this method. */
    void (*certify)(struct descent *, const struct loss_facts *, bregman_guarantee *);
    void (*archive)(struct descent *, struct archive *); /* optional */
};

/* ---- The parts of the engine's round that a method may use ---- */

#define NEEDS_ALL_NUMBERS "a value is missing or not finite: every round needs all its numbers"
#define STEP_OVERFLOWS "the step overflows: use a smaller --step, or scale the losses down"

bregman_status bregman_measure_gradient(const struct geometry *geometry, const double *z,
                                        struct gradient *gradient, bregman_error *error);
/* The engine's own update. */
void bregman_mirror_step(struct round *round);
/* Under the Euclidean map: projects descent->next, and keeps for the trace where it was. Returns
 * whether the round can go on. */
bool bregman_project_next(struct descent *descent);

static inline void refuse_round(struct descent *descent, const char *why) {
    bregman_note_failure(&descent->geometry, BREGMAN_BAD_DATA, why);
}

/* If it is not, the round fails as an overflow. */
static inline bool is_finite_vector(struct descent *descent, const double *x) {
    if (first_not_finite(descent->geometry.dim, x) != BREGMAN_NOWHERE)
        refuse_round(descent, STEP_OVERFLOWS);
    return !descent->geometry.failure;
}

#endif
