/* The loops that fill most of a row. row.c deals with the features at which they stop. */
#include "base/lanes.h"
#include "learners/linear/row_parts.h"

#include <math.h>

/* ---- Slots. Each step is a loop of its own, so that one feature's miss in the cache does not hold
 * up the next one's ---- */

#ifdef __AVX512F__
/* The two entries of every other key. A gather instruction takes twice as long. */
INLINE __m512i load_entries(const struct store *store, const uint64_t *keys) {
    const __m128i *at[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        at[i] = (const void *)&store
                    ->directory[((const volatile uint64_t *)keys)[2 * i] & store->directory_mask];
    return _mm512_inserti64x4(_mm512_castsi256_si512(_mm256_loadu2_m128i(at[1], at[0])),
                              _mm256_loadu2_m128i(at[3], at[2]), 1);
}

/* slot_for, for a register of keys. */
INLINE void look_up_several(const struct store *store, const uint64_t *keys, uint32_t *slots) {
    const __m512i key = _mm512_loadu_si512(keys);
    const __m512i even = load_entries(store, keys), odd = load_entries(store, keys + 1);
    const __m512i first = _mm512_unpacklo_epi64(even, odd);
    const __m512i nearest = _mm512_min_epu64(first ^ key, _mm512_unpackhi_epi64(even, odd) ^ key);
    const __mmask8 is_other = _mm512_cmpgt_epu64_mask(nearest, _mm512_set1_epi64(LOWER_BITS));
    const lane_bits other =
        (store->first_shared + ((lane_bits)key >> (64 - store->bits))) & store->sharing;
    const __m512i slot =
        _mm512_mask_blend_epi64(is_other, (nearest ^ key) & (CROWDED - 1), (__m512i)other);
    _mm256_storeu_si256((void *)slots, _mm512_cvtepi64_epi32(slot));
    for (unsigned far = _mm512_mask_test_epi64_mask(is_other, first, _mm512_set1_epi64(CROWDED));
         far; far &= far - 1)
        slots[__builtin_ctz(far)] = slot_for(store, keys[__builtin_ctz(far)]);
}
#endif

INLINE void look_up(const struct store *shared_store, const uint64_t *keys, size_t count,
                    uint32_t *slots) {
    const struct store store = *shared_store;
    size_t i = 0;
#ifdef __AVX512F__
    for (; i < count && count >= LANES; i += LANES) {
        const size_t at = lesser_size(i, count - LANES); /* the last two overlap */
        look_up_several(&store, keys + at, slots + at);
    }
#endif
    for (; i < count; i++)
        slots[i] = slot_for(&store, keys[i]);
}

INLINE void find_slots(const struct store *store, const bregman_row *given, size_t start,
                       size_t count, uint32_t *slots) {
    if (given->keys) {
        look_up(store, given->keys + start, count, slots);
        for (size_t i = 0; store->sharing && !is_saturated(store) && i < count; i++)
            slots[i] &= -(uint32_t)is_taken(store, slots[i]);
        return;
    }
    if (!given->slots) {
        memset(slots, IDLE_SLOT, count * sizeof *slots);
        return;
    }
    if (!given->columns) {
        memcpy(slots, given->slots + start, count * sizeof *slots);
        return;
    }
    const size_t *columns = given->columns + start;
    const uint32_t *noted = given->slots;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        slots[i] = noted[columns[i]];
}

/* ---- Values ---- */

enum { ZEROS_AFTER = 4 * LANES }; /* for the padding, and a few centred features that are absent */

/* `first`, and then all but the last of `others`. */
INLINE lanes put_before(double first, lanes others) {
#if defined(__AVX512F__)
    return (lanes)_mm512_alignr_epi64((__m512i)others, (__m512i)all_lanes(first), LANES - 1);
#elif defined(__AVX2__)
    return _mm256_blend_pd(_mm256_permute4x64_pd(others, 0x90), all_lanes(first), 1);
#else
    return (lanes){first, others[0]};
#endif
}

struct value_check {
    lanes least;
    lane_mask odd;
};

INLINE lanes checked(const double *values, size_t live, struct value_check *check) {
    const lanes value = load(values, live), size = (lanes)((lane_mask)value & INT64_MAX);
    check->least = lesser(only(live, size, 1), check->least);
    check->odd |= (lane_mask)size > (lane_mask)all_lanes(LARGEST_VALUE); /* as NaN's bits are */
    return value;
}

/* Copies them, with zeros after. Returns whether any is 0. They are written in the very registers
 * that the rule will read, of which the first begins with the bias: a load that spans two stores
 * must wait until the row before has been learned. */
INLINE bool copy_values(struct sparse_row *row, const double *values, size_t count) {
    double *copy = row->values + row->count;
    struct value_check check = {all_lanes(1), {0}};
    if (row->count % LANES == 1) {
        const size_t first = lesser_size(count, LANES - 1);
        fetch_ahead(values);
        store(copy - 1, put_before(copy[-1], checked(values, first, &check)));
        copy += LANES - 1, values += first, count -= first;
    }
    EACH_REGISTER(count, {
        fetch_ahead(values + i);
        store(copy + i, checked(values + i, live, &check));
    });
    copy += (count + LANES - 1) / LANES * LANES;
    for (size_t i = 0; i < ZEROS_AFTER; i += LANES)
        store(copy + i, all_lanes(0));
    row->zeroed = (size_t)(copy - row->values) + ZEROS_AFTER;
    row->has_odd_values |= any_of(check.odd);
    return any_of((lane_mask)(check.least == 0));
}

/* ---- Placing. Each loop returns how many features it has dealt with ---- */

INLINE size_t place_all(struct sparse_row *row, size_t count) {
    const uint32_t *slots = row->slots + row->count;
    uint8_t *held = row->held;
    size_t i = 0;
#pragma GCC unroll 4
    for (; i < count; i++) {
        const uint32_t slot = slots[i];
        if (__builtin_expect(held[slot], 0))
            break;
        held[slot] = 1;
    }
    row->count += i;
    return i;
}

/* Zeros are passed over without a branch, which nothing could foresee. */
INLINE size_t place_but_zeros(struct sparse_row *row, const uint32_t *found, const double *given,
                              size_t count, const uint64_t *keys) {
    uint32_t *slots = row->slots;
    double *values = row->values;
    uint64_t *kept_keys = row->keys;
    uint8_t *held = row->held;
    size_t i = 0, next = row->count;
#pragma GCC unroll 2
    for (; i < count; i++) {
        const uint32_t slot = found[i];
        uint64_t value = 0;
        memcpy(&value, given + i, sizeof value);
        const uint8_t wanted = value << 1 != 0, before = held[slot];
        if (__builtin_expect(before & wanted, 0))
            break;
        held[slot] = before | wanted;
        slots[next] = slot;
        memcpy(values + next, &value, sizeof value);
        if (keys)
            kept_keys[next] = keys[i] | 1;
        next += wanted;
    }
    row->count = next;
    row->zeroed = 0;
    return i;
}

/* A dense row has the features of the first row, in their order. */
INLINE size_t place_in_order(struct sparse_row *row, size_t count) {
    const uint32_t *slots = row->slots + row->count, first = (uint32_t)(BIAS_SLOT + row->count);
    if (row->in_order != row->count || slots[count - 1] != first + count - 1 || slots[0] != first)
        return 0;
    uint32_t differences = 0;
    for (uint32_t i = 0; i < (uint32_t)count; i++)
        differences |= slots[i] ^ (first + i);
    if (differences)
        return 0;
    memset(row->held + first, 1, count);
    row->in_order = row->count += count;
    return count;
}

static void place_known(struct sparse_row *row, const struct store *store) {
    const bregman_row *given = row->given;
    for (size_t count = 0, done = 0; done == count && row->placed < given->count;
         row->placed += done) {
        const double *values = given->values + row->placed;
        uint32_t *found = row->slots + row->count;
        count = lesser_size(given->count - row->placed, AT_ONCE);
        find_slots(store, given, row->placed, count, found);
        if (given->keys && !store->thin.start)
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++)
                __builtin_prefetch(head_of(store, found[i]), 1);
        if (copy_values(row, values, count))
            done = place_but_zeros(row, found, values, count, NULL);
        else if (!(done = place_in_order(row, count)))
            done = place_all(row, count);
    }
}

/* A slot that has been found stays right, whatever is admitted after that. */
static void place_up_to(struct sparse_row *row, const struct store *store, struct store *admitting,
                        size_t end) {
    const bregman_row *given = row->given;
    while (row->placed < end) {
        const size_t start = row->placed, stop = lesser_size(end, start + AT_ONCE);
        uint32_t found[AT_ONCE];
        uint64_t named[AT_ONCE];
        find_slots(store, given, start, stop - start, found);
        for (size_t i = start; !given->keys && i < stop; i++)
            named[i - start] =
                row->most_derived > 0 && given->values[i] != 0 ? key_in(given, i) : 0;
        const uint64_t *keys = given->keys ? given->keys + start : named;
        for (size_t at = start; at < stop; at = row->placed) {
            row->placed += place_but_zeros(row, found + (at - start), given->values + at, stop - at,
                                           keys + (at - start));
            if (row->placed < stop)
                bregman_place_any(row, store, admitting);
        }
    }
}

const struct row_kernels VARIANT(bregman_row_kernels) = {place_known, place_up_to};
