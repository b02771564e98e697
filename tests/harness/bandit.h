/* Short forms of the bandit's calls, which fail the test if the call fails. */
#ifndef BANDIT_SUPPORT_H
#define BANDIT_SUPPORT_H

#include "base/generator.h"
#include "harness/check.h"

#include <bregman/bandit.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TEST_ARMS = 10, RULE_COUNT = 8, BOUNDED_RULE_COUNT = 4 };

extern const bregman_arm ARMS[MOST_TEST_ARMS]; /* a, b, c, … */
extern const char *const RULES[RULE_COUNT];    /* as options; those with a bound come first */

#define new_bandit(...) new_model("bandit", (const char *const[]){__VA_ARGS__, NULL})
bregman_model *new_model(const char *kind, const char *const *options);
bregman_model *seeded_bandit(const char *rule, size_t seed);
/* Destroys the model, and returns what its saved bytes load as. */
bregman_model *reloaded(bregman_model *model);
uint64_t state_checksum(bregman_model *model);

bregman_choice ask(bregman_model *model, bregman_request request);
/* Offers the first `count` arms. */
bregman_choice decide(bregman_model *model, size_t count, const char *id);
void reward(bregman_model *model, const char *id, double value);
/* Plays a row of rewards, and returns the place of the chosen arm. */
size_t play_row(bregman_model *model, size_t count, const double *row);

bregman_guarantee certificate(bregman_model *model);
double regret_limit(bregman_model *model);
const bregman_value *summary_item(bregman_model *model, const char *key);

#endif
