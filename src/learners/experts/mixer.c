#include "learners/experts/mixer.h"

#include "core/certificate.h"

bool bregman_mixer_init(struct mixer *mixer, const struct mixer_plan *plan, struct mixer *first,
                        struct arena *arena) {
    *mixer = (struct mixer){.plan = *plan,
                            .lead = first && plan->rule->learn_together ? first : mixer,
                            .loops = LOOPS_OF(plan->kernels),
                            .arena = arena,
                            .state = bregman_allocate(arena, plan->rule->state_size, 1)};
    return mixer->state != NULL;
}

static bool grow_one(struct mixer *mixer, size_t experts) {
    if (experts <= mixer->experts)
        return true;
    const size_t wanted = experts > mixer->room * 3 / 2 ? experts : mixer->room * 3 / 2;
    const size_t room = experts <= mixer->room ? mixer->room : padded(wanted);
    double **vectors[] = {&mixer->regrets,  &mixer->tried,    &mixer->gains,
                          &mixer->awake,    &mixer->inputs,   &mixer->weights,
                          &mixer->spare[0], &mixer->spare[1], &mixer->issued_regrets};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        if (!widen_vector(mixer, vectors[i], room))
            return false;
    if (mixer->plan.rule->grow && !mixer->plan.rule->grow(mixer, experts, room))
        return false;
    for (size_t k = mixer->experts; k < experts; k++)
        mixer->tried[k] = NAN;
    mixer->experts = experts;
    mixer->room = room;
    return true;
}

static bool grow(struct mixer *mixer, size_t experts) {
    return grow_one(mixer->lead, experts) && grow_one(mixer, experts);
}

const double *bregman_filtered_inputs(struct mixer *mixer, const struct forecast *row) {
    for (size_t k = 0; k < mixer->experts; k++) {
        const bool counts =
            k < row->experts && (row->wild == 0 || fabs(row->x[k] - row->centre) <= row->limit);
        mixer->inputs[k] = counts ? row->x[k] : NAN;
    }
    return mixer->inputs;
}

double bregman_plain_mean(struct mixer *mixer, const double *x) {
    for (size_t k = 0; k < mixer->experts; k++)
        mixer->weights[k] = 1;
    const struct row_stats stats = mixer->loops->row_stats(mixer->experts, x);
    return stats.sum / stats.count;
}

double bregman_weighted_mean(struct mixer *mixer, const double *x) {
    const struct pair mix = mixer->loops->mix(mixer->experts, mixer->weights, x);
    return mix.second > 1e-200 ? mix.first / mix.second : bregman_plain_mean(mixer, x);
}

bool bregman_mixer_forecast(struct mixer *mixer, struct forecast *forecast, double *weights) {
    mixer->explains = weights != NULL;
    forecast->mixer = mixer;
    if (!grow(mixer, forecast->experts) || !mixer->plan.rule->forecast(mixer, forecast))
        return false;
    /* Only rounding can have put it outside. */
    forecast->value = within(forecast->value, forecast->least, forecast->most);
    if (weights) {
        const double *x = inputs_of(mixer, forecast);
        const double mass = mixer->loops->mix(mixer->experts, mixer->weights, x).second;
        for (size_t k = 0; k < mixer->experts; k++)
            weights[k] = isnan(x[k]) ? 0 : mixer->weights[k] / mass;
    }
    return true;
}

static bool learn_level(struct mixer *mixer, struct forecast *const *rows, size_t count) {
    const struct expert_kernels *loops = mixer->loops;
    const size_t experts = mixer->experts;
    for (size_t i = 0; i < count; i++) {
        const struct expert_feedback feedback = feedback_of(rows[i], inputs_of(mixer, rows[i]));
        loops->add_deviations(experts, &feedback, i > 0,
                              is_informative(&feedback) ? -feedback.slope : 0, mixer->gains);
        if (i == 0)
            copy_vector(experts, mixer->awake, feedback.x);
        else
            loops->overlay(experts, feedback.x, mixer->awake);
    }
    const struct update update = {rows, count, mixer->gains, mixer->awake};
    if (mixer->plan.rule->learn && !mixer->plan.rule->learn(mixer, &update))
        return false;
    mixer->plan.kernels->add(experts, mixer->regrets, 1, mixer->gains, 0, mixer->regrets);
    if (mixer->tried_count < experts) {
        loops->overlay(experts, mixer->awake, mixer->tried);
        mixer->tried_count = (size_t)loops->row_stats(experts, mixer->tried).count;
    }
    return true;
}

bool bregman_mixer_learn(struct mixer *lead, struct forecast *const *rows, size_t count) {
    if (lead->plan.rule->learn_together && !lead->plan.rule->learn_together(lead, rows, count))
        return false;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && rows[end]->mixer == rows[first]->mixer)
            end++;
        if (!learn_level(rows[first]->mixer, rows + first, end - first))
            return false;
    }
    return true;
}

void bregman_begin_redoing(struct mixer *mixer) {
    if (!mixer->has_redone && mixer->experts > 0)
        copy_vector(mixer->experts, mixer->issued_regrets, mixer->regrets);
    mixer->has_redone = true;
}

static void find_gains(const struct forecast *row, double *gains) {
    struct mixer *mixer = row->mixer;
    const struct expert_feedback feedback = feedback_of(row, inputs_of(mixer, row));
    mixer->loops->add_deviations(mixer->experts, &feedback, 0,
                                 is_informative(&feedback) ? -feedback.slope : 0, gains);
}

void bregman_judge_issued(const struct forecast *row) {
    struct mixer *mixer = row->mixer;
    double *issued = mixer->spare[0], *redone = mixer->spare[1], excess = 0;
    find_gains(row, issued);
    find_gains(row->redone ? row->redone : row, redone);
    for (size_t k = 0; k < mixer->experts; k++) {
        mixer->issued_regrets[k] += issued[k];
        excess = larger(excess, issued[k] - redone[k]);
    }
    mixer->issued_excess += excess;
}

/* The theorems speak of the redone forecasts. If those issued have more regret, the bounds rise by
 * the difference. Against a sequence of experts, that is taken at its worst on every row. */
static void certify_issued(const struct mixer *mixer, bregman_guarantee *guarantee) {
    const double redone = guarantee->linearized_regret.value;
    double issued =
        mixer->plan.rule == &bregman_mix_by_fixed_share ? redone + mixer->issued_excess : -INFINITY;
    for (size_t k = 0; k < mixer->experts; k++)
        if (!isnan(mixer->tried[k]) || mixer->issued_regrets[k] != 0)
            issued = larger(issued, mixer->issued_regrets[k]);
    guarantee->linearized_regret = figure(issued);
    bregman_figure *bounds[] = {&guarantee->bound, &guarantee->worst_case_bound};
    for (size_t i = 0; i < 2 && issued > redone; i++)
        if (!bounds[i]->why_missing)
            *bounds[i] = figure(issued + (bounds[i]->value - redone));
}

void bregman_mixer_certify(struct mixer *mixer, bregman_guarantee *guarantee) {
    size_t best = BREGMAN_NOWHERE;
    for (size_t k = 0; k < mixer->experts; k++)
        if (!isnan(mixer->tried[k]) &&
            (best == BREGMAN_NOWHERE || mixer->regrets[k] > mixer->regrets[best]))
            best = k;
    set_all_figures(guarantee, figure(0));
    if (best == BREGMAN_NOWHERE)
        return;
    guarantee->linearized_regret = figure(mixer->regrets[best]);
    if (mixer->plan.rule->certify)
        mixer->plan.rule->certify(mixer, best, guarantee);
    else
        withhold_bounds(guarantee, mixer->plan.rule->why_no_bound);
    if (mixer->has_redone)
        certify_issued(mixer, guarantee);
}

void bregman_mixer_archive(struct mixer *mixer, size_t most_experts, bool brief,
                           struct archive *archive) {
    mixer->brief = brief;
    size_t experts = mixer->experts;
    bregman_archive_count(archive, &experts);
    if (experts > most_experts || !bregman_archive_holds(archive, experts) || !grow(mixer, experts))
        archive->damaged = true;
    if (!is_version_1(archive))
        bregman_archive_flag(archive, &mixer->has_redone);
    if (archive->damaged || experts == 0)
        return;
    if (mixer->has_redone) {
        bregman_archive_numbers(archive, mixer->issued_regrets, experts);
        archive_number(archive, &mixer->issued_excess);
    }
    bregman_archive_numbers(archive, mixer->regrets, experts);
    bregman_archive_numbers(archive, mixer->tried, experts);
    mixer->tried_count = (size_t)mixer->loops->row_stats(experts, mixer->tried).count;
    if (mixer->plan.rule->archive)
        mixer->plan.rule->archive(mixer, archive);
}
