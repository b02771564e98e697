/* Learning a policy from a log. Each row is first weighed against the policy as it then was, which
 * gives a progressive estimate of its value. */
#include "models/bandit/bandit.h"

#include "table/times.h"

/* A range widens with the log, unless it was declared or the model has made decisions under it. */
static bregman_status check_in_range(const struct bandit *bandit, const bregman_event *event,
                                     bregman_error *error) {
    const struct range range = bregman_bandit_range_for(bandit, event->value);
    const bregman_status status = check_value(range, event->value, error);
    if (status == BREGMAN_OK || isnan(event->value) || bandit->policy.decisions == bandit->logged)
        return status;
    return FAIL(error, status,
                "the %s %.15g lies outside the range %.15g to %.15g, in which the model has made "
                "decisions of its own: scale the log to that range, or learn a new model from it",
                event->is_cost ? "loss" : "reward", event->value, range.low, range.high);
}

/* NaN if the row has no time that can be read. */
static double time_of(const bregman_event *event) {
    struct moment moment;
    const char *rest = event->time ? event->time : "";
    double number;
    if (bregman_read_number(&rest, &number) && !*rest)
        return number;
    return event->time && bregman_read_time(event->time, &moment) ? moment.second + moment.fraction
                                                                  : NAN;
}

/* In a log that is sorted or grouped, each group looks like a change. So only a row that is later
 * than all before it may ring an alarm. */
static bregman_status study_in_time(struct bandit *bandit, const bregman_request *request,
                                    size_t place, const bregman_event *event,
                                    bregman_error *error) {
    const double time = time_of(event);
    bandit->model.is_deaf =
        !(time > bandit->log_time || (event->slot > 0 && time == bandit->log_time));
    const bregman_status status = bregman_bandit_study(bandit, request, place, event, error);
    bandit->model.is_deaf = false;
    if (status == BREGMAN_OK)
        bandit->log_time = fmax(time, bandit->log_time);
    return status;
}

static bregman_status study(struct bandit_job *job, const struct log_row *row, double *chance,
                            bregman_error *error) {
    const bregman_event *event = row->event;
    struct bandit *bandit = job->runs;
    bregman_request request = event->request;
    const size_t known = bandit->names.count;
    size_t place = 0;
    if (request.arm_count == 0)
        TRY(bregman_offer_known(&job->log, bandit, event->arm, &request, error));
    TRY(bregman_find_offered(&request, event->arm, &place, error));
    TRY(bregman_tally_reserve(&job->log.tally, known + request.arm_count, error));
    TRY(bregman_provenance_reserve(&job->provenance, error));
    TRY(at_cell(error, BREGMAN_NOWHERE, event->is_cost ? ROLE_COST : ROLE_REWARD,
                check_in_range(bandit, event, error)));
    TRY(study_in_time(bandit, &request, place, event, error));
    bregman_provenance_add(&job->provenance, event, &row->print,
                           row->print.label_kind == NO_LABEL ? FEW_ROWS_KEPT : MANY_ROWS_KEPT);

    /* Until enough arms are known, the policy's last slot stands for those that it cannot fill. */
    const size_t last = bandit->policy.slots - 1;
    double *chances = chances_in(bandit, event->slot < last ? event->slot : last);
    /* Before this row the policy could not have chosen an arm that only this row reveals. */
    if (event->request.arm_count == 0 && place == known) {
        const double others = 1 - chances[place];
        for (size_t i = 0; i < known; i++)
            chances[i] = others > 0 ? chances[i] / others : 0;
        chances[place] = 0;
    }
    *chance = chances[place];
    struct observation seen = bregman_observation_of(event);
    seen.offer = bandit->offer;
    seen.chances = chances;
    seen.place = place;
    bregman_tally_add(&job->log.tally, &seen);
    return BREGMAN_OK;
}

bregman_status bregman_bandit_learn_event(bregman_model *model, const struct log_row *row,
                                          double *chance, bregman_error *error) {
    struct bandit_job *job = model->state;
    if (job->run_count > 1)
        return FAIL(error, BREGMAN_UNSUPPORTED, "--runs is for tables, not logs: leave it out");
    const bool directed = job->directed, losses = job->runs->plan.range.losses;
    TRY(bregman_bandit_direct(job, row->event->is_cost, error));
    const bregman_status status = row->is_known ? BREGMAN_OK : study(job, row, chance, error);
    if (status != BREGMAN_OK) {
        job->directed = directed;
        job->runs->plan.range.losses = losses;
    }
    return status;
}
