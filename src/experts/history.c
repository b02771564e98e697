#include "experts/history.h"

#include "base/error.h"
#include "experts/active_set.h"
#include "experts/kinked_mix.h"

enum { FIRST_PAGE = 1 << 10, LARGEST_PAGE = 1 << 22 }; /* in numbers */
enum { MOST_FOR_A_GRAM_MATRIX = 200 };
static const double ABSURD_ERROR = 1e7;         /* times the best expert's */
static const double MOST_WORK_FOR_NEWTON = 1e9; /* in multiplications a step */

/* A row is the four numbers below, then its x. All rows of a page have as many experts. */
enum { OUTCOME, FORECAST, CENTRE, LIMIT, ROW_HEAD };

struct page {
    struct page *next;
    size_t experts, rows, room;
    double numbers[];
};

static bool add_page(struct history *history, size_t experts, struct arena *arena) {
    const struct page *last = history->last;
    const size_t used = last ? 8 * last->rows * (ROW_HEAD + last->experts) : 0;
    const size_t numbers = used < FIRST_PAGE     ? FIRST_PAGE
                           : used < LARGEST_PAGE ? used
                                                 : LARGEST_PAGE;
    const size_t room = numbers / (ROW_HEAD + experts) + 1;
    const size_t size = sizeof(struct page) + room * (ROW_HEAD + experts) * sizeof(double);
    struct page *page = bregman_allocate(arena, 1, size);
    if (!page)
        return false;
    bregman_prefer_huge_pages(page, size);
    page->experts = experts;
    page->room = room;
    *(last ? &history->last->next : &history->first) = page;
    history->last = page;
    return true;
}

bool bregman_history_room(struct history *history, size_t experts, size_t *rows,
                          struct arena *arena) {
    const struct page *last = history->last;
    if ((!last || last->rows == last->room || last->experts < experts) &&
        !add_page(history, experts, arena))
        return false;
    const size_t room = history->last->room - history->last->rows;
    *rows = room < *rows ? room : *rows;
    return true;
}

static double *add_row(struct history *history, size_t experts, const double *x, double outcome,
                       double forecast) {
    struct page *page = history->last;
    double *numbers = page->numbers + page->rows++ * (ROW_HEAD + page->experts);
    numbers[OUTCOME] = outcome;
    numbers[FORECAST] = forecast;
    numbers[LIMIT] = INFINITY;
    copy_vector(experts, numbers + ROW_HEAD, x);
    for (size_t k = experts; k < page->experts; k++)
        numbers[ROW_HEAD + k] = NAN;
    history->rows++;
    return numbers;
}

void bregman_keep_rows(struct history *history, size_t rows, const double *x,
                       const double *outcomes, const double *forecasts) {
    const size_t experts = history->last->experts;
    for (size_t t = 0; t < rows; t++)
        add_row(history, experts, x + t * experts, outcomes[t], forecasts[t]);
}

bool bregman_keep_row(struct history *history, const struct forecast *row, struct arena *arena) {
    if (!bregman_history_room(history, row->experts, &(size_t){1}, arena))
        return false;
    double *numbers = add_row(history, row->experts, row->x, row->outcome, row->value);
    numbers[CENTRE] = row->centre;
    numbers[LIMIT] = row->wild > 0 ? row->limit : INFINITY;
    return true;
}

/* ---- The rows as a full matrix, with their gaps filled ---- */

struct matrix {
    const struct mixer_plan *plan;
    size_t rows, width;
    size_t *experts;           /* of each column; those never present have none */
    double *errors;            /* x − y, so that a mix u forecasts y + ⟨u, errors⟩ */
    double *outcomes, *losses; /* of each row; of each column */
    double *gram;     /* Σ e eᵀ, with which the squared loss needs no pass over the rows */
    size_t stride;    /* of that */
    double mean_loss; /* of the plain mean */
};

static bool counts(const double *row, size_t experts, size_t k, bool screened) {
    return k < experts &&
           fabs(row[ROW_HEAD + k] - row[CENTRE]) <= (screened ? row[LIMIT] : INFINITY);
}

static void list_columns(struct matrix *matrix, const struct history *history, size_t experts,
                         bool screened) {
    size_t *seen = matrix->experts;
    for (const struct page *page = history->first; page; page = page->next)
        for (size_t t = 0; t < page->rows; t++)
            for (size_t k = 0; k < page->experts; k++)
                seen[k] |= counts(page->numbers + t * (ROW_HEAD + page->experts), page->experts, k,
                                  screened);
    for (size_t k = 0; k < experts; k++)
        if (seen[k])
            matrix->experts[matrix->width++] = k;
}

static void fill_row(struct matrix *matrix, const double *row, size_t experts, bool screened) {
    const struct loss *loss = &matrix->plan->loss;
    const struct survey survey = LOOPS_OF(matrix->plan->kernels)->survey(experts, row + ROW_HEAD);
    const double y = row[OUTCOME], mean = survey.sum / survey.count;
    const double filler = screened ? row[FORECAST] : mean,
                 filler_loss = loss_value(loss, filler, y);
    double *errors = matrix->errors + matrix->rows * matrix->width;
    for (size_t i = 0; i < matrix->width; i++) {
        const size_t k = matrix->experts[i];
        const bool present = counts(row, experts, k, screened);
        errors[i] = (present ? row[ROW_HEAD + k] : filler) - y;
        matrix->losses[i] += present ? loss_value(loss, row[ROW_HEAD + k], y) : filler_loss;
    }
    matrix->mean_loss += filler_loss;
    matrix->outcomes[matrix->rows++] = y;
}

static bregman_status fill_matrix(struct matrix *matrix, const struct history *history,
                                  size_t experts, bool screened, struct arena *arena,
                                  bregman_error *error) {
    matrix->experts = bregman_allocate(arena, experts, sizeof(size_t));
    if (!matrix->experts)
        return OUT_OF_MEMORY(error);
    list_columns(matrix, history, experts, screened);
    matrix->errors = bregman_allocate(arena, history->rows, matrix->width * sizeof(double));
    matrix->outcomes = new_vector(arena, history->rows);
    matrix->losses = new_vector(arena, matrix->width);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    for (const struct page *page = history->first; page; page = page->next)
        for (size_t t = 0; t < page->rows; t++)
            fill_row(matrix, page->numbers + t * (ROW_HEAD + page->experts), page->experts,
                     screened);
    return bregman_loss_check(&matrix->plan->loss, error);
}

/* ---- The best fixed mix of its columns ---- */

static bregman_status evaluate_by_rows(void *context, const double *u, double *value,
                                       double *gradient, bregman_error *error) {
    const struct matrix *matrix = context;
    const struct kernels *kernels = matrix->plan->kernels;
    const struct loss *loss = &matrix->plan->loss;
    *value = 0;
    memset(gradient, 0, matrix->width * sizeof *gradient);
    for (size_t t = 0; t < matrix->rows; t++) {
        const double *errors = matrix->errors + t * matrix->width, y = matrix->outcomes[t];
        const double forecast = y + kernels->dot(matrix->width, errors, 0, u);
        *value += loss_value(loss, forecast, y);
        kernels->add(matrix->width, gradient, loss_slope(loss, forecast, y), errors, 0, gradient);
    }
    return bregman_loss_check(loss, error);
}

static bregman_status evaluate_by_gram(void *context, const double *u, double *value,
                                       double *gradient, bregman_error *error) {
    (void)error;
    const struct matrix *matrix = context;
    const struct kernels *kernels = matrix->plan->kernels;
    for (size_t i = 0; i < matrix->width; i++)
        gradient[i] = 2 * kernels->dot(matrix->width, matrix->gram + i * matrix->stride, 0, u);
    *value = larger(kernels->dot(matrix->width, gradient, 0, u) / 2, 0);
    return BREGMAN_OK;
}

static struct total_loss total_loss_of(struct matrix *matrix, struct arena *arena) {
    const size_t width = matrix->width;
    const struct loss_kind *kind = matrix->plan->loss.kind;
    const size_t row_cost = strcmp(kind->name, "own") == 0 ? 2000 : 50; /* it may be interpreted */
    if (strcmp(kind->name, "squared") != 0 || width > MOST_FOR_A_GRAM_MATRIX ||
        width > matrix->rows)
        return (struct total_loss){evaluate_by_rows, matrix,
                                   (double)(matrix->rows * (2 * width + row_cost)), kind->kinked};
    const struct expert_kernels *loops = LOOPS_OF(matrix->plan->kernels);
    matrix->stride = padded(width);
    matrix->gram = new_vector(arena, width * matrix->stride);
    for (size_t t = 0; matrix->gram && t < matrix->rows; t++)
        loops->add_outer(width, matrix->errors + t * width, 1, 1, matrix->stride, matrix->gram);
    return (struct total_loss){evaluate_by_gram, matrix, (double)(width * (width + 20)), false};
}

/* Active sets are exact, and unlike gradient steps they are not slowed by an expert that was once
 * far off. The ridge only keeps twins apart. Says whether the gap shows success. */
static bool mix_by_active_sets(struct matrix *matrix, struct optimum *optimum,
                               struct arena *arena) {
    const struct kernels *kernels = matrix->plan->kernels;
    const size_t width = matrix->width;
    const double best = kernels->extent(width, matrix->losses).least, ridge = 1e-12 * best;
    double *u = new_vector(arena, width), *gradient = new_vector(arena, width);
    struct active_set solver = {0};
    if (!bregman_reserve_active_set(&solver, width, arena) || !(ridge > 1e-150))
        return false;
    copy_vector(width, u, optimum->u);
    bregman_minimize_on_simplex(
        kernels, &solver, &(struct curvature){width, matrix->stride, matrix->gram, 1 / ridge}, u);
    evaluate_by_gram(matrix, u, &optimum->value, gradient, NULL);
    if (first_not_finite(width, gradient) != BREGMAN_NOWHERE || optimum->value > best * (1 + 1e-12))
        return false;
    copy_vector(width, optimum->u, u);
    optimum->gap = larger(2 * optimum->value - kernels->extent(width, gradient).least, 0);
    return optimum->gap <= 1e-7 * best;
}

static bregman_status mix_columns(struct matrix *matrix, struct optimum *optimum,
                                  struct arena *arena, bregman_error *error) {
    const struct total_loss loss = total_loss_of(matrix, arena);
    const struct geometry_plan plan = {
        matrix->width, {"simplex", {0}}, "euclidean", matrix->plan->kernels, NULL};
    struct geometry simplex;
    optimum->u = new_vector(arena, matrix->width);
    TRY(bregman_geometry_init(&simplex, &plan, arena, error));
    simplex.extreme(&simplex, matrix->losses, NULL, optimum->u); /* the best expert */
    if (matrix->gram && mix_by_active_sets(matrix, optimum, arena))
        return BREGMAN_OK;
    const double width = (double)matrix->width;
    if (loss.kinked && ((double)matrix->rows + width) * width * width <= MOST_WORK_FOR_NEWTON) {
        const struct error_matrix errors = {matrix->plan, matrix->rows, matrix->width,
                                            matrix->errors, matrix->outcomes};
        return bregman_mix_kinked(&errors, optimum, arena) ? BREGMAN_OK : OUT_OF_MEMORY(error);
    }
    return bregman_find_best_fixed(&simplex, &loss, optimum, error);
}

/* No solver can see past a column that is 1e30 times another, so such errors are scaled down. That
 * can only lower the minimum, and hardly does, as a good mix holds at most a trace of them. Returns
 * false if there are none. */
static bool shrink_absurd_columns(struct matrix *matrix, double *factors) {
    const struct loss_kind *kind = matrix->plan->loss.kind;
    const bool squared = strcmp(kind->name, "squared") == 0;
    const double best = matrix->plan->kernels->extent(matrix->width, matrix->losses).least;
    bool any = false;
    for (size_t i = 0; (squared || kind->kinked) && best > 0 && i < matrix->width; i++) {
        const double ratio = best / matrix->losses[i];
        factors[i] = fmin(ABSURD_ERROR * (squared ? sqrt(ratio) : ratio), 1);
        for (size_t t = 0; factors[i] < 1 && t < matrix->rows; t++)
            matrix->errors[t * matrix->width + i] *= factors[i];
        any = any || factors[i] < 1;
    }
    return any;
}

/* Turns a mix of the shrunken columns into one of the experts, with its true loss. */
static bregman_status undo_shrinking(struct matrix *matrix, const double *factors,
                                     struct optimum *optimum, double *spare, bregman_error *error) {
    const double lower = optimum->value - optimum->gap;
    const double mass = matrix->plan->kernels->dot(matrix->width, factors, 0, optimum->u);
    for (size_t i = 0; i < matrix->width; i++)
        optimum->u[i] /= mass;
    TRY(evaluate_by_rows(matrix, optimum->u, &optimum->value, spare, error));
    for (size_t i = 0; i < matrix->width; i++)
        optimum->u[i] *= factors[i];
    optimum->gap = larger(optimum->value - lower, 0);
    return BREGMAN_OK;
}

static bregman_status solve(struct matrix *matrix, const struct history *history, size_t experts,
                            bool screened, struct optimum *optimum, struct arena *arena,
                            bregman_error *error) {
    TRY(fill_matrix(matrix, history, experts, screened, arena, error));
    double *factors = new_vector(arena, matrix->width), *spare = new_vector(arena, matrix->width);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    const bool shrunken = shrink_absurd_columns(matrix, factors);
    TRY(mix_columns(matrix, optimum, arena, error));
    return shrunken ? undo_shrinking(matrix, factors, optimum, spare, error) : BREGMAN_OK;
}

static void play_again(const struct matrix *matrix, const struct history *history,
                       const double *mix, const struct replay *replay) {
    const struct kernels *kernels = matrix->plan->kernels;
    const struct loss *loss = &matrix->plan->loss;
    size_t best = 0, row = 0, end = 0;
    for (size_t i = 1; i < matrix->width; i++)
        best = matrix->losses[i] < matrix->losses[best] ? i : best;
    struct totals_so_far sums = {0};
    for (const struct page *page = history->first; page; page = page->next)
        for (size_t t = 0; t < page->rows; t++) {
            const struct survey survey = LOOPS_OF(kernels)->survey(
                page->experts, page->numbers + t * (ROW_HEAD + page->experts) + ROW_HEAD);
            const double *errors = matrix->errors + row * matrix->width, y = matrix->outcomes[row];
            sums.mean += loss_value(loss, survey.sum / survey.count, y);
            sums.best_expert += loss_value(loss, y + errors[best], y);
            sums.best_fixed += loss_value(loss, y + kernels->dot(matrix->width, errors, 0, mix), y);
            for (row++; end < replay->count && replay->ends[end] <= row; end++) {
                if (replay->ends[end] == 0)
                    continue;
                replay->totals[end].mean += sums.mean;
                replay->totals[end].best_expert += sums.best_expert;
                replay->totals[end].best_fixed += sums.best_fixed;
            }
        }
}

bregman_status bregman_best_mix(const struct history *history, const struct mixer_plan *plan,
                                size_t experts, double *mix, struct pair *loss_and_gap,
                                const struct replay *replay, bregman_error *error) {
    struct arena arena = {0};
    struct matrix matrix = {.plan = plan};
    struct optimum optimum = {0};
    const bregman_status status = solve(&matrix, history, experts, true, &optimum, &arena, error);
    for (size_t i = 0; status == BREGMAN_OK && i < matrix.width; i++)
        mix[matrix.experts[i]] = optimum.u[i];
    if (status == BREGMAN_OK && replay)
        play_again(&matrix, history, optimum.u, replay);
    *loss_and_gap = (struct pair){optimum.value, optimum.gap};
    bregman_arena_clear(&arena);
    return status;
}

static void add_misses(const struct history *history, struct baselines *baselines) {
    for (const struct page *page = history->first; page; page = page->next)
        for (size_t t = 0; t < page->rows; t++) {
            const double *row = page->numbers + t * (ROW_HEAD + page->experts);
            for (size_t k = 0; k < page->experts; k++) {
                const double miss = fabs(row[ROW_HEAD + k] - row[OUTCOME]);
                baselines->misses[k] += isnan(miss) ? 0 : miss;
                baselines->rows[k] += !isnan(miss);
            }
        }
}

bregman_status bregman_add_baselines(const struct history *history, const struct mixer_plan *plan,
                                     size_t experts, struct baselines *baselines,
                                     const struct replay *replay, bregman_error *error) {
    struct arena arena = {0};
    struct matrix matrix = {.plan = plan};
    struct optimum optimum = {0};
    const bregman_status status = solve(&matrix, history, experts, false, &optimum, &arena, error);
    for (size_t k = 0, column = 0; status == BREGMAN_OK && k < experts; k++) {
        const bool has_column = column < matrix.width && matrix.experts[column] == k;
        baselines->losses[k] += has_column ? matrix.losses[column++] : matrix.mean_loss;
    }
    if (status == BREGMAN_OK)
        baselines->best_expert += plan->kernels->extent(matrix.width, matrix.losses).least;
    if (status == BREGMAN_OK && replay)
        play_again(&matrix, history, optimum.u, replay);
    baselines->mean += matrix.mean_loss;
    baselines->best_fixed += optimum.value;
    add_misses(history, baselines);
    bregman_arena_clear(&arena);
    return status;
}
