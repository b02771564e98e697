#include "learners/linear/row_parts.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

/* ---- Checking and making room ---- */

static void empty_row(struct sparse_row *row) {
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

static size_t grown(size_t room, size_t needed) {
    return needed <= room ? room : (needed + needed / 4 + LOOKAHEAD) / 16 * 16;
}

/* `slots` are distinct, and `values` may stand in the same slot. */
static bool make_room(struct sparse_row *row, size_t slots, size_t values,
                      const struct store *store) {
    if (row->count > 0)
        empty_row(row);
    if (slots + LOOKAHEAD <= row->room && values < row->value_room &&
        row->held_size > all_slots(store) / 8)
        return true;
    struct sparse_row larger = {.sides = row->sides,
                                .side_room = row->side_room,
                                .room = grown(row->room, slots + LOOKAHEAD),
                                .value_room = grown(row->value_room, values + 1),
                                .held_size = all_slots(store) / 8 + 1};
    const size_t named = lesser_size(larger.room, larger.value_room);
    struct arena *arena = &larger.arena;
    larger.slots = bregman_allocate(arena, larger.room, sizeof *larger.slots);
    larger.values = new_vector(arena, larger.room);
    larger.notes = bregman_allocate(arena, larger.room, NOTES * 2 * sizeof *larger.notes);
    larger.held = bregman_allocate(arena, larger.held_size, sizeof *larger.held);
    larger.repeats = bregman_allocate(arena, larger.value_room, sizeof *larger.repeats);
    larger.repeat_index = bregman_allocate(arena, 8 * named, sizeof *larger.repeat_index);
    larger.keys = bregman_allocate(arena, named + 1, sizeof *larger.keys);
    larger.stretches = bregman_allocate(arena, named, sizeof *larger.stretches);
    const bool failed = arena->failed;
    bregman_arena_clear(failed ? arena : &row->arena);
    if (!failed)
        *row = larger;
    return !failed;
}

bregman_status bregman_refuse_value(const bregman_feature *feature, bregman_error *error) {
    return FAIL(error, BREGMAN_BAD_DATA,
                "the value %g of '%.80s' is beyond the limit of %g: scale it down", feature->value,
                *or_empty(feature->name) ? feature->name : or_empty(feature->space), LARGEST_VALUE);
}

/* Also starts to fetch the features' entries in the directory. */
static bregman_status check_features(struct sparse_row *row, const struct store *store,
                                     const bregman_example *example, bregman_error *error) {
    const bregman_feature *features = example->features;
    bool keyed = true;
    row->has_gaps = false;
#pragma GCC unroll 2
    for (size_t i = 0; i < example->count; i++) {
        if (__builtin_expect(!(fabs(features[i].value) <= LARGEST_VALUE), 0)) {
            if (!isnan(features[i].value))
                return bregman_refuse_value(&features[i], error);
            row->has_gaps = true;
        }
        keyed = keyed && features[i].key;
        __builtin_prefetch(&store->directory[features[i].key & store->directory_mask]);
    }
    row->keyed = keyed;
    return BREGMAN_OK;
}

bregman_status bregman_row_prepare(struct sparse_row *row, const struct recipe *recipe,
                                   const struct store *store, const bregman_example *example,
                                   size_t extra, bregman_error *error) {
    double most = (double)(example->count * (recipe->ngram - 1));
    if (recipe->rule_count > 0 && !bregman_plan_crosses(row, recipe, example, &most))
        return OUT_OF_MEMORY(error);
    if (most > MOST_DERIVED)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the row would have %.0f crosses and n-grams, and the limit is %d: cross "
                    "fewer namespaces",
                    most, MOST_DERIVED);
    const size_t slots = lesser_size(1 + example->count + (size_t)most, all_slots(store));
    if (!make_room(row, slots + extra, example->count * recipe->ngram, store))
        return OUT_OF_MEMORY(error);
    row->most_derived = (size_t)most;
    return check_features(row, store, example, error);
}

/* ---- Filling ---- */

/* The index's entry for the slot, or the empty one where it would go. Entries count from 1. */
static uint32_t *find_repeat(const struct sparse_row *row, size_t mask, uint32_t slot) {
    for (size_t at = slot * ODD_CONSTANT >> 32;; at++) {
        uint32_t *entry = &row->repeat_index[at & mask];
        if (*entry == 0 || row->repeats[*entry - 1].slot == slot)
            return entry;
    }
}

/* Sums the repeats by slot and drops their bits, by which one pass over the row then finds them. */
static void add_up_repeats(struct sparse_row *row) {
    size_t size = 4;
    while (size < 4 * lesser_size(row->repeat_count, row->count))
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
    const struct sparse_row copy = *row;
    for (size_t i = 0; i < copy.count; i++) {
        const uint32_t slot = copy.slots[i];
        if (__builtin_expect(row_holds(&copy, slot), 1))
            continue;
        copy.values[i] += copy.repeats[*find_repeat(&copy, size - 1, slot) - 1].value;
        copy.held[slot / 8] |= bit_of(slot);
    }
    row->repeat_count = 0;
}

/* Adds features until one is new to the store or stands twice, and returns that one. Those that are
 * 0 are passed over without a branch, which nothing could foresee. */
HOT const bregman_feature *add_known(struct sparse_row *row, const struct store *shared_store,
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

static void add_any(struct sparse_row *row, const struct recipe *recipe,
                    const bregman_feature *feature, const struct store *store,
                    struct store *admitting) {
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

APART const bregman_feature *add_usual(struct sparse_row *row, const struct store *store,
                                       const bregman_feature *next, const bregman_feature *end,
                                       bool for_crossing) {
    return for_crossing                            ? add_known(row, store, next, end, false, true)
           : is_saturated(store) && store->sharing ? add_known(row, store, next, end, true, false)
                                                   : add_known(row, store, next, end, false, false);
}

static void add_named(struct sparse_row *row, const struct recipe *recipe,
                      const bregman_feature *next, const bregman_feature *end,
                      const struct store *store, struct store *admitting) {
    for (; next < end; next++) {
        if (row->keyed && (next = add_usual(row, store, next, end, recipe->rule_count > 0)) == end)
            return;
        add_any(row, recipe, next, store, admitting);
    }
}

/* A dense row has the features of the first row, in their order, so none need be looked up. Adds
 * those for which that holds to a row that has just the bias, and returns their number. */
static size_t add_in_order(struct sparse_row *row, const struct store *store,
                           const bregman_example *example) {
    const bregman_feature *features = example->features;
    const struct tenant *tenants = store->tenants;
    const size_t most = lesser_size(example->count, store->next_own - FIRST_OWN_SLOT);
    uint32_t *slots = row->slots;
    double *values = row->values;
    size_t i = 1;
    for (; i <= most && features[i - 1].key == tenants[i].key && features[i - 1].value != 0 &&
           tenants[i].slot == BIAS_SLOT + i;
         i++) {
        slots[i] = (uint32_t)(BIAS_SLOT + i);
        values[i] = features[i - 1].value;
    }
    const size_t end = BIAS_SLOT + i;
    for (size_t byte = 0; byte < end / 8; byte++)
        row->held[byte] = UINT8_MAX;
    row->held[end / 8] = (uint8_t)(bit_of((uint32_t)end) - 1);
    row->held[0] &= (uint8_t)~bit_of(IDLE_SLOT);
    row->count = row->in_order = i;
    return i - 1;
}

/* As add_named, a namespace at a time, which notes what the crosses need. */
static void add_named_for_crossing(struct sparse_row *row, const struct recipe *recipe,
                                   const bregman_example *example, const struct store *store,
                                   struct store *admitting) {
    const bregman_feature *features = example->features;
    const uint64_t *sides = row->sides;
    row->stretch_count = 0;
    for (size_t start = 0, end = 0; start < example->count; start = end) {
        const size_t first = row->count;
        end = end_of_space(example, start);
        add_named(row, recipe, features + start, features + end, store, admitting);
        bregman_note_stretch(row, first, *sides++);
    }
}

void bregman_row_fill(struct sparse_row *row, const struct recipe *recipe,
                      const bregman_example *example, const struct store *store,
                      struct store *admitting) {
    row->used = row->sequenced = 0;
    row->in_order = 0;
    if (recipe->bias)
        add_slot(row, BIAS_SLOT, 1);
    if (recipe->rule_count > 0)
        add_named_for_crossing(row, recipe, example, store, admitting);
    else if (example->count > 0)
        add_named(row, recipe,
                  example->features +
                      (recipe->bias && row->keyed ? add_in_order(row, store, example) : 0),
                  example->features + example->count, store, admitting);
    row->named = row->count;
    if (row->repeat_count > 0)
        add_up_repeats(row);
    if (recipe->rule_count > 0)
        bregman_add_crosses(row, recipe, store, admitting);
    if (recipe->ngram > 1)
        bregman_add_sequences(row, recipe, example, store, admitting);
    if (row->repeat_count > 0)
        add_up_repeats(row);
}
