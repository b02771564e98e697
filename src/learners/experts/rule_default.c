/* The default rule, which needs no tuning because it tries the choices side by side.
 *
 *     0  a filter sets wild forecasts aside                                outlier_filter.h
 *     1  base learners mix the experts, in two ways and several memories   base_learners.h
 *     2  AdaHedge blends their forecasts, which are the candidates
 *     3  the safeguard: AdaHedge on that blend and the experts, each with a tiny prior
 *
 * Stage 3 hardly moves the forecast while the blend does well, and it alone gives the guarantee. */
#include "core/certificate.h"
#include "learners/experts/base_learners.h"
#include "learners/experts/outlier_filter.h"
#include "learners/online/adahedge.h"

#include <stdlib.h>

/* Least squares costs K² or more a row, and gains little from so many. */
enum { MOST_FITTED_ON_A_ROW = 100, MOST_FITTED = 500 };
static const double EXPERT_PRIOR = 1e-5;    /* the blend's is 1; neither depends on K */
static const double LOCAL_NUMBERS = 0x1p28; /* that all local learners may hold: 2 GiB */

enum { PADDED_CANDIDATES = 16 };

struct stack {
    bool stopped_fitting;
    size_t updates;
    struct outlier_filter *filters;         /* by series */
    struct base_learners *shared, **locals; /* by place; NULL where there is none */
    size_t filter_count, filter_room, local_count, local_room;
    double local_numbers;

    struct hedge blender, safeguard; /* stages 2 and 3 */
    double blender_regrets[PADDED_CANDIDATES];
    double *safeguard_regrets; /* the blend's, then the experts' */

    struct active_set solver;
    double *weighed, *extended, *mixed;
    double shares[PADDED_CANDIDATES], short_vectors[2][PADDED_CANDIDATES], *short_spare[2];
    struct forecast **sorted; /* an update's rows */
    size_t sorted_room;
};

static bool grow(struct mixer *mixer, size_t experts, size_t room) {
    struct stack *stack = mixer->state;
    stack->stopped_fitting = stack->stopped_fitting || experts > MOST_FITTED;
    for (size_t i = 0; i < 2; i++)
        stack->short_spare[i] = stack->short_vectors[i];
    return widen_vector(mixer, &stack->safeguard_regrets, room) &&
           widen_vector(mixer, &stack->weighed, room) &&
           widen_vector(mixer, &stack->extended, room) &&
           widen_vector(mixer, &stack->mixed, room) &&
           (stack->stopped_fitting ||
            bregman_reserve_active_set(&stack->solver, room, mixer->arena));
}

static bool reserve_lists(struct mixer *mixer, size_t series, size_t places) {
    struct stack *stack = mixer->state;
    if (!bregman_grow(mixer->arena, &stack->filters, &stack->filter_room, series,
                      sizeof *stack->filters) ||
        !bregman_grow(mixer->arena, &stack->locals, &stack->local_room, places, sizeof(void *)))
        return false;
    stack->filter_count = series > stack->filter_count ? series : stack->filter_count;
    stack->local_count = places > stack->local_count ? places : stack->local_count;
    return true;
}

static bool reserve_learners(struct mixer *mixer, struct base_learners **base, bool local) {
    const struct stack *stack = mixer->state;
    return bregman_base_reserve(base, mixer->experts, mixer->room, local, !stack->stopped_fitting,
                                mixer->arena);
}

/* Makes room for all that the row touches. A place beyond the limit on memory gets no learners. */
static bool reserve_for(struct mixer *mixer, const struct forecast *row) {
    struct stack *stack = mixer->state;
    const bool placed = row->place != BREGMAN_NOWHERE;
    if (!reserve_lists(mixer, row->series + 1, placed ? row->place + 1 : 0) ||
        !reserve_learners(mixer, &stack->shared, false))
        return false;
    if (!placed || (!stack->locals[row->place] && stack->local_numbers > LOCAL_NUMBERS))
        return true;
    const double experts = (double)mixer->experts + 8; /* with their padding */
    if (!stack->locals[row->place])
        stack->local_numbers += LOCAL_MEMORIES * experts * (stack->stopped_fitting ? 2 : experts);
    return reserve_learners(mixer, &stack->locals[row->place], true);
}

static struct base_learners *local_learners(const struct stack *stack, const struct forecast *row) {
    return row->place == BREGMAN_NOWHERE ? NULL : stack->locals[row->place];
}

/* A round usually visits the places in the order of their numbers. */
static void expect_next_place(const struct stack *stack, const struct forecast *row) {
    if (row->place == BREGMAN_NOWHERE || row->place + 2 >= stack->local_count)
        return;
    __builtin_prefetch(stack->locals[row->place + 2]);
    if (stack->locals[row->place + 1])
        bregman_base_expect(stack->locals[row->place + 1]);
}

static struct hedge_inputs blender_inputs(struct mixer *mixer, const double *present) {
    struct stack *stack = mixer->state;
    return (struct hedge_inputs){CANDIDATES, stack->blender_regrets, present,
                                 0,          stack->short_spare,     mixer->plan.kernels};
}

static struct hedge_inputs safeguard_inputs(struct mixer *mixer, double blend, const double *x) {
    struct stack *stack = mixer->state;
    stack->extended[0] = blend;
    copy_vector(mixer->experts, stack->extended + 1, x);
    return (struct hedge_inputs){mixer->experts + 1, stack->safeguard_regrets,
                                 stack->extended,    -log(EXPERT_PRIOR),
                                 mixer->spare,       mixer->plan.kernels};
}

/* No probability is wild. */
static bool has_filters(const struct mixer *mixer) {
    return mixer->plan.loss.kind->outcomes != PROBABILITIES;
}

/* ---- Forecasting ---- */

/* Candidates weigh only experts that have been in an update, unless none of those is present. */
static const double *weighed_inputs(struct mixer *mixer, const double *x) {
    struct stack *stack = mixer->state;
    if (mixer->tried_count == mixer->experts)
        return x;
    bool any = false;
    for (size_t k = 0; k < mixer->experts; k++) {
        stack->weighed[k] = isnan(mixer->tried[k]) ? NAN : x[k];
        any = any || !isnan(stack->weighed[k]);
    }
    return any ? stack->weighed : x;
}

static void ask_candidates(struct mixer *mixer, struct forecast *row, const struct roster *roster) {
    struct stack *stack = mixer->state;
    for (size_t j = 0; j < CANDIDATES; j++)
        row->candidates[j] = NAN;
    row->candidates[0] = bregman_plain_mean(mixer, roster->x);
    bregman_base_forecast(mixer, stack->shared, row, roster, &stack->solver);
    if (local_learners(stack, row))
        bregman_base_forecast(mixer, local_learners(stack, row), row, roster, &stack->solver);
}

/* Multiplies the stages out, into one weight for each expert. */
static void explain_weights(struct mixer *mixer, const struct forecast *row,
                            const struct roster *roster) {
    struct stack *stack = mixer->state;
    const double *x = roster->x;
    double *blended = mixer->spare[1];
    const double mean_share = stack->shares[0] / mixer->loops->row_stats(mixer->experts, x).count;
    for (size_t k = 0; k < mixer->experts; k++)
        blended[k] = isnan(x[k]) ? 0 : mean_share;
    bregman_base_explain(mixer, stack->shared, roster, &stack->solver, stack->shares, blended);
    if (local_learners(stack, row))
        bregman_base_explain(mixer, local_learners(stack, row), roster, &stack->solver,
                             stack->shares, blended);
    for (size_t k = 0; k < mixer->experts; k++)
        mixer->weights[k] = stack->mixed[0] * blended[k] + stack->mixed[k + 1];
}

static bool forecast(struct mixer *mixer, struct forecast *row) {
    struct stack *stack = mixer->state;
    if (!reserve_lists(mixer, row->series + 1, 0))
        return false;
    row->outcome_limit = INFINITY;
    if (has_filters(mixer))
        bregman_filter_row(&stack->filters[row->series], row, mixer->spare[0]);
    const double *x = inputs_of(mixer, row), *weighed = weighed_inputs(mixer, x);
    if (!stack->stopped_fitting && mixer->experts > MOST_FITTED_ON_A_ROW)
        stack->stopped_fitting =
            mixer->loops->row_stats(mixer->experts, x).count > MOST_FITTED_ON_A_ROW;
    if (!reserve_for(mixer, row))
        return false;
    expect_next_place(stack, row);
    const struct roster roster =
        bregman_roster_of(stack->stopped_fitting ? 0 : mixer->experts, weighed);
    ask_candidates(mixer, row, &roster);

    const struct hedge_inputs candidates = blender_inputs(mixer, row->candidates);
    ADAHEDGE(mixer->plan.kernels)->weigh(&stack->blender, &candidates, stack->shares);
    row->blend = mixer->loops->mix(CANDIDATES, stack->shares, row->candidates).first;

    const struct hedge_inputs all = safeguard_inputs(mixer, row->blend, x);
    ADAHEDGE(mixer->plan.kernels)->weigh(&stack->safeguard, &all, stack->mixed);
    row->value = mixer->loops->mix(all.count, stack->mixed, all.present).first;
    if (mixer->explains)
        explain_weights(mixer, row, &roster);
    return true;
}

/* ---- Learning ---- */

static int by_place(const void *left, const void *right) {
    const struct forecast *a = *(struct forecast *const *)left,
                          *b = *(struct forecast *const *)right;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

/* It sorts the rows. */
static void update_local_learners(struct mixer *mixer, struct forecast **rows, size_t count) {
    struct stack *stack = mixer->state;
    qsort(rows, count, sizeof(void *), by_place);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end]->place == rows[first]->place)
            end++;
        expect_next_place(stack, rows[first]);
        if (local_learners(stack, rows[first]))
            bregman_base_learn(mixer, local_learners(stack, rows[first]), rows + first, end - first,
                               &stack->solver);
    }
}

static void update_blender(struct mixer *mixer, struct forecast *const *rows, size_t count) {
    struct stack *stack = mixer->state;
    double gains[PADDED_CANDIDATES] = {0}, awake[PADDED_CANDIDATES] = {0};
    copy_vector(CANDIDATES, awake, rows[0]->candidates);
    for (size_t i = 0; i < count; i++) {
        const struct forecast *row = rows[i];
        const struct expert_feedback feedback =
            bregman_candidate_feedback(mixer, row, row->candidates, row->blend);
        if (is_informative(&feedback))
            mixer->loops->add_deviations(CANDIDATES, &feedback, 1, -feedback.slope, gains);
        mixer->loops->overlay(CANDIDATES, row->candidates, awake);
    }
    const struct hedge_inputs candidates = blender_inputs(mixer, awake);
    ADAHEDGE(mixer->plan.kernels)->learn(&stack->blender, &candidates, gains, 1);
    mixer->plan.kernels->add(CANDIDATES, stack->blender_regrets, 1, gains, 0,
                             stack->blender_regrets);
}

/* Unlike the others, this stage sees the outcomes as they are. */
static void update_safeguard(struct mixer *mixer, const struct update *update) {
    struct stack *stack = mixer->state;
    double *gains = stack->mixed;
    gains[0] = 0;
    copy_vector(mixer->experts, gains + 1, update->gains);
    for (size_t i = 0; i < update->count; i++) {
        const struct expert_feedback feedback = feedback_of(update->rows[i], NULL);
        const double deviation = update->rows[i]->blend - feedback.forecast;
        gains[0] -= is_informative(&feedback) && fabs(deviation) > feedback.tie
                        ? feedback.slope * deviation
                        : 0;
    }
    const struct hedge_inputs all = safeguard_inputs(mixer, 0, update->awake);
    ADAHEDGE(mixer->plan.kernels)->learn(&stack->safeguard, &all, gains, 1);
    mixer->plan.kernels->add(all.count, stack->safeguard_regrets, 1, gains, 0,
                             stack->safeguard_regrets);
}

/* Nothing can judge the first update but the second. Where that belies it, the candidates and the
 * filter start afresh. The blender has learned nothing yet, as its candidates agreed. */
static void review_first_update(struct stack *stack, const struct update *update) {
    size_t count = 0;
    for (size_t i = 0; i < update->count; i++)
        if (bregman_belies_filter(&stack->filters[update->rows[i]->series], update->rows[i]))
            stack->sorted[count++] = update->rows[i];
    for (size_t i = 0; i < count; i++) {
        const struct forecast *row = stack->sorted[i];
        stack->filters[row->series] = (struct outlier_filter){0};
        stack->shared = NULL;
        if (row->place < stack->local_count)
            stack->locals[row->place] = NULL;
    }
}

/* Updates the filters, and leaves in stack->sorted the rows that are not outsize. Returns how many.
 */
static size_t filter_update(struct mixer *mixer, const struct update *update) {
    struct stack *stack = mixer->state;
    struct forecast **rows = stack->sorted;
    size_t count = 0, end = update->count;
    for (size_t i = 0; i < update->count; i++) {
        struct forecast *row = update->rows[i];
        rows[bregman_is_outsize(&stack->filters[row->series], row) ? --end : count++] = row;
    }
    for (size_t i = 0; i < update->count; i++) {
        struct outlier_filter *filter = &stack->filters[rows[i]->series];
        filter->doubts = i >= count;
        if (i < count && has_filters(mixer))
            bregman_filter_learn(filter, rows[i]);
    }
    return count;
}

static bool learn(struct mixer *mixer, const struct update *update) {
    struct stack *stack = mixer->state;
    if (!bregman_grow(mixer->arena, &stack->sorted, &stack->sorted_room, update->count,
                      sizeof(void *)))
        return false;
    for (size_t i = 0; i < update->count; i++)
        if (!reserve_lists(mixer, update->rows[i]->series + 1, 0))
            return false;
    if (stack->updates == 1)
        review_first_update(stack, update);
    for (size_t i = 0; i < update->count; i++)
        if (!reserve_for(mixer, update->rows[i]))
            return false;
    const size_t count = filter_update(mixer, update);
    if (count > 0) {
        bregman_base_learn(mixer, stack->shared, stack->sorted, count, &stack->solver);
        update_blender(mixer, stack->sorted, count);
    }
    if (stack->local_count > 0)
        update_local_learners(mixer, stack->sorted, count);
    update_safeguard(mixer, update);
    stack->updates++;
    return true;
}

/* R_k ≤ (1 + ln(1/prior_k)) Δ, and by Bernstein's inequality Δ ≤ √variance + 5/3 · widest +
 * lateness. */
static void certify(struct mixer *mixer, size_t best, bregman_guarantee *guarantee) {
    (void)best;
    const struct hedge *safeguard = &((struct stack *)mixer->state)->safeguard;
    const double factor = 1 + log(1 / EXPERT_PRIOR + (double)mixer->tried_count);
    guarantee->bound = figure(factor * safeguard->gaps);
    guarantee->worst_case_bound = figure(
        factor * (sqrt(safeguard->variance) + 5 * safeguard->widest / 3 + safeguard->lateness));
}

static void exchange(struct mixer *mixer, struct archive *archive) {
    struct stack *stack = mixer->state;
    size_t series = stack->filter_count, places = mixer->brief ? 0 : stack->local_count;
    bregman_archive_flag(archive, &stack->stopped_fitting);
    if (mixer->experts > MOST_FITTED && !stack->stopped_fitting)
        archive->damaged = true;
    archive_number(archive, &stack->local_numbers);
    if (is_version_1(archive))
        stack->updates = mixer->tried_count > 0 ? 2 : 0; /* too many for a review */
    else
        bregman_archive_count(archive, &stack->updates);
    bregman_hedge_archive(&stack->blender, archive);
    bregman_hedge_archive(&stack->safeguard, archive);
    bregman_archive_numbers(archive, stack->blender_regrets, CANDIDATES);
    bregman_archive_numbers(archive, stack->safeguard_regrets, mixer->experts + 1);
    bregman_base_archive(&stack->shared, mixer, false, archive);
    bregman_archive_count(archive, &series);
    bregman_archive_count(archive, &places);
    if (!bregman_archive_holds(archive, series) || !bregman_archive_holds(archive, places) ||
        !reserve_lists(mixer, series, places)) {
        archive->damaged = true;
        return;
    }
    for (size_t i = 0; i < series; i++)
        bregman_filter_archive(&stack->filters[i], archive);
    for (size_t i = 0; i < places; i++)
        bregman_base_archive(&stack->locals[i], mixer, true, archive);
}

const struct mixing_rule bregman_mix_by_default = {
    sizeof(struct stack), grow, forecast, learn, certify, .archive = exchange};
