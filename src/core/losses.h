/* Convex losses of a forecast f, given an outcome y. None is ever below 0. */
#ifndef BREGMAN_CORE_LOSSES_H
#define BREGMAN_CORE_LOSSES_H

#include <bregman/bregman.h>

#include <stdbool.h>

/* Every loss, under the jobs that take it, with what follows its name in --loss. The line
 * BOTH(NAME, ...) offers `const struct loss_kind bregman_NAME_loss`, which any file may define. */
// clang-format off
#define LOSSES(BOTH, LEARN, COMBINE)                                                               \
    BOTH(squared, "")                                                                              \
    LEARN(logistic, "")                                                                            \
    LEARN(softmax, "")                                                                             \
    LEARN(hinge, "")                                                                               \
    BOTH(absolute, "")                                                                             \
    COMBINE(percentage, "")                                                                        \
    COMBINE(log, "")                                                                               \
    BOTH(pinball, ":TAU")                                                                          \
    LEARN(poisson, "")
// clang-format on

enum outcomes { QUANTITIES, COUNTS, PROBABILITIES, SIGNS, CLASSES };

struct loss;

/* A loss of a quantity is 0 at f = y, and its slope does not rise as y does. */
struct loss_kind {
    const char *name;
    /* NULL for a loss of a linear model's score that learners/linear/loss_kernels.h has. */
    double (*value)(const struct loss *loss, double forecast, double outcome);
    double (*slope)(const struct loss *loss, double forecast, double outcome); /* in f */
    enum outcomes outcomes;
    bool kinked;  /* it is straight on each side of one kink */
    bool of_miss; /* it depends on f − y alone */
    double limit; /* its parameter, if it has one, lies between 0 and this */
};

struct loss {
    const struct loss_kind *kind;
    union {
        double parameter; /* the number in --loss NAME:NUMBER */
        double quantile;  /* which for the pinball loss is τ */
    };

    /* For the caller's own. Once *failure is set it is called no more, and gives 0. */
    const bregman_callbacks *own;
    bregman_status *failure;
};

#define DECLARE_LOSS(name, parameter) extern const struct loss_kind bregman_##name##_loss;
LOSSES(DECLARE_LOSS, DECLARE_LOSS, DECLARE_LOSS)

/* What each job's --loss accepts: the alternatives, less the bar before the first. */
#define OFFER_LOSS(name, parameter) " | " #name parameter
#define OMIT_LOSS(name, parameter)
#define LEARN_LOSSES (&LOSSES(OFFER_LOSS, OFFER_LOSS, OMIT_LOSS)[3])
#define COMBINE_LOSSES (&LOSSES(OFFER_LOSS, OMIT_LOSS, OFFER_LOSS) " | pinball"[3])

extern const struct loss_kind bregman_own_loss; /* the caller's */

/* Reports the failure of a caller's loss, and forgets it. */
bregman_status bregman_loss_check(const struct loss *loss, bregman_error *error);

static inline double loss_value(const struct loss *loss, double forecast, double outcome) {
    return loss->kind->value(loss, forecast, outcome);
}

static inline double loss_slope(const struct loss *loss, double forecast, double outcome) {
    return loss->kind->slope(loss, forecast, outcome);
}

static inline bool is_squared(const struct loss *loss) {
    return loss->kind == &bregman_squared_loss;
}

#endif
