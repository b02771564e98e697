#include "models/combine/baselines.h"

#include "base/error.h"
#include "learners/experts/best_mix.h"

/* A history as a full matrix. If it is `filtered`, our forecast fills the places of the absent and
 * the wild; if not, the mean of the others fills those of the absent. */
struct hindsight {
    const struct history *history;
    bool filtered;
    struct error_matrix matrix;
    size_t *experts;  /* of each column; those never present have none */
    double mean_loss; /* of the plain mean */
    struct optimum best;
    struct arena arena;
};

static bool counts(const struct hindsight *view, const struct past_row *row, size_t k) {
    return view->filtered ? was_counted(row, k) : k < row->experts && !isnan(row->x[k]);
}

static double mean_of(const struct hindsight *view, const struct past_row *row) {
    const struct row_stats stats =
        LOOPS_OF(view->matrix.plan->kernels)->row_stats(row->experts, row->x);
    return stats.sum / stats.count;
}

static void list_columns(struct hindsight *view, size_t experts) {
    size_t *seen = view->experts;
    for (struct past_row row = before_first_row(view->history); bregman_next_past_row(&row);)
        for (size_t k = 0; k < row.experts; k++)
            seen[k] |= counts(view, &row, k);
    for (size_t k = 0; k < experts; k++)
        if (seen[k])
            view->experts[view->matrix.width++] = k;
}

static void fill_row(struct hindsight *view, const struct past_row *row) {
    struct error_matrix *matrix = &view->matrix;
    const struct loss *loss = &matrix->plan->loss;
    const double y = row->head[ROW_OUTCOME];
    const double filler = view->filtered ? row->head[ROW_FORECAST] : mean_of(view, row);
    const double filler_loss = loss_value(loss, filler, y);
    double *errors = matrix->errors + matrix->rows * matrix->width;
    for (size_t i = 0; i < matrix->width; i++) {
        const size_t k = view->experts[i];
        const bool present = counts(view, row, k);
        errors[i] = (present ? row->x[k] : filler) - y;
        matrix->losses[i] += present ? loss_value(loss, row->x[k], y) : filler_loss;
    }
    view->mean_loss += filler_loss;
    matrix->outcomes[matrix->rows++] = y;
}

static void play_again(const struct hindsight *view, const struct replay *replay) {
    const struct error_matrix *matrix = &view->matrix;
    const struct kernels *kernels = matrix->plan->kernels;
    const struct loss *loss = &matrix->plan->loss;
    size_t best = 0, t = 0, end = 0;
    for (size_t i = 1; i < matrix->width; i++)
        best = matrix->losses[i] < matrix->losses[best] ? i : best;
    struct totals_so_far sums = {0};
    for (struct past_row row = before_first_row(view->history); bregman_next_past_row(&row);) {
        const double *errors = matrix->errors + t * matrix->width, y = matrix->outcomes[t];
        sums.mean += loss_value(loss, mean_of(view, &row), y);
        sums.best_expert += loss_value(loss, y + errors[best], y);
        sums.best_fixed +=
            loss_value(loss, y + kernels->dot(matrix->width, errors, 0, view->best.u), y);
        for (t++; end < replay->count && replay->ends[end] <= t; end++) {
            if (replay->ends[end] == 0)
                continue;
            replay->totals[end].mean += sums.mean;
            replay->totals[end].best_expert += sums.best_expert;
            replay->totals[end].best_fixed += sums.best_fixed;
        }
    }
}

static bregman_status look_back(struct hindsight *view, size_t experts, const struct replay *replay,
                                bregman_error *error) {
    struct error_matrix *matrix = &view->matrix;
    struct arena *arena = &view->arena;
    view->experts = bregman_allocate(arena, experts, sizeof(size_t));
    if (!view->experts)
        return OUT_OF_MEMORY(error);
    list_columns(view, experts);
    matrix->errors = bregman_allocate(arena, view->history->rows, matrix->width * sizeof(double));
    matrix->outcomes = new_vector(arena, view->history->rows);
    matrix->losses = new_vector(arena, matrix->width);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    for (struct past_row row = before_first_row(view->history); bregman_next_past_row(&row);)
        fill_row(view, &row);
    TRY(bregman_loss_check(&matrix->plan->loss, error));
    TRY(bregman_mix_columns(matrix, &view->best, arena, error));
    if (replay)
        play_again(view, replay);
    return bregman_loss_check(&matrix->plan->loss, error);
}

bregman_status bregman_best_mix(const struct history *history, const struct mixer_plan *plan,
                                size_t experts, double *mix, struct pair *loss_and_gap,
                                bregman_error *error) {
    struct hindsight view = {history, true, .matrix.plan = plan};
    const bregman_status status = look_back(&view, experts, NULL, error);
    memset(mix, 0, experts * sizeof *mix);
    for (size_t i = 0; status == BREGMAN_OK && i < view.matrix.width; i++)
        mix[view.experts[i]] = view.best.u[i];
    *loss_and_gap = (struct pair){view.best.value, view.best.gap};
    bregman_arena_clear(&view.arena);
    return status;
}

static void add_totals(const struct hindsight *view, size_t experts, struct baselines *baselines) {
    const struct error_matrix *matrix = &view->matrix;
    for (size_t k = 0, column = 0; k < experts; k++) {
        const bool has_column = column < matrix->width && view->experts[column] == k;
        baselines->present[k] = baselines->present[k] || has_column;
        baselines->losses[k] += has_column ? matrix->losses[column++] : view->mean_loss;
    }
    baselines->mean += view->mean_loss;
    baselines->best_expert += matrix->plan->kernels->extent(matrix->width, matrix->losses).least;
    baselines->best_fixed += view->best.value;
}

bregman_status bregman_add_baselines(const struct history *history, const struct mixer_plan *plan,
                                     size_t experts, struct baselines *baselines,
                                     const struct replay *replay, bregman_error *error) {
    struct hindsight view = {history, false, .matrix.plan = plan};
    const bregman_status status = look_back(&view, experts, replay, error);
    if (status == BREGMAN_OK)
        add_totals(&view, experts, baselines);
    bregman_arena_clear(&view.arena);
    return status;
}
