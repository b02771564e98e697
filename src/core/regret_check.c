#include "core/regret_check.h"

#include "core/certificate.h"

/* What long sums may lose, as a part of the figure. */
static const double LAST_DIGITS = 1e-9;

void bregman_check_regret(bregman_guarantee *guarantee, enum promise promise) {
    const double regret = promise == ON_EVERY_RUN ? guarantee->regret.value : NAN;
    const double most = fmax(regret, guarantee->linearized_regret.value);
    const double least = fmin(guarantee->bound.value, guarantee->worst_case_bound.value);
    if (!(most > least))
        return;
    const bool rounding = most - least <= LAST_DIGITS * fabs(most);
    const char *why = "the regret came out above its bound, so digits were lost or the losses are "
                      "not as the rule assumes";
    bregman_figure *bounds[] = {&guarantee->bound, &guarantee->worst_case_bound};
    for (size_t i = 0; i < 2; i++)
        if (bounds[i]->value < most)
            *bounds[i] = rounding ? figure(most) : missing_figure(why);
    if (!rounding && regret > least)
        withhold_regret(guarantee, why);
    if (!rounding && guarantee->linearized_regret.value > least)
        guarantee->linearized_regret = missing_figure(why);
}
