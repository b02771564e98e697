/* Curves and variances under crosses and tiles. A few made-up rows are drawn, as a Latin hypercube,
 * and each is scored with one part at each of its levels. What the part adds by itself comes out
 * exactly; only what it adds together with others depends on the draw. */
#include "models/learn/effects.h"

#include "base/generator.h"
#include "learners/linear/tiles/tiled.h"

enum { MOST_PROBED = 32, FEWEST_ROWS = 8, MOST_ROWS = 64 };
static const double RAREST_DRAWN = 1.0 / 256;

/* ---- What the tiled model knows ---- */

static size_t count_layers(const struct anatomy *anatomy) {
    const struct tiled *tiled = anatomy->learn->learner.tiled;
    return tiled && tiled->model ? tiled->model->layer_count : 0;
}

/* The feature's column in a layer, or NULL. */
static const struct ranked_column *ranked_in(const struct anatomy *anatomy, size_t layer,
                                             size_t feature) {
    const struct ranking *ranking = &anatomy->learn->learner.tiled->model->layers[layer].ranking;
    const size_t number = entry_for(ranking->index, tenant_of(anatomy, feature)->key)->number;
    return number > 0 ? &ranking->columns[(number - 1) / MOST_KNOTS] : NULL;
}

/* The latest layer has seen most. A level takes the rows that are nearest to it by rank. */
bool bregman_find_quantiles(const struct anatomy *anatomy, size_t feature, struct curve *curve) {
    const struct ranked_column *column = NULL;
    for (size_t layer = count_layers(anatomy); layer > 0 && !column; layer--)
        column = ranked_in(anatomy, layer - 1, feature);
    if (!column || column->knot_count == 0)
        return false;
    const size_t last = column->knot_count - 1, steps = lesser_size(last, MOST_LEVELS - 1);
    for (size_t i = 0; i <= steps; i++)
        curve->levels[i] =
            (struct level){feature, column->knots[(i * last + steps / 2) / steps], 0};
    double below = 0;
    for (size_t k = 0; k <= last; k++) { /* a knot's rank is the middle of its rows */
        const double share = larger(2 * (column->ranks[k] / RANKS - below), 0);
        curve->levels[(k * steps + last / 2) / last].share += share;
        below += share;
    }
    curve->count = steps + 1;
    return true;
}

static size_t count_tilings(const struct anatomy *anatomy, size_t feature) {
    size_t count = 0;
    for (size_t i = 0; i < count_layers(anatomy); i++) {
        const struct layer *layer = &anatomy->learn->learner.tiled->model->layers[i];
        const struct ranked_column *column = ranked_in(anatomy, i, feature);
        for (size_t t = 0; column && t < layer->tiling_count; t++)
            for (size_t a = 0; a < layer->tilings[t].axis_count; a++)
                count += &layer->ranking.columns[layer->tilings[t].axes[a].column] == column;
        count += column && column->has_curve;
    }
    return count;
}

/* ---- Made-up rows, with a place for each part that is drawn ---- */

struct probe {
    struct anatomy *anatomy;
    struct part **drawn;
    size_t count, rows;
    size_t *places;   /* by the part's number; SIZE_MAX if it is not drawn */
    uint8_t *choices; /* levels, by place, then by row */
    bregman_feature *features;
    double *scores; /* of one row, by level */
    bregman_scratch *scratch;
};

static void draw_levels(const struct curve *curve, size_t rows, uint8_t *choices,
                        struct generator *generator) {
    double total = 0, reached = curve->levels[0].share;
    for (size_t i = 0; i < curve->count; i++)
        total += curve->levels[i].share;
    uint8_t level = 0;
    for (size_t row = 0; row < rows; row++) {
        while (level + 1U < curve->count && reached * (double)rows < total * ((double)row + 0.5))
            reached += curve->levels[++level].share;
        const size_t other = bregman_random_below(generator, row + 1);
        choices[row] = choices[other];
        choices[other] = level;
    }
}

static void set_level(struct probe *probe, size_t place, size_t number) {
    const struct anatomy *anatomy = probe->anatomy;
    const struct part *part = probe->drawn[place];
    const struct level *level = &part->curve->levels[number];
    const size_t feature = level->feature ? level->feature : part->feature;
    probe->features[place] =
        (bregman_feature){anatomy->columns[part->column].space, name_of(anatomy, feature),
                          level->value, tenant_of(anatomy, feature)->key};
}

/* Where a cell is missing its number is NaN. Other parts than that are probed where it is not. */
static void make_row(struct probe *probe, size_t row, size_t probed, size_t level) {
    for (size_t place = 0; place < probe->count; place++)
        set_level(probe, place,
                  place == probed ? level : probe->choices[place * probe->rows + row]);
    for (size_t place = 0; place < probe->count; place++) {
        const struct own_column *column = &probe->anatomy->columns[probe->drawn[place]->column];
        if (probe->places[column->missing] != place)
            continue;
        if (place != probed && probe->drawn[place]->column == probe->drawn[probed]->column)
            probe->features[place].value = 0;
        if (probe->features[place].value != 0 && probe->places[column->number] != SIZE_MAX)
            probe->features[probe->places[column->number]].value = NAN;
    }
}

static bool score_levels(struct probe *probe, size_t row, size_t place) {
    const size_t scores = probe->anatomy->scores;
    const bregman_example example = {.features = probe->features, .count = probe->count};
    for (size_t i = 0; i < probe->drawn[place]->curve->count; i++) {
        make_row(probe, row, place, i);
        const bregman_status status = bregman_learner_score(
            &probe->anatomy->learn->learner, &example, BREGMAN_SAVED_WEIGHTS, probe->scratch, NULL);
        probe->anatomy->arena.failed |= status == BREGMAN_NO_MEMORY;
        if (status != BREGMAN_OK)
            return false;
        copy_vector(scores, probe->scores + i * scores, probe->scratch->scores);
        centre_on_classes(scores, probe->scores + i * scores);
    }
    return true;
}

/* Centres scores that are by level, and returns their variance, in proportion to the levels' share.
 */
static double centre_on_levels(const struct curve *curve, size_t width, double *scores) {
    double variance = 0;
    for (size_t k = 0; k < width; k++) {
        double sum = 0, total = 0;
        for (size_t i = 0; i < curve->count; i++) {
            sum += curve->levels[i].share * scores[i * width + k];
            total += curve->levels[i].share;
        }
        for (size_t i = 0; i < curve->count; i++) {
            const double score = scores[i * width + k] -= total > 0 ? sum / total : 0;
            variance += curve->levels[i].share * score * score / (double)width;
        }
    }
    return variance;
}

/* Categories too rare to be levels keep their linear part of the variance. A row that the model
 * refuses, as too large, leaves the linear figures. */
static void probe_part(struct probe *probe, size_t place, double *mean) {
    struct part *part = probe->drawn[place];
    const struct own_column *column = &probe->anatomy->columns[part->column];
    const size_t width = probe->anatomy->scores, size = part->curve->count * width;
    double variance = 0;
    memset(mean, 0, size * sizeof *mean);
    for (size_t row = 0; row < probe->rows; row++) {
        if (!score_levels(probe, row, place))
            return;
        variance += centre_on_levels(part->curve, width, probe->scores) / (double)probe->rows;
        for (size_t i = 0; i < size; i++)
            mean[i] += probe->scores[i] / (double)probe->rows;
    }
    const double rest = part->variance - centre_on_levels(part->curve, width, part->curve->scores);
    const double present = 1 - probe->anatomy->parts[column->missing].share;
    part->variance = part->is_number ? variance * present : variance + larger(rest, 0);
    part->crossed = 0;
    copy_vector(size, part->curve->scores, mean);
}

/* ---- Which parts ---- */

static size_t take_greatest(size_t count, double *first, double *second) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = first[i] > first[best] ? i : best;
    first[best] = second[best] = -1;
    return best;
}

/* By turns, the part of the greatest linear variance, and the one in the most tilings. */
static bool probe_leading(struct probe *probe) {
    struct arena *arena = &probe->anatomy->arena;
    double *variances = new_vector(arena, probe->count), *uses = new_vector(arena, probe->count);
    double *mean = new_vector(arena, (MOST_LEVELS + 1) * probe->anatomy->scores);
    if (arena->failed)
        return false;
    for (size_t place = 0; place < probe->count; place++) {
        const struct part *part = probe->drawn[place];
        variances[place] = part->variance + part->crossed;
        uses[place] = count_layers(probe->anatomy) > 0
                          ? (double)count_tilings(probe->anatomy, part->curve->levels[0].feature)
                          : variances[place];
    }
    for (size_t turn = 0; turn < lesser_size(probe->count, MOST_PROBED); turn++)
        probe_part(probe,
                   turn % 2 ? take_greatest(probe->count, uses, variances)
                            : take_greatest(probe->count, variances, uses),
                   mean);
    return !arena->failed;
}

bool bregman_probe_parts(struct anatomy *anatomy) {
    const struct learner *learner = &anatomy->learn->learner;
    struct arena *arena = &anatomy->arena;
    if (learner->plan.recipe.rule_count == 0 && count_layers(anatomy) == 0)
        return true;
    struct probe probe = {
        anatomy, .drawn = bregman_allocate(arena, anatomy->part_count + 1, sizeof(struct part *))};
    probe.places = bregman_allocate(arena, anatomy->part_count + 1, sizeof *probe.places);
    for (size_t i = 0; !arena->failed && i <= anatomy->part_count; i++) {
        struct part *part = &anatomy->parts[i];
        const bool drawn = part->share >= RAREST_DRAWN && !has_words(part);
        probe.places[i] = drawn ? probe.count : SIZE_MAX;
        if (drawn && bregman_draw_curve(anatomy, part))
            probe.drawn[probe.count++] = part;
    }
    /* About one score for eight rows learned, so that a summary stays cheap beside its run. */
    const size_t affordable =
        learner->rounds / (8 * MOST_LEVELS * lesser_size(probe.count + 1, MOST_PROBED));
    probe.rows = affordable > FEWEST_ROWS ? lesser_size(affordable, MOST_ROWS) : FEWEST_ROWS;
    probe.choices = bregman_allocate(arena, probe.count + 1, probe.rows);
    probe.features = bregman_allocate(arena, probe.count + 1, sizeof *probe.features);
    probe.scores = new_vector(arena, (MOST_LEVELS + 1) * anatomy->scores);
    if (arena->failed)
        return false;
    struct generator generator = bregman_seed_generator(0, 0);
    for (size_t place = 0; place < probe.count; place++)
        draw_levels(probe.drawn[place]->curve, probe.rows, probe.choices + place * probe.rows,
                    &generator);
    probe.scratch = bregman_scratch_create();
    const bool probed = probe.scratch && probe_leading(&probe);
    bregman_scratch_destroy(probe.scratch);
    return probed;
}
