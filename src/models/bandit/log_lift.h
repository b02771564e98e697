/* A log's own lift over one of its arms, for `evaluate`. */
#ifndef BREGMAN_MODELS_BANDIT_LOG_LIFT_H
#define BREGMAN_MODELS_BANDIT_LOG_LIFT_H

#include "base/summary.h"

#include <bregman/contest.h>

struct log_lift {
    const char *control;      /* NULL if lift was not asked for: the calls then do nothing */
    bregman_contest *contest; /* of the control against the rest */
    size_t decisions;
    bool has_slates;
};

/* Takes a checked row, unless it did not offer the control. */
bregman_status bregman_note_lift(struct log_lift *log, const bregman_event *event,
                                 bregman_error *error);
/* Under the key "lift". Of costs it is what was saved. */
void bregman_add_lift(const struct log_lift *log, bool of_costs, struct branch *summary);

#endif
