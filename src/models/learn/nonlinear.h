/* What `--nonlinear` adds to a summary and to a certificate. A linear model gets neither. */
#ifndef BREGMAN_MODELS_LEARN_NONLINEAR_H
#define BREGMAN_MODELS_LEARN_NONLINEAR_H

#include "models/learn/learn.h"

void bregman_add_tiles(const struct learner *learner, struct branch *summary);
void bregman_add_tiled_bound(const struct learner *learner, struct branch *certificate);

#endif
