/* The last check on a certificate, before it reaches a summary, a trace or a chart. */
#ifndef BREGMAN_CORE_REGRET_CHECK_H
#define BREGMAN_CORE_REGRET_CHECK_H

#include <bregman/bregman.h>

/* When the bounds hold for `regret`. They hold for `linearized_regret` on every run. */
enum promise { ON_EVERY_RUN, ON_AVERAGE };

/* Leaves no regret above a bound that covers it. A bound that falls short only in its last digits
 * is raised. Otherwise one of the two is wrong, and both are withheld. */
void bregman_check_regret(bregman_guarantee *guarantee, enum promise promise);

/* Convexity puts a regret below the linearized one. An excess beyond rounding is left to be seen.
 */
static inline double settled_regret(double regret, double linearized, double rounding) {
    return regret > linearized && regret - linearized <= rounding ? linearized : regret;
}

#endif
