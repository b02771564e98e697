/* A tiling is good if rows that share a tile share a residual r. Its *gain* is
 *
 *     Σ over tiles of ((Σr)² − Σr²)/(n + 30)
 *
 * where a tile has n rows. That sums the products of different rows' residuals, so it is 0 on
 * average for noise, however many tiles there are.
 *
 * Tilings are chosen one at a time, as in boosting: the best of some random candidates is kept, and
 * a part of what it explains is taken off the residuals, so that the next one explains something
 * else. Only the tiles are kept. Their weights are the learner's to find. */
#include "learners/linear/tiles/search.h"

#include <math.h>

enum { TILE_BITS = 13, NARROW = 8, WIDE = 16, PRIOR_ROWS = 30 };

/* A tiling with more tiles than this is passed over, as each would cost a record. */
enum { SPARE_TILES = 100, ROWS_A_TILE = 5 };

/* The candidates for each tiling: new ones, earlier winners shifted, and changes to the best. */
enum { DRAWN = 3, SHIFTED = 2, VARIED = 20 };

static const float SHRINKAGE = 0.2F;

bool bregman_start_tile_search(struct tile_search *search, const struct ranking *ranking,
                               const struct reservoir *sample, size_t scores, struct arena *arena) {
    const size_t rows = sample->count,
                 width = scores == 1        ? 1
                         : scores <= NARROW ? NARROW
                                            : WIDE,
                 tiles = 1 << TILE_BITS;
    *search = (struct tile_search){.ranking = ranking, .rows = rows, .width = width};
    search->ranks = bregman_allocate(arena, ranking->count * rows, sizeof *search->ranks);
    search->residuals = bregman_allocate(arena, rows * width, sizeof *search->residuals);
    search->sizes = bregman_allocate(arena, rows, sizeof *search->sizes);
    search->merits = new_vector(arena, ranking->count);
    search->tiles = bregman_allocate(arena, rows, sizeof *search->tiles);
    search->occupied = bregman_allocate(arena, rows + 1, sizeof *search->occupied);
    search->totals = bregman_allocate(arena, tiles, sizeof *search->totals);
    search->sums = bregman_allocate(arena, tiles * width, sizeof *search->sums);
    for (size_t r = 0; !arena->failed && r < rows; r++) {
        double ranks[MOST_RANKED_COLUMNS];
        bregman_rank_row(ranking, sample->rows[r].features, ranks);
        for (size_t c = 0; c < ranking->count; c++)
            search->ranks[c * rows + r] = (uint16_t)ranks[c];
    }
    return !arena->failed;
}

/* ---- The gain ---- */

/* Tiles are hashed to a few thousand places. The few that collide only blur the gain. */
static void find_tiles(struct tile_search *search, struct tiling tiling) {
    uint32_t *restrict tiles = search->tiles;
    const size_t rows = search->rows;
    memset(tiles, 0, rows * sizeof *tiles);
    for (size_t a = 0; a < tiling.axis_count; a++) {
        const struct axis axis = tiling.axes[a];
        const uint16_t *ranks = search->ranks + axis.column * rows;
        for (size_t r = 0; r < rows; r++)
            tiles[r] = tiles[r] * 129 + piece_along(axis, ranks[r]);
    }
    for (size_t r = 0; r < rows; r++)
        tiles[r] = tiles[r] * 0x9E3779B9U >> (32 - TILE_BITS);
}

/* Leaves each tile's n and Σr, and returns the gain. */
static inline __attribute__((always_inline)) double sum_tiles(struct tile_search *search,
                                                              size_t width) {
    struct tile_sums *restrict totals = search->totals;
    float *restrict sums = search->sums;
    const float *restrict residuals = search->residuals, *restrict sizes = search->sizes;
    uint32_t *restrict occupied = search->occupied;
    for (size_t i = 0; i < search->occupied_count; i++) {
        totals[occupied[i]] = (struct tile_sums){0};
        memset(sums + occupied[i] * width, 0, width * sizeof *sums);
    }
    size_t count = 0;
    for (size_t r = 0; r < search->rows; r++) {
        const size_t tile = occupied[count] = search->tiles[r];
        count += totals[tile].rows++ == 0;
        totals[tile].squares += sizes[r];
        for (size_t k = 0; k < width; k++)
            sums[tile * width + k] += residuals[r * width + k];
    }
    search->occupied_count = count;
    if (count > SPARE_TILES + search->rows / ROWS_A_TILE)
        return -INFINITY;
    float between[WIDE] = {0}, gain = 0;
    for (size_t i = 0; i < count; i++) {
        const float *sum = sums + occupied[i] * width;
        const float weight = 1 / (float)(totals[occupied[i]].rows + PRIOR_ROWS);
        gain -= weight * totals[occupied[i]].squares;
        for (size_t k = 0; k < width; k++)
            between[k] += weight * sum[k] * sum[k];
    }
    for (size_t k = 0; k < width; k++)
        gain += between[k];
    return gain;
}

static double gain_of(struct tile_search *search, struct tiling tiling) {
    find_tiles(search, tiling);
    return search->width == 1        ? sum_tiles(search, 1)
           : search->width == NARROW ? sum_tiles(search, NARROW)
                                     : sum_tiles(search, WIDE);
}

static void measure_residuals(struct tile_search *search) {
    const float *residual = search->residuals;
    for (size_t r = 0; r < search->rows; r++) {
        float size = 0;
        for (size_t k = 0; k < search->width; k++, residual++)
            size += *residual * *residual;
        search->sizes[r] = size;
    }
}

static void take_off(struct tile_search *search, struct tiling tiling) {
    const size_t width = search->width;
    gain_of(search, tiling);
    for (size_t r = 0; r < search->rows; r++) {
        const size_t tile = search->tiles[r];
        const float step = SHRINKAGE / (float)(search->totals[tile].rows + PRIOR_ROWS);
        for (size_t k = 0; k < width; k++)
            search->residuals[r * width + k] -= step * search->sums[tile * width + k];
    }
    measure_residuals(search);
}

/* ---- Residuals, and the columns alone ---- */

static struct axis axis_along(const struct tile_search *search, size_t column, uint8_t pieces) {
    const bool is_category = search->ranking->columns[column].knot_count == 0;
    return (struct axis){(uint16_t)column, is_category ? MOST_KNOTS : pieces, 0};
}

/* The residuals are scaled to fit floats, and centred. Many classes share the WIDE places. */
void bregman_aim_tile_search(struct tile_search *search, const double *gradients, size_t scores) {
    const size_t rows = search->rows, width = search->width;
    double largest = 1e-300, means[WIDE] = {0};
    for (size_t i = 0; i < rows * scores; i++)
        largest = fmax(largest, fabs(gradients[i]));
    memset(search->residuals, 0, rows * width * sizeof(float));
    for (size_t r = 0; r < rows; r++)
        for (size_t k = 0; k < scores; k++) {
            const double residual = gradients[r * scores + k] / largest;
            search->residuals[r * width + k % width] += (float)residual;
            means[k % width] += residual / (double)rows;
        }
    for (size_t i = 0; i < rows * width; i++)
        search->residuals[i] -= (float)means[i % width];
    measure_residuals(search);
    for (size_t c = 0; c < search->ranking->count; c++) {
        const struct tiling alone = {1, {axis_along(search, c, 6)}};
        search->merits[c] += fmax(gain_of(search, alone), 0);
    }
}

void bregman_choose_curves(const struct tile_search *search, struct ranking *ranking) {
    for (size_t chosen = 0; chosen < MOST_CURVED; chosen++) {
        size_t best = BREGMAN_NOWHERE;
        for (size_t c = 0; c < ranking->count; c++)
            if (ranking->columns[c].knot_count > 2 && !ranking->columns[c].has_curve &&
                (best == BREGMAN_NOWHERE || search->merits[c] > search->merits[best]))
                best = c;
        if (best != BREGMAN_NOWHERE)
            ranking->columns[best].has_curve = true;
    }
}

/* ---- Candidates ---- */

/* A third of the time in proportion to merit, which in a wide table finds the few that matter. */
static size_t draw_column(const struct tile_search *search, struct generator *generator) {
    const size_t count = search->ranking->count;
    double total = 0;
    for (size_t c = 0; c < count; c++)
        total += search->merits[c];
    if (total == 0 || random_uniform(generator) > 1.0 / 3)
        return (size_t)bregman_random_below(generator, count);
    size_t c = 0;
    for (double left = total * random_uniform(generator); c + 1 < count; c++)
        if ((left -= search->merits[c]) < 0)
            break;
    return c;
}

static uint8_t draw_shift(struct generator *generator) {
    return (uint8_t)bregman_random_below(generator, RANKS);
}

static struct axis draw_axis(const struct tile_search *search, struct generator *generator) {
    static const uint8_t PIECES[] = {1, 2, 3, 5, 8, 16};
    const size_t column = draw_column(search, generator);
    struct axis axis =
        axis_along(search, column, PIECES[bregman_random_below(generator, sizeof PIECES)]);
    axis.shift = draw_shift(generator);
    return axis;
}

static struct tiling draw_tiling(const struct tile_search *search, struct generator *generator) {
    struct tiling tiling = {.axis_count = 2 + bregman_random_below(generator, 3)};
    for (size_t a = 0; a < tiling.axis_count; a++)
        tiling.axes[a] = draw_axis(search, generator);
    return tiling;
}

/* One axis is drawn afresh, or one is added. */
static struct tiling vary(const struct tile_search *search, struct tiling tiling,
                          struct generator *generator) {
    const size_t a =
        (size_t)bregman_random_below(generator, lesser_size(tiling.axis_count + 1, MOST_AXES));
    tiling.axes[a] = draw_axis(search, generator);
    tiling.axis_count += a == tiling.axis_count;
    return tiling;
}

static struct tiling shifted(struct tiling tiling, struct generator *generator) {
    for (size_t a = 0; a < tiling.axis_count; a++)
        tiling.axes[a].shift = draw_shift(generator);
    return tiling;
}

void bregman_choose_tilings(struct tile_search *search, struct tiling *chosen, size_t wanted,
                            struct generator *generator) {
    for (size_t t = 0; t < wanted; t++) {
        double most = -INFINITY;
        for (size_t i = 0; i < DRAWN + SHIFTED + VARIED; i++) {
            const struct tiling candidate =
                i >= DRAWN + SHIFTED ? vary(search, chosen[t], generator)
                : i >= DRAWN && t > 0
                    ? shifted(chosen[bregman_random_below(generator, t)], generator)
                    : draw_tiling(search, generator);
            const double gain = gain_of(search, candidate);
            if (i == 0 || gain > most) {
                most = gain;
                chosen[t] = candidate;
            }
        }
        take_off(search, chosen[t]);
        for (size_t a = 0; a < chosen[t].axis_count; a++)
            search->merits[chosen[t].axes[a].column] +=
                fmax(most, 0) / (double)chosen[t].axis_count;
    }
}
