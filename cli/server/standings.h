/* The figure that GET and /metrics share. */
#ifndef BREGMAN_CLI_SERVER_STANDINGS_H
#define BREGMAN_CLI_SERVER_STANDINGS_H

#include "experiment.h"

bregman_lift lift_of(const struct experiment *experiment);

#endif
