/* What was received is known, so the only bet is on the control. A row gives its chance only where
 * it was drawn, so the bet goes by the row's least probability, or else by 0, which is valid but
 * wide. A slate's rows can be bet on one by one, since the control is in only one of them.
 *
 * A log may have been sorted, and a centre learned from earlier rows would then give the draws
 * away. So the risk is shared among fixed centres, and the order of the rows changes nothing. */
#include "models/bandit/log_lift.h"

#include "models/bandit/agent.h"

#include <string.h>

static const double RISK_OF_AN_END = 0.025;

static struct bets winnings(size_t centre, double least, double probability, double reward) {
    struct wager wager = {
        .centre = (double)centre / (CENTRES - 1), .cells = 1, .at_once = 1, .gamblers = 1};
    bregman_bet(&wager, least, probability, reward);
    return bregman_winnings(&wager);
}

bregman_status bregman_note_lift(struct log_lift *log, const bregman_event *event,
                                 bregman_error *error) {
    if (!log->control ||
        (event->request.arm_count > 0 &&
         bregman_find_offered(&event->request, log->control, &(size_t){0}, NULL) != BREGMAN_OK))
        return BREGMAN_OK;
    const double least = event->has_least ? fmin(event->least_probability, event->probability) : 0;
    if (strcmp(event->arm, log->control) == 0) {
        if (!bregman_reserve(&log->draws, &log->draw_room, log->draw_count + 1, sizeof *log->draws))
            return OUT_OF_MEMORY(error);
        log->draws[log->draw_count++] =
            (struct control_draw){least, event->probability, event->value};
    } else {
        for (size_t centre = 0; centre < CENTRES; centre++) {
            const struct bets won = winnings(centre, least, NAN, NAN);
            add_bets(&log->passed[centre], &won, 1);
        }
    }
    log->rows++;
    log->received += event->value;
    log->decisions += event->slot == 0;
    log->has_slates |= event->slots > 1;
    return BREGMAN_OK;
}

/* Of the control's mean value. The ends cross if the bets rule out every mean. */
static void find_interval(const struct log_lift *log, struct range range, double ends[2]) {
    const double width = range.high - range.low, risk = RISK_OF_AN_END / CENTRES;
    double least = 0, most = (double)log->rows;
    for (size_t centre = 0; centre < CENTRES; centre++) {
        struct bets bets = log->passed[centre];
        for (size_t i = 0; i < log->draw_count; i++) {
            const struct control_draw draw = log->draws[i];
            const struct bets won =
                winnings(centre, draw.least, draw.probability, (draw.value - range.low) / width);
            add_bets(&bets, &won, 1);
        }
        least = fmax(least, bregman_least_total(bets.up, risk));
        most = fmin(most, -bregman_least_total(bets.down, risk));
    }
    ends[0] = range.low + width * least / (double)log->rows;
    ends[1] = range.low + width * most / (double)log->rows;
}

static double weighted_mean(const struct log_lift *log) {
    double total = 0, weight = 0;
    for (size_t i = 0; i < log->draw_count; i++) {
        total += log->draws[i].value / log->draws[i].probability;
        weight += 1 / log->draws[i].probability;
    }
    return total / weight;
}

void bregman_add_lift(const struct log_lift *log, struct range range, struct branch *summary) {
    if (!log->control)
        return;
    double ends[2];
    find_interval(log, range, ends);
    const char *reason = log->draw_count == 0 ? "the log never chose the control"
                         : ends[0] > ends[1]  ? "the log chose the control more or less often than "
                                                "its probabilities allow"
                                              : NULL;
    const double received = log->received / (double)log->rows, sign = range.losses ? -1 : 1;
    const double baseline = reason ? NAN : fmin(fmax(weighted_mean(log), ends[0]), ends[1]);
    const double lifts[] = {sign * (received - ends[!range.losses]),
                            sign * (received - ends[range.losses])};
    struct branch own = bregman_add_branch(summary, "lift", BREGMAN_OBJECT, 8);
    bregman_add_number(&own, "estimate", sign * (received - baseline));
    bregman_add_numbers(&own, "interval", reason ? NULL : lifts, 2);
    bregman_add_text(&own, "control", log->control);
    bregman_add_count(&own, "decisions", log->decisions);
    bregman_add_number(&own, "received", received);
    bregman_add_number(&own, "baseline", baseline);
    bregman_add_text(&own, "per", log->has_slates ? "slot" : "decision");
    bregman_add_text(&own, "reason", reason);
}
