/* A row is a contest between the control and the rest. It gives the control's chance only where
 * that was drawn, so the bet goes by the row's least probability, or else by 0, which is valid but
 * wide. A slate's rows can be bet on one by one, since the control is in only one of them. */
#include "models/bandit/log_lift.h"

#include "models/bandit/agent.h"
#include "models/bandit/contest.h"

#include <string.h>

static const bregman_arm SIDES[] = {{.name = "control"}, {.name = "rest"}};

bregman_status bregman_note_lift(struct log_lift *log, const bregman_event *event,
                                 bregman_error *error) {
    if (!log->control ||
        (event->request.arm_count > 0 &&
         bregman_find_offered(&event->request, log->control, &(size_t){0}, NULL) != BREGMAN_OK))
        return BREGMAN_OK;
    const size_t side = strcmp(event->arm, log->control) != 0;
    double chances[2];
    chances[side] = event->probability;
    chances[1 - side] = 1 - event->probability;
    const bregman_outcome outcome = {.request = &(bregman_request){.arm_count = 2, .arms = SIDES},
                                     .probabilities = chances,
                                     .chosen = side,
                                     .reward = event->value,
                                     .number = log->contest->rounds};
    const double least = event->has_least ? fmin(event->least_probability, event->probability) : 0;
    TRY(bregman_close_showing(log->contest, (struct showing){&outcome, 1, least, event->slot > 0},
                              error));
    log->decisions += event->slot == 0;
    log->has_slates |= event->slots > 1;
    return BREGMAN_OK;
}

void bregman_add_lift(const struct log_lift *log, bool of_costs, struct branch *summary) {
    if (!log->control)
        return;
    const bregman_lift lift = bregman_contest_lift(log->contest, SIDES->name);
    const double ends[] = {of_costs ? -lift.high : lift.low, of_costs ? -lift.low : lift.high};
    const char *reason = isnan(lift.estimate) ? "the log never chose the control"
                         : lift.low > lift.high
                             ? "the log chose the control more or less often than its "
                               "probabilities allow"
                             : NULL;
    struct branch own = bregman_add_branch(summary, "lift", BREGMAN_OBJECT, 8);
    bregman_add_number(&own, "estimate", reason ? NAN : of_costs ? -lift.estimate : lift.estimate);
    bregman_add_numbers(&own, "interval", reason ? NULL : ends, 2);
    bregman_add_text(&own, "control", log->control);
    bregman_add_count(&own, "decisions", log->decisions);
    bregman_add_number(&own, "received", lift.received);
    bregman_add_number(&own, "baseline", reason ? NAN : lift.baseline);
    bregman_add_text(&own, "per", log->has_slates ? "slot" : "decision");
    bregman_add_text(&own, "reason", reason);
}
