/* The loss at one point, thin crosses, and the sums of tangents.h and least_squares.h. */
#include "learners/linear/learner.h"
#include "learners/linear/loss_kernels.h"

static double loss_at(const struct loss *loss, size_t count, const double *scores, double label,
                      double *gradient) {
    double unused = 0;
    return loss->kind == &bregman_softmax_loss
               ? softmax_at(count, scores, (size_t)label, gradient)
               : loss_at_one(loss, *scores, label, gradient ? gradient : &unused);
}

/* ---- Crosses. Thin records can take a slot twice in a row, so none is marked as held. What a
 * last register writes too much, the next overwrites. ---- */

static void cross_thin(struct sparse_row *row, const struct store *slots_of,
                       const struct stretch *a, const struct stretch *b) {
    const uint64_t *keys = row->keys, first_shared = slots_of->first_shared,
                   shift = 64 - slots_of->bits;
    const size_t end = b->end;
    uint32_t *slots = row->slots;
    double *values = row->values;
    size_t count = row->count;
    for (size_t i = a->start; i < a->end; i++) {
        const size_t start = a == b ? i : b->start;
        const uint64_t left_key = keys[i];
        const double left_value = values[i];
        for (size_t j = start, to = count; j < end; j += LANES, to += LANES) {
            lane_bits right_keys;
            memcpy(&right_keys, keys + j, sizeof right_keys);
            store_lower_halves(slots + to, first_shared + (left_key * right_keys >> shift));
            store(values + to, left_value * load(values + j, LANES));
        }
        count += end - start;
    }
    row->unheld += count - row->count;
    row->count = count;
}

/* ---- Tangents ---- */

/* The usual case: one score, and nothing missing. Slots past `last` share its sum. */
INLINE void add_plain_slopes(double *slopes, const struct sparse_row *row, size_t count,
                             size_t last, double gradient) {
    const uint32_t *slots = row->slots;
    const double *values = row->values;
    size_t i = 0;
    for (; i + LANES <= row->in_order; i += LANES)
        add_to(slopes + BIAS_SLOT + i, gradient * load(values + i, LANES));
#pragma GCC unroll 4
    for (; i < count; i++)
        slopes[lesser_size(slots[i], last)] += gradient * values[i];
}

static void add_any_slopes(struct tangents *tangents, const struct bregman_scratch *work,
                           size_t count, size_t scores) {
    const size_t last = tangents->slots - 1, width = tangents->width;
    const double *gradient = work->gradient;
    tangents->has_gaps = tangents->has_gaps || work->row.has_gaps;
    for (size_t i = 0; i < count; i++) {
        const bool missing = isnan(work->row.values[i]);
        const double value = missing ? 1 : work->row.values[i];
        double *sums = (missing ? tangents->gaps : tangents->slopes) +
                       lesser_size(work->row.slots[i], last) * width;
        if (width == 1)
            *sums += *gradient * value;
        else
            for (size_t score = 0; score < scores; score += LANES)
                add_to(sums + score, load(gradient + score, LANES) * value);
    }
}

/* After its own features a row has only shared slots and zeros. */
static void add_slopes(struct learner *learner) {
    struct tangents *tangents = &learner->tangents;
    const struct bregman_scratch *work = &learner->work;
    const size_t count = learner->rule->slope ? work->row.named : work->row.count;
    if (tangents->width > 1 || work->row.has_gaps)
        add_any_slopes(tangents, work, count, learner->scores);
    else if (tangents->slots == learner->store.slots)
        add_plain_slopes(tangents->slopes, &work->row, count, SIZE_MAX, *work->gradient);
    else
        add_plain_slopes(tangents->slopes, &work->row, count, tangents->slots - 1, *work->gradient);
}

/* ---- Least squares. A row x of weight h meets the factor's i-th row U, whose pivot is d:
 *
 *     d′ = d + h·x_i²,     s = h·x_i/d′,     h′ = h·d/d′,     x′ = x − x_i·U,     U′ = U + s·x′
 *
 * Where the pivot more than doubles, that last sum cancels, and U′ = (d/d′)·U + s·x is used. ----
 */

/* Returns h′. */
static double rotate_steeply(double *upper, double *pivot, size_t i, double *x, double weight) {
    const double lead = x[i], grown = *pivot + weight * lead * lead;
    const double kept = grown > 0 ? *pivot / grown : 1, s = grown > 0 ? weight * lead / grown : 0;
    for (size_t k = 0; k < i; k++) {
        const double before = upper[k];
        upper[k] = kept * before + s * x[k];
        x[k] = kept > 0 ? x[k] - lead * before : 0;
    }
    x[i] = 0;
    *pivot = grown;
    return weight * kept;
}

/* Rotates at column i, unless that would be steep for any of the rows. Whole registers do no harm:
 * U is 1 at i, which clears x there, and both are 0 further on. */
INLINE bool rotate_gently(double *upper, double *pivot, size_t i, double (*x)[FACTOR_WIDTH],
                          double *weights, size_t rows) {
    double leads[BLOCK_ROWS], s[BLOCK_ROWS], lighter[BLOCK_ROWS], grown = *pivot;
#pragma GCC unroll 8
    for (size_t r = 0; r < rows; r++) {
        leads[r] = x[r][i];
        const double weighted = weights[r] * leads[r];
        grown = fused(weighted, leads[r], grown);
        if (!(grown <
              2 * *pivot)) /* here, or the compiler would make the rows wait for each other */
            return false;
        s[r] = weighted / grown;
        lighter[r] = fused(-weighted, s[r], weights[r]);
    }
    *pivot = grown;
#pragma GCC unroll 8
    for (size_t r = 0; r < rows; r++)
        weights[r] = lighter[r];
    for (size_t end = i / LANES + 1; end > 0; end--) { /* the next lead first */
        const size_t k = (end - 1) * LANES;
        lanes u = load(upper + k, LANES);
#pragma GCC unroll 8
        for (size_t r = 0; r < rows; r++) {
            const lanes rest = fused_lanes(-leads[r], u, load(x[r] + k, LANES));
            store(x[r] + k, rest);
            u = fused_lanes(s[r], rest, u);
        }
        store(upper + k, u);
    }
    return true;
}

/* Leaves the rows all zeros, but for their misses. */
static void rotate_in(struct factor *factor, size_t columns, struct block_of_rows *block,
                      size_t rows) {
    for (size_t i = columns; i-- > LABEL_COLUMN;) {
        double *upper = factor->upper[i], *pivot = &factor->pivots[i];
        if (rows == BLOCK_ROWS &&
            rotate_gently(upper, pivot, i, block->values, block->weights, BLOCK_ROWS))
            continue;
        for (size_t r = 0; r < rows; r++)
            if (block->values[r][i] != 0 &&
                !rotate_gently(upper, pivot, i, &block->values[r], &block->weights[r], 1))
                block->weights[r] =
                    rotate_steeply(upper, pivot, i, block->values[r], block->weights[r]);
    }
}

static void add_block(const struct least_squares *squares, struct row_sums *sums) {
    for (size_t k = 0; k < squares->columns; k += LANES) {
        const lanes origin = load(squares->origins + k, LANES);
        const lanes unit = load(squares->units + k, LANES);
        for (size_t r = 0; r < sums->waiting; r++) {
            const lanes value = load(sums->block.values[r] + k, LANES);
            store(sums->block.values[r] + k,
                  (where(is_number(value), value, all_lanes(0)) - origin) * unit);
        }
    }
    rotate_in(&sums->factor, squares->columns, &sums->block, sums->waiting);
}

const struct linear_kernels VARIANT(bregman_linear_kernels) = {loss_at, cross_thin, add_slopes,
                                                               add_block, rotate_in};
