#include "models/engine_options.h"

#define LIST_SET(kind, form) &(kind),

struct set bregman_chosen_set(const struct options *options) {
    static const struct set_kind *const sets[] = {&bregman_all_of_space, &bregman_own_set,
                                                  EACH_SET(LIST_SET, LIST_SET) NULL};
    const struct choice choice = bregman_options_choice(options, "set");
    const struct set_kind *const *kind = sets;
    while (*kind && strcmp((*kind)->name, choice.name) != 0)
        kind++;
    return (struct set){*kind, {choice.numbers[0], choice.numbers[1], choice.numbers[2]}};
}

struct step bregman_chosen_step(const struct options *options) {
    const struct choice choice = bregman_options_choice(options, "step");
    struct step step = {STEP_UNSTATED, choice.numbers[0]};
    while (step.rule < STEP_OWN && strcmp(bregman_step_names[step.rule], choice.name) != 0)
        step.rule++;
    return step;
}
