/* Decisions that the caller keeps: the ticket leaves the model as bytes, and comes back with its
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
                                       bregman_pending_bytes *stub, bregman_error *error) {
    struct bandit *bandit = NULL;
    struct ticket *ticket = NULL;
    TRY(begin(model, &bandit, error));
    TRY(check_floors(floors, request->arm_count, error));
    bregman_request nameless = *request;
    nameless.id = NULL;
    bandit->floors = floors;
    const bregman_status status = bregman_job_decide(
        model->state, &nameless, (struct label){request->id, false}, true, &ticket, error);
    bandit->floors = NULL;
    TRY(status);

    const size_t arm = ticket->draw.arm, index = place_in(bandit->offer, arm);
    struct archive counter = {0};
    bregman_write_ticket(&counter, ticket);
    struct archive writer = {.target = bregman_allocate(&model->passing, counter.position, 1)};
    bregman_write_ticket(&writer, ticket);
    bregman_close_ticket(&bandit->tickets, ticket);
    bandit->stubs++;
    bandit->rewards_lagged = true;
    if (!writer.target)
        return OUT_OF_MEMORY(error);
    *stub = (bregman_pending_bytes){writer.target, writer.position};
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

/* Files the stub's ticket again. */
static bregman_status read_stub(struct bandit *bandit, bregman_pending_bytes stub,
                                struct ticket **ticket, bregman_error *error) {
    struct archive archive = {.source = stub.bytes, .size = stub.size};
    if (stub.bytes && !bregman_read_ticket(&archive, &bandit->tickets, bandit->names.count,
                                           least_context(bandit), ticket))
        return OUT_OF_MEMORY(error);
    if (*ticket && !archive.damaged && archive.position == archive.size)
        return BREGMAN_OK;
    if (*ticket)
        bregman_close_ticket(&bandit->tickets, *ticket);
    return FAIL(error, BREGMAN_BAD_DATA, "these are not the bytes of a decision of the model's");
}

bregman_status bregman_reward_bytes(bregman_model *model, bregman_pending_bytes stub, double reward,
                                    double low, double high, bregman_error *error) {
    struct bandit *bandit = NULL;
    struct ticket *ticket = NULL;
    TRY(begin(model, &bandit, error));
    TRY(restate(bandit, low, high, &reward, error));
    if (bandit->stubs == 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "these are not the bytes of a decision that the model awaits");
    TRY(read_stub(bandit, stub, &ticket, error));
    if (bandit->policy.rule->rescale) {
        bregman_bandit_stretch(bandit, reward);
        reward = clamped(bandit->plan.range, reward);
    }
    const bregman_status status = bregman_bandit_reward(bandit, ticket, reward, error);
    if (status == BREGMAN_OK)
        bandit->stubs--;
    else
        bregman_close_ticket(&bandit->tickets, ticket);
    return status;
}

bregman_status bregman_revise_bytes(bregman_model *model, bregman_pending_bytes stub, double before,
                                    double after, double low, double high, bregman_error *error) {
    struct bandit *bandit = NULL;
    struct ticket *ticket = NULL;
    TRY(begin(model, &bandit, error));
    if (!bandit->policy.rule->rescale)
        return FAIL(error, BREGMAN_UNSUPPORTED, "only the rules auto and tracking revise a reward");
    TRY(restate(bandit, low, high, &before, error));
    TRY(restate(bandit, low, high, &after, error));
    TRY(read_stub(bandit, stub, &ticket, error));
    bregman_bandit_stretch(bandit, after);
    const struct range range = bandit->plan.range;
    const bregman_status status =
        bregman_bandit_revise(bandit, ticket, clamped(range, before), clamped(range, after), error);
    bregman_close_ticket(&bandit->tickets, ticket);
    return status;
}

bregman_status bregman_reseed(bregman_model *model, size_t seed, size_t stream,
                              bregman_error *error) {
    struct bandit *bandit = NULL;
    TRY(bregman_begin_bandit_call(model, &bandit, error));
    bandit->policy.generator = bregman_seed_generator(seed, stream);
    return BREGMAN_OK;
}
