/* What the commands of linear models share. */
#ifndef BREGMAN_CLI_COMMANDS_LEARN_H
#define BREGMAN_CLI_COMMANDS_LEARN_H

#include "command.h"

/* The target, the loss, the rule and the features. */
void describe_linear_model(FILE *stream, const bregman_value *summary);
void describe_effects(FILE *stream, const bregman_value *summary, size_t most);
void describe_heaviest(FILE *stream, const bregman_value *summary, size_t most);
void describe_linear_certificate(FILE *stream, const bregman_value *summary);

/* What to write in place of one of Vowpal Wabbit's options, or NULL. */
const char *instead_of_vw_option(const char *typed, size_t length);

#endif
