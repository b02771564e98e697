/* The typed calls of `combine`, for one series. */
#include "base/error.h"
#include "base/text.h"
#include "models/combine/combine.h"

enum { NUMBERS_BETWEEN_REPORTS = 1 << 16 };

static bregman_status read_moment(struct combine *combine, const char *time, struct moment *moment,
                                  bregman_error *error) {
    const bool is_number = !bregman_read_time(time, moment);
    const char *rest = time;
    if (is_number) {
        *moment = (struct moment){0};
        if (!bregman_read_number(&rest, &moment->second) || *rest)
            return FAIL(error, BREGMAN_BAD_DATA,
                        "'%.80s' is neither a time in ISO 8601 nor a number", time);
        moment->second += 0.0; /* −0 is 0 */
    }
    return bregman_check_time_kind(combine, is_number ? TIMES_ARE_NUMBERS : TIMES_ARE_DATES, error);
}

static bregman_status begin_row(bregman_model *model, const char *time, struct combiner_row *row,
                                bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_combine_job, error));
    struct combine *combine = model->state;
    const struct combiner_plan *plan = &combine->combiner.plan;
    if (plan->has_origins || plan->has_series || plan->has_quantiles ||
        has_role(combine, ROLE_MODEL))
        return FAIL(error, BREGMAN_UNSUPPORTED,
                    "origins, series and quantiles need tables: use bregman_combine");
    const bool names_time = time && !model->schema.is_set[ROLE_TIME];
    const char *names[MOST_ROLES] = {[ROLE_TIME] = names_time ? "time" : NULL};
    if (!combine->settled)
        TRY(bregman_settle_roles(model, names, error));
    if (plan->timed != (time != NULL))
        return FAIL(error, BREGMAN_BAD_DATA, "this model's rows have %s",
                    plan->timed ? "times, so each needs one" : "no times");
    *row = (struct combiner_row){.quantile = plan->mixer.loss.quantile, .outcome = NAN};
    if (time)
        TRY(read_moment(combine, time, &row->time, error));
    row->origin = row->time;
    combine->combiner.file++; /* a time that comes again is the same row */
    return BREGMAN_OK;
}

static bregman_status enter_names(bregman_model *model, size_t experts, const char *const *names,
                                  struct combiner_row *row, bregman_error *error) {
    const struct combine *combine = model->state;
    size_t *numbers = bregman_allocate(&model->passing, experts, sizeof *numbers);
    bool *taken = bregman_allocate(&model->passing, combine->combiner.names.count + experts, 1);
    if (!numbers || !taken)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < experts; i++) {
        const char *name = names ? names[i] : bregman_format(&model->passing, "x%zu", i + 1);
        numbers[i] = name ? bregman_enter_expert(model, name) : BREGMAN_NOWHERE;
        if (numbers[i] == BREGMAN_NOWHERE)
            return OUT_OF_MEMORY(error);
        if (taken[numbers[i]])
            return at_cell(error, BREGMAN_NOWHERE, i,
                           FAIL(error, BREGMAN_BAD_DATA, "two experts are named '%.100s'", name));
        taken[numbers[i]] = true;
    }
    row->count = experts;
    row->names = numbers;
    return BREGMAN_OK;
}

static bregman_status play(struct combiner *combiner, const struct combiner_row *row,
                           double *combined, bregman_error *error) {
    const struct extent extent = combiner->plan.mixer.kernels->extent(row->count, row->values);
    for (size_t i = 0;
         (combiner->plan.probabilities || !isfinite(extent.squares)) && i < row->count; i++)
        TRY(at_cell(error, 0, i, bregman_check_value(combiner, row->values[i], false, error)));
    TRY(bregman_check_value(combiner, row->outcome, true, error));
    struct pending_row *pending = NULL;
    TRY(bregman_take_row(combiner, row, &pending, NULL, error));
    TRY(bregman_finish_rows(combiner, &pending, 1, error));
    if (combined)
        *combined = pending ? pending->published : NAN;
    return BREGMAN_OK;
}

bregman_status bregman_forecast(bregman_model *model, const char *time, size_t experts,
                                const char *const *names, const double *forecasts, double *combined,
                                bregman_error *error) {
    struct combiner_row row;
    TRY(begin_row(model, time, &row, error));
    TRY(enter_names(model, experts, names, &row, error));
    struct combine *combine = model->state;
    const size_t blank = combine->combiner.tally.blank;
    if (time && combine->combiner.times > 0)
        TRY(bregman_check_rounds(combine, &combine->combiner.now, &row.time, error));
    if (combine->time_kind == TIMES_ARE_DATES) {
        struct date_watch watch = bregman_start_watch(&combine->combiner.clock);
        bregman_watch_date(&watch, row.time.second, 0);
        TRY(bregman_check_far_dates(&watch, error));
    }
    row.values = forecasts;
    TRY(play(&combine->combiner, &row, combined, error));
    combine->last_was_blank = combine->combiner.tally.blank > blank;
    return BREGMAN_OK;
}

/* The row of that time or, if rows have none, the last; or NULL. */
static struct pending_row *find_row(const struct combiner *combiner, const struct moment *time) {
    const bool timed = combiner->plan.timed;
    const double when[] = {timed ? time->second : (double)combiner->serial - 1, time->fraction};
    const struct row_key key = {{timed ? when[0] : 0, when[1]}, {when[0], when[1]}, 0, 0};
    return bregman_pending_for(&combiner->pending_rows, &key, 0);
}

bregman_status bregman_interval(bregman_model *model, const char *time, double *lower,
                                double *upper, bregman_error *error) {
    struct combiner_row row;
    TRY(begin_row(model, time, &row, error));
    const struct combine *combine = model->state;
    const struct pending_row *pending = find_row(&combine->combiner, &row.time);
    if (combine->combiner.plan.coverage == 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "intervals need --interval, such as 0.9");
    if (!pending && (time || !combine->last_was_blank))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "that row was never forecast, or is no longer remembered: ask for its interval "
                    "after its forecast");
    const struct pair interval =
        pending ? bregman_interval_of(&combine->combiner, pending) : (struct pair){NAN, NAN};
    if (lower)
        *lower = interval.first;
    if (upper)
        *upper = interval.second;
    return BREGMAN_OK;
}

bregman_status bregman_observe(bregman_model *model, const char *time, double outcome,
                               bregman_error *error) {
    struct combiner_row row;
    TRY(begin_row(model, time, &row, error));
    struct combine *combine = model->state;
    struct combiner *combiner = &combine->combiner;
    struct pending_row *pending = find_row(combiner, &row.time);
    TRY(bregman_check_value(combiner, outcome, true, error));
    if (!time && combine->last_was_blank)
        return BREGMAN_OK;
    if (!pending || (!time && !isnan(pending->outcome)))
        return FAIL(error, BREGMAN_BAD_DATA,
                    "no row is waiting for that outcome: it was never forecast, was given up after "
                    "--wait, or has had one, "
                    "which only a row with a time can revise, within --remember rounds");
    TRY(bregman_take_outcome(combiner, pending, outcome, error));
    return bregman_finish_rows(combiner, &pending, 1, error);
}

bregman_status bregman_combine_rows(bregman_model *model, size_t rows, size_t experts,
                                    const char *const *names, const double *forecasts,
                                    const double *outcomes, double *combined,
                                    bregman_error *error) {
    struct combiner_row row;
    TRY(begin_row(model, NULL, &row, error));
    TRY(enter_names(model, experts, names, &row, error));
    struct combine *combine = model->state;
    for (size_t t = 0, reported = 0; t < rows;) {
        if ((t - reported) * experts >= NUMBERS_BETWEEN_REPORTS)
            TRY(at_row(error, t, bregman_report_progress(model, reported = t, rows, error)));
        const size_t blank = combine->combiner.tally.blank;
        double *result = combined ? combined + t : NULL;
        size_t played = 0;
        row.values = forecasts + t * experts;
        row.outcome = outcomes ? outcomes[t] : NAN;
        if (outcomes)
            TRY(at_row(error, t,
                       bregman_stream_rows(&combine->combiner, &row, rows - t - 1, outcomes + t,
                                           result, &played, error)));
        if (played == 0)
            TRY(at_row(error, t, play(&combine->combiner, &row, result, error)));
        combine->last_was_blank = combine->combiner.tally.blank > blank;
        t += played > 0 ? played : 1;
    }
    return BREGMAN_OK;
}
