/* What becomes of a decision: its reward comes, or is presumed, or revised, or it expires. */
#include "models/bandit/agent.h"

/* Leaves `own` empty if the rule is to learn. A decision that the rule made before the first
 * context teaches the model, as one with no features. */
static bregman_status find_terms(struct bandit *bandit, const struct decision *decision,
                                 struct case_terms *terms, bregman_error *error) {
    size_t arm = decision->draw.arm;
    *terms = (struct case_terms){arm, decision->context, decision->own, 0};
    if (terms->own.count > 0 || !is_contextual(bandit))
        return BREGMAN_OK;
    const bregman_request bare = {.arm_count = 1, .arms = &(bregman_arm){0}};
    TRY(bregman_model_prepare(&bandit->model, &bare, (struct offer){1, &arm},
                              bandit->policy.arm_count, false, error));
    *terms = case_at(&bandit->model, 0, arm);
    return bregman_model_inherit(&bandit->model, &bandit->policy, error);
}

static struct case_terms seated(struct case_terms terms, const struct draw *draw) {
    terms.offset = draw->seat.slots > 1 ? log(draw->seat.effect) : 0;
    return terms;
}

/* Within the span, which a wild reward has not widened. `before` is NaN for a first reward. */
static void note_seat(struct bandit *bandit, const struct draw *draw, double before, double after) {
    if (draw->seat.slots == 1)
        return;
    const struct span span = span_of(bandit);
    const double old = isnan(before) ? 0 : within_span(span, before);
    bregman_note_seat(&bandit->seating, draw->seat,
                      (struct reward_sum){isnan(before), within_span(span, after) - old});
}

bregman_status bregman_bandit_update(struct bandit *bandit, const struct draw *draw,
                                     struct case_terms terms, double value, bregman_error *error) {
    struct policy *policy = &bandit->policy;
    const double reward = unit_reward(bandit->plan.range, value);
    TRY(terms.own.count > 0
            ? bregman_model_learn(&bandit->model, seated(terms, draw), reward, error)
            : policy->rule->learn(policy, draw, reward, error));
    note_seat(bandit, draw, NAN, reward);
    policy->rewards++;
    bandit->arms[draw->arm].rewards++;
    bandit->arms[draw->arm].total += value;
    return BREGMAN_OK;
}

static bregman_status revise_update(struct bandit *bandit, const struct decision *decision,
                                    double before, double after, bregman_error *error) {
    struct policy *policy = &bandit->policy;
    const double from = unit_reward(bandit->plan.range, before);
    const double to = unit_reward(bandit->plan.range, after);
    struct case_terms terms;
    if (to == from)
        return BREGMAN_OK;
    TRY(find_terms(bandit, decision, &terms, error));
    TRY(terms.own.count > 0
            ? bregman_model_revise(&bandit->model, seated(terms, &decision->draw), from, to, error)
            : policy->rule->revise(policy, &decision->draw, from, to, error));
    note_seat(bandit, &decision->draw, from, to);
    bandit->arms[decision->draw.arm].total += after - before;
    return BREGMAN_OK;
}

/* How many rounds have followed it. */
static size_t age_of(const struct bandit *bandit, const struct decision *decision) {
    return rounds_of(bandit) - decision->round;
}

/* Learns the decision's value, in place of any that was presumed. A NaN teaches nothing. */
static bregman_status learn_value(struct bandit *bandit, const struct decision *decision,
                                  double value, bregman_error *error) {
    if (!isnan(decision->presumed))
        return isnan(value) ? BREGMAN_OK
                            : revise_update(bandit, decision, decision->presumed, value, error);
    if (!isnan(value)) {
        struct case_terms terms;
        TRY(find_terms(bandit, decision, &terms, error));
        TRY(bregman_bandit_update(bandit, &decision->draw, terms, value, error));
        if (bandit->provenance)
            bregman_provenance_learned(bandit->provenance,
                                       bandit->policy.decisions - decision->draw.number);
    }
    size_t *awaited = &bandit->policy.arms[decision->draw.arm].awaited;
    *awaited -= *awaited > 0; /* version 1 did not count those handed out */
    return BREGMAN_OK;
}

/* The decision's value stands in the session once, however often it changes. */
static void count_in_session(struct bandit *bandit, struct decision *decision, double value) {
    bandit->session.count += !decision->in_session;
    bandit->session.total += value - (decision->in_session ? decision->presumed : 0);
    decision->in_session = true;
}

/* Closes a decision whose value has been learned. A NaN is a reward that never came. */
static void settle(struct bandit *bandit, struct decision *decision, double value) {
    const struct draw *draw = &decision->draw;
    const double reward = unit_reward(bandit->plan.range, value);
    if (isnan(value)) {
        bandit->rewards_lagged = true;
    } else {
        for (size_t i = 0; i < draw->offer.count; i++)
            sequence_receipt(&bandit->arms[draw->offer.arms[i]].sequence, reward);
        bandit->received++;
        bandit->receipts += reward;
    }
    bregman_sequence_outcome(&bandit->arms[draw->arm].sequence, decision->centre, draw->probability,
                             isnan(value) ? 1 : reward);
    bregman_close_decision(&bandit->pending, decision);
}

/* Whether its window closes before the next decision. */
static bool is_due(const struct bandit *bandit, const struct decision *decision) {
    return age_of(bandit, decision) >= bandit->plan.window;
}

static double silent_value(const struct bandit *bandit) {
    return bregman_silent_value(&bandit->habits, bandit->plan.range, bandit->plan.default_reward);
}

/* Learns what silence means, but leaves the decision open. */
static bregman_status presume(struct bandit *bandit, struct decision *decision,
                              bregman_error *error) {
    const double value = silent_value(bandit);
    TRY(learn_value(bandit, decision, value, error));
    count_in_session(bandit, decision, value);
    bregman_mark_presumed(&bandit->pending, decision, value);
    return BREGMAN_OK;
}

/* Whether the model of rewards has learned nothing but successes. */
static bool knows_no_failure(const struct bandit *bandit) {
    const double failure = unit_reward(bandit->plan.range, silent_value(bandit));
    return bandit->model.rewards > 0 && failure < bandit->model.span.least;
}

/* Ends a decision's wait, with the reward that is held for it or with none. */
static bregman_status close_window(struct bandit *bandit, struct decision *decision,
                                   bregman_error *error) {
    const bool heard = !isnan(decision->held);
    const double value = heard ? decision->held : bandit->plan.default_reward;
    const bool telling = isnan(value) && bregman_reports_only_clicks(&bandit->habits);
    const double feedback = telling ? silent_value(bandit) : value;
    TRY(learn_value(bandit, decision, feedback, error));
    if (!heard && !isnan(feedback))
        count_in_session(bandit, decision, feedback);
    if (!heard)
        bregman_note_expiry(&bandit->habits, age_of(bandit, decision));
    settle(bandit, decision, value);
    return BREGMAN_OK;
}

/* Learns the held rewards that no earlier decision keeps waiting. */
static bregman_status release(struct bandit *bandit, bregman_error *error) {
    const struct pending_decisions *pending = &bandit->pending;
    while (pending->turn && !isnan(pending->turn->held) &&
           (!bandit->plan.holds_rewards || is_due(bandit, pending->turn)))
        TRY(close_window(bandit, pending->turn, error));
    return BREGMAN_OK;
}

/* Without a window an overdue decision stays open, but loses its turn, and may be presumed. Newton
 * steps on successes alone leave a model sure of too much, so it then forgets them. */
static bregman_status pass_overdue(struct bandit *bandit, bregman_error *error) {
    struct pending_decisions *pending = &bandit->pending;
    const size_t open = pending->queue.count - pending->held;
    /* Needless zeros would drown a model's small differences, so it is slow to begin. */
    const bool wary = is_contextual(bandit) && 2 * pending->presumed < open;
    const bool is_quiet = bregman_keeps_quiet(&bandit->habits, open, wary);
    const bool was_misled = is_quiet && knows_no_failure(bandit);
    const double wait = bregman_usual_wait(&bandit->habits);
    for (;; pending->turn = pending->turn->link.newer) {
        while (is_quiet && pending->unpresumed != pending->turn &&
               (double)age_of(bandit, pending->unpresumed) >= wait)
            TRY(presume(bandit, pending->unpresumed, error));
        TRY(release(bandit, error));
        if (!pending->turn || (double)age_of(bandit, pending->turn) < wait)
            break;
    }
    if (was_misled && !knows_no_failure(bandit))
        bregman_model_restart(&bandit->model);
    return BREGMAN_OK;
}

static void note_report(struct bandit *bandit, struct decision *decision, double value) {
    count_in_session(bandit, decision, value);
    if (decision->id) /* a table or bytes say nothing of what a caller would leave unsaid */
        bregman_note_report(&bandit->habits, value, age_of(bandit, decision), bandit->plan.range,
                            bandit->plan.default_reward);
}

bregman_status bregman_bandit_hear(struct bandit *bandit, struct decision *decision, double value,
                                   bregman_error *error) {
    TRY(check_value(bandit->plan.range, value, error));
    TRY(learn_value(bandit, decision, value, error));
    note_report(bandit, decision, value);
    settle(bandit, decision, value);
    return BREGMAN_OK;
}

bregman_status bregman_bandit_reward(struct bandit *bandit, struct decision *decision, double value,
                                     bregman_error *error) {
    const struct decision *turn = bandit->pending.turn;
    const bool is_early = turn && decision->draw.number > turn->draw.number;
    if (bandit->plan.holds_rewards || (is_early && hears_in_order(bandit))) {
        TRY(check_value(bandit->plan.range, value, error));
        note_report(bandit, decision, value);
        bregman_hold_reward(&bandit->pending, decision, value);
        if (!bandit->plan.holds_rewards) /* to the caller it is closed */
            bregman_free_id(&bandit->pending, decision);
    } else {
        TRY(bregman_bandit_hear(bandit, decision, value, error));
    }
    return release(bandit, error);
}

bregman_status bregman_bandit_expire(struct bandit *bandit, struct decision *decision,
                                     bregman_error *error) {
    TRY(close_window(bandit, decision, error));
    return release(bandit, error);
}

bregman_status bregman_bandit_stop_waiting(struct bandit *bandit, bregman_error *error) {
    struct pending_decisions *pending = &bandit->pending;
    while (pending->queue.oldest && is_due(bandit, pending->queue.oldest))
        TRY(bregman_bandit_expire(bandit, pending->queue.oldest, error));
    if (bandit->plan.window != BREGMAN_NOWHERE || !pending->queue.oldest)
        return BREGMAN_OK;
    TRY(pass_overdue(bandit, error));
    while (are_full(pending) && pending->presumed > 0)
        settle(bandit, pending->queue.oldest, NAN);
    return BREGMAN_OK;
}

void bregman_bandit_widen(struct bandit *bandit, struct range wider) {
    const struct range old = bandit->plan.range;
    const struct rescaling by = {(old.high - old.low) / (wider.high - wider.low),
                                 unit_reward(wider, old.losses ? old.high : old.low)};
    bandit->policy.rule->rescale(&bandit->policy, by);
    rescale_span(&bandit->model.span, by);
    bregman_rescale_seating(&bandit->seating, by);
    bandit->plan.range = wider;
}

static void note_revision(struct bandit *bandit) {
    if (!bandit->has_revisions)
        bandit->first_range = bandit->plan.range;
    bandit->has_revisions = true;
}

/* Only once for each value, so that larger rewards are soon followed but a wild one does little. */
void bregman_bandit_stretch(struct bandit *bandit, double value) {
    const struct range range = bandit->plan.range;
    if (clamped(range, value) == value || range.high - range.low > LARGEST_REWARD / 4)
        return;
    note_revision(bandit);
    bregman_bandit_widen(bandit, doubled_toward(range, value));
}

bregman_status bregman_bandit_revise(struct bandit *bandit, const struct decision *decision,
                                     double before, double after, bregman_error *error) {
    TRY(revise_update(bandit, decision, before, after, error));
    note_revision(bandit);
    return BREGMAN_OK;
}
