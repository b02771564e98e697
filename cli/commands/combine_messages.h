/* The comparison with the median, and the intervals' coverage, in words. */
#ifndef BREGMAN_CLI_COMMANDS_COMBINE_MESSAGES_H
#define BREGMAN_CLI_COMMANDS_COMBINE_MESSAGES_H

#include "messages.h"

void describe_evidence(FILE *stream, const bregman_value *summary);
void describe_intervals(FILE *stream, const bregman_value *summary);

#endif
