/* The features that a recipe derives from an example's own: crosses and n-grams. */
#include "learners/linear/row_parts.h"

#include <math.h>
#include <string.h>

static const uint64_t LEFT_SIDES = 0x5555555555555555U;

/* The rules that cross the two, each as the bit of its left side. */
static uint64_t rules_between(uint64_t a, uint64_t b) {
    return ((a & b >> 1) | (b & a >> 1)) & LEFT_SIDES;
}

bool bregman_plan_crosses(struct sparse_row *row, const struct recipe *recipe, double *most) {
    const bregman_row *given = row->given;
    double on_side[2 * MOST_CROSS_RULES] = {0}, crosses = 0;
    for (size_t start = 0, end = 0, run = 0; start < given->count; start = end, run++) {
        if (!bregman_reserve(&row->sides, &row->side_room, run + 1, sizeof(uint64_t)))
            return false;
        row->sides[run] = bregman_find_sides(recipe, space_in(given, start));
        end = end_of_space(given, start);
        for (size_t side = 0; side < 2 * recipe->rule_count; side++)
            on_side[side] += row->sides[run] >> side & 1 ? (double)(end - start) : 0;
    }
    for (size_t rule = 0; rule < recipe->rule_count; rule++)
        crosses += on_side[2 * rule] * on_side[2 * rule + 1];
    *most += fmin(crosses, (double)given->count * (double)(given->count + 1) / 2);
    return true;
}

void bregman_note_stretch(struct sparse_row *row, size_t start, uint64_t sides) {
    struct stretch *next = row->stretches + row->stretch_count;
    if (!sides || start == row->count)
        return;
    if (row->stretch_count > 0 && next[-1].end == start && next[-1].sides == sides)
        next[-1].end = row->count;
    else
        row->stretches[row->stretch_count++] = (struct stretch){start, row->count, sides};
}

static uint64_t cross_key(const struct sparse_row *row, size_t i, size_t j) {
    return row->keys[i] * row->keys[j]; /* both are odd, and the order does not matter */
}

/* Crosses feature i with those from j on, until a cross's slot is new to the store. Each pair comes
 * once, so a cross whose slot is held has met a stranger, and is left out of this row. */
HOT size_t cross_known(struct sparse_row *row, const struct store *store, size_t i, size_t j,
                       size_t end, bool saturated) {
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
        if (__builtin_expect(held[slot], 0))
            continue;
        if (__builtin_expect(!saturated && !has_slot(taken, slot), 0))
            break;
        held[slot] = 1;
        slots[count] = slot;
        values[count++] = left_value * values[j];
    }
    row->count = count;
    return j;
}

APART void cross_saturated(struct sparse_row *row, const struct store *store, struct stretch a,
                           struct stretch b) {
    for (size_t i = a.start; i < a.end; i++)
        cross_known(row, store, i, a.start == b.start ? i : b.start, b.end, true);
}

APART void cross_stretches(struct sparse_row *row, const struct store *store,
                           struct store *admitting, struct stretch a, struct stretch b) {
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

void bregman_add_crosses(struct sparse_row *row, const struct recipe *recipe,
                         const struct store *store, struct store *admitting) {
    const size_t count = row->stretch_count;
    /* The row has room for each slot just once, and n-grams ask which are held. */
    const bool thin = store->thin.start && is_saturated(store) && recipe->ngram == 1 &&
                      row->given->count + row->most_derived < all_slots(store);
    uint64_t used = 0;
    for (size_t a = 0; a < count; a++)
        for (size_t b = a; b < count; b++) {
            const uint64_t rules = rules_between(row->stretches[a].sides, row->stretches[b].sides);
            if (rules && thin)
                recipe->cross_thin(row, store, &row->stretches[a], &row->stretches[b]);
            else if (rules && is_saturated(store))
                cross_saturated(row, store, row->stretches[a], row->stretches[b]);
            else if (rules)
                cross_stretches(row, store, admitting, row->stretches[a], row->stretches[b]);
            used |= rules;
        }
    for (size_t rule = 0; rule < recipe->rule_count; rule++)
        row->used |= (uint32_t)(used >> 2 * rule & 1) << rule;
}

void bregman_add_sequences(struct sparse_row *row, const struct recipe *recipe,
                           const struct store *store, struct store *admitting) {
    const bregman_row *given = row->given;
    for (size_t i = 0; i < given->count; i++) {
        if (!(fabs(given->values[i]) > 0))
            continue;
        uint64_t key = key_in(given, i);
        uint32_t slot = find_slot(store, key);
        const char *space = space_in(given, i);
        const size_t longest = bregman_longest_ngram(recipe, space);
        for (size_t j = i + 1, length = 1; j < given->count && length < longest; j++) {
            if (!given->keys && given->values[j] == 0) /* or dense and sparse would differ */
                continue;
            if (!(fabs(given->values[j]) > 0) || strcmp(space, space_in(given, j)) != 0)
                break;
            const uint64_t next = key_in(given, j);
            length++;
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
