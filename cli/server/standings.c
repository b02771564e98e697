/* An experiment's figures, as JSON. json_real gives NULL for NaN, which o? packs as null. */
#include "experiment.h"

#include <math.h>

static void add_arm(json_t *arms, const bregman_standing *arm, double cap) {
    json_object_set_new(arms, arm->name,
                        json_pack("{sI sI so? so? s[ff]}", "offers", (json_int_t)arm->offers,
                                  "decisions", (json_int_t)arm->decisions, "mean",
                                  json_real(arm->mean), "estimate", json_real(arm->estimate),
                                  "interval", arm->low, fmin(arm->high, cap)));
}

bregman_lift lift_of(const struct experiment *experiment) {
    const struct settings *settings = &experiment->settings;
    bregman_lift lift = bregman_contest_lift(experiment->contest,
                                             arm_named(&settings->control, experiment->learner));
    lift.low = fmax(lift.low, lift.received - settings->reward_cap);
    return lift;
}

static json_t *lift_json(const struct experiment *experiment) {
    const bregman_lift lift = lift_of(experiment);
    return json_pack("{so? s[ff] ss? sI so? so? sb ss}", "estimate", json_real(lift.estimate),
                     "interval", lift.low, lift.high, "control",
                     arm_named(&experiment->settings.control, experiment->learner), "decisions",
                     (json_int_t)lift.decisions, "received", json_real(lift.received), "baseline",
                     json_real(lift.baseline), "settled", lift.settled, "per",
                     lift.per_slot ? "slot" : "decision");
}

json_t *status_json(const struct experiment *experiment, double clock) {
    const struct tally *tally = &experiment->tally;
    tell_age(experiment, clock);
    const bregman_verdict winner = bregman_contest_verdict(experiment->contest);
    json_t *arms = json_object();
    bregman_standing arm;
    for (size_t i = 0; bregman_contest_standing(experiment->contest, i, &arm); i++)
        add_arm(arms, &arm, experiment->settings.reward_cap);
    return json_pack("{sI sI sI sI sI sI ss? ss? ss? sf sf sf sI so so so}", "decisions",
                     tally->decisions, "rewards", tally->rewards, "pending", pending_in(tally),
                     "late", tally->late, "refused", (json_int_t)experiment->refused, "closed",
                     tally->closed, "winner", winner.winner, "withheld", winner.withheld, "leader",
                     winner.leader, "confidence", winner.confidence, "ceiling", winner.ceiling,
                     "age_seconds", age_at(tally, clock), "alarms",
                     (json_int_t)bregman_alarms(experiment->learner), "lift", lift_json(experiment),
                     "arms", arms, "settings", settings_json(&experiment->settings));
}

size_t most_chosen(const struct experiment *experiment, bregman_standing most[FEW_ARMS]) {
    bregman_standing arm;
    size_t count = 0;
    for (size_t i = 0; bregman_contest_standing(experiment->contest, i, &arm); i++) {
        size_t rank = count;
        for (; rank > 0 && most[rank - 1].decisions < arm.decisions; rank--)
            if (rank < FEW_ARMS)
                most[rank] = most[rank - 1];
        if (rank < FEW_ARMS)
            most[rank] = arm;
        count += count < FEW_ARMS;
    }
    return count;
}

json_t *point_json(const struct experiment *experiment) {
    bregman_standing most[FEW_ARMS];
    const size_t count = most_chosen(experiment, most);
    json_t *arms = json_object();
    for (size_t i = 0; i < count; i++)
        add_arm(arms, &most[i], experiment->settings.reward_cap);
    return json_pack("{sf sI sI so so}", "time", experiment->tally.closed_time, "closed",
                     experiment->tally.closed, "alarms",
                     (json_int_t)bregman_alarms(experiment->learner), "lift", lift_json(experiment),
                     "arms", arms);
}
