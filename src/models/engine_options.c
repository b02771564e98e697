#include "models/engine_options.h"

#include "base/error.h"

#define LIST_SET(kind, form) &(kind),
#define LIST_LOSS(name, parameter) {&bregman_##name##_loss, parameter},

struct set bregman_chosen_set(const struct options *options) {
    static const struct set_kind *const sets[] = {&bregman_all_of_space, &bregman_own_set,
                                                  EACH_SET(LIST_SET, LIST_SET) NULL};
    const struct choice choice = bregman_options_choice(options, "set");
    const struct set_kind *const *kind = sets;
    while (*kind && strcmp((*kind)->name, choice.name) != 0)
        kind++;
    return (struct set){*kind, {choice.numbers[0], choice.numbers[1], choice.numbers[2]}, NULL};
}

struct step bregman_chosen_step(const struct options *options) {
    const struct choice choice = bregman_options_choice(options, "step");
    struct step step = {STEP_UNSTATED, choice.numbers[0]};
    while (step.rule < STEP_OWN && strcmp(bregman_step_names[step.rule], choice.name) != 0)
        step.rule++;
    return step;
}

static const struct listed_loss {
    const struct loss_kind *kind;
    const char *parameter;
} LIST[] = {{&bregman_own_loss, ""}, LOSSES(LIST_LOSS, LIST_LOSS, LIST_LOSS){0}};

static const struct listed_loss *look_up(const char *name) {
    const struct listed_loss *listed = LIST;
    while (listed->kind && strcmp(name, listed->kind->name) != 0)
        listed++;
    return listed;
}

const struct loss_kind *bregman_find_loss(const char *name) {
    return look_up(name)->kind;
}

bregman_status bregman_check_loss_option(const struct options *options, bregman_error *error) {
    const struct choice choice = bregman_options_choice(options, "loss");
    const struct listed_loss *loss = look_up(choice.name);
    if (!loss->kind || !strchr(bregman_options_text(options, "loss"), ':') ||
        (choice.numbers[0] > 0 && choice.numbers[0] < loss->kind->limit))
        return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_OPTION, "--loss %s%s needs a %s between 0 and %g", choice.name,
                loss->parameter, loss->parameter + 1, loss->kind->limit);
}
