/* The logs of `bandit learn` and `bandit evaluate`, as tables or as VW text. */
#ifndef BREGMAN_CLI_COMMANDS_BANDIT_INPUT_H
#define BREGMAN_CLI_COMMANDS_BANDIT_INPUT_H

#include "run.h"

bool feed_logs(struct run *run);

#endif
