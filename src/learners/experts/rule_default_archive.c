/* The default rule's saved state, and what it takes over from version 1. */
#include "learners/experts/rule_default.h"

/* ---- From version 1 ----
 *
 * It had no leash, and thirteen candidates, of which the first was the mean. Each level had its own
 * learners and blender. What they know is sums over rows, so the levels' are added up. */

enum { OLD_CANDIDATES = 13, OLD_SHARED_MEMORIES = 4, OLD_LOCAL_MEMORIES = 2 };
static const size_t OLD_PLACES[CANDIDATES] = {0, 1, 2, 3, 4, 7, 8, 9, 10};

static void read_old_candidates(struct archive *archive, double *kept) {
    double old[OLD_CANDIDATES] = {0};
    bregman_archive_numbers(archive, old, OLD_CANDIDATES);
    for (size_t j = 0; j < CANDIDATES; j++)
        kept[j] = old[OLD_PLACES[j]];
}

/* With no `sums`, the numbers are passed over. */
static void add_numbers(struct archive *archive, double *sums, size_t count) {
    for (size_t k = 0; k < count; k++) {
        double number = 0;
        archive_number(archive, &number);
        if (sums)
            sums[k] += number;
    }
}

static void add_old_pair(struct archive *archive, struct candidate_pair *pair, size_t experts,
                         bool had_fit, bool keeps_fit) {
    struct poly *poly = &pair->poly;
    add_numbers(archive, poly->regrets, experts);
    add_numbers(archive, poly->squares, experts);
    double largest = 0;
    archive_number(archive, &largest);
    poly->largest = larger(poly->largest, largest);
    if (!had_fit)
        return;
    struct least_squares *fit = keeps_fit ? &pair->fit : &(struct least_squares){0};
    for (size_t k = 0; k < experts; k++)
        add_numbers(archive, fit->matrix ? fit->matrix + k * fit->stride : NULL, experts);
    add_numbers(archive, fit->cross, experts);
    add_numbers(archive, NULL, experts); /* the last solution */
    add_numbers(archive, &fit->rows, 1);
    add_numbers(archive, &fit->misses, 1);
    add_numbers(archive, &fit->squares, 1);
    bregman_archive_count(archive, &(size_t){0});
}

static void add_old_learners(struct base_learners **base, const struct mixer *mixer, bool local,
                             struct archive *archive) {
    size_t experts = 0;
    bool fits = false;
    if (!bregman_base_archive_size(base, mixer, local, &experts, &fits, archive))
        return;
    for (size_t i = 0, kept = 0; i < (local ? OLD_LOCAL_MEMORIES : OLD_SHARED_MEMORIES); i++) {
        const bool dropped = i == (local ? 1 : 2); /* all updates; 64 */
        add_old_pair(archive, dropped ? &(struct candidate_pair){0} : &(*base)->pairs[kept++],
                     experts, fits, (*base)->fits);
    }
}

/* The experts that it has judged stay off the leash, as its learners know them so. */
static void migrate(struct mixer *mixer, struct archive *archive) {
    struct stack *stack = mixer->state;
    struct common *common = common_of(mixer);
    bool stopped_fitting = false;
    struct hedge blender = {0};
    double regrets[CANDIDATES], local_numbers = 0;
    bregman_archive_flag(archive, &stopped_fitting);
    archive_number(archive, &local_numbers);
    bregman_hedge_archive(&blender, archive);
    bregman_hedge_archive(&stack->safeguard, archive);
    read_old_candidates(archive, regrets);
    bregman_archive_numbers(archive, stack->safeguard_regrets, mixer->experts + 1);
    add_old_learners(&common->learners, mixer, false, archive);

    common->stopped_fitting |= stopped_fitting;
    common->local_numbers += local_numbers / OLD_LOCAL_MEMORIES;
    common->blender.lambda = common->blender.gaps += blender.gaps;
    for (size_t j = 0; j < CANDIDATES; j++)
        common->blender_regrets[j] += regrets[j];
    for (size_t k = 0; k < mixer->experts; k++)
        if (!isnan(mixer->tried[k])) {
            bregman_unleash(&common->leash, k);
            common->updates = 2; /* too many for a review */
        }
}

/* It kept these notes under every rule. */
static void migrate_row(struct forecast *row, struct archive *archive) {
    read_old_candidates(archive, row->candidates);
    bregman_archive_numbers(archive, row->x, row->experts);
    row->spread = INFINITY;
    if (!archive->damaged)
        copy_vector(row->experts, row->x + row->experts, inputs_of(row->mixer, row));
}

/* ---- Version 2 ---- */

static void exchange_common(struct mixer *lead, struct archive *archive) {
    struct common *common = common_of(lead);
    bregman_archive_flag(archive, &common->stopped_fitting);
    archive_number(archive, &common->local_numbers);
    bregman_archive_count(archive, &common->updates);
    bregman_leash_archive(&common->leash, lead->experts, archive);
    bregman_base_archive(&common->learners, lead, false, archive);
    bregman_hedge_archive(&common->blender, archive);
    bregman_archive_numbers(archive, common->blender_regrets, CANDIDATES);
}

void bregman_stack_archive(struct mixer *mixer, struct archive *archive) {
    struct stack *stack = mixer->state;
    if (is_version_1(archive)) {
        migrate(mixer, archive);
    } else {
        if (mixer == mixer->lead)
            exchange_common(mixer, archive);
        bregman_hedge_archive(&stack->safeguard, archive);
        bregman_archive_numbers(archive, stack->safeguard_regrets, mixer->experts + 1);
    }
    size_t series = stack->filter_count, places = mixer->brief ? 0 : stack->local_count;
    bregman_archive_count(archive, &series);
    bregman_archive_count(archive, &places);
    if ((mixer->experts > MOST_FITTED && !common_of(mixer)->stopped_fitting) ||
        !bregman_archive_holds(archive, series) || !bregman_archive_holds(archive, places) ||
        !bregman_reserve_stack(mixer, series, places)) {
        archive->damaged = true;
        return;
    }
    for (size_t i = 0; i < series; i++)
        bregman_filter_archive(&stack->filters[i], archive);
    for (size_t i = 0; i < places; i++)
        (is_version_1(archive) ? add_old_learners : bregman_base_archive)(
            &stack->locals[i], mixer->lead, true, archive);
}

void bregman_forecast_archive(struct forecast *row, struct archive *archive) {
    bregman_archive_count(archive, &row->wild);
    double *numbers[] = {&row->value,  &row->slope, &row->least,         &row->most,
                         &row->centre, &row->limit, &row->outcome_limit, &row->blend};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        archive_number(archive, numbers[i]);
    if (is_version_1(archive)) {
        migrate_row(row, archive);
        return;
    }
    bregman_archive_numbers(archive, row->x, row->experts);
    if (row->mixer->plan.rule != &bregman_mix_by_default)
        return;
    bregman_archive_flag(archive, &row->unsettled);
    archive_number(archive, &row->spread);
    bregman_archive_numbers(archive, row->candidates, CANDIDATES);
    bregman_archive_numbers(archive, row->x + row->experts, row->experts);
}
