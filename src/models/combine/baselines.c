#include "models/combine/baselines.h"

#include "base/error.h"
#include "learners/experts/best_mix.h"

/* So many times a row's outcome and forecast, a filler would swallow their digits in a sum. */
static const double ABSURD_FILLER = 1e6;

/* A history as a matrix of errors. If it is `filtered`, our forecast fills the places of the absent
 * and the wild; if not, the mean of the others fills those of the absent. */
struct hindsight {
    const struct history *history;
    bool filtered;
    struct error_matrix matrix;
    size_t *columns;       /* by seat: 1 + its column, or 0 if it was never present */
    struct error_row row;  /* the last that was listed */
    double *values;        /* its experts' forecasts */
    double mean_loss;      /* of the plain mean */
    double partial_loss;   /* of the filler, on the rows that do not list every column */
    double *listed_filler; /* by column: the part of that on the rows that list it */
    struct optimum best;
    struct arena arena;
};

static bool counts(const struct hindsight *view, const struct past_row *row, size_t i) {
    return view->filtered ? was_counted(row, i) : !isnan(row->x[i]);
}

static double mean_of(const struct hindsight *view, const struct past_row *row) {
    const struct row_stats stats =
        LOOPS_OF(view->matrix.plan->kernels)->row_stats(row->count, row->x);
    return stats.sum / stats.count;
}

static double filler_of(const struct hindsight *view, const struct past_row *row) {
    return view->filtered ? row->forecast : mean_of(view, row);
}

/* Whether the row is listed with every column. */
static bool is_filled(const struct hindsight *view, const struct past_row *row) {
    return !row->seats ||
           fabs(filler_of(view, row)) > ABSURD_FILLER * (fabs(row->forecast) + fabs(row->outcome));
}

/* Returns how many errors the rows will list. */
static size_t number_columns(struct hindsight *view, size_t experts) {
    size_t listed = 0, filled = 0;
    for (struct past_row row = before_first_row(view->history); bregman_next_past_row(&row);) {
        for (size_t i = 0; i < row.count; i++)
            view->columns[seat_at(&row, i)] |= counts(view, &row, i);
        if (is_filled(view, &row))
            filled++;
        else
            listed += row.count;
    }
    for (size_t k = 0; k < experts; k++)
        view->columns[k] = view->columns[k] ? ++view->matrix.width : 0;
    return listed + filled * view->matrix.width;
}

/* Sets view->row and view->values. Returns the filler. */
static double list_row(struct hindsight *view, const struct past_row *past) {
    struct error_row *row = &view->row;
    const double filler = filler_of(view, past);
    const bool filled = is_filled(view, past);
    row->outcome = past->outcome;
    row->others = filled ? 0 : filler - past->outcome;
    row->count = filled ? view->matrix.width : 0;
    for (size_t column = 0; column < row->count; column++) {
        row->columns[column] = (uint32_t)column;
        view->values[column] = filler;
    }
    for (size_t i = 0; i < past->count; i++)
        if (counts(view, past, i)) {
            const size_t column = view->columns[seat_at(past, i)] - 1;
            const size_t place = filled ? column : row->count++;
            row->columns[place] = (uint32_t)column;
            view->values[place] = past->x[i];
        }
    for (size_t i = 0; i < row->count; i++)
        row->errors[i] = view->values[i] - past->outcome;
    return filler;
}

static void fill_row(struct hindsight *view, const struct past_row *past) {
    struct error_matrix *matrix = &view->matrix;
    const struct loss *loss = &matrix->plan->loss;
    const struct error_row *row = &view->row;
    const double y = past->outcome, filler = list_row(view, past);
    const double filler_loss = loss_value(loss, filler, y);
    const bool partial = row->count < matrix->width;
    for (size_t i = 0; i < row->count; i++) {
        const double x = view->values[i];
        matrix->losses[row->columns[i]] += x == filler ? filler_loss : loss_value(loss, x, y);
        view->listed_filler[row->columns[i]] += partial ? filler_loss : 0;
    }
    view->partial_loss += partial ? filler_loss : 0;
    view->mean_loss += filler_loss;
    bregman_add_error_row(matrix, row);
}

static void play_again(struct hindsight *view, const struct replay *replay) {
    const struct error_matrix *matrix = &view->matrix;
    const struct loss *loss = &matrix->plan->loss;
    const struct error_row *row = &view->row;
    size_t best = 0, t = 0, end = 0;
    for (size_t i = 1; i < matrix->width; i++)
        best = matrix->losses[i] < matrix->losses[best] ? i : best;
    struct totals_so_far sums = {0};
    for (struct past_row past = before_first_row(view->history); bregman_next_past_row(&past);) {
        const double y = past.outcome;
        double expert = list_row(view, &past);
        for (size_t i = 0; i < row->count; i++)
            expert = row->columns[i] == best ? view->values[i] : expert;
        sums.mean += loss_value(loss, mean_of(view, &past), y);
        sums.best_expert += loss_value(loss, expert, y);
        sums.best_fixed += loss_value(loss, y + error_of_mix(row, view->best.u, 1), y);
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
    view->columns = bregman_allocate(arena, experts, sizeof(size_t));
    view->row.columns = bregman_allocate(arena, experts, sizeof(uint32_t));
    view->row.errors = new_vector(arena, experts);
    view->values = new_vector(arena, experts);
    view->listed_filler = new_vector(arena, experts);
    if (arena->failed ||
        !bregman_start_errors(matrix, view->history->rows, number_columns(view, experts), arena))
        return OUT_OF_MEMORY(error);
    for (struct past_row row = before_first_row(view->history); bregman_next_past_row(&row);)
        fill_row(view, &row);
    for (size_t i = 0; i < matrix->width; i++)
        matrix->losses[i] += view->partial_loss - view->listed_filler[i];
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
    for (size_t k = 0; status == BREGMAN_OK && k < experts; k++)
        mix[k] = view.columns[k] ? view.best.u[view.columns[k] - 1] : 0;
    *loss_and_gap = (struct pair){view.best.value, view.best.gap};
    bregman_arena_clear(&view.arena);
    return status;
}

static void add_totals(const struct hindsight *view, size_t experts, struct baselines *baselines) {
    const struct error_matrix *matrix = &view->matrix;
    for (size_t k = 0; k < experts; k++) {
        const size_t column = view->columns[k];
        baselines->present[k] = baselines->present[k] || column > 0;
        baselines->losses[k] += column > 0 ? matrix->losses[column - 1] : view->mean_loss;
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
