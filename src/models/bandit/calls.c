/* The typed calls of <bregman/bandit.h> that make decisions and take rewards. */
#include "models/bandit/bandit.h"

bregman_status bregman_begin_bandit_call(bregman_model *model, struct bandit **bandit,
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
                                  struct label label, bool true_chances, struct decision **decision,
                                  bregman_error *error) {
    struct bandit *bandit = job->runs;
    TRY(bregman_provenance_reserve(&job->provenance, error));
    TRY(bregman_bandit_decide(bandit, request, true_chances, decision, error));
    const size_t arm = (*decision)->draw.arm;
    bregman_event event = {.request = *request,
                           .arm = arm_name(bandit, arm),
                           .probability = bandit->probabilities[place_in(bandit->offer, arm)],
                           .value = NAN};
    event.request.id = label.id;
    struct fingerprint print = bregman_fingerprint(&event);
    print.label_kind = label.is_made ? OTHER_LABEL : print.label_kind;
    bregman_provenance_add(&job->provenance, &event, &print, FEW_ROWS_KEPT);
    return BREGMAN_OK;
}

bregman_status bregman_decide(bregman_model *model, const bregman_request *request,
                              bregman_choice *choice, bregman_error *error) {
    struct bandit *bandit = NULL;
    TRY(bregman_begin_bandit_call(model, &bandit, error));
    bregman_request named = *request;
    char made[MADE_ID_SIZE];
    if (!request->id) {
        size_t number = bandit->policy.decisions;
        do /* the caller may have used it */
            bregman_make_id(bandit, ++number, made);
        while (bregman_find_decision(&bandit->pending, made));
        named.id = made;
    } else if (bregman_find_decision(&bandit->pending, request->id)) {
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the id '%.100s' belongs to a decision that is still open: use another",
                    request->id);
    }
    struct decision *decision = NULL;
    TRY(bregman_job_decide(model->state, &named, (struct label){named.id, !request->id}, true,
                           &decision, error));
    const size_t index = place_in(bandit->offer, decision->draw.arm);
    if (choice)
        *choice = (bregman_choice){decision->id, arm_name(bandit, decision->draw.arm), index,
                                   bandit->probabilities[index], bandit->probabilities};
    return BREGMAN_OK;
}

static bregman_status find_open(struct bandit *bandit, const char *id, struct decision **decision,
                                bregman_error *error) {
    *decision = bregman_find_decision(&bandit->pending, id);
    if (*decision)
        return BREGMAN_OK;
    return FAIL(error, BREGMAN_BAD_DATA,
                "no decision with the id '%.100s' is open: it is unknown, rewarded or expired",
                id ? id : "");
}

bregman_status bregman_reward(bregman_model *model, const char *id, double reward,
                              bregman_error *error) {
    struct bandit *bandit = NULL;
    struct decision *decision = NULL;
    TRY(bregman_begin_bandit_call(model, &bandit, error));
    TRY(find_open(bandit, id, &decision, error));
    if (!isnan(decision->held))
        return FAIL(error, BREGMAN_BAD_DATA, "the decision '%.100s' already has its reward", id);
    return bregman_bandit_reward(bandit, decision, reward, error);
}

bregman_status bregman_expire(bregman_model *model, const char *id, bregman_error *error) {
    struct bandit *bandit = NULL;
    struct decision *decision = NULL;
    TRY(bregman_begin_bandit_call(model, &bandit, error));
    TRY(find_open(bandit, id, &decision, error));
    return bregman_bandit_expire(bandit, decision, error);
}

bool bregman_is_awaited(const bregman_model *model, const char *id) {
    if (model->job != &bregman_bandit_job)
        return false;
    const struct bandit_job *job = model->state;
    const struct decision *decision = bregman_find_decision(&job->runs->pending, id);
    return decision && isnan(decision->held);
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
