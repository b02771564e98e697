/* A decision, whether its own or one from a log. */
#include "models/bandit/agent.h"
#include "models/bandit/context.h"

/* An arm with no chance is never drawn, even if rounding leaves the sum short of 1. */
static size_t draw_place(size_t count, const double *q, double uniform) {
    size_t place = 0;
    for (size_t i = 0; i < count && uniform >= 0; i++) {
        place = q[i] > 0 ? i : place;
        uniform -= q[i];
    }
    return place;
}

/* Leaves the chances in bandit->probabilities, and any terms in the model's encoder. */
static bregman_status weigh(struct bandit *bandit, const bregman_request *request, bool adapt,
                            double *mixing, bregman_error *error) {
    struct policy *policy = &bandit->policy;
    const struct offer offer = bandit->offer;
    const bool featured = adapt && bregman_has_features(request);
    *mixing = 0;
    if (!is_contextual(bandit) && !(featured && policy->rule == &bregman_auto_rule)) {
        bandit->ignored_features |= featured;
        policy->awaited =
            bandit->pending.queue.count - bandit->pending.presumed + bandit->handed_out;
        *mixing = policy->rule->weigh(policy, offer, bandit->probabilities);
        return BREGMAN_OK;
    }
    bregman_request read = *request;
    if (bandit->context) /* which the runs share, so it learns from the first alone */
        TRY(bregman_expand_context(bandit->context, &read, adapt && bandit->plan.run == 0, error));
    TRY(bregman_model_prepare(&bandit->model, &read, offer, policy->arm_count, adapt, error));
    TRY(bregman_model_inherit(&bandit->model, policy, error));
    bregman_model_weigh(&bandit->model, offer, bandit->probabilities, policy->scratch[0]);
    return BREGMAN_OK;
}

/* Lifts each chance to its floor. The others pay, in proportion to what they have above theirs. */
static void lift_to_floors(size_t count, const double *floors, double *q) {
    double lacking = 0, spare = 0;
    for (size_t i = 0; i < count; i++) {
        lacking += fmax(floors[i] - q[i], 0);
        spare += fmax(q[i] - floors[i], 0);
    }
    for (size_t i = 0; lacking > 0 && i < count; i++)
        q[i] = floors[i] + fmax(q[i] - floors[i], 0) * (1 - lacking / spare);
}

static struct case_terms case_of(const struct bandit *bandit, size_t place) {
    const size_t arm = bandit->offer.arms[place];
    return is_contextual(bandit) ? case_at(&bandit->model, place, arm)
                                 : (struct case_terms){.arm = arm};
}

static void find_true_chances(struct bandit *bandit) {
    if (bandit->policy.rule->true_chances)
        bandit->policy.rule->true_chances(&bandit->policy, bandit->offer, bandit->probabilities);
}

static struct decision *write_decision(struct bandit *bandit, const char *id, size_t place) {
    const struct case_terms terms = case_of(bandit, place);
    struct decision *decision = bregman_blank_decision(&bandit->pending, id, bandit->offer.count,
                                                       terms.context.count + terms.own.count);
    if (!decision)
        return NULL;
    memcpy(decision->draw.offer.arms, bandit->offer.arms, bandit->offer.count * sizeof(size_t));
    decision->draw.arm = terms.arm;
    /* A replayed arm may have had no chance here, if the rule is deterministic. */
    decision->draw.probability = larger(bandit->probabilities[place], LEAST_PROBABILITY);
    if (terms.own.count > 0) {
        decision->context.count = terms.context.count;
        decision->own =
            (struct terms){terms.own.count, decision->context.items + terms.context.count};
        memcpy(decision->context.items, terms.context.items,
               terms.context.count * sizeof(struct term));
        memcpy(decision->own.items, terms.own.items, terms.own.count * sizeof(struct term));
    }
    return decision;
}

static void record(struct bandit *bandit, struct decision *decision) {
    const struct offer offer = bandit->offer;
    const double centre = decision->centre =
        (0.5 + bandit->receipts) / ((double)bandit->received + 1);
    for (size_t i = 0; i < offer.count; i++)
        sequence_offer(&bandit->arms[offer.arms[i]].sequence, centre, bandit->probabilities[i]);
    bandit->arms[decision->draw.arm].decisions++;
    bandit->policy.arms[decision->draw.arm].awaited++;
    bandit->offers_varied |= offer.count < bandit->policy.arm_count;
    bandit->rewards_lagged |= bandit->pending.queue.count > 0;
    decision->draw.number = ++bandit->policy.decisions;
    bregman_file_decision(&bandit->pending, decision);
}

bregman_status bregman_bandit_decide(struct bandit *bandit, const bregman_request *request,
                                     bool true_chances, struct decision **decision,
                                     bregman_error *error) {
    size_t place = 0;
    double mixing = 0;
    if (are_full(&bandit->pending) && bandit->pending.presumed == 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "%zu decisions await a reward, and fill the %d MiB that they may have: let "
                    "them expire, or give a shorter --delay or --window",
                    bandit->pending.queue.count, MOST_MEBIBYTES_AWAITED);
    if (request->replay)
        TRY(bregman_find_offered(request, request->replay, &place, error));
    TRY(bregman_check_features(request, error));
    TRY(bregman_bandit_take_offer(bandit, request, error));
    TRY(bregman_bandit_stop_waiting(bandit, error));
    TRY(weigh(bandit, request, true, &mixing, error));
    if (bandit->floors)
        lift_to_floors(bandit->offer.count, bandit->floors, bandit->probabilities);
    const size_t drawn = draw_place(bandit->offer.count, bandit->probabilities,
                                    random_uniform(&bandit->policy.generator));
    *decision = write_decision(bandit, request->id, request->replay ? place : drawn);
    if (!*decision)
        return OUT_OF_MEMORY(error);
    (*decision)->draw.mixing = mixing;
    record(bandit, *decision);
    if (true_chances)
        find_true_chances(bandit);
    return BREGMAN_OK;
}

bregman_status bregman_bandit_consider(struct bandit *bandit, const bregman_request *request,
                                       bregman_error *error) {
    TRY(bregman_bandit_take_offer(bandit, request, error));
    TRY(weigh(bandit, request, false, &(double){0}, error));
    find_true_chances(bandit);
    return BREGMAN_OK;
}

/* The regret limit of its own decisions rests on the range that they were made under. */
struct range bregman_bandit_range_for(const struct bandit *bandit, double value) {
    const bool may_widen =
        bandit->policy.rule->rescale && bandit->policy.decisions == bandit->logged;
    return may_widen ? widened(bandit->plan.range, value) : bandit->plan.range;
}

bregman_status bregman_bandit_study(struct bandit *bandit, const bregman_request *request,
                                    size_t place, double probability, double value,
                                    bregman_error *error) {
    struct policy *policy = &bandit->policy;
    const struct range range = bregman_bandit_range_for(bandit, value);
    TRY(bregman_bandit_take_offer(bandit, request, error));
    TRY(weigh(bandit, request, true, &(double){0}, error));
    if (range.low < bandit->plan.range.low || range.high > bandit->plan.range.high)
        bregman_bandit_widen(bandit, range);
    const struct draw draw = {++policy->decisions, bandit->offer, bandit->offer.arms[place],
                              probability, 0};
    bandit->logged++;
    bandit->arms[draw.arm].decisions++;
    return bregman_bandit_update(bandit, &draw, case_of(bandit, place), value, error);
}
