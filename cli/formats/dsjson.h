/* The logs of Azure Personalizer, in Vowpal Wabbit's dsjson. docs/personalizer.md says what is
 * read. */
#ifndef BREGMAN_CLI_FORMATS_DSJSON_H
#define BREGMAN_CLI_FORMATS_DSJSON_H

#include "io/problem.h"
#include "io/span.h"

#include <jansson.h>

/* Whether the line has a key that only these logs have. */
bool shows_dsjson(span line);

/* Adds to a list a row of a bandit's log for each of the line's slots. If it holds no decision to
 * learn from, *skip is the reason, and else NULL. False on failure. */
bool read_dsjson(span line, json_t *rows, const char **skip, problem *failure);

#endif
