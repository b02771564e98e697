#include "learners/linear/least_squares.h"

#include "learners/linear/learner.h"

#include <float.h>

enum { MOST_COLUMNS = FIRST_FEATURE_COLUMN + 1 + MOST_FITTED };
_Static_assert((int)MOST_COLUMNS <= FACTOR_WIDTH && FACTOR_WIDTH % 8 == 0, "whole registers");

static const double LARGEST_UNIT = 0x1p300; /* a tiny first value may be followed by usual ones */

/* ---- Columns ---- */

static uint8_t *entry_for(struct least_squares *squares, size_t slot) {
    size_t at = slot % COLUMN_INDEX_SIZE;
    while (squares->index[at] && squares->slots[squares->index[at]] != slot)
        at = (at + 1) % COLUMN_INDEX_SIZE;
    return &squares->index[at];
}

static size_t add_column(struct least_squares *squares, size_t slot, double unit) {
    const size_t column = squares->columns++;
    squares->factor.upper[column][column] = 1;
    squares->units[column] = unit;
    squares->slots[column] = slot;
    if (column == FIRST_FEATURE_COLUMN + squares->in_order && slot == BIAS_SLOT + squares->in_order)
        squares->in_order++;
    if (column >= FIRST_FEATURE_COLUMN)
        *entry_for(squares, slot) = (uint8_t)column;
    return column;
}

static bool start_squares(struct learner *learner) {
    learner->squares = bregman_allocate(&learner->arena, 1, sizeof *learner->squares);
    while (learner->squares && learner->squares->columns < FIRST_FEATURE_COLUMN)
        add_column(learner->squares, IDLE_SLOT, 1);
    return learner->squares;
}

bool bregman_squares_reserve(struct learner *learner) {
    return learner->squares || learner->rounds > 0 || !is_squared(&learner->plan.loss) ||
           start_squares(learner);
}

/* ---- Rows ---- */

static void empty_block(struct learner *learner) {
    struct least_squares *squares = learner->squares;
    if (squares->waiting > 0)
        learner->kernels->add_block(squares);
    squares->waiting = 0;
}

/* False if a feature finds no column. */
static bool spread_row(struct least_squares *squares, const struct sparse_row *row,
                       double *values) {
    const size_t in_order = lesser_size(row->in_order, squares->in_order);
    copy_vector(in_order, values + FIRST_FEATURE_COLUMN, row->values);
    for (size_t i = in_order, count = row->count; i < count; i++) {
        const double value = row->values[i];
        size_t column = *entry_for(squares, row->slots[i]);
        if (column == 0) {
            if (!(fabs(value) >= DBL_MIN))
                continue;
            if (squares->columns == MOST_COLUMNS)
                return false;
            column =
                add_column(squares, row->slots[i], fmin(ldexp(1, -ilogb(value)), LARGEST_UNIT));
        }
        values[column] = value;
    }
    return true;
}

void bregman_squares_add(struct learner *learner, struct feedback feedback) {
    struct least_squares *squares = learner->squares;
    double *values = squares->block.values[squares->waiting];
    if (learner->store.count - 1 > MOST_FITTED ||
        !spread_row(squares, &learner->work.row, values)) {
        learner->squares = NULL;
        return;
    }
    values[LABEL_COLUMN] = feedback.label;
    if (learner->rounds == 0 && learner->plan.recipe.bias) {
        copy_vector(squares->columns, squares->origins, values);
        squares->origins[MISS_COLUMN] = squares->origins[FIRST_FEATURE_COLUMN] = 0; /* the bias */
    }
    values[MISS_COLUMN] = learner->work.scores[0] - feedback.label;
    squares->block.weights[squares->waiting++] = feedback.weight;
    if (squares->waiting == BLOCK_ROWS)
        empty_block(learner);
}

void bregman_squares_archive(struct learner *learner, struct archive *archive) {
    size_t columns = learner->squares && learner->rounds > 0 ? learner->squares->columns : 0;
    if (!is_version_1(archive))
        bregman_archive_count(archive, &columns);
    if (columns == 0)
        return;
    archive->damaged = archive->damaged || columns < FIRST_FEATURE_COLUMN ||
                       columns > MOST_COLUMNS || !is_squared(&learner->plan.loss);
    if (archive->source && !archive->damaged && !start_squares(learner))
        archive->damaged = archive->arena->failed = true;
    struct least_squares *squares = learner->squares;
    if (archive->damaged || !squares)
        return;
    empty_block(learner);
    for (size_t i = LABEL_COLUMN; i < columns && !archive->damaged; i++) {
        size_t slot = squares->slots[i];
        bregman_archive_count(archive, &slot);
        archive->damaged = archive->damaged || slot >= learner->store.slots;
        if (i == squares->columns)
            add_column(squares, slot, 1);
        archive_number(archive, &squares->origins[i]);
        archive_number(archive, &squares->units[i]);
        archive_number(archive, &squares->factor.pivots[i]);
        bregman_archive_numbers(archive, squares->factor.upper[i], i);
    }
}

/* ---- The fit ---- */

/* Sets v above `column` to the weights with which the later columns cancel that one best. */
static void cancel(const struct factor *factor, size_t columns, size_t column, double *v) {
    v[column] = 1;
    for (size_t i = column + 1; i < columns; i++) {
        double sum = 0;
        for (size_t k = column; k < i; k++)
            sum -= factor->upper[i][k] * v[k];
        v[i] = sum;
    }
}

/* How much of each column's norm may be rounding: that of the values, and that of the rotations. */
static void measure_noise(const struct learner *learner, double *noise) {
    const struct least_squares *squares = learner->squares;
    const struct factor *factor = &squares->factor;
    const double root_mass = sqrt(learner->tangents.mass), growth = sqrt((double)learner->rounds);
    for (size_t i = 0; i < squares->columns; i++) {
        noise[i] = 0;
        for (size_t k = 0; k <= i; k++)
            noise[k] += factor->pivots[i] * factor->upper[i][k] * factor->upper[i][k];
    }
    for (size_t k = 0; k < squares->columns; k++)
        noise[k] = DBL_EPSILON * (4 * fabs(squares->origins[k] * squares->units[k]) * root_mass +
                                  16 * growth * sqrt(noise[k]));
}

/* Whether the later columns explain this one but for rounding, theirs included. */
static bool is_redundant(const struct least_squares *squares, size_t column, const double *noise) {
    const double unexplained = sqrt(squares->reduced.pivots[column]);
    if (unexplained > 1e10 * noise[column]) /* the usual case, which spares the work below */
        return false;
    double v[FACTOR_WIDTH], rounding = 0;
    cancel(&squares->reduced, squares->columns, column, v);
    for (size_t i = column; i < squares->columns; i++)
        rounding += fabs(v[i]) * noise[i];
    return unexplained <= rounding;
}

/* A redundant column, such as the last of a set of categories, has fitted the labels with its
 * rounding errors. Its row of the factor is handed on to the columns before it (Miller 1992). */
static void drop_redundant_columns(struct learner *learner) {
    struct least_squares *squares = learner->squares;
    struct factor *reduced = &squares->reduced;
    double noise[FACTOR_WIDTH];
    measure_noise(learner, noise);
    memcpy(reduced->upper, squares->factor.upper, squares->columns * sizeof *reduced->upper);
    copy_vector(squares->columns, reduced->pivots, squares->factor.pivots);
    for (size_t i = squares->columns; i-- > FIRST_FEATURE_COLUMN;) {
        if (reduced->pivots[i] == 0 || !is_redundant(squares, i, noise))
            continue;
        copy_vector(i, squares->block.values[0], reduced->upper[i]);
        squares->block.weights[0] = reduced->pivots[i];
        memset(reduced->upper[i], 0, i * sizeof(double));
        reduced->pivots[i] = 0;
        learner->kernels->rotate_in(reduced, i, &squares->block, 1);
    }
}

/* With r the best model's residual, Σ g·(p − ⟨u, x⟩) = Σ 2h·e·(e + r). */
struct fit bregman_fit_squares(struct learner *learner) {
    const struct factor *reduced = &learner->squares->reduced;
    empty_block(learner);
    if (first_not_finite(learner->squares->columns, learner->squares->factor.pivots) !=
        BREGMAN_NOWHERE)
        return (struct fit){NAN, NAN};
    drop_redundant_columns(learner);
    const double loss = reduced->pivots[LABEL_COLUMN];
    return (struct fit){
        loss, 2 * (learner->total_loss + loss * reduced->upper[LABEL_COLUMN][MISS_COLUMN])};
}

/* ---- Models, in the features' own units. Origins are 0 unless the bias comes first ---- */

void bregman_fitted_model(const struct least_squares *squares, double *u) {
    double level = squares->origins[LABEL_COLUMN];
    cancel(&squares->reduced, squares->columns, LABEL_COLUMN, u);
    for (size_t i = FIRST_FEATURE_COLUMN; i < squares->columns; i++) {
        u[i] *= -squares->units[i];
        level -= u[i] * squares->origins[i];
    }
    u[FIRST_FEATURE_COLUMN] += level;
    u[MISS_COLUMN] = u[LABEL_COLUMN] = 0;
}

double bregman_squared_loss_of(const struct least_squares *squares, const double *u,
                               double *gradient) {
    const struct factor *factor = &squares->factor;
    const size_t columns = squares->columns;
    double v[FACTOR_WIDTH] = {[LABEL_COLUMN] = -1}, slopes[FACTOR_WIDTH] = {0};
    double level = -squares->origins[LABEL_COLUMN], loss = 0;
    for (size_t i = FIRST_FEATURE_COLUMN; i < columns; i++) {
        v[i] = u[i] / squares->units[i];
        level += u[i] * squares->origins[i];
    }
    v[FIRST_FEATURE_COLUMN] += level;
    for (size_t i = LABEL_COLUMN; i < columns; i++) {
        double miss = 0;
        for (size_t k = LABEL_COLUMN; k <= i; k++)
            miss += factor->upper[i][k] * v[k];
        loss += factor->pivots[i] * miss * miss;
        for (size_t k = LABEL_COLUMN; k <= i; k++)
            slopes[k] += 2 * factor->pivots[i] * miss * factor->upper[i][k];
    }
    gradient[MISS_COLUMN] = gradient[LABEL_COLUMN] = 0;
    for (size_t i = FIRST_FEATURE_COLUMN; i < columns; i++)
        gradient[i] =
            slopes[i] / squares->units[i] + slopes[FIRST_FEATURE_COLUMN] * squares->origins[i];
    return loss;
}
