/* The typed calls that make decisions and take rewards. */
#include "models/bandit/bandit.h"

#include <bregman/host.h>

/* Starts a typed call, which goes to the one run. */
static bregman_status begin_call(bregman_model *model, struct bandit **bandit,
                                 bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_bandit_job, error));
    const struct bandit_job *job = model->state;
    *bandit = job->runs;
    if (job->run_count > 1)
        return FAIL(error, BREGMAN_UNSUPPORTED, "--runs is for tables: leave it out");
    return BREGMAN_OK;
}

void bregman_make_id(const struct bandit *bandit, size_t number, char id[MADE_ID_SIZE]) {
    if (bandit->plan.seed != 0) {
        *id++ = 's';
        id = bregman_append_digits(id, bandit->plan.seed);
        *id++ = '-';
    }
    *bregman_append_digits(id, number) = '\0';
}

bregman_status bregman_job_decide(struct bandit_job *job, const bregman_request *request,
                                  bregman_layout layout, struct label label, bool true_chances,
                                  struct decision **decision, bregman_error *error) {
    struct bandit *bandit = job->runs;
    TRY(bregman_provenance_reserve(&job->provenance, error));
    TRY(bregman_bandit_decide(bandit, request, layout, true_chances, decision, error));
    for (const struct decision *at = *decision; at; at = at->link.newer) {
        const size_t arm = at->draw.arm, slot = at->draw.seat.slot;
        bregman_event event = {.request = *request,
                               .arm = arm_name(bandit, arm),
                               .probability =
                                   chances_in(bandit, slot)[place_in(bandit->offer, arm)],
                               .value = NAN,
                               .slot = slot};
        event.request.id = label.id;
        struct fingerprint print = bregman_fingerprint(&event, bandit->plan.keeps_case);
        print.label_kind = label.is_made ? OTHER_LABEL : print.label_kind;
        bregman_provenance_add(&job->provenance, &event, &print, FEW_ROWS_KEPT);
    }
    return BREGMAN_OK;
}

/* `choices` has room for each slot, or is NULL. */
static void tell_choices(const struct bandit *bandit, const char *id, const struct decision *first,
                         bregman_choice *choices) {
    for (const struct decision *at = first; choices && at; at = at->link.newer) {
        const size_t index = place_in(bandit->offer, at->draw.arm);
        const double *chances = chances_in(bandit, at->draw.seat.slot);
        *choices++ =
            (bregman_choice){id, arm_name(bandit, at->draw.arm), index, chances[index], chances};
    }
}

static bregman_status decide(bregman_model *model, const bregman_request *request,
                             bregman_layout layout, bregman_choice *choices, bregman_error *error) {
    struct bandit *bandit = ((struct bandit_job *)model->state)->runs;
    bregman_request named = *request;
    char made[MADE_ID_SIZE];
    if (!request->id) {
        size_t number = rounds_of(bandit);
        do /* the caller may have used it */
            bregman_make_id(bandit, ++number, made);
        while (bregman_find_decision(&bandit->pending, made, BREGMAN_NOWHERE));
        named.id = made;
    } else if (bregman_find_decision(&bandit->pending, request->id, BREGMAN_NOWHERE)) {
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the id '%.100s' belongs to a decision that is still open: use another",
                    request->id);
    }
    struct decision *first = NULL;
    TRY(bregman_job_decide(model->state, &named, layout, (struct label){named.id, !request->id},
                           true, &first, error));
    tell_choices(bandit, first->id, first, choices);
    return BREGMAN_OK;
}

bregman_status bregman_decide(bregman_model *model, const bregman_request *request,
                              bregman_choice *choice, bregman_error *error) {
    TRY(begin_call(model, &(struct bandit *){NULL}, error));
    if (((struct bandit_job *)model->state)->log.slots > 1)
        return FAIL(error, BREGMAN_UNSUPPORTED,
                    "--slots is for tables: give each decision its own number of slots");
    return decide(model, request, ONE_SLOT, choice, error);
}

/* Room for what is told of each slot. A number of slots that is too large is refused later. */
static void *for_each_slot(bregman_model *model, bregman_layout layout, size_t size) {
    return bregman_allocate(&model->passing, layout.slots <= BREGMAN_MOST_SLOTS ? layout.slots : 0,
                            size);
}

bregman_status bregman_decide_slate(bregman_model *model, const bregman_request *request,
                                    bregman_layout layout, bregman_slate *slate,
                                    bregman_error *error) {
    struct bandit *bandit = NULL;
    TRY(begin_call(model, &bandit, error));
    bregman_choice *choices = for_each_slot(model, layout, sizeof *choices);
    if (!choices)
        return OUT_OF_MEMORY(error);
    TRY(decide(model, request, layout, choices, error));
    if (slate)
        *slate = (bregman_slate){bandit->policy.slots, choices};
    return BREGMAN_OK;
}

static bregman_status find_open(bregman_model *model, const char *id, size_t slot,
                                struct bandit **bandit, struct decision **decision,
                                bregman_error *error) {
    TRY(begin_call(model, bandit, error));
    if ((*decision = bregman_find_decision(&(*bandit)->pending, id, slot)))
        return BREGMAN_OK;
    const struct decision *other = bregman_find_decision(&(*bandit)->pending, id, BREGMAN_NOWHERE);
    if (!other)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "no decision with the id '%.100s' is open: it is unknown, rewarded or expired",
                    id ? id : "");
    if (slot < other->draw.seat.slots)
        return FAIL(error, BREGMAN_BAD_DATA, "slot %zu of '%.100s' already has its reward", slot,
                    id);
    return FAIL(error, BREGMAN_BAD_DATA, "the last slot of '%.100s' is %zu, as they count from 0",
                id, other->draw.seat.slots - 1);
}

static bregman_status reward_once(struct bandit *bandit, struct decision *decision, double reward,
                                  bregman_error *error) {
    if (!isnan(decision->held))
        return FAIL(error, BREGMAN_BAD_DATA, "the decision '%.100s' already has its reward",
                    decision->id);
    return bregman_bandit_reward(bandit, decision, reward, error);
}

bregman_status bregman_reward(bregman_model *model, const char *id, double reward,
                              bregman_error *error) {
    struct bandit *bandit = NULL;
    struct decision *decision = NULL;
    TRY(find_open(model, id, BREGMAN_NOWHERE, &bandit, &decision, error));
    if (decision->draw.seat.slots > 1)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the decision '%.100s' is a slate: say which slot earned the reward", id);
    return reward_once(bandit, decision, reward, error);
}

bregman_status bregman_reward_slot(bregman_model *model, const char *id, size_t slot, double reward,
                                   bregman_error *error) {
    struct bandit *bandit = NULL;
    struct decision *decision = NULL;
    TRY(find_open(model, id, slot < BREGMAN_MOST_SLOTS ? slot : BREGMAN_MOST_SLOTS, &bandit,
                  &decision, error));
    return reward_once(bandit, decision, reward, error);
}

bregman_status bregman_expire(bregman_model *model, const char *id, bregman_error *error) {
    struct bandit *bandit = NULL;
    struct decision *decision = NULL;
    TRY(find_open(model, id, BREGMAN_NOWHERE, &bandit, &decision, error));
    const size_t slots = decision->draw.seat.slots;
    char *own =
        slots > 1 ? bregman_copy_text(&model->passing, id) : NULL; /* a slot may hold `id` */
    if (slots == 1)
        return bregman_bandit_expire(bandit, decision, error);
    for (size_t slot = 0; own && slot < slots; slot++)
        if ((decision = bregman_find_decision(&bandit->pending, own, slot)))
            TRY(bregman_bandit_expire(bandit, decision, error));
    return own ? BREGMAN_OK : OUT_OF_MEMORY(error);
}

bool bregman_is_awaited(const bregman_model *model, const char *id) {
    if (model->job != &bregman_bandit_job)
        return false;
    const struct bandit_job *job = model->state;
    const struct decision *decision =
        bregman_find_decision(&job->runs->pending, id, BREGMAN_NOWHERE);
    return decision && isnan(decision->held);
}

size_t bregman_alarms(const bregman_model *model) {
    const struct bandit_job *job = model->state;
    return model->job == &bregman_bandit_job ? alarms_of(job->runs) : 0;
}

bool bregman_hears_at_close(const bregman_model *model) {
    const struct bandit_job *job = model->state;
    return model->job == &bregman_bandit_job && hears_in_order(job->runs);
}

bregman_status bregman_regret_limit(bregman_model *model, bregman_figure *limit,
                                    bregman_error *error) {
    bregman_figure found;
    TRY(bregman_begin_call(model, &bregman_bandit_job, error));
    TRY(bregman_bandit_job_limit(model, &found, error));
    if (limit)
        *limit = found;
    return BREGMAN_OK;
}

bregman_status bregman_reseed(bregman_model *model, size_t seed, size_t stream,
                              bregman_error *error) {
    struct bandit *bandit = NULL;
    TRY(begin_call(model, &bandit, error));
    bandit->policy.generator = bregman_seed_generator(seed, stream);
    return BREGMAN_OK;
}

/* ---- Decisions that the caller keeps: each leaves as bytes, and comes back with its reward ----
 */

static bregman_status check_floors(const double *floors, size_t count, bregman_error *error) {
    double sum = 0;
    for (size_t i = 0; floors && i < count; i++)
        sum += floors[i] >= 0 ? floors[i] : INFINITY;
    return sum < 1 ? BREGMAN_OK
                   : FAIL(error, BREGMAN_BAD_DATA,
                          "floors must not be negative, and must add up to less than 1");
}

static bregman_status begin_with_bytes(bregman_model *model, struct bandit **bandit,
                                       bregman_error *error) {
    TRY(begin_call(model, bandit, error));
    if ((*bandit)->plan.window != BREGMAN_NOWHERE || (*bandit)->policy.rule->true_chances)
        return FAIL(error, BREGMAN_UNSUPPORTED,
                    "a model with --window, --delay or --rule thompson cannot give out its "
                    "decisions as bytes");
    return BREGMAN_OK;
}

/* `choices` and `bytes` have room for each slot. */
static bregman_status hand_out(bregman_model *model, const bregman_request *request,
                               bregman_layout layout, const double *floors, bregman_choice *choices,
                               bregman_pending_bytes *bytes, bregman_error *error) {
    struct bandit *bandit = ((struct bandit_job *)model->state)->runs;
    struct decision *next = NULL;
    TRY(check_floors(floors, request->arm_count, error));
    bregman_request nameless = *request;
    nameless.id = NULL;
    bandit->floors = floors;
    const bregman_status status = bregman_job_decide(
        model->state, &nameless, layout, (struct label){request->id, false}, true, &next, error);
    bandit->floors = NULL;
    TRY(status);

    tell_choices(bandit, request->id, next, choices);
    while (next) {
        struct decision *decision = next;
        next = decision->link.newer;
        struct archive counter = {0};
        bregman_archive_decision(&counter, NULL, &decision, BREGMAN_NOWHERE, 0);
        struct archive writer = {.target = bregman_allocate(&model->passing, counter.position, 1)};
        bregman_archive_decision(&writer, NULL, &decision, BREGMAN_NOWHERE, 0);
        bregman_close_decision(&bandit->pending, decision);
        bandit->handed_out++;
        *bytes++ = (bregman_pending_bytes){writer.target, writer.position};
    }
    bandit->rewards_lagged = true;
    return model->passing.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

bregman_status bregman_decide_to_bytes(bregman_model *model, const bregman_request *request,
                                       const double *floors, bregman_choice *choice,
                                       bregman_pending_bytes *bytes, bregman_error *error) {
    TRY(begin_with_bytes(model, &(struct bandit *){NULL}, error));
    return hand_out(model, request, ONE_SLOT, floors, choice, bytes, error);
}

bregman_status bregman_decide_slate_to_bytes(bregman_model *model, const bregman_request *request,
                                             bregman_layout layout, const double *floors,
                                             bregman_slate *slate,
                                             const bregman_pending_bytes **pending,
                                             bregman_error *error) {
    struct bandit *bandit = NULL;
    TRY(begin_with_bytes(model, &bandit, error));
    bregman_choice *choices = for_each_slot(model, layout, sizeof *choices);
    bregman_pending_bytes *bytes = for_each_slot(model, layout, sizeof *bytes);
    if (!choices || !bytes)
        return OUT_OF_MEMORY(error);
    TRY(hand_out(model, request, layout, floors, choices, bytes, error));
    if (slate)
        *slate = (bregman_slate){bandit->policy.slots, choices};
    *pending = bytes;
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
    if (bytes.bytes && !bregman_archive_decision(&archive, &bandit->pending, decision,
                                                 bandit->names.count, least_context(bandit)))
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
    TRY(begin_with_bytes(model, &bandit, error));
    TRY(restate(bandit, low, high, &reward, error));
    if (bandit->handed_out == 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "these are not the bytes of a decision that the model awaits");
    TRY(read_bytes(bandit, bytes, &decision, error));
    if (bandit->policy.rule->rescale) {
        bregman_bandit_stretch(bandit, reward);
        reward = clamped(bandit->plan.range, reward);
    }
    const bregman_status status = bregman_bandit_hear(bandit, decision, reward, error);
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
    TRY(begin_with_bytes(model, &bandit, error));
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
