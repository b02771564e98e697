/* Decisions that the caller keeps: the decision leaves the model as bytes, and comes back with its
 * reward. */
#include "models/bandit/bandit.h"

#include <bregman/host.h>

static bregman_status check_floors(const double *floors, size_t count, bregman_error *error) {
    double sum = 0;
    for (size_t i = 0; floors && i < count; i++)
        sum += floors[i] >= 0 ? floors[i] : INFINITY;
    return sum < 1 ? BREGMAN_OK
                   : FAIL(error, BREGMAN_BAD_DATA,
                          "floors must not be negative, and must add up to less than 1");
}

static bregman_status begin(bregman_model *model, struct bandit **bandit, bregman_error *error) {
    TRY(bregman_begin_bandit_call(model, bandit, error));
    if ((*bandit)->plan.window != BREGMAN_NOWHERE || (*bandit)->policy.rule->true_chances)
        return FAIL(error, BREGMAN_UNSUPPORTED,
                    "a model with --window, --delay or --rule thompson cannot give out its "
                    "decisions as bytes");
    return BREGMAN_OK;
}

bregman_status bregman_decide_to_bytes(bregman_model *model, const bregman_request *request,
                                       const double *floors, bregman_choice *choice,
                                       bregman_pending_bytes *bytes, bregman_error *error) {
    struct bandit *bandit = NULL;
    struct decision *decision = NULL;
    TRY(begin(model, &bandit, error));
    TRY(check_floors(floors, request->arm_count, error));
    bregman_request nameless = *request;
    nameless.id = NULL;
    bandit->floors = floors;
    const bregman_status status = bregman_job_decide(
        model->state, &nameless, (struct label){request->id, false}, true, &decision, error);
    bandit->floors = NULL;
    TRY(status);

    const size_t arm = decision->draw.arm, index = place_in(bandit->offer, arm);
    struct archive counter = {0};
    bregman_write_decision(&counter, decision);
    struct archive writer = {.target = bregman_allocate(&model->passing, counter.position, 1)};
    bregman_write_decision(&writer, decision);
    bregman_close_decision(&bandit->pending, decision);
    bandit->handed_out++;
    bandit->rewards_lagged = true;
    if (!writer.target)
        return OUT_OF_MEMORY(error);
    *bytes = (bregman_pending_bytes){writer.target, writer.position};
    if (choice)
        *choice = (bregman_choice){request->id, arm_name(bandit, arm), index,
                                   bandit->probabilities[index], bandit->probabilities};
    return BREGMAN_OK;
}

/* Restates a reward between the caller's ends as a value between the model's. But a range that a
 * log has widened ends wherever its rewards happened to, and is in their own unit. */
static bregman_status restate(const struct bandit *bandit, double low, double high, double *reward,
                              bregman_error *error) {
    const struct range own = bandit->has_revisions ? bandit->first_range : bandit->plan.range;
    const double share = unit_reward((struct range){.low = low, .high = high}, *reward);
    if (!(low < high && isfinite(high - low) && isfinite(*reward)))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the reward and the range must be finite, with low below high");
    if (!bandit->plan.range.declared && !bandit->plan.range.losses &&
        (own.low != 0 || own.high != 1))
        return BREGMAN_OK;
    const double gain = share * (own.high - own.low);
    const double value = bandit->plan.range.losses ? own.high - gain : own.low + gain;
    *reward = share >= 0 && share <= 1 ? clamped(own, value) : value; /* against rounding */
    return BREGMAN_OK;
}

/* Files the decision in these bytes again. */
static bregman_status read_bytes(struct bandit *bandit, bregman_pending_bytes bytes,
                                 struct decision **decision, bregman_error *error) {
    struct archive archive = {.source = bytes.bytes, .size = bytes.size};
    if (bytes.bytes && !bregman_read_decision(&archive, &bandit->pending, bandit->names.count,
                                              least_context(bandit), decision))
        return OUT_OF_MEMORY(error);
    if (*decision && !archive.damaged && archive.position == archive.size)
        return BREGMAN_OK;
    if (*decision)
        bregman_close_decision(&bandit->pending, *decision);
    return FAIL(error, BREGMAN_BAD_DATA, "these are not the bytes of a decision of the model's");
}

bregman_status bregman_reward_bytes(bregman_model *model, bregman_pending_bytes bytes,
                                    double reward, double low, double high, bregman_error *error) {
    struct bandit *bandit = NULL;
    struct decision *decision = NULL;
    TRY(begin(model, &bandit, error));
    TRY(restate(bandit, low, high, &reward, error));
    if (bandit->handed_out == 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "these are not the bytes of a decision that the model awaits");
    TRY(read_bytes(bandit, bytes, &decision, error));
    if (bandit->policy.rule->rescale) {
        bregman_bandit_stretch(bandit, reward);
        reward = clamped(bandit->plan.range, reward);
    }
    const bregman_status status = bregman_bandit_reward(bandit, decision, reward, error);
    if (status == BREGMAN_OK)
        bandit->handed_out--;
    else
        bregman_close_decision(&bandit->pending, decision);
    return status;
}

bregman_status bregman_revise_bytes(bregman_model *model, bregman_pending_bytes bytes,
                                    double before, double after, double low, double high,
                                    bregman_error *error) {
    struct bandit *bandit = NULL;
    struct decision *decision = NULL;
    TRY(begin(model, &bandit, error));
    if (!bandit->policy.rule->rescale)
        return FAIL(error, BREGMAN_UNSUPPORTED, "only the rules auto and tracking revise a reward");
    TRY(restate(bandit, low, high, &before, error));
    TRY(restate(bandit, low, high, &after, error));
    TRY(read_bytes(bandit, bytes, &decision, error));
    bregman_bandit_stretch(bandit, after);
    const struct range range = bandit->plan.range;
    const bregman_status status = bregman_bandit_revise(bandit, decision, clamped(range, before),
                                                        clamped(range, after), error);
    bregman_close_decision(&bandit->pending, decision);
    return status;
}

bregman_status bregman_reseed(bregman_model *model, size_t seed, size_t stream,
                              bregman_error *error) {
    struct bandit *bandit = NULL;
    TRY(bregman_begin_bandit_call(model, &bandit, error));
    bandit->policy.generator = bregman_seed_generator(seed, stream);
    return BREGMAN_OK;
}
