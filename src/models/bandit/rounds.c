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
static bregman_status weigh_arms(struct bandit *bandit, const bregman_request *request, bool adapt,
                                 double *mixing, bregman_error *error) {
    struct policy *policy = &bandit->policy;
    const struct offer offer = bandit->offer;
    const bool featured = adapt && bregman_has_features(request);
    *mixing = 0;
    policy->awaited = bandit->pending.queue.count - bandit->pending.presumed + bandit->handed_out;
    if (!is_contextual(bandit) && !(featured && policy->rule == &bregman_auto_rule)) {
        bandit->ignored_features |= featured;
        *mixing = policy->rule->weigh(policy, offer, bandit->probabilities);
        return BREGMAN_OK;
    }
    bregman_request read = *request;
    if (bandit->context) /* which the runs share, so it learns from the first alone */
        TRY(bregman_expand_context(bandit->context, &read, adapt && bandit->plan.run == 0, error));
    TRY(bregman_model_prepare(&bandit->model, &read, offer, policy->arm_count, adapt, error));
    TRY(bregman_model_inherit(&bandit->model, policy, error));
    bregman_model_weigh(&bandit->model, offer, policy->slots, policy->awaited,
                        bandit->probabilities, policy->scratch);
    return BREGMAN_OK;
}

static bregman_status check_slots(const struct bandit *bandit, size_t slots, size_t arms,
                                  bregman_error *error) {
    if (slots == 0 || slots > BREGMAN_MOST_SLOTS)
        return FAIL(error, BREGMAN_BAD_DATA, "a slate must have between 1 and %d slots",
                    BREGMAN_MOST_SLOTS);
    if (slots > 1 && !bandit->policy.rule->fills_slates)
        return FAIL(error, BREGMAN_UNSUPPORTED, NO_SLATES);
    if (slots > 1 && arms > MOST_SEATS / slots)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the slots times the arms come to more than %d: offer fewer arms", MOST_SEATS);
    return BREGMAN_OK;
}

/* Slots beyond the number of arms stay empty. */
static size_t filled_of(size_t slots, size_t arms) {
    return slots < arms ? slots : arms;
}

/* The same, and seats them. The bandit must have taken the offer. */
static bregman_status weigh(struct bandit *bandit, const bregman_request *request,
                            bregman_layout layout, bool adapt, double *mixing,
                            bregman_error *error) {
    struct policy *policy = &bandit->policy;
    const struct offer offer = bandit->offer;
    const size_t slots = filled_of(layout.slots, offer.count);
    if (slots > 1 && !bregman_begin_seating(&bandit->seating, offer.count, slots, !layout.unordered,
                                            span_of(bandit)))
        return OUT_OF_MEMORY(error);
    bandit->slots_varied |= policy->decisions > 0 && slots != policy->slots;
    bandit->slots_ordered |= slots > 1 && !layout.unordered;
    policy->slots = slots;
    TRY(weigh_arms(bandit, request, adapt, mixing, error));
    if (slots > 1) {
        for (size_t i = 0; !is_contextual(bandit) && i < offer.count; i++)
            policy->scratch[0][i] = policy->arms[offer.arms[i]].gain;
        bregman_arrange_seats(&bandit->seating, bandit->probabilities, policy->scratch[0],
                              bandit->floors);
    } else if (bandit->floors) {
        bregman_lift_to_floors(offer.count, bandit->floors, bandit->probabilities);
    }
    return BREGMAN_OK;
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

static struct decision *write_decision(struct bandit *bandit, const char *id, size_t place,
                                       size_t slot) {
    const struct case_terms terms = case_of(bandit, place);
    struct decision *decision = bregman_blank_decision(&bandit->pending, id, bandit->offer.count,
                                                       terms.context.count + terms.own.count);
    if (!decision)
        return NULL;
    memcpy(decision->draw.offer.arms, bandit->offer.arms, bandit->offer.count * sizeof(size_t));
    decision->draw.arm = terms.arm;
    /* A replayed arm may have had no chance here, if the rule is deterministic. */
    decision->draw.probability = larger(bandit->probabilities[place], LEAST_PROBABILITY);
    if (bandit->policy.slots > 1)
        decision->draw.seat =
            bregman_seat_of(&bandit->seating, place, slot, &decision->draw.probability);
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

/* Files a decision for each slot, or none. */
static struct decision *write_slate(struct bandit *bandit, const char *id, size_t slots,
                                    const size_t *places) {
    struct pending_decisions *pending = &bandit->pending;
    struct decision *first = NULL;
    for (size_t slot = 0; slot < slots; slot++) {
        struct decision *decision = write_decision(bandit, id, places[slot], slot);
        if (!decision) {
            while (slot-- > 0)
                bregman_close_decision(pending, pending->queue.newest);
            return NULL;
        }
        bregman_file_decision(pending, decision);
        first = first ? first : decision;
    }
    return first;
}

static void record(struct bandit *bandit, struct decision *first, double mixing) {
    const struct offer offer = bandit->offer;
    const double centre = (0.5 + bandit->receipts) / ((double)bandit->received + 1);
    for (size_t i = 0; i < offer.count; i++)
        sequence_offer(&bandit->arms[offer.arms[i]].sequence, centre, bandit->probabilities[i]);
    bandit->offers_varied |= offer.count < bandit->policy.arm_count;
    bandit->rewards_lagged |= first->link.older != NULL;
    const size_t round = rounds_of(bandit) + 1;
    for (struct decision *decision = first; decision; decision = decision->link.newer) {
        bandit->arms[decision->draw.arm].decisions++;
        bandit->policy.arms[decision->draw.arm].awaited++;
        bandit->later_slots += decision != first;
        decision->draw.number = ++bandit->policy.decisions;
        decision->draw.mixing = mixing;
        decision->centre = centre;
        decision->round = round;
    }
}

static bregman_status find_replay(const bregman_request *request, bregman_layout layout,
                                  size_t *places, bregman_error *error) {
    const size_t slots = filled_of(layout.slots, request->arm_count);
    if (!layout.replay && slots > 1)
        return FAIL(error, BREGMAN_BAD_DATA, "a slate is replayed by its layout, not its request");
    for (size_t slot = 0; slot < slots; slot++) {
        const char *arm = layout.replay ? layout.replay[slot] : request->replay;
        TRY(bregman_find_offered(request, arm ? arm : "", &places[slot], error));
        for (size_t earlier = 0; earlier < slot; earlier++)
            if (places[earlier] == places[slot])
                return FAIL(error, BREGMAN_BAD_DATA, "the arm '%.100s' cannot fill two slots", arm);
    }
    return BREGMAN_OK;
}

bregman_status bregman_bandit_decide(struct bandit *bandit, const bregman_request *request,
                                     bregman_layout layout, bool true_chances,
                                     struct decision **decision, bregman_error *error) {
    size_t replayed[BREGMAN_MOST_SLOTS], drawn[BREGMAN_MOST_SLOTS];
    const size_t slots = filled_of(layout.slots, request->arm_count);
    const bool replays = request->replay || layout.replay;
    double mixing = 0;
    if (are_full(&bandit->pending) && bandit->pending.presumed == 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "%zu decisions await a reward, and fill the %d MiB that they may have: let "
                    "them expire, or give a shorter --delay or --window",
                    bandit->pending.queue.count, MOST_MEBIBYTES_AWAITED);
    TRY(check_slots(bandit, layout.slots, request->arm_count, error));
    if (replays)
        TRY(find_replay(request, layout, replayed, error));
    TRY(bregman_check_features(request, error));
    TRY(bregman_bandit_take_offer(bandit, request, error));
    TRY(bregman_bandit_stop_waiting(bandit, error));
    TRY(weigh(bandit, request, layout, true, &mixing, error));
    struct generator *generator = &bandit->policy.generator;
    if (slots > 1)
        bregman_draw_seats(&bandit->seating, generator, drawn);
    else
        drawn[0] =
            draw_place(bandit->offer.count, bandit->probabilities, random_uniform(generator));
    if (!(*decision = write_slate(bandit, request->id, slots, replays ? replayed : drawn)))
        return OUT_OF_MEMORY(error);
    record(bandit, *decision, mixing);
    if (true_chances)
        find_true_chances(bandit);
    return BREGMAN_OK;
}

bregman_status bregman_bandit_consider(struct bandit *bandit, const bregman_request *request,
                                       size_t slots, bregman_error *error) {
    TRY(check_slots(bandit, slots, request->arm_count, error));
    TRY(bregman_bandit_take_offer(bandit, request, error));
    TRY(weigh(bandit, request, (bregman_layout){.slots = slots}, false, &(double){0}, error));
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
                                    size_t place, const bregman_event *event,
                                    bregman_error *error) {
    struct policy *policy = &bandit->policy;
    const struct range range = bregman_bandit_range_for(bandit, event->value);
    const bregman_layout layout = {.slots = event->slots > 1 ? event->slots : 1};
    TRY(check_slots(bandit, layout.slots, request->arm_count, error));
    TRY(bregman_bandit_take_offer(bandit, request, error));
    TRY(weigh(bandit, request, layout, true, &(double){0}, error));
    if (range.low < bandit->plan.range.low || range.high > bandit->plan.range.high)
        bregman_bandit_widen(bandit, range);
    struct draw draw = {++policy->decisions,
                        bandit->offer,
                        bandit->offer.arms[place],
                        event->probability,
                        0,
                        ONLY_SEAT};
    const double usual =
        ((double)bandit->arms[draw.arm].decisions + 1) / ((double)rounds_of(bandit) + 1);
    /* A log that lists no arms may not yet have shown enough to fill the slate. */
    if (policy->slots == layout.slots && layout.slots > 1)
        draw.seat = bregman_logged_seat(&bandit->seating, place, event->slot, event->probability,
                                        usual, &draw.probability);
    bandit->logged++;
    bandit->later_slots += event->slot > 0;
    bandit->arms[draw.arm].decisions++;
    /* When tastes are exchanged, an arm's misses where it is favoured cancel those where it is not.
     * A bandit's own decisions have few of the latter, but a log may have many. */
    double share = 0;
    for (size_t slot = 0; slot < policy->slots; slot++)
        share += chances_in(bandit, slot)[place] / (double)policy->slots;
    bandit->model.is_deaf |= share * (double)bandit->offer.count < 0.5;
    return bregman_bandit_update(bandit, &draw, case_of(bandit, place), event->value, error);
}
