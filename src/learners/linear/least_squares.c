#include "learners/linear/least_squares.h"

#include "learners/linear/learner.h"

#include <float.h>

enum { MOST_COLUMNS = FIRST_FEATURE_COLUMN + 1 + MOST_FITTED };
_Static_assert((int)MOST_COLUMNS <= FACTOR_WIDTH && FACTOR_WIDTH % 8 == 0, "whole registers");

static const double LARGEST_UNIT = 0x1p300; /* a tiny first value may be followed by usual ones */

/* ---- Columns ---- */

static size_t place_in_index(const struct least_squares *squares, size_t slot) {
    size_t at = slot % COLUMN_INDEX_SIZE;
    while (squares->index[at] && squares->slots[squares->index[at]] != slot)
        at = (at + 1) % COLUMN_INDEX_SIZE;
    return at;
}

size_t bregman_column_of(const struct least_squares *squares, size_t slot) {
    return squares->index[place_in_index(squares, slot)];
}

static size_t add_column(struct least_squares *squares, size_t slot, double unit) {
    const size_t column = squares->columns++;
    squares->fitted.factor.upper[column][column] = squares->other.factor.upper[column][column] = 1;
    squares->units[column] = unit;
    squares->slots[column] = slot;
    if (column == FIRST_FEATURE_COLUMN + squares->in_order && slot == BIAS_SLOT + squares->in_order)
        squares->in_order++;
    if (column >= FIRST_FEATURE_COLUMN)
        squares->index[place_in_index(squares, slot)] = (uint8_t)column;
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

static void copy_factor(size_t columns, struct factor *to, const struct factor *from) {
    memcpy(to->upper, from->upper, columns * sizeof *to->upper);
    copy_vector(columns, to->pivots, from->pivots);
}

static void clear_factor(size_t columns, struct factor *factor) {
    for (size_t i = 0; i < columns; i++) {
        memset(factor->upper[i], 0, i * sizeof(double));
        factor->pivots[i] = 0;
    }
}

/* ---- Rows ---- */

static void empty_block(const struct learner *learner, struct row_sums *sums) {
    if (sums->waiting > 0)
        learner->kernels->add_block(learner->squares, sums);
    sums->waiting = 0;
}

static void empty_blocks(struct learner *learner) {
    empty_block(learner, &learner->squares->fitted);
    empty_block(learner, &learner->squares->other);
}

/* False if a feature finds no column. */
static bool spread_row(struct least_squares *squares, const struct sparse_row *row,
                       double *values) {
    const size_t in_order = lesser_size(row->in_order, squares->in_order);
    bool all_placed = true;
    copy_vector(in_order, values + FIRST_FEATURE_COLUMN, row->values);
    for (size_t i = in_order, count = row->count; i < count; i++) {
        const double value = row->values[i];
        size_t column = bregman_column_of(squares, row->slots[i]);
        if (column == 0) {
            if (!(fabs(value) >= DBL_MIN))
                continue;
            if (squares->columns == MOST_COLUMNS) {
                all_placed = false;
                continue;
            }
            column =
                add_column(squares, row->slots[i], fmin(ldexp(1, -ilogb(value)), LARGEST_UNIT));
        }
        values[column] = value;
    }
    return all_placed;
}

/* So that a saved model does not hold its first row. A row of the factor says, by its entry for the
 * bias, how many origins were taken off it. */
static void move_origins_to_means(struct learner *learner) {
    struct least_squares *squares = learner->squares;
    struct factor *factor = &squares->other.factor, *old = &squares->reduced;
    struct block_of_rows *block = &squares->other.block;
    const size_t columns = squares->columns;
    double moves[FACTOR_WIDTH] = {0};
    empty_blocks(learner);
    for (size_t k = LABEL_COLUMN; k < columns; k++) {
        double sum = 0;
        for (size_t i = k; k != FIRST_FEATURE_COLUMN && i < columns; i++)
            sum += factor->pivots[i] * factor->upper[i][FIRST_FEATURE_COLUMN] * factor->upper[i][k];
        const double mean = squares->origins[k] + sum / learner->tangents.mass / squares->units[k];
        moves[k] = (mean - squares->origins[k]) * squares->units[k];
        squares->origins[k] = mean;
    }
    copy_factor(columns, old, factor);
    clear_factor(columns, factor);
    for (size_t i = LABEL_COLUMN; i < columns; i++) {
        for (size_t k = 0; k < columns; k++)
            block->values[0][k] = old->upper[i][k] - moves[k] * old->upper[i][FIRST_FEATURE_COLUMN];
        block->weights[0] = old->pivots[i];
        learner->kernels->rotate_in(factor, columns, block, 1);
    }
}

void bregman_squares_add(struct learner *learner, struct feedback feedback) {
    struct least_squares *squares = learner->squares;
    struct row_sums *sums = &squares->other;
    double *values = sums->block.values[sums->waiting];
    const bool all_placed = spread_row(squares, &learner->work.row, values);
    if (bregman_full_matrix_play(learner, values, feedback)) {
        sums = &squares->fitted;
        copy_vector(squares->columns, sums->block.values[sums->waiting], values);
        memset(values, 0, squares->columns * sizeof *values);
        values = sums->block.values[sums->waiting];
    }
    if (!all_placed || learner->store.count - 1 > MOST_FITTED) {
        learner->squares = NULL;
        return;
    }
    values[LABEL_COLUMN] = feedback.label;
    if (learner->rounds == 0 && learner->plan.recipe.bias) {
        copy_vector(squares->columns, squares->origins, values);
        squares->origins[MISS_COLUMN] = squares->origins[FIRST_FEATURE_COLUMN] = 0; /* the bias */
    }
    values[MISS_COLUMN] = learner->work.scores[0] - feedback.label;
    sums->block.weights[sums->waiting++] = feedback.weight;
    if (sums->waiting == BLOCK_ROWS)
        empty_block(learner, sums);
    if (learner->rounds + 1 == FIRST_ROUND && learner->plan.recipe.bias && !learner->merged)
        move_origins_to_means(learner);
    bregman_full_matrix_solve_if_due(learner);
}

static void archive_row(struct factor *factor, size_t i, struct archive *archive) {
    archive_number(archive, &factor->pivots[i]);
    bregman_archive_numbers(archive, factor->upper[i], i);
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
    empty_blocks(learner);
    for (size_t i = LABEL_COLUMN; i < columns && !archive->damaged; i++) {
        size_t slot = squares->slots[i];
        bregman_archive_count(archive, &slot);
        archive->damaged = archive->damaged || slot >= learner->store.slots;
        if (i == squares->columns)
            add_column(squares, slot, 1);
        archive_number(archive, &squares->origins[i]);
        archive_number(archive, &squares->units[i]);
        archive_row(&squares->fitted.factor, i, archive);
        archive_row(&squares->other.factor, i, archive);
    }
    bregman_full_matrix_archive(&squares->full, columns, archive);
    if ((squares->full.standing.leads != 0 || squares->full.standing.is_saved != 0) &&
        (learner->rule != &bregman_mix_rule || !learner->plan.recipe.bias))
        archive->damaged = true;
}

/* ---- Factors. The rows of one, weighted by its pivots, have the sums of the rows that made it.
 * These need the blocks to be empty. ---- */

static void add_factor(struct learner *learner, struct factor *to, const struct factor *from) {
    struct block_of_rows *block = &learner->squares->other.block;
    for (size_t i = LABEL_COLUMN, rows = 0; i < learner->squares->columns; i++) {
        if (from->pivots[i] != 0) {
            copy_vector(i + 1, block->values[rows], from->upper[i]);
            block->weights[rows++] = from->pivots[i];
        }
        if (rows == BLOCK_ROWS || (rows > 0 && i + 1 == learner->squares->columns)) {
            learner->kernels->rotate_in(to, i + 1, block, rows);
            rows = 0;
        }
    }
}

void bregman_retire_fitted_rows(struct learner *learner) {
    struct factor *fitted = &learner->squares->fitted.factor;
    empty_blocks(learner);
    add_factor(learner, &learner->squares->other.factor, fitted);
    clear_factor(learner->squares->columns, fitted);
}

/* The first shard's origins serve for all. */
bool bregman_add_fitted_rows(struct learner *merged, const struct shard *shard,
                             struct arena *arena) {
    const struct least_squares *its = shard->learner->squares;
    const bool first = !merged->squares;
    const uint32_t *positions = bregman_store_positions(&shard->learner->store, arena);
    struct row_sums *sums = bregman_allocate(arena, 1, sizeof *sums);
    if (!positions || !sums || (first && !start_squares(merged)))
        return false;
    struct least_squares *squares = merged->squares;
    size_t moved[FACTOR_WIDTH] = {[LABEL_COLUMN] = LABEL_COLUMN};
    for (size_t k = FIRST_FEATURE_COLUMN; k < its->columns; k++) {
        const size_t slot = shard->slots[positions[its->slots[k]]];
        moved[k] = bregman_column_of(squares, slot);
        if (moved[k] == 0)
            moved[k] = add_column(squares, slot, its->units[k]);
    }
    for (size_t k = LABEL_COLUMN; first && k < its->columns; k++)
        squares->origins[moved[k]] = its->origins[k];
    double shifts[FACTOR_WIDTH] = {0};
    for (size_t k = LABEL_COLUMN; k < its->columns; k++)
        shifts[moved[k]] = its->origins[k];
    *sums = its->fitted;
    empty_block(shard->learner, sums);
    struct block_of_rows *block = &squares->other.block;
    for (size_t i = LABEL_COLUMN; i < its->columns; i++) {
        const double *row = sums->factor.upper[i];
        for (size_t k = LABEL_COLUMN; k < squares->columns; k++)
            block->values[0][k] =
                (shifts[k] - squares->origins[k]) * squares->units[k] * row[FIRST_FEATURE_COLUMN];
        for (size_t k = LABEL_COLUMN; k <= i; k++)
            block->values[0][moved[k]] += row[k] / its->units[k] * squares->units[moved[k]];
        block->weights[0] = sums->factor.pivots[i];
        merged->kernels->rotate_in(&squares->fitted.factor, squares->columns, block, 1);
    }
    return true;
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
    const struct factor *factor = &squares->reduced;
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
    for (size_t i = squares->columns; i-- > FIRST_FEATURE_COLUMN;) {
        if (reduced->pivots[i] == 0 || !is_redundant(squares, i, noise))
            continue;
        copy_vector(i, squares->other.block.values[0], reduced->upper[i]);
        squares->other.block.weights[0] = reduced->pivots[i];
        memset(reduced->upper[i], 0, i * sizeof(double));
        reduced->pivots[i] = 0;
        learner->kernels->rotate_in(reduced, i, &squares->other.block, 1);
    }
}

/* With r the best model's residual, Σ g·(p − ⟨u, x⟩) = Σ 2h·e·(e + r). */
struct fit bregman_fit_squares(struct learner *learner) {
    struct least_squares *squares = learner->squares;
    struct factor *reduced = &squares->reduced;
    empty_blocks(learner);
    copy_factor(squares->columns, reduced, &squares->other.factor);
    add_factor(learner, reduced, &squares->fitted.factor);
    if (first_not_finite(squares->columns, reduced->pivots) != BREGMAN_NOWHERE)
        return (struct fit){NAN, NAN};
    drop_redundant_columns(learner);
    const double loss = reduced->pivots[LABEL_COLUMN];
    return (struct fit){
        loss, 2 * (learner->total_loss + loss * reduced->upper[LABEL_COLUMN][MISS_COLUMN])};
}

/* The share of the label's variance that the features leave unexplained. */
static double share_of_noise(const struct factor *factor, size_t columns, double mass) {
    double sum = 0, total = 0;
    for (size_t i = LABEL_COLUMN; i < columns; i++) {
        const double label = factor->pivots[i] * factor->upper[i][LABEL_COLUMN];
        sum += label * factor->upper[i][FIRST_FEATURE_COLUMN];
        total += label * factor->upper[i][LABEL_COLUMN];
    }
    return fmin(fmax(factor->pivots[LABEL_COLUMN] / (total - sum * sum / mass), 1e-10), 1);
}

void bregman_solve_ridge(struct learner *learner, double effect) {
    struct least_squares *squares = learner->squares;
    struct full_matrix *full = &squares->full;
    struct block_of_rows *block = &squares->other.block;
    const size_t columns = squares->columns;
    const double mass = full->standing.mass;
    empty_blocks(learner);
    copy_factor(columns, &squares->reduced, &squares->fitted.factor);
    const double noise = share_of_noise(&squares->reduced, columns, mass);
    for (size_t i = FIRST_FEATURE_COLUMN + 1; i < columns; i++) {
        block->values[0][i] = full->ranges[i] > 0 ? full->ranges[i] * squares->units[i] : 1;
        block->weights[0] = noise * mass / full->standing.rows / (effect * effect);
        learner->kernels->rotate_in(&squares->reduced, i + 1, block, 1);
    }
    double u[FACTOR_WIDTH] = {0};
    cancel(&squares->reduced, columns, LABEL_COLUMN, u);
    full->standing.level = squares->origins[LABEL_COLUMN] - u[FIRST_FEATURE_COLUMN];
    for (size_t i = FIRST_FEATURE_COLUMN + 1; i < columns; i++) {
        full->weights[i] = -u[i] * squares->units[i];
        full->standing.level += full->weights[i] * (full->centres[i] - squares->origins[i]);
    }
}

bool bregman_is_fitted(const struct least_squares *squares, size_t column) {
    const struct factor *factor = &squares->fitted.factor;
    const double origin = squares->origins[column] * squares->units[column];
    double sum = 0;
    for (size_t i = FIRST_FEATURE_COLUMN; i < squares->columns; i++) {
        const double value =
            factor->upper[i][column] + origin * factor->upper[i][FIRST_FEATURE_COLUMN];
        sum += factor->pivots[i] * value * value;
    }
    return sum > 1e-20 * origin * origin * squares->full.standing.mass;
}

double bregman_spread_of_score(const struct least_squares *squares, const double *weights) {
    const struct factor *factor = &squares->fitted.factor;
    double v[FACTOR_WIDTH] = {0}, sum = 0, total = 0;
    for (size_t i = FIRST_FEATURE_COLUMN + 1; i < squares->columns; i++) {
        double score = 0;
        v[i] = weights[i] / squares->units[i];
        for (size_t j = FIRST_FEATURE_COLUMN + 1; j <= i; j++)
            score += factor->upper[i][j] * v[j];
        sum += factor->pivots[i] * score * factor->upper[i][FIRST_FEATURE_COLUMN];
        total += factor->pivots[i] * score * score;
    }
    return total - sum * sum / squares->full.standing.mass;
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
    const struct factor *factor = &squares->other.factor;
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
