#include "models/combine/evidence_summary.h"

#include "base/median.h"

#include <stdlib.h>

static const double RISK = 0.05;
enum { SERIES_AT_EACH_END = 5 }; /* of a chart */

struct ranked {
    double rank;
    size_t place;
};

static double ratio_of(const struct duel *duel) {
    return duel->loss == duel->median_loss ? 1 : duel->loss / duel->median_loss;
}

static int by_rank(const void *left, const void *right) {
    const struct ranked *a = left, *b = right;
    const int order = bregman_compare_numbers(&a->rank, &b->rank);
    return order != 0 ? order : (a->place > b->place) - (a->place < b->place);
}

/* Those that have rows. */
static size_t list_duels(const struct duels *duels, struct ranked **list, struct arena *arena) {
    size_t count = 0;
    *list = bregman_allocate(arena, duels->room, sizeof **list);
    for (size_t i = 0; *list && i < duels->room; i++)
        if (duels->each[i].rows > 0)
            (*list)[count++] = (struct ranked){ratio_of(&duels->each[i]), i};
    return count;
}

static size_t rank_series(const struct combiner *ahead, struct ranked **list, struct arena *arena) {
    const size_t count =
        ahead->series.count > 0 ? list_duels(&ahead->evidence.by_series, list, arena) : 0;
    if (count > 0)
        qsort(*list, count, sizeof **list, by_rank);
    return count;
}

const char *bregman_series_name(const struct combiner *combiner, size_t series,
                                struct arena *arena) {
    const char *name = combiner->series.entries[series].key;
    if (!strchr(name, SERIES_JOINT))
        return name;
    char *shown = bregman_format(arena, "%s", name);
    for (char *joint = shown; joint && (joint = strchr(joint, SERIES_JOINT));)
        *joint = ',';
    return shown;
}

/* A table, by column: of series if they are `named`, and else of steps. */
static void add_duels(struct branch *parent, const struct combine *combine, bool named,
                      const struct ranked *list, size_t count) {
    const struct evidence *evidence = &combine->ahead.evidence;
    const struct duels *duels = named ? &evidence->by_series : &evidence->by_step;
    struct branch table =
        bregman_add_branch(parent, named ? "by_series" : "by_horizon", BREGMAN_OBJECT, 5);
    struct branch names =
        bregman_add_branch(&table, named ? "series" : "horizon", BREGMAN_LIST, count);
    struct branch rows = bregman_add_branch(&table, "rows", BREGMAN_LIST, count);
    struct branch losses = bregman_add_branch(&table, "loss", BREGMAN_LIST, count);
    struct branch medians = bregman_add_branch(&table, "median", BREGMAN_LIST, count);
    struct branch ratios = bregman_add_branch(&table, "ratio", BREGMAN_LIST, count);
    for (size_t i = 0; i < count; i++) {
        const struct duel *duel = &duels->each[list[i].place];
        if (named)
            bregman_add_text(&names, NULL,
                             bregman_series_name(&combine->combiner, list[i].place, parent->arena));
        else
            bregman_add_number(&names, NULL,
                               bregman_horizon_of_step(&combine->combiner, list[i].place));
        bregman_add_count(&rows, NULL, (size_t)duel->rows);
        bregman_add_number(&losses, NULL, duel->loss / duel->rows);
        bregman_add_number(&medians, NULL, duel->median_loss / duel->rows);
        bregman_add_number(&ratios, NULL, ratio_of(duel));
    }
}

static void add_verdict(struct branch *branch, const struct evidence *evidence,
                        const struct duel *total) {
    const double p_value = bregman_batch_p_value(&evidence->test);
    bregman_add_count(branch, "rows", (size_t)total->rows);
    bregman_add_count(branch, "rounds",
                      (size_t)(evidence->test.rounds + evidence->test.open_rounds));
    bregman_add_number(branch, "loss", total->loss / total->rows);
    bregman_add_number(branch, "median", total->median_loss / total->rows);
    bregman_add_number(branch, "ratio", ratio_of(total));
    bregman_add_number(branch, "p_value", p_value);
    bregman_add_text(branch, "verdict",
                     p_value > RISK                     ? "undecided"
                     : total->loss < total->median_loss ? "better"
                                                        : "worse");
}

/* The chance of a split as uneven, if each series tossed a coin of its own. */
static double sign_test(size_t better, size_t worse) {
    const size_t fewer = better < worse ? better : worse, count = better + worse;
    double log_chance = -(double)count * log(2), tail = exp(log_chance);
    for (size_t k = 1; k <= fewer; k++) {
        log_chance += log((double)(count - k + 1) / (double)k);
        tail += exp(log_chance);
    }
    return fmin(2 * tail, 1);
}

static void order_by_horizon(const struct combiner *combiner, struct ranked *steps, size_t count) {
    for (size_t i = 0; i < count; i++)
        steps[i].rank = fmin(bregman_horizon_of_step(combiner, steps[i].place), INFINITY);
    qsort(steps, count, sizeof *steps, by_rank);
}

void bregman_add_evidence(const struct combine *combine, struct branch *summary) {
    const struct evidence *evidence = &combine->ahead.evidence;
    struct ranked *steps = NULL, *series = NULL;
    const size_t step_count = list_duels(&evidence->by_step, &steps, summary->arena);
    if (step_count == 0) {
        bregman_add_text(summary, "evidence", NULL);
        return;
    }
    struct duel total = {0};
    for (size_t i = 0; i < step_count; i++) {
        const struct duel *duel = &evidence->by_step.each[steps[i].place];
        total = (struct duel){total.rows + duel->rows, total.loss + duel->loss,
                              total.median_loss + duel->median_loss};
    }
    const size_t count = rank_series(&combine->ahead, &series, summary->arena);
    size_t better = 0, worse = 0;
    for (size_t i = 0; i < count; i++) {
        better += series[i].rank < 1;
        worse += series[i].rank > 1;
    }
    order_by_horizon(&combine->combiner, steps, step_count);
    struct branch branch = bregman_add_branch(summary, "evidence", BREGMAN_OBJECT, 13);
    add_verdict(&branch, evidence, &total);
    bregman_add_count(&branch, "better_series", better);
    bregman_add_count(&branch, "worse_series", worse);
    bregman_add_number(&branch, "series_p_value", sign_test(better, worse));
    add_duels(&branch, combine, true, series, count);
    add_duels(&branch, combine, false, steps, step_count);
    bregman_add_text(&branch, "horizons", combine->combiner.horizons.count > 0 ? "own" : "ranks");
}

void bregman_add_extreme_series(const struct combine *combine, struct branch *root) {
    struct ranked *series = NULL;
    const size_t count = rank_series(&combine->ahead, &series, root->arena);
    const size_t end = SERIES_AT_EACH_END, shown = count < 2 * end ? count : 2 * end;
    if (shown < count)
        memmove(series + end, series + count - end, end * sizeof *series);
    add_duels(root, combine, true, series, shown);
    bregman_add_count(root, "series_count", count);
}

void bregman_add_intervals(const struct combine *combine, struct branch *summary,
                           struct branch *warnings) {
    const struct combiner *ahead = &combine->ahead;
    struct ranked bands[MOST_LEVELS];
    size_t count = 0;
    for (size_t level = 0; level < ahead->level_count; level++)
        if (bregman_has_band(ahead, level))
            bands[count++] = (struct ranked){bregman_nominal_coverage(ahead, level), level};
    qsort(bands, count, sizeof *bands, by_rank);
    struct branch list = bregman_add_branch(summary, "intervals", BREGMAN_LIST, count);
    for (size_t i = 0; i < count; i++) {
        const struct reached reached = bregman_coverage_reached(ahead, bands[i].place);
        struct branch item = bregman_add_branch(&list, NULL, BREGMAN_OBJECT, 5);
        bregman_add_number(&item, "nominal", bands[i].rank);
        bregman_add_count(&item, "rows", reached.rows);
        bregman_add_number(&item, "coverage", reached.by_row);
        bregman_add_number(&item, "coverage_by_update", reached.by_update);
        bregman_add_number(&item, "bound", reached.bound);
    }
    if (ahead->plan.calibrated && ahead->level_count > 0 && count == 0)
        WARN(warnings, "--calibrate changed nothing: it needs a pair of levels, such as 0.05 and "
                       "0.95");
}
