#include "linear/row.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

static const uint64_t LEFT_SIDES = 0x5555555555555555U, ODD_CONSTANT = 0x9E3779B97F4A7C15U;

/* The rules that cross the two, each as the bit of its left side. */
static uint64_t rules_between(uint64_t a, uint64_t b) {
    return ((a & b >> 1) | (b & a >> 1)) & LEFT_SIDES;
}

/* ---- Checking and making room ---- */

/* The loops here work on copies of the row's and the store's fields, which the compiler can then
 * keep in registers across the stores into the row's arrays. */
#define HOT static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))

static void empty_row(struct row *row) {
    const uint32_t *slots = row->slots;
    const size_t count = row->count;
    uint8_t *held = row->held;
    if (count > row->held_size / 64)
        memset(held, 0, row->held_size);
    else
        for (size_t i = 0; i < count; i++)
            held[slots[i] / 8] = 0;
    row->count = 0;
}

static bool make_room(struct row *row, size_t count, size_t slots) {
    if (row->count > 0)
        empty_row(row);
    if (count + LOOKAHEAD <= row->room && slots / 8 < row->held_size)
        return true;
    struct row larger = {.room = (count + count / 2 + 2 * LOOKAHEAD) / 16 * 16,
                         .held_size = slots / 8 + 1};
    struct arena *arena = &larger.arena;
    larger.slots = bregman_allocate(arena, larger.room, sizeof *larger.slots);
    larger.values = new_vector(arena, larger.room);
    larger.held = bregman_allocate(arena, larger.held_size, sizeof *larger.held);
    larger.repeats = bregman_allocate(arena, larger.room, sizeof *larger.repeats);
    larger.repeat_index = bregman_allocate(arena, 8 * larger.room, sizeof *larger.repeat_index);
    larger.keys = bregman_allocate(arena, larger.room, sizeof *larger.keys);
    larger.stretches = bregman_allocate(arena, larger.room, sizeof *larger.stretches);
    larger.notes = bregman_allocate(arena, larger.room, NOTES * 2 * sizeof *larger.notes);
    const bool failed = arena->failed;
    bregman_arena_clear(failed ? arena : &row->arena);
    if (!failed)
        *row = larger;
    return !failed;
}

static size_t end_of_space(const bregman_example *example, size_t start) {
    size_t end = start + 1;
    while (end < example->count && example->features[end].space == example->features[start].space)
        end++;
    return end;
}

static double most_crosses(const struct recipe *recipe, const bregman_example *example) {
    double on_side[2 * MOST_CROSS_RULES] = {0}, crosses = 0;
    for (size_t start = 0, end = 0; start < example->count; start = end) {
        const uint64_t sides = bregman_sides_of(recipe, or_empty(example->features[start].space));
        end = end_of_space(example, start);
        for (size_t side = 0; side < 2 * recipe->rule_count; side++)
            on_side[side] += sides >> side & 1 ? (double)(end - start) : 0;
    }
    for (size_t rule = 0; rule < recipe->rule_count; rule++)
        crosses += on_side[2 * rule] * on_side[2 * rule + 1];
    return fmin(crosses, (double)example->count * (double)(example->count + 1) / 2);
}

bregman_status bregman_refuse_value(const bregman_feature *feature, bregman_error *error) {
    return FAIL(error, BREGMAN_BAD_DATA,
                "the value %g of '%.80s' is beyond the limit of %g: scale it down", feature->value,
                *or_empty(feature->name) ? feature->name : or_empty(feature->space), LARGEST_VALUE);
}

/* Also starts to fetch the features' entries in the directory. */
static bregman_status check_features(struct row *row, const struct store *store,
                                     const bregman_example *example, bregman_error *error) {
    const bregman_feature *features = example->features;
    bool keyed = true;
#pragma GCC unroll 2
    for (size_t i = 0; i < example->count; i++) {
        if (fabs(features[i].value) > LARGEST_VALUE)
            return bregman_refuse_value(&features[i], error);
        keyed = keyed && features[i].key;
        __builtin_prefetch(&store->directory[features[i].key & store->directory_mask]);
    }
    row->keyed = keyed;
    return BREGMAN_OK;
}

bregman_status bregman_row_prepare(struct row *row, const struct recipe *recipe,
                                   const struct store *store, const bregman_example *example,
                                   size_t extra, size_t *derived, bregman_error *error) {
    const double most = (double)(example->count * (recipe->ngram - 1)) +
                        (recipe->rule_count > 0 ? most_crosses(recipe, example) : 0);
    if (most > MOST_DERIVED)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the row would have %.0f crosses and n-grams, and the limit is %d: cross "
                    "fewer namespaces",
                    most, MOST_DERIVED);
    *derived = (size_t)most;
    if (!make_room(row, 1 + example->count + *derived + extra, all_slots(store)))
        return OUT_OF_MEMORY(error);
    return check_features(row, store, example, error);
}

/* ---- Filling ---- */

static void add_slot(struct row *row, uint32_t slot, double value) {
    if (!row_holds(row, slot)) {
        row->held[slot / 8] |= bit_of(slot);
        row->slots[row->count] = slot;
        row->values[row->count++] = value;
    } else {
        row->repeats[row->repeat_count++] = (struct repeat){value, slot};
    }
}

/* The index's entry for the slot, or the empty one where it would go. Entries count from 1. */
static uint32_t *find_repeat(const struct row *row, size_t mask, uint32_t slot) {
    for (size_t at = slot * ODD_CONSTANT >> 32;; at++) {
        uint32_t *entry = &row->repeat_index[at & mask];
        if (*entry == 0 || row->repeats[*entry - 1].slot == slot)
            return entry;
    }
}

/* Sums the repeats by slot and drops their bits, by which one pass over the row then finds them. */
static void add_up_repeats(struct row *row) {
    size_t size = 4;
    while (size < 4 * row->repeat_count)
        size *= 2;
    memset(row->repeat_index, 0, size * sizeof *row->repeat_index);
    for (size_t i = 0; i < row->repeat_count; i++) {
        const struct repeat repeat = row->repeats[i];
        uint32_t *entry = find_repeat(row, size - 1, repeat.slot);
        if (*entry)
            row->repeats[*entry - 1].value += repeat.value;
        else
            *entry = (uint32_t)i + 1;
        row->held[repeat.slot / 8] &= (uint8_t)~bit_of(repeat.slot);
    }
    const struct row copy = *row;
    for (size_t i = 0; i < copy.count; i++) {
        const uint32_t slot = copy.slots[i];
        if (__builtin_expect(row_holds(&copy, slot), 1))
            continue;
        copy.values[i] += copy.repeats[*find_repeat(&copy, size - 1, slot) - 1].value;
        copy.held[slot / 8] |= bit_of(slot);
    }
    row->repeat_count = 0;
}

static uint64_t key_in(const struct recipe *recipe, const bregman_feature *feature) {
    return feature->key ? feature->key : bregman_key_of(feature, recipe->folds_spaces);
}

/* Adds features until one is new to the store or stands twice, and returns that one. Those that are
 * 0 are passed over without a branch, which nothing could foresee. */
HOT const bregman_feature *add_known(struct row *row, const struct store *shared_store,
                                     const bregman_feature *feature, const bregman_feature *end,
                                     bool all_known, bool for_crossing) {
    const struct store store = *shared_store;
    uint32_t *slots = row->slots;
    double *values = row->values;
    uint64_t *keys = row->keys;
    uint8_t *held = row->held;
    size_t count = row->count;
    for (; feature < end; feature++) {
        const uint32_t slot = slot_for(&store, feature->key);
        __builtin_prefetch(head_of(&store, slot), 1);
        const uint8_t byte = held[slot / 8], bit = bit_of(slot);
        if (byte & bit || !(all_known || is_taken(&store, slot)))
            break;
        uint64_t value = 0;
        memcpy(&value, &feature->value, sizeof value);
        const size_t wanted = -(size_t)(value << 1 != 0); /* all ones, unless the value is 0 */
        held[slot / 8] = byte | (bit & (uint8_t)wanted);
        slots[count] = slot;
        memcpy(&values[count], &value, sizeof value);
        if (for_crossing)
            keys[count] = feature->key | 1;
        count += wanted & 1;
    }
    row->count = count;
    return feature;
}

static void add_any(struct row *row, const struct recipe *recipe, const bregman_feature *feature,
                    const struct store *store, struct store *admitting) {
    const uint64_t key = key_in(recipe, feature);
    const uint32_t slot = find_slot(store, key);
    row->keys[row->count] = key | 1;
    if (feature->value != 0 && (slot != IDLE_SLOT || admitting))
        add_slot(row,
                 slot != IDLE_SLOT
                     ? slot
                     : bregman_store_admit(admitting, key, feature->space, feature->name),
                 feature->value);
}

APART const bregman_feature *add_usual(struct row *row, const struct store *store,
                                       const bregman_feature *next, const bregman_feature *end,
                                       bool for_crossing) {
    return for_crossing                            ? add_known(row, store, next, end, false, true)
           : is_saturated(store) && store->sharing ? add_known(row, store, next, end, true, false)
                                                   : add_known(row, store, next, end, false, false);
}

static void add_named(struct row *row, const struct recipe *recipe, const bregman_feature *next,
                      const bregman_feature *end, const struct store *store,
                      struct store *admitting) {
    for (; next < end; next++) {
        if (row->keyed && (next = add_usual(row, store, next, end, recipe->rule_count > 0)) == end)
            return;
        add_any(row, recipe, next, store, admitting);
    }
}

/* The features from `start` on stand on these sides. */
static void note_stretch(struct row *row, size_t start, uint64_t sides) {
    struct stretch *next = row->stretches + row->stretch_count;
    if (!sides || start == row->count)
        return;
    if (row->stretch_count > 0 && next[-1].end == start && next[-1].sides == sides)
        next[-1].end = row->count;
    else
        row->stretches[row->stretch_count++] = (struct stretch){start, row->count, sides};
}

/* The same, but it notes what the crosses need. */
static void add_named_for_crossing(struct row *row, const struct recipe *recipe,
                                   const bregman_example *example, const struct store *store,
                                   struct store *admitting) {
    const bregman_feature *features = example->features;
    row->stretch_count = 0;
    for (size_t start = 0, end = 0; start < example->count; start = end) {
        const size_t first = row->count;
        end = end_of_space(example, start);
        add_named(row, recipe, features + start, features + end, store, admitting);
        note_stretch(row, first, bregman_sides_of(recipe, or_empty(features[start].space)));
    }
}

static uint64_t cross_key(const struct row *row, size_t i, size_t j) {
    return row->keys[i] * row->keys[j]; /* both are odd, and the order does not matter */
}

/* Crosses feature i with those from j on, until a cross's slot is new to the store. Each pair comes
 * once, so a cross whose slot is held has met a stranger, and is left out of this row. */
HOT size_t cross_known(struct row *row, const struct store *store, size_t i, size_t j, size_t end,
                       bool saturated) {
    const uint64_t left_key = row->keys[i], *keys = row->keys;
    const uint8_t *taken = store->taken;
    const uint32_t first_shared = (uint32_t)store->first_shared, shift = 64 - store->bits;
    const double left_value = row->values[i];
    uint32_t *slots = row->slots;
    double *values = row->values;
    uint8_t *held = row->held;
    size_t count = row->count;
    for (; j < end; j++) {
        const uint32_t slot = first_shared + (uint32_t)(left_key * keys[j] >> shift);
        const unsigned word = held[slot / 8], bit = bit_of(slot);
        if (__builtin_expect(((saturated ? word : word | ~taken[slot / 8]) & bit) != 0, 0)) {
            if (word & bit)
                continue;
            break;
        }
        held[slot / 8] = (uint8_t)(word | bit);
        slots[count] = slot;
        values[count++] = left_value * values[j];
    }
    row->count = count;
    return j;
}

APART void cross_saturated(struct row *row, const struct store *store, struct stretch a,
                           struct stretch b) {
    for (size_t i = a.start; i < a.end; i++)
        cross_known(row, store, i, a.start == b.start ? i : b.start, b.end, true);
}

APART void cross_stretches(struct row *row, const struct store *store, struct store *admitting,
                           struct stretch a, struct stretch b) {
    for (size_t i = a.start; i < a.end; i++)
        for (size_t j = a.start == b.start ? i : b.start;
             (j = cross_known(row, store, i, j, b.end, false)) < b.end; j += !admitting)
            if (admitting) {
                const uint64_t key = cross_key(row, i, j);
                bregman_store_take(admitting,
                                   (struct tenant){key, shared_slot(store, key), FROM_CROSS,
                                                   row->slots[i], row->slots[j]});
            }
}

static void add_crosses(struct row *row, const struct recipe *recipe, const struct store *store,
                        struct store *admitting) {
    const size_t count = row->stretch_count;
    uint64_t used = 0;
    for (size_t a = 0; a < count; a++)
        for (size_t b = a; b < count; b++) {
            const uint64_t rules = rules_between(row->stretches[a].sides, row->stretches[b].sides);
            if (rules && is_saturated(store))
                cross_saturated(row, store, row->stretches[a], row->stretches[b]);
            else if (rules)
                cross_stretches(row, store, admitting, row->stretches[a], row->stretches[b]);
            used |= rules;
        }
    for (size_t rule = 0; rule < recipe->rule_count; rule++)
        row->used |= (uint32_t)(used >> 2 * rule & 1) << rule;
}

/* Each run of 2 to `ngram` neighbours in a namespace is a feature with the value 1. */
static void add_sequences(struct row *row, const struct recipe *recipe,
                          const bregman_example *example, const struct store *store,
                          struct store *admitting) {
    const bregman_feature *features = example->features;
    for (size_t i = 0; i < example->count; i++) {
        uint64_t key = key_in(recipe, &features[i]);
        uint32_t slot = find_slot(store, key);
        for (size_t j = i + 1; j < example->count && j < i + recipe->ngram; j++) {
            if (!(fabs(features[j - 1].value) > 0 && fabs(features[j].value) > 0) ||
                strcmp(or_empty(features[i].space), or_empty(features[j].space)) != 0)
                break;
            const uint64_t next = key_in(recipe, &features[j]);
            key = ((key ^ key >> 29) * ODD_CONSTANT + next) * ODD_CONSTANT;
            const struct tenant tenant = {key, shared_slot(store, key), FROM_SEQUENCE, slot,
                                          find_slot(store, next)};
            if (admitting && !is_taken(store, tenant.slot))
                bregman_store_take(admitting, tenant);
            if (is_taken(store, tenant.slot))
                add_slot(row, tenant.slot, 1);
            slot = tenant.slot;
            row->sequenced = true;
        }
    }
}

void bregman_row_fill(struct row *row, const struct recipe *recipe, const bregman_example *example,
                      const struct store *store, struct store *admitting) {
    row->used = row->sequenced = 0;
    if (recipe->bias)
        add_slot(row, BIAS_SLOT, 1);
    if (recipe->rule_count > 0)
        add_named_for_crossing(row, recipe, example, store, admitting);
    else if (example->count > 0)
        add_named(row, recipe, example->features, example->features + example->count, store,
                  admitting);
    row->named = row->count;
    if (row->repeat_count > 0)
        add_up_repeats(row);
    if (recipe->rule_count > 0)
        add_crosses(row, recipe, store, admitting);
    if (recipe->ngram > 1)
        add_sequences(row, recipe, example, store, admitting);
    if (row->repeat_count > 0)
        add_up_repeats(row);
}
