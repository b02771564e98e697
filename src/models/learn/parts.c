/* Sorts a model's features into columns and parts, and gives those the figures of a linear model.
 */
#include "models/learn/effects.h"

#include "learners/linear/mix.h"
#include "table/cell_features.h"

#include <bregman/feature_key.h>

/* ---- How a feature is spread, from the default rule's counts ---- */

struct spread {
    double share, variance;
    double mean; /* a guess, if it is not centred: that it is one positive value or 0 */
    bool centred, is_flag;
};

static struct spread spread_of(const struct learner *learner, uint32_t slot) {
    const struct epoch *epoch = &mix_of(learner)->epoch;
    const struct head head = any_head(learner, slot);
    const double share = smaller(head.seen / epoch->mass, 1), scale = widened(head.scale);
    const double square = head.squares / epoch->mass * scale * scale;
    const bool centred = head.largest & CENTRED;
    /* Only a flag varies as much as this between 0 and 1, whether or not it was always centred. */
    const double least = 0.9 * share * (share < 0.75 ? 1 - share : 1) - 2 / epoch->rows;
    const bool is_flag =
        widened(head.largest) == 1 && ((square > least && (!centred || share < 0.75)) ||
                                       (centred && fabs(head.centre - share) < 0.1 * share));
    if (is_flag)
        return (struct spread){share, share * (1 - share), share, false, true};
    if (centred || !learner->plan.recipe.bias) /* without a bias, every centre is 0 */
        return (struct spread){share, square, head.centre, true, false};
    return (struct spread){share, square * (1 - share), sqrt(square * share), false, false};
}

/* Returns their mean square. */
static double weights_of(const struct anatomy *anatomy, size_t feature, double *weights) {
    const struct learner *learner = &anatomy->learn->learner;
    double square = 0;
    for (size_t k = 0; k < anatomy->scores; k++)
        weights[k] = learner->rule->weight(learner, tenant_of(anatomy, feature)->slot, k);
    centre_on_classes(anatomy->scores, weights);
    for (size_t k = 0; k < anatomy->scores; k++)
        square += weights[k] * weights[k];
    return square / (double)anatomy->scores;
}

/* ---- Parts ---- */

struct sorter {
    struct anatomy *anatomy;
    struct numbered {
        uint64_t key;
        size_t number;
    } * entries; /* of columns and of parts */
    size_t size, count, column_room, part_room;
    double *weights;
};

static struct numbered *place_for(const struct sorter *sorter, uint64_t key) {
    size_t at = key >> 32 & (sorter->size - 1);
    while (sorter->entries[at].number && sorter->entries[at].key != key)
        at = (at + 1) & (sorter->size - 1);
    sorter->entries[at].key = key;
    return &sorter->entries[at];
}

/* For one more column and one more part. */
static bool make_room(struct sorter *sorter) {
    struct anatomy *anatomy = sorter->anatomy;
    const struct sorter old = *sorter;
    if (2 * (sorter->count + 2) > sorter->size) {
        sorter->size = old.size > 0 ? 4 * old.size : 256;
        sorter->entries = bregman_allocate(&anatomy->arena, sorter->size, sizeof *old.entries);
        for (size_t i = 0; sorter->entries && i < old.size; i++)
            if (old.entries[i].number)
                *place_for(sorter, old.entries[i].key) = old.entries[i];
    }
    return sorter->entries &&
           bregman_grow(&anatomy->arena, &anatomy->columns, &sorter->column_room,
                        anatomy->column_count + 2, sizeof *anatomy->columns) &&
           bregman_grow(&anatomy->arena, &anatomy->parts, &sorter->part_room,
                        anatomy->part_count + 2, sizeof *anatomy->parts);
}

/* In a table each namespace is a column. Elsewhere a namespace's flags are one, and so are those
 * named alike up to an equals sign; any other feature is a column of its own. */
static struct stem stem_of_column(const char *space, const char *name, bool in_table,
                                  bool is_flag) {
    const size_t length = in_table ? 0 : strcspn(name, is_flag ? "=" : "");
    return (struct stem){name, is_flag && *space && !name[length] ? 0 : length};
}

static size_t find_column(struct sorter *sorter, const char *space, struct stem name) {
    struct anatomy *anatomy = sorter->anatomy;
    const uint64_t within = bregman_feature_key(1, space, strlen(space));
    struct numbered *entry =
        place_for(sorter, bregman_feature_key(within, name.start, name.length));
    if (entry->number == 0) {
        sorter->count++;
        entry->number = ++anatomy->column_count;
        anatomy->columns[entry->number] = (struct own_column){.space = space, .name = name};
    }
    return entry->number;
}

static size_t add_part(struct anatomy *anatomy, size_t column, struct stem name) {
    anatomy->parts[++anatomy->part_count] = (struct part){.column = column, .name = name};
    return anatomy->part_count;
}

/* Beside a number, flags are told apart by their first word, as in `hour 7`. */
static size_t find_flags(struct sorter *sorter, size_t column, const char *name) {
    struct anatomy *anatomy = sorter->anatomy;
    struct own_column *owner = &anatomy->columns[column];
    const struct stem stem = {name, owner->number ? strcspn(name, " ") : 0};
    struct numbered *entry = place_for(sorter, bregman_feature_key(column + 1, name, stem.length));
    if (entry->number == 0) {
        sorter->count++;
        entry->number = add_part(anatomy, column, stem);
        anatomy->parts[entry->number].sums = new_vector(&anatomy->arena, anatomy->scores);
        if (owner->number && strcmp(name, MISSING_FEATURE) == 0)
            owner->missing = entry->number;
    }
    return entry->number;
}

static bool sort_feature(struct sorter *sorter, size_t feature) {
    struct anatomy *anatomy = sorter->anatomy;
    const struct learner *learner = &anatomy->learn->learner;
    const struct spread spread = spread_of(learner, slot_in_turn(&learner->store, feature));
    const char *space = learner->store.names + tenant_of(anatomy, feature)->first;
    const char *name = name_of(anatomy, feature);
    const bool in_table = anatomy->learn->columns.names.count > 0;
    const bool is_flag = *name && (in_table || spread.is_flag);
    if (!make_room(sorter))
        return false;
    const size_t column =
        find_column(sorter, space, stem_of_column(space, name, in_table, is_flag));
    const size_t number = is_flag ? find_flags(sorter, column, name)
                                  : add_part(anatomy, column, (struct stem){name, 0});
    if (anatomy->arena.failed)
        return false;
    struct part *part = &anatomy->parts[number];
    const double variance = weights_of(anatomy, feature, sorter->weights) *
                            (is_flag ? spread.share * (1 - spread.share) : spread.variance);
    anatomy->features[feature] =
        (struct counted_feature){(uint32_t)number, (uint32_t)part->feature, spread.share, variance};
    part->feature = feature;
    part->is_number = !is_flag;
    part->share += spread.share;
    part->variance += variance;
    if (!is_flag)
        anatomy->columns[column].number = number;
    for (size_t k = 0; is_flag && k < anatomy->scores; k++) {
        const double mean = spread.share * sorter->weights[k];
        part->overlap += 2 * mean * part->sums[k] / (double)anatomy->scores;
        part->sums[k] += mean;
    }
    return true;
}

/* A cross or an n-gram counts for both of the features that it was made from. */
static bool count_crosses(struct sorter *sorter) {
    struct anatomy *anatomy = sorter->anatomy;
    const struct learner *learner = &anatomy->learn->learner;
    const struct store *store = &learner->store;
    const uint32_t *positions = bregman_store_positions(store, &anatomy->arena);
    for (size_t i = 1; positions && i < store->count; i++) {
        const struct tenant *tenant = &store->tenants[i];
        if (tenant->origin == FROM_NAME)
            continue;
        const double variance = spread_of(learner, slot_in_turn(store, i)).variance *
                                weights_of(anatomy, i, sorter->weights);
        const size_t first = anatomy->features[positions[tenant->first]].part;
        const size_t second = anatomy->features[positions[tenant->second]].part;
        anatomy->parts[first].crossed += variance;
        anatomy->parts[second].crossed += second != first ? variance : 0;
    }
    return positions;
}

bool bregman_find_parts(struct anatomy *anatomy) {
    const struct learner *learner = &anatomy->learn->learner;
    const size_t count = learner->store.count;
    struct sorter sorter = {anatomy, .weights = new_vector(&anatomy->arena, anatomy->scores)};
    anatomy->features = bregman_allocate(&anatomy->arena, count, sizeof *anatomy->features);
    if (anatomy->arena.failed || !make_room(&sorter))
        return false;
    for (int named = 0; named < 2; named++) /* a table's numbers have no name, and go first */
        for (size_t i = 1; i < count; i++)
            if (tenant_of(anatomy, i)->origin == FROM_NAME &&
                (*name_of(anatomy, i) != 0) == named && !sort_feature(&sorter, i))
                return false;
    for (struct part *part = anatomy->parts + 1; part <= anatomy->parts + anatomy->part_count;
         part++)
        if (!has_words(part))
            part->variance = larger(part->variance - part->overlap, 0);
    return (learner->plan.recipe.rule_count == 0 && learner->plan.recipe.ngram < 2) ||
           count_crosses(&sorter);
}

/* ---- Curves ---- */

/* Without quantiles, a number is taken as evenly spread. */
static void list_values(const struct anatomy *anatomy, const struct part *part,
                        struct curve *curve) {
    enum { STEPS = 8 };
    if (bregman_find_quantiles(anatomy, part->feature, curve))
        return;
    const struct spread spread =
        spread_of(&anatomy->learn->learner, tenant_of(anatomy, part->feature)->slot);
    if (!spread.centred) {
        const double usual = spread.share > 0 ? spread.mean / spread.share : 1;
        curve->levels[curve->count++] = (struct level){part->feature, 0, 1 - spread.share};
        curve->levels[curve->count++] = (struct level){part->feature, usual, spread.share};
        return;
    }
    const double reach = sqrt(spread.variance * 3 * (STEPS - 1) / (STEPS + 1));
    double low = spread.mean - reach, high = spread.mean + reach;
    /* A line can be drawn anywhere, and a skewed amount should not seem to change its sign. */
    if (anatomy->learn->learner.plan.recipe.rule_count == 0 && fabs(spread.mean) > reach / 8) {
        low = spread.mean > 0 ? larger(low, 0) : low;
        high = spread.mean < 0 ? smaller(high, 0) : high;
    }
    for (int i = 0; i < STEPS; i++)
        curve->levels[curve->count++] =
            (struct level){part->feature, low + (high - low) * i / (STEPS - 1), 1.0 / STEPS};
}

/* The commonest categories, or the words that matter most. */
static void list_flags(const struct anatomy *anatomy, const struct part *part,
                       struct curve *curve) {
    const struct counted_feature *features = anatomy->features;
    double merits[MOST_LEVELS + 1];
    for (size_t i = part->feature; i != 0; i = features[i].next) {
        const double merit = has_words(part) ? features[i].variance : features[i].share;
        size_t at = curve->count;
        for (; at > 0 && merits[at - 1] <= merit; at--) {
            merits[at] = merits[at - 1];
            curve->levels[at] = curve->levels[at - 1];
        }
        merits[at] = merit;
        curve->levels[at] = (struct level){i, 1, features[i].share};
        curve->count += curve->count < MOST_LEVELS;
    }
    if (part->share < 0.995)
        curve->levels[curve->count++] = (struct level){0, 0, 1 - part->share};
}

bool bregman_draw_curve(struct anatomy *anatomy, struct part *part) {
    if (part->curve)
        return true;
    struct curve *curve = bregman_allocate(&anatomy->arena, 1, sizeof *curve);
    if (!curve)
        return false;
    (part->is_number ? list_values : list_flags)(anatomy, part, curve);
    curve->scores = new_vector(&anatomy->arena, curve->count * anatomy->scores);
    if (!curve->scores)
        return false;
    const double mean =
        spread_of(&anatomy->learn->learner, tenant_of(anatomy, part->feature)->slot).mean;
    for (size_t i = 0; i < curve->count; i++) {
        double *scores = curve->scores + i * anatomy->scores;
        if (curve->levels[i].feature)
            weights_of(anatomy, curve->levels[i].feature, scores);
        for (size_t k = 0; k < anatomy->scores && !has_words(part); k++)
            scores[k] = part->is_number ? scores[k] * (curve->levels[i].value - mean)
                                        : scores[k] - part->sums[k];
    }
    part->curve = curve;
    return true;
}
