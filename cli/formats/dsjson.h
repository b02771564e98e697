/* The logs of Azure Personalizer, in Vowpal Wabbit's dsjson. docs/personalizer.md says what is
 * read. */
#ifndef BREGMAN_CLI_FORMATS_DSJSON_H
#define BREGMAN_CLI_FORMATS_DSJSON_H

#include "io/problem.h"
#include "io/span.h"

#include <jansson.h>

/* Whether the line has a key that only these logs have. */
bool shows_dsjson(span line);

/* Turns a line into a row of a bandit's log. If it holds no decision to learn from, *row is NULL
 * and *skip is the reason. False on failure. */
bool read_dsjson(span line, json_t **row, const char **skip, problem *failure);

#endif
