/* The default rule, which needs no tuning because it tries the choices side by side.
 *
 *     0  a filter sets wild forecasts aside                                outlier_filter.h
 *        and a leash holds the others near their median                    leash.h
 *     1  base learners mix the experts, in two ways and several memories   base_learners.h
 *     2  AdaHedge blends the candidates: their forecasts, and the median
 *     3  the safeguard: AdaHedge on that blend and the experts, each with a tiny prior
 *
 * Stage 3 hardly moves the forecast while the blend does well, and it alone gives the guarantee: it
 * sees the experts off the leash, and the losses as they are. Each quantile level has its own, and
 * its own filters and local learners. The levels share the rest. */
#include "learners/experts/rule_default.h"

#include "base/median.h"
#include "core/certificate.h"

#include <stdlib.h>

static const double EXPERT_PRIOR = 1e-5;    /* the blend's is 1; neither depends on K */
static const double LOCAL_NUMBERS = 0x1p28; /* that all local learners may hold: 2 GiB */
static const double LARGEST_FACTOR = 1e20;  /* so that the squares of gains stay finite */

static bool grow_common(struct mixer *lead, size_t experts, size_t room) {
    struct common *common = common_of(lead);
    common->stopped_fitting = common->stopped_fitting || experts > MOST_FITTED;
    for (size_t i = 0; i < 2; i++)
        common->short_spare[i] = common->short_vectors[i];
    return bregman_leash_grow(&common->leash, lead, room) &&
           (common->stopped_fitting ||
            bregman_reserve_active_set(&common->solver, room, lead->arena));
}

static bool grow(struct mixer *mixer, size_t experts, size_t room) {
    struct stack *stack = mixer->state;
    return widen_vector(mixer, &stack->safeguard_regrets, room) &&
           widen_vector(mixer, &stack->extended, room) &&
           widen_vector(mixer, &stack->mixed, room) &&
           (mixer != mixer->lead || grow_common(mixer, experts, room));
}

bool bregman_reserve_stack(struct mixer *mixer, size_t series, size_t places) {
    struct stack *stack = mixer->state;
    if (!bregman_grow(mixer->arena, &stack->filters, &stack->filter_room, series,
                      sizeof *stack->filters) ||
        !bregman_grow(mixer->arena, &stack->locals, &stack->local_room, places, sizeof(void *)))
        return false;
    stack->filter_count = series > stack->filter_count ? series : stack->filter_count;
    stack->local_count = places > stack->local_count ? places : stack->local_count;
    return true;
}

static bool reserve_learners(struct mixer *lead, struct base_learners **base, bool local) {
    return bregman_base_reserve(base, lead->experts, lead->room, local,
                                !common_of(lead)->stopped_fitting, lead->arena);
}

/* Makes room for all that the row touches. A place beyond the limit on memory gets no learners. */
static bool reserve_for(const struct forecast *row) {
    struct mixer *lead = row->mixer->lead;
    struct stack *stack = row->mixer->state;
    struct common *common = common_of(lead);
    const bool placed = row->place != BREGMAN_NOWHERE;
    if (!bregman_reserve_stack(row->mixer, row->series + 1, placed ? row->place + 1 : 0) ||
        !reserve_learners(lead, &common->learners, false))
        return false;
    if (!placed || (!stack->locals[row->place] && common->local_numbers > LOCAL_NUMBERS))
        return true;
    const double experts = (double)lead->experts + 8; /* with their padding */
    if (!stack->locals[row->place])
        common->local_numbers += experts * (common->stopped_fitting ? 2 : experts);
    return reserve_learners(lead, &stack->locals[row->place], true);
}

static struct outlier_filter *filter_of(const struct forecast *row) {
    return &((struct stack *)row->mixer->state)->filters[row->series];
}

static struct base_learners *local_learners(const struct forecast *row) {
    const struct stack *stack = row->mixer->state;
    return row->place == BREGMAN_NOWHERE ? NULL : stack->locals[row->place];
}

/* A round usually visits the places in the order of their numbers. */
static void expect_next_place(const struct forecast *row) {
    const struct stack *stack = row->mixer->state;
    if (row->place == BREGMAN_NOWHERE || row->place + 2 >= stack->local_count)
        return;
    __builtin_prefetch(stack->locals[row->place + 2]);
    if (stack->locals[row->place + 1])
        bregman_base_expect(stack->locals[row->place + 1]);
}

static struct hedge_inputs blender_inputs(const struct mixer *mixer, const double *present) {
    struct common *common = common_of(mixer);
    return (struct hedge_inputs){CANDIDATES, common->blender_regrets, present,
                                 0,          common->short_spare,     mixer->plan.kernels};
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

static void ask_learners(struct forecast *row, const struct roster *roster) {
    struct mixer *lead = row->mixer->lead;
    struct common *common = common_of(lead);
    for (size_t j = 1; j < CANDIDATES; j++)
        row->candidates[j] = NAN;
    bregman_base_forecast(lead, common->learners, row, roster, &common->solver);
    if (local_learners(row))
        bregman_base_forecast(lead, local_learners(row), row, roster, &common->solver);
}

/* Multiplies the stages out, into one weight for each expert. */
static void explain_weights(const struct forecast *row, const struct roster *roster,
                            const double *x, struct middle middle) {
    struct mixer *mixer = row->mixer, *lead = mixer->lead;
    const struct stack *stack = mixer->state;
    struct common *common = common_of(lead);
    double *blended = mixer->spare[1];
    memset(blended, 0, mixer->experts * sizeof *blended);
    bregman_base_explain(lead, common->learners, roster, &common->solver, common->shares, blended);
    if (local_learners(row))
        bregman_base_explain(lead, local_learners(row), roster, &common->solver, common->shares,
                             blended);
    const double passed = bregman_leash_explain(&common->leash, row, x, blended);
    bregman_credit_middle(mixer->experts, x, middle, common->shares[0] + passed, blended);
    for (size_t k = 0; k < mixer->experts; k++)
        mixer->weights[k] = stack->mixed[0] * blended[k] + stack->mixed[k + 1];
}

static bool forecast(struct mixer *mixer, struct forecast *row) {
    struct stack *stack = mixer->state;
    struct common *common = common_of(mixer);
    if (!bregman_reserve_stack(mixer, row->series + 1, 0))
        return false;
    row->outcome_limit = row->spread = INFINITY;
    struct middle middle = mixer->loops->middle(row->experts, row->x, mixer->spare[0]);
    if (has_filters(mixer))
        bregman_filter_row(filter_of(row), row, middle);
    const double *x = inputs_of(mixer, row);
    if (!common->stopped_fitting && mixer->experts > MOST_FITTED_ON_A_ROW)
        common->stopped_fitting =
            mixer->loops->row_stats(mixer->experts, x).count > MOST_FITTED_ON_A_ROW;
    if (!reserve_for(row))
        return false;
    expect_next_place(row);
    if (row->wild > 0)
        middle = mixer->loops->middle(mixer->experts, x, mixer->spare[0]);
    row->candidates[0] = median_in(middle);
    bregman_leash_row(&common->leash, x, row);
    const struct roster roster =
        bregman_roster_of(common->stopped_fitting ? 0 : mixer->experts, leashed_of(row));
    ask_learners(row, &roster);

    const struct hedge_inputs candidates = blender_inputs(mixer, row->candidates);
    ADAHEDGE(mixer->plan.kernels)->weigh(&common->blender, &candidates, common->shares);
    row->blend = mixer->loops->mix(CANDIDATES, common->shares, row->candidates).first;

    const struct hedge_inputs all = safeguard_inputs(mixer, row->blend, x);
    ADAHEDGE(mixer->plan.kernels)->weigh(&stack->safeguard, &all, stack->mixed);
    row->value = mixer->loops->mix(all.count, stack->mixed, all.present).first;
    if (mixer->explains)
        explain_weights(row, &roster, x, middle);
    return true;
}

/* ---- Learning at all levels: stages 0 to 2 ---- */

/* Nothing can judge the first update but the second. Where that belies it, the filter and the leash
 * forget its sizes. The rest has learned nothing yet, as the leash made all the experts agree. */
static void review_first_update(struct mixer *lead, struct forecast *const *rows, size_t count) {
    struct common *common = common_of(lead);
    size_t belying = 0;
    for (size_t i = 0; i < count; i++)
        if (bregman_belies_filter(filter_of(rows[i]), rows[i]))
            common->lessons[belying++].row = rows[i];
    for (size_t i = 0; i < belying; i++)
        *filter_of(common->lessons[i].row) = (struct outlier_filter){0};
    if (belying > 0)
        bregman_leash_forget_records(&common->leash, lead->experts);
}

/* Updates the filters, and starts a lesson for each row that is not outsize. Returns how many. */
static size_t filter_update(struct mixer *lead, struct forecast *const *rows, size_t count) {
    struct lesson *lessons = common_of(lead)->lessons;
    size_t usual = 0, end = count;
    for (size_t i = 0; i < count; i++)
        lessons[bregman_is_outsize(filter_of(rows[i]), rows[i]) ? --end : usual++].row = rows[i];
    for (size_t i = 0; i < count; i++) {
        struct outlier_filter *filter = filter_of(lessons[i].row);
        filter->doubts = i >= usual;
        if (i < usual && has_filters(lead))
            bregman_filter_learn(filter, lessons[i].row);
    }
    return usual;
}

/* Series count alike, as each row is brought to the median of their spreads. A caller's loss may
 * have no meaning in other units. */
static void prepare_lessons(struct mixer *lead, size_t count) {
    struct common *common = common_of(lead);
    size_t scaled = 0;
    for (size_t i = 0; i < count && lead->plan.loss.kind != &bregman_own_loss; i++)
        if (isfinite(common->lessons[i].row->spread))
            common->spreads[scaled++] = common->lessons[i].row->spread;
    const double typical = scaled > 1 ? median_of(common->spreads, scaled) : 0;
    for (size_t i = 0; i < count; i++) {
        const struct forecast *row = common->lessons[i].row;
        const double factor = typical > 0 && isfinite(row->spread) ? typical / row->spread : 1;
        common->lessons[i] =
            bregman_lesson_of(row, within(factor, 1 / LARGEST_FACTOR, LARGEST_FACTOR));
    }
}

static void update_blender(struct mixer *lead, const struct lesson *lessons, size_t count) {
    struct common *common = common_of(lead);
    double gains[PADDED_CANDIDATES] = {0}, awake[PADDED_CANDIDATES] = {0};
    copy_vector(CANDIDATES, awake, lessons->row->candidates);
    for (size_t i = 0; i < count; i++) {
        const struct forecast *row = lessons[i].row;
        const struct expert_feedback feedback =
            candidate_feedback(&lessons[i], row->candidates, row->blend);
        if (is_informative(&feedback))
            lead->loops->add_deviations(CANDIDATES, &feedback, 1, -feedback.slope, gains);
        if (i > 0)
            lead->loops->overlay(CANDIDATES, row->candidates, awake);
    }
    const struct hedge_inputs candidates = blender_inputs(lead, awake);
    ADAHEDGE(lead->plan.kernels)->learn(&common->blender, &candidates, gains, 1);
    lead->plan.kernels->add(CANDIDATES, common->blender_regrets, 1, gains, 0,
                            common->blender_regrets);
}

static int by_level_and_place(const void *left, const void *right) {
    const struct lesson *a = left, *b = right;
    if (a->loss->quantile != b->loss->quantile)
        return a->loss->quantile < b->loss->quantile ? -1 : 1;
    if (a->row->place != b->row->place)
        return a->row->place < b->row->place ? -1 : 1;
    return (a->row->serial > b->row->serial) - (a->row->serial < b->row->serial);
}

/* It sorts the lessons. */
static void update_local_learners(struct mixer *lead, struct lesson *lessons, size_t count) {
    qsort(lessons, count, sizeof *lessons, by_level_and_place);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct base_learners *learners = local_learners(lessons[first].row);
        while (end < count && local_learners(lessons[end].row) == learners)
            end++;
        expect_next_place(lessons[first].row);
        if (learners)
            bregman_base_learn(lead, learners, lessons + first, end - first,
                               &common_of(lead)->solver);
    }
}

static bool learn_together(struct mixer *lead, struct forecast *const *rows, size_t count) {
    struct common *common = common_of(lead);
    if (!bregman_grow(lead->arena, &common->lessons, &common->lesson_room, count,
                      sizeof *common->lessons) ||
        !bregman_grow(lead->arena, &common->spreads, &common->spread_room, count, sizeof(double)))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!reserve_for(rows[i]))
            return false;
    if (common->updates++ == 1)
        review_first_update(lead, rows, count);
    count = filter_update(lead, rows, count);
    if (count == 0)
        return true;
    prepare_lessons(lead, count);
    bregman_leash_learn(&common->leash, common->lessons, count);
    bregman_base_learn(lead, common->learners, common->lessons, count, &common->solver);
    update_blender(lead, common->lessons, count);
    if (common->local_numbers > 0)
        update_local_learners(lead, common->lessons, count);
    return true;
}

/* ---- The safeguard of one level ---- */

static bool update_safeguard(struct mixer *mixer, const struct update *update) {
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

const struct mixing_rule bregman_mix_by_default = {.state_size = sizeof(struct stack),
                                                   .grow = grow,
                                                   .forecast = forecast,
                                                   .learn = update_safeguard,
                                                   .certify = certify,
                                                   .archive = bregman_stack_archive,
                                                   .learn_together = learn_together};
