/* A log's own lift over one of its arms, for `evaluate`. */
#ifndef BREGMAN_MODELS_BANDIT_LOG_LIFT_H
#define BREGMAN_MODELS_BANDIT_LOG_LIFT_H

#include "base/summary.h"

#include <bregman/contest.h>

/* Takes a checked row, unless it did not offer the control. */
bregman_status bregman_note_lift(bregman_contest *contest, const char *control,
                                 const bregman_event *event, bregman_error *error);
/* Under the key "lift". Of costs it is what was saved. */
void bregman_add_lift(struct branch *summary, const bregman_contest *contest, const char *control,
                      bool of_costs);

#endif
