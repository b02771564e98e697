/* The parts of a summary in words that the bandit commands share. */
#ifndef BREGMAN_CLI_COMMANDS_BANDIT_MESSAGES_H
#define BREGMAN_CLI_COMMANDS_BANDIT_MESSAGES_H

#include "messages.h"

bool counts_losses(const bregman_value *summary);
const char *value_word(const bregman_value *summary); /* "reward" or "loss" */

/* Which way is better, the range, and any columns of context. */
void describe_values(FILE *stream, const bregman_value *summary);
/* The arms that were chosen most. */
void describe_arms(FILE *stream, const bregman_value *summary);
/* 1 if a policy's interval is wholly better than the log's mean, −1 if wholly worse, else 0. */
int side_of_log(const bregman_value *summary);

#endif
