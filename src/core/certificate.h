/* What the theorems promise about the rounds that an engine has played. */
#ifndef BREGMAN_CORE_CERTIFICATE_H
#define BREGMAN_CORE_CERTIFICATE_H

#include "core/descent.h"

/* Certifies the linear losses ⟨z_t, ·⟩, so `regret` is `linearized_regret`. The comparator is
 * written to `best`, a padded vector. Costs O(dim), with no second pass over the rounds. */
bregman_status bregman_certify(struct descent *descent, double *best, bregman_guarantee *guarantee,
                               bregman_error *error);

/* The same against a u in K, which need not be the best, on any set. */
bregman_status bregman_certify_against(struct descent *descent, const double *u,
                                       bregman_guarantee *guarantee, bregman_error *error);
/* The terms of `worst_case_bound`. An adaptive step has only the first. */
struct pair bregman_closed_form(const struct descent *descent);

/* If a regret is above `bound`, adds to that what rounding can have cost. `loss_size` is that of
 * any total from which `regret` was taken as a difference. */
void bregman_allow_for_rounding(const struct descent *descent, double loss_size,
                                bregman_guarantee *guarantee);

/* The u that minimises Σ ⟨z_t, u⟩. A callback's failure is left in the geometry. */
void bregman_find_best_linear(struct descent *descent, double *best);
/* Σ ⟨z_t, w_t − u⟩ */
double bregman_linear_regret(const struct descent *descent, const double *u);

static inline bregman_figure missing_figure(const char *why) {
    return (bregman_figure){NAN, why};
}

static inline bregman_figure figure(double value) {
    return isfinite(value) ? (bregman_figure){value, NULL} : missing_figure("the figure overflows");
}

static inline void withhold_regret(bregman_guarantee *guarantee, const char *why) {
    guarantee->regret = guarantee->comparator_gap = missing_figure(why);
    guarantee->best_fixed = NULL;
}

static inline void withhold_bounds(bregman_guarantee *guarantee, const char *why) {
    guarantee->bound = guarantee->worst_case_bound = missing_figure(why);
}

static inline void set_all_figures(bregman_guarantee *guarantee, bregman_figure value) {
    *guarantee = (bregman_guarantee){value, value, value, value, value, guarantee->against, NULL};
}

#endif
