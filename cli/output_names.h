/* Which file an output's name means, through links and other spellings. */
#ifndef BREGMAN_CLI_OUTPUT_NAMES_H
#define BREGMAN_CLI_OUTPUT_NAMES_H

#include "arguments.h"

/* Refuses a name that means an input or an earlier flag's output, or that promises compression. */
bool check_output_name(const struct arguments *arguments, enum flag flag, problem *failure);

/* For an input that the command line does not name, as one in a folder. */
bool check_not_an_output(const struct arguments *arguments, const char *input, problem *failure);

bool names_standard_output(const char *path);

#endif
