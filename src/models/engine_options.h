/* The options that name the engine's parts, for every job that has them. */
#ifndef BREGMAN_MODELS_ENGINE_OPTIONS_H
#define BREGMAN_MODELS_ENGINE_OPTIONS_H

#include "base/options.h"
#include "core/losses.h"
#include "core/steps.h"

#define ADD_FORM(part, form) form " | "
#define OMIT_FORM(part, form)
#define SET_FORMS EACH_SET(ADD_FORM, ADD_FORM) "all | box:LO1,HI1,LO2,HI2,..."
#define GROWING_SET_FORMS EACH_SET(ADD_FORM, OMIT_FORM) "all"
#define STEP_FORMS "adaptive | constant:ETA | sqrt:C | lipschitz:G"

/* Each is all zeros if its option has no value. */
struct set bregman_chosen_set(const struct options *options);
struct step bregman_chosen_step(const struct options *options);

/* NULL if there is none of that name. */
const struct loss_kind *bregman_find_loss(const char *name);
/* Refuses a --loss NAME:NUMBER whose number is out of range. */
bregman_status bregman_check_loss_option(const struct options *options, bregman_error *error);

#endif
