#include "learners/linear/row_parts.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

/* ---- Making room ---- */

/* Eight at a time, so that rows of nearly one length take the same branches. Places past the end
 * hold old slots. */
HOT void let_go(uint8_t *held, const uint32_t *slots, size_t count) {
    for (size_t i = 0; i < count; i += 8)
#pragma GCC unroll 8
        for (size_t j = 0; j < 8; j++)
            held[slots[i + j]] = 0;
}

static void empty_row(struct sparse_row *row) {
    const size_t marked = row->count - row->unheld;
    if (marked > row->held_size / 64) {
        memset(row->held, 0, row->held_size);
    } else if (row->unheld > 0) {
        let_go(row->held, row->slots, row->named);
        let_go(row->held, row->slots + row->named + row->unheld, marked - row->named);
    } else {
        const size_t run = row->in_order > 16 && row->can_stand ? row->in_order : 0;
        if (run > 0)
            memset(row->held + BIAS_SLOT, 0, run);
        let_go(row->held, row->slots + run, marked - run);
    }
    row->count = row->unheld = row->can_stand = 0;
}

static size_t grown(size_t room, size_t needed) {
    return needed <= room ? room : (needed + needed / 4 + LOOKAHEAD) / 16 * 16;
}

/* `slots` are distinct, and `values` may stand in the same slot. */
APART bool enlarge(struct sparse_row *row, size_t slots, size_t values, const struct store *store) {
    struct sparse_row larger = {.sides = row->sides,
                                .side_room = row->side_room,
                                .given = row->given,
                                .kernels = row->kernels,
                                .room = grown(row->room, slots + LOOKAHEAD),
                                .value_room = grown(row->value_room, values + 1),
                                .held_size = all_slots(store)};
    const size_t named = lesser_size(larger.room, larger.value_room);
    struct arena *arena = &larger.arena;
    larger.slots = bregman_allocate(arena, larger.room, sizeof *larger.slots);
    larger.values = new_vector(arena, larger.room);
    larger.notes = bregman_allocate(arena, larger.room, NOTES * 2 * sizeof *larger.notes);
    larger.held = bregman_allocate(arena, larger.held_size, sizeof *larger.held);
    larger.repeats = bregman_allocate(arena, larger.value_room, sizeof *larger.repeats);
    larger.repeat_index = bregman_allocate(arena, 8 * named, sizeof *larger.repeat_index);
    larger.keys = bregman_allocate(arena, named + LOOKAHEAD, sizeof *larger.keys);
    larger.stretches = bregman_allocate(arena, named, sizeof *larger.stretches);
    const bool failed = arena->failed;
    bregman_arena_clear(failed ? arena : &row->arena);
    if (!failed)
        *row = larger;
    return !failed;
}

static bool make_room(struct sparse_row *row, size_t slots, size_t values,
                      const struct store *store) {
    if (row->count > 0)
        empty_row(row);
    return (slots + LOOKAHEAD <= row->room && values < row->value_room &&
            row->held_size >= all_slots(store)) ||
           enlarge(row, slots, values, store);
}

/* ---- Features that stand twice ---- */

/* The index's entry for the slot, or the empty one where it would go. Entries count from 1. */
static uint32_t *find_repeat(const struct sparse_row *row, size_t mask, uint32_t slot) {
    for (size_t at = slot * ODD_CONSTANT >> 32;; at++) {
        uint32_t *entry = &row->repeat_index[at & mask];
        if (*entry == 0 || row->repeats[*entry - 1].slot == slot)
            return entry;
    }
}

/* Sums the repeats by slot and unmarks them, by which one pass over the row then finds them. */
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
        row->held[repeat.slot] = 0;
    }
    const struct sparse_row copy = *row;
    for (size_t i = 0; i < copy.count; i++) {
        const uint32_t slot = copy.slots[i];
        if (__builtin_expect(row_holds(&copy, slot), 1))
            continue;
        copy.values[i] += copy.repeats[*find_repeat(&copy, size - 1, slot) - 1].value;
        copy.held[slot] = 1;
    }
    row->repeat_count = 0;
}

/* ---- From features to slots ---- */

void bregman_place_any(struct sparse_row *row, const struct store *store, struct store *admitting) {
    const bregman_row *given = row->given;
    const size_t i = row->placed++;
    if (given->values[i] == 0)
        return;
    char room[COLUMN_NAME_SIZE];
    const bregman_feature feature = feature_in(given, i, room);
    uint32_t slot = find_slot(store, feature.key);
    if (slot == IDLE_SLOT && admitting)
        slot = bregman_store_admit(admitting, feature.key, feature.space, feature.name);
    if (slot == IDLE_SLOT)
        return;
    if (given->slots)
        given->slots[column_in(given, i)] = slot;
    row->keys[row->count] = feature.key | 1;
    add_slot(row, slot, feature.value);
}

/* ---- Checking ---- */

bregman_status bregman_refuse_value(const bregman_feature *feature, bregman_error *error) {
    return FAIL(error, BREGMAN_BAD_DATA,
                "the value %g of '%.80s' is beyond the limit of %g: scale it down", feature->value,
                *or_empty(feature->name) ? feature->name : or_empty(feature->space), LARGEST_VALUE);
}

APART bregman_status check_values(struct sparse_row *row, bregman_error *error) {
    const bregman_row *given = row->given;
    for (size_t i = row->has_odd_values ? 0 : row->placed; i < given->count; i++) {
        if (__builtin_expect(fabs(given->values[i]) <= LARGEST_VALUE, 1))
            continue;
        char room[COLUMN_NAME_SIZE];
        if (!isnan(given->values[i])) {
            const bregman_feature feature = feature_in(given, i, room);
            return bregman_refuse_value(&feature, error);
        }
        row->has_gaps = true;
    }
    return BREGMAN_OK;
}

APART bregman_status count_derived(struct sparse_row *row, const struct recipe *recipe,
                                   size_t *derived, bregman_error *error) {
    double most = (double)(row->given->count * (recipe->ngram - 1));
    if (recipe->rule_count > 0 && !bregman_plan_crosses(row, recipe, &most))
        return OUT_OF_MEMORY(error);
    if (most > MOST_DERIVED)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "the row would have %.0f crosses and n-grams, and the limit is %d: cross "
                    "fewer namespaces",
                    most, MOST_DERIVED);
    *derived = (size_t)most;
    return BREGMAN_OK;
}

/* ---- A row ---- */

static void close_named(struct sparse_row *row) {
    size_t in_order = row->in_order;
    while (in_order < row->count && row->slots[in_order] == BIAS_SLOT + in_order)
        in_order++;
    row->in_order = in_order;
    row->named = row->count;
}

bregman_status bregman_row_prepare(struct sparse_row *row, const struct recipe *recipe,
                                   const struct store *store, const bregman_row *given,
                                   size_t extra, bregman_error *error) {
    size_t derived = 0;
    const bool derives = derives_features(recipe);
    row->given = given;
    if (derives)
        TRY(count_derived(row, recipe, &derived, error));
    const size_t slots = lesser_size(1 + given->count + derived, all_slots(store) + AT_ONCE);
    if (!make_room(row, slots + extra, given->count * recipe->ngram, store))
        return OUT_OF_MEMORY(error);
    row->most_derived = derived;
    row->placed = row->zeroed = row->used = row->sequenced = row->has_gaps = row->has_odd_values =
        0;
    row->held[IDLE_SLOT] = 1;
    if (recipe->bias)
        add_slot(row, BIAS_SLOT, 1);
    row->in_order = row->count;
    if (derived == 0)
        row->kernels->place_known(row, store);
    close_named(row);
    const bool is_plain = row->placed == given->count && !row->has_odd_values;
    row->can_stand = is_plain && !derives;
    return is_plain ? BREGMAN_OK : check_values(row, error);
}

void bregman_row_complete(struct sparse_row *row, const struct recipe *recipe,
                          const struct store *store, struct store *admitting) {
    const bool crosses = row->most_derived > 0 && recipe->rule_count > 0;
    row->stretch_count = row->zeroed = 0;
    for (const uint64_t *sides = row->sides; crosses && row->placed < row->given->count;) {
        const size_t first = row->count;
        row->kernels->place_up_to(row, store, admitting, end_of_space(row->given, row->placed));
        bregman_note_stretch(row, first, *sides++);
    }
    row->kernels->place_up_to(row, store, admitting, row->given->count);
    close_named(row);
    if (row->repeat_count > 0)
        add_up_repeats(row);
    if (crosses)
        bregman_add_crosses(row, recipe, store, admitting);
    if (recipe->ngram > 1)
        bregman_add_sequences(row, recipe, store, admitting);
    if (row->repeat_count > 0)
        add_up_repeats(row);
}
