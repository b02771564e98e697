/* Making and ending a bandit, and taking in the arms and features of a request. */
#include "models/bandit/agent.h"

bregman_status bregman_bandit_open(struct bandit *bandit, const struct bandit_plan *plan,
                                   bregman_error *error) {
    const struct bandit_rule *rule = plan->rule;
    *bandit = (struct bandit){
        .plan = *plan, .log_time = -INFINITY, .model = bregman_new_reward_model(plan->kernels)};
    bandit->model.encoder.keeps_case = plan->keeps_case;
    bandit->policy = (struct policy){.rule = rule,
                                     .state = bregman_allocate(&bandit->arena, rule->state_size, 1),
                                     .step = plan->step,
                                     .slots = 1,
                                     .kernels = plan->kernels,
                                     .generator = bregman_seed_generator(plan->seed, plan->run)};
    if (!bandit->policy.state)
        return OUT_OF_MEMORY(error);
    /* Finds a bad step before any arm has come, so that bad usage is not blamed on a file. */
    return rule->admit ? rule->admit(&bandit->policy, 2, error) : BREGMAN_OK;
}

void bregman_bandit_close(struct bandit *bandit) {
    if (bandit->policy.state && bandit->policy.rule->close)
        bandit->policy.rule->close(&bandit->policy);
    bregman_close_model(&bandit->model);
    bregman_close_seating(&bandit->seating);
    bregman_free_decisions(&bandit->pending);
    bregman_arena_clear(&bandit->arrays);
    bregman_arena_clear(&bandit->arena);
}

static bool double_room(struct bandit *bandit, size_t count) {
    struct policy *policy = &bandit->policy;
    const size_t room = count > 2 * bandit->room ? count : 2 * bandit->room;
    struct arena arrays = {0};
    struct arm_record *records = bregman_allocate(&arrays, room, sizeof *records);
    struct standing *standings = bregman_allocate(&arrays, room, sizeof *standings);
    size_t *offered = bregman_allocate(&arrays, room, sizeof *offered);
    double *vectors[SCRATCH_VECTORS + 1];
    for (size_t i = 0; i <= SCRATCH_VECTORS; i++)
        vectors[i] = new_vector(&arrays, room);
    if (arrays.failed) {
        bregman_arena_clear(&arrays);
        return false;
    }
    for (size_t arm = 0; arm < policy->arm_count; arm++) {
        records[arm] = bandit->arms[arm];
        standings[arm] = policy->arms[arm];
    }
    bregman_arena_clear(&bandit->arrays);
    bandit->arrays = arrays;
    bandit->room = room;
    bandit->arms = records;
    bandit->offer = (struct offer){0, offered};
    bandit->probabilities = vectors[SCRATCH_VECTORS];
    policy->arms = standings;
    memcpy(policy->scratch, vectors, sizeof policy->scratch);
    return true;
}

bregman_status bregman_bandit_make_room(struct bandit *bandit, size_t count, bregman_error *error) {
    struct policy *policy = &bandit->policy;
    if (count <= policy->arm_count)
        return BREGMAN_OK;
    if (count > MOST_ARMS)
        return FAIL(error, BREGMAN_BAD_DATA, "a bandit can have at most %d arms in its life",
                    MOST_ARMS);
    if (count > bandit->room && !double_room(bandit, count))
        return OUT_OF_MEMORY(error);
    if (policy->rule->admit)
        TRY(policy->rule->admit(policy, count, error));
    policy->arm_count = count;
    bandit->offers_varied |= policy->decisions > 0;
    return BREGMAN_OK;
}

static bool repeats_last_offer(const struct bandit *bandit, const bregman_request *request) {
    bool same = request->arm_count == bandit->offer.count;
    for (size_t i = 0; same && i < request->arm_count; i++) {
        const char *name = request->arms[i].name, *last = arm_name(bandit, bandit->offer.arms[i]);
        same = name == last || (name && strcmp(name, last) == 0);
    }
    return same;
}

bregman_status bregman_bandit_take_offer(struct bandit *bandit, const bregman_request *request,
                                         bregman_error *error) {
    if (request->arm_count == 0 || request->arm_count > MOST_ARMS || !request->arms)
        return FAIL(error, BREGMAN_BAD_DATA, "a round must offer between 1 and %d arms", MOST_ARMS);
    if (repeats_last_offer(bandit, request))
        return BREGMAN_OK;
    struct arm_index *index = &bandit->arm_index;
    TRY(bregman_index_arms(index, &bandit->names, request, &bandit->arena, error));
    TRY(bregman_bandit_make_room(bandit, index->total, error));
    if (!bregman_enter_newcomers(index, &bandit->names, request, &bandit->arena))
        return OUT_OF_MEMORY(error);
    memcpy(bandit->offer.arms, index->numbers, request->arm_count * sizeof *index->numbers);
    bandit->offer.count = request->arm_count;
    return BREGMAN_OK;
}

bregman_status bregman_find_offered(const bregman_request *request, const char *arm, size_t *place,
                                    bregman_error *error) {
    for (*place = 0; request->arms && *place < request->arm_count; ++*place)
        if (request->arms[*place].name && strcmp(request->arms[*place].name, arm) == 0)
            return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_DATA, "the arm '%.100s' is not among those offered", arm);
}

bool bregman_fold_arms(const struct bandit *bandit, struct names *names, struct arena *arena) {
    const char **written = bregman_allocate(arena, bandit->names.count, sizeof *written);
    for (size_t arm = 0; written && arm < bandit->names.count; arm++)
        written[arm] = arm_name(bandit, arm);
    return written && bregman_names_init(names, written, bandit->names.count, arena);
}

/* ---- Features ---- */

enum { MOST_CROSSES = 100000000 };

/* No size is above the sum of all, and four sums need not wait for each other. */
static double total_size(const bregman_feature *features, size_t count) {
    double sums[4] = {0};
    for (; count >= 4; count -= 4)
        for (size_t i = 0; i < 4; i++)
            sums[i] += fabs(features++->value);
    while (count-- > 0)
        sums[0] += fabs(features++->value);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static bregman_status check_list(const bregman_feature *features, size_t count,
                                 bregman_error *error) {
    if (count > 0 && !features)
        return FAIL(error, BREGMAN_BAD_DATA, "features are counted, but not given");
    size_t i = total_size(features, count) <= LARGEST_VALUE ? count : 0;
    while (i < count && !(fabs(features[i].value) > LARGEST_VALUE))
        i++;
    if (i == count)
        return BREGMAN_OK;
    const char *name = is_numeric_column(&features[i]) ? features[i].space : features[i].name;
    return FAIL(error, BREGMAN_BAD_DATA,
                "the value %g of '%.80s' is beyond the limit of %g: scale it down",
                features[i].value, name ? name : "", LARGEST_VALUE);
}

bregman_status bregman_check_features(const bregman_request *request, bregman_error *error) {
    size_t arm_terms = 0;
    TRY(check_list(request->context, request->feature_count, error));
    for (size_t i = 0; request->arms && i < request->arm_count; i++) {
        if (request->arms[i].feature_count > 0)
            TRY(check_list(request->arms[i].features, request->arms[i].feature_count, error));
        arm_terms += 1 + request->arms[i].feature_count;
    }
    if ((double)arm_terms * (double)request->feature_count > MOST_CROSSES)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the context's features times the arms' come to more than %d: send fewer",
                    MOST_CROSSES);
    return BREGMAN_OK;
}
