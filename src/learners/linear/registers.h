/* Turns the records of several features into one register for each field, and back. Everything in
 * the linear kernels that differs between processors is here. */
#ifndef BREGMAN_LEARNERS_LINEAR_REGISTERS_H
#define BREGMAN_LEARNERS_LINEAR_REGISTERS_H

#include "base/lanes.h"
#include "learners/linear/row.h"

#include <math.h>
#include <stdbool.h>

/* A group of features fills one register with floats, or two with doubles. */
#define GROUP (2 * LANES)

typedef float floats __attribute__((vector_size(sizeof(lanes))));
typedef int32_t float_mask __attribute__((vector_size(sizeof(lanes))));
typedef uint32_t float_bits __attribute__((vector_size(sizeof(lanes))));
typedef float quad __attribute__((vector_size(4 * sizeof(float)), may_alias));

#define EACH(i, count) _Pragma("GCC unroll 16") for (size_t i = 0; (i) < (count); (i)++)

/* Both make the row's last register whole. */
INLINE void pad_values(struct sparse_row *row) {
    if (row->count + GROUP > row->zeroed)
        memset(row->values + row->count, 0, GROUP * sizeof *row->values);
}

INLINE void pad_row(struct sparse_row *row) {
    memset(row->slots + row->count, IDLE_SLOT, GROUP * sizeof *row->slots);
    pad_values(row);
}

/* Where some features' records lie. */
struct places {
    unsigned char *start;
    size_t stride;
    const uint32_t *slots;
};

INLINE void *place(struct places places, size_t i) {
    return places.start + places.slots[i] * places.stride;
}

/* The same from the i-th feature on, and `offset` bytes into the records. */
INLINE struct places further(struct places places, size_t i, size_t offset) {
    return (struct places){places.start + offset, places.stride, places.slots + i};
}

/* The first LANES of them, from a copy that the compiler knows no store to a record will change. */
INLINE struct places pinned(struct places places, uint32_t *copy) {
    EACH(i, LANES) copy[i] = places.slots[i];
    return (struct places){places.start, places.stride, copy};
}

/* The fields of half a group's records, or of a whole group's. */
struct four_doubles {
    lanes of[4];
};

struct four_floats {
    floats of[4];
};

struct eight_floats {
    floats of[8];
};

/* ---- Conditions on doubles ---- */

#if defined(__AVX512F__)

typedef __mmask8 condition;
INLINE condition is_less(lanes a, lanes b) {
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
}
INLINE condition exceeds(lanes a, lanes limit) { /* as NaN does */
    return _mm512_cmp_pd_mask(a, limit, _CMP_NLE_UQ);
}
INLINE condition is_number(lanes a) {
    return _mm512_cmp_pd_mask(a, a, _CMP_ORD_Q);
}
INLINE condition has_bit(lanes a, uint64_t bit) {
    return _mm512_test_epi64_mask((__m512i)a, _mm512_set1_epi64((int64_t)bit));
}
INLINE condition first_places(size_t count) {
    return (condition)((1U << count) - 1);
}
INLINE condition unless(condition a, condition but) {
    return (condition)(a & ~but);
}
INLINE lanes where(condition holds, lanes then, lanes otherwise) {
    return _mm512_mask_blend_pd(holds, otherwise, then);
}
INLINE bool any(condition holds) {
    return holds != 0;
}

#else

typedef lane_mask condition;
INLINE condition is_less(lanes a, lanes b) {
    return (condition)(a < b);
}
INLINE condition exceeds(lanes a, lanes limit) { /* as NaN does */
    return ~(condition)(a <= limit);
}
INLINE condition is_number(lanes a) {
    return (condition)(a <= INFINITY);
}
INLINE condition has_bit(lanes a, uint64_t bit) {
    return (condition)(((lane_bits)a & bit) == bit);
}
INLINE condition first_places(size_t count) {
    return first_lanes(count);
}
INLINE condition unless(condition a, condition but) {
    return a & ~but;
}
INLINE lanes where(condition holds, lanes then, lanes otherwise) {
#if defined(__AVX2__)
    return _mm256_blendv_pd(otherwise, then, (lanes)holds);
#else
    return choose(holds, then, otherwise);
#endif
}
INLINE bool any(condition holds) {
    return any_of(holds);
}

#endif

/* ---- What each instruction set provides:
 *
 *   gather_doubles, scatter_doubles   four doubles of each of LANES records
 *   transposed                        the 4 × 4 matrix in each quad of four registers
 *   quads_at                          the quads of features i, i + 4, i + 8…, in one register
 *   narrowed                          two registers of doubles as one of floats
 *   doubles_of                        half of a register of floats, as doubles
 *   upper_halves                      the doubles whose upper halves are in half of a register
 *   store_lower_halves                of a register of 64-bit words
 *   add_quads                         the sum of each register's quads, as eight doubles
 *   bits_of                           a bit for each float that a mask holds                ---- */

#if defined(__AVX512F__)

INLINE lanes two_pieces(struct places places, size_t i) {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_load_pd(place(places, i))),
                              _mm256_load_pd(place(places, i + 4)), 1);
}
INLINE void put_two_pieces(struct places places, size_t i, lanes both) {
    _mm256_store_pd(place(places, i), _mm512_castpd512_pd256(both));
    _mm256_store_pd(place(places, i + 4), _mm512_extractf64x4_pd(both, 1));
}
INLINE struct four_doubles transposed_doubles(lanes a, lanes b, lanes c, lanes d) {
    const __m512i low = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), high = low + 2;
    const lanes even_ab = _mm512_unpacklo_pd(a, b), odd_ab = _mm512_unpackhi_pd(a, b);
    const lanes even_cd = _mm512_unpacklo_pd(c, d), odd_cd = _mm512_unpackhi_pd(c, d);
    return (struct four_doubles){{_mm512_permutex2var_pd(even_ab, low, even_cd),
                                  _mm512_permutex2var_pd(odd_ab, low, odd_cd),
                                  _mm512_permutex2var_pd(even_ab, high, even_cd),
                                  _mm512_permutex2var_pd(odd_ab, high, odd_cd)}};
}
INLINE struct four_doubles gather_doubles(struct places places) {
    return transposed_doubles(two_pieces(places, 0), two_pieces(places, 1), two_pieces(places, 2),
                              two_pieces(places, 3));
}
INLINE void scatter_doubles(struct places places, struct four_doubles fields) {
    fields = transposed_doubles(fields.of[0], fields.of[1], fields.of[2], fields.of[3]);
    EACH(i, 4) put_two_pieces(places, i, fields.of[i]);
}
INLINE struct four_floats transposed(floats a, floats b, floats c, floats d) {
    const floats low_ab = _mm512_unpacklo_ps(a, b), high_ab = _mm512_unpackhi_ps(a, b);
    const floats low_cd = _mm512_unpacklo_ps(c, d), high_cd = _mm512_unpackhi_ps(c, d);
    return (struct four_floats){
        {_mm512_shuffle_ps(low_ab, low_cd, 0x44), _mm512_shuffle_ps(low_ab, low_cd, 0xEE),
         _mm512_shuffle_ps(high_ab, high_cd, 0x44), _mm512_shuffle_ps(high_ab, high_cd, 0xEE)}};
}
INLINE floats quads_at(struct places places, size_t i) {
    floats quads = _mm512_castps128_ps512(*(quad *)place(places, i));
    quads = _mm512_insertf32x4(quads, *(quad *)place(places, i + 4), 1);
    quads = _mm512_insertf32x4(quads, *(quad *)place(places, i + 8), 2);
    return _mm512_insertf32x4(quads, *(quad *)place(places, i + 12), 3);
}
INLINE floats narrowed(lanes first, lanes second) {
    return (floats)_mm512_insertf64x4(_mm512_castpd256_pd512((__m256d)_mm512_cvtpd_ps(first)),
                                      (__m256d)_mm512_cvtpd_ps(second), 1);
}
INLINE lanes doubles_of(floats a, size_t half) {
    return _mm512_cvtps_pd(half ? (__m256)_mm512_extractf64x4_pd((lanes)a, 1)
                                : _mm512_castps512_ps256(a));
}
INLINE lanes upper_halves(floats words, size_t half) {
    const __m512i order = _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7) + (int64_t)(half * LANES);
    return (lanes)_mm512_maskz_permutexvar_ps(0xAAAA, order << 32, words);
}
INLINE void store_lower_halves(uint32_t *to, lane_bits words) {
    _mm256_storeu_si256((void *)to, _mm512_cvtepi64_epi32((__m512i)words));
}
INLINE void add_quads(floats a, floats b, double *sums) {
    const floats halves = _mm512_shuffle_f32x4(a, b, 0x88) + _mm512_shuffle_f32x4(a, b, 0xDD);
    const floats whole =
        _mm512_shuffle_f32x4(halves, halves, 0x08) + _mm512_shuffle_f32x4(halves, halves, 0x0D);
    store(sums, _mm512_cvtps_pd(_mm512_castps512_ps256(whole)));
}
INLINE uint32_t bits_of(float_mask mask) {
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask);
}
INLINE floats roots_of(floats a) {
    return _mm512_sqrt_ps(a);
}
INLINE lanes lane_roots(lanes a) {
    return _mm512_sqrt_pd(a);
}
INLINE floats greater_of(floats a, floats b) {
    return _mm512_max_ps(a, b);
}

#elif defined(__AVX2__)

INLINE __m256d two_pairs(struct places places, size_t i, size_t at) {
    return _mm256_loadu2_m128d((double *)place(places, i + 2) + at,
                               (double *)place(places, i) + at);
}
INLINE struct four_doubles gather_doubles(struct places places) {
    const lanes a = two_pairs(places, 0, 0), b = two_pairs(places, 1, 0);
    const lanes c = two_pairs(places, 0, 2), d = two_pairs(places, 1, 2);
    return (struct four_doubles){{_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b),
                                  _mm256_unpacklo_pd(c, d), _mm256_unpackhi_pd(c, d)}};
}
INLINE void scatter_doubles(struct places places, struct four_doubles fields) {
    double *to[] = {place(places, 0), place(places, 1), place(places, 2), place(places, 3)};
    EACH(pair, 2) {
        const lanes a = fields.of[2 * pair], b = fields.of[2 * pair + 1];
        _mm256_storeu2_m128d(to[2] + 2 * pair, to[0] + 2 * pair, _mm256_unpacklo_pd(a, b));
        _mm256_storeu2_m128d(to[3] + 2 * pair, to[1] + 2 * pair, _mm256_unpackhi_pd(a, b));
    }
}
INLINE struct four_floats transposed(floats a, floats b, floats c, floats d) {
    const floats low_ab = _mm256_unpacklo_ps(a, b), high_ab = _mm256_unpackhi_ps(a, b);
    const floats low_cd = _mm256_unpacklo_ps(c, d), high_cd = _mm256_unpackhi_ps(c, d);
    return (struct four_floats){
        {_mm256_shuffle_ps(low_ab, low_cd, 0x44), _mm256_shuffle_ps(low_ab, low_cd, 0xEE),
         _mm256_shuffle_ps(high_ab, high_cd, 0x44), _mm256_shuffle_ps(high_ab, high_cd, 0xEE)}};
}
INLINE floats quads_at(struct places places, size_t i) {
    return _mm256_loadu2_m128(place(places, i + 4), place(places, i));
}
INLINE void put_quads(struct places places, size_t i, floats quads) {
    _mm256_storeu2_m128(place(places, i + 4), place(places, i), quads);
}
INLINE floats narrowed(lanes first, lanes second) {
    return _mm256_set_m128(_mm256_cvtpd_ps(second), _mm256_cvtpd_ps(first));
}
INLINE lanes doubles_of(floats a, size_t half) {
    return _mm256_cvtps_pd(half ? _mm256_extractf128_ps(a, 1) : _mm256_castps256_ps128(a));
}
INLINE lanes upper_halves(floats words, size_t half) {
    const __m128 four = half ? _mm256_extractf128_ps(words, 1) : _mm256_castps256_ps128(words);
    return (lanes)(_mm256_cvtepu32_epi64((__m128i)four) << 32);
}
INLINE void store_lower_halves(uint32_t *to, lane_bits words) {
    const __m256i order = _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0);
    _mm_storeu_si128((void *)to,
                     _mm256_castsi256_si128(_mm256_permutevar8x32_epi32((__m256i)words, order)));
}
INLINE void add_quads(floats a, floats b, double *sums) {
    store(sums, _mm256_cvtps_pd(_mm256_castps256_ps128(a) + _mm256_extractf128_ps(a, 1)));
    store(sums + 4, _mm256_cvtps_pd(_mm256_castps256_ps128(b) + _mm256_extractf128_ps(b, 1)));
}
INLINE uint32_t bits_of(float_mask mask) {
    return (uint32_t)_mm256_movemask_ps((floats)mask);
}
INLINE floats roots_of(floats a) {
    return _mm256_sqrt_ps(a);
}
INLINE lanes lane_roots(lanes a) {
    return _mm256_sqrt_pd(a);
}
INLINE floats greater_of(floats a, floats b) {
    return _mm256_max_ps(a, b);
}

#else /* The compiler turns these into SSE2, NEON or whatever else it has. */

INLINE struct four_doubles gather_doubles(struct places places) {
    double a[4], b[4];
    memcpy(a, place(places, 0), sizeof a);
    memcpy(b, place(places, 1), sizeof b);
    return (struct four_doubles){{{a[0], b[0]}, {a[1], b[1]}, {a[2], b[2]}, {a[3], b[3]}}};
}
INLINE void scatter_doubles(struct places places, struct four_doubles fields) {
    EACH(i, LANES) {
        const lanes pairs[] = {{fields.of[0][i], fields.of[1][i]},
                               {fields.of[2][i], fields.of[3][i]}};
        memcpy(place(places, i), pairs, sizeof pairs);
    }
}
INLINE struct four_floats transposed(floats a, floats b, floats c, floats d) {
    const floats low_ab = {a[0], b[0], a[1], b[1]}, high_ab = {a[2], b[2], a[3], b[3]};
    const floats low_cd = {c[0], d[0], c[1], d[1]}, high_cd = {c[2], d[2], c[3], d[3]};
    return (struct four_floats){
        {(floats)(lane_bits){((lane_bits)low_ab)[0], ((lane_bits)low_cd)[0]},
         (floats)(lane_bits){((lane_bits)low_ab)[1], ((lane_bits)low_cd)[1]},
         (floats)(lane_bits){((lane_bits)high_ab)[0], ((lane_bits)high_cd)[0]},
         (floats)(lane_bits){((lane_bits)high_ab)[1], ((lane_bits)high_cd)[1]}}};
}
INLINE floats quads_at(struct places places, size_t i) {
    return *(quad *)place(places, i);
}
INLINE void put_quads(struct places places, size_t i, floats quads) {
    *(quad *)place(places, i) = quads;
}
INLINE floats narrowed(lanes first, lanes second) {
    return (floats){(float)first[0], (float)first[1], (float)second[0], (float)second[1]};
}
INLINE lanes doubles_of(floats a, size_t half) {
    return (lanes){a[2 * half], a[2 * half + 1]};
}
INLINE lanes upper_halves(floats words, size_t half) {
    const float_mask bits = (float_mask)words;
    return (lanes)(float_mask){0, bits[2 * half], 0, bits[2 * half + 1]};
}
INLINE void store_lower_halves(uint32_t *to, lane_bits words) {
    EACH(i, LANES) to[i] = (uint32_t)words[i];
}
INLINE void add_quads(floats a, floats b, double *sums) {
    EACH(i, 4) {
        sums[i] = a[i];
        sums[i + 4] = b[i];
    }
}
INLINE uint32_t bits_of(float_mask mask) {
    mask &= (float_mask){1, 2, 4, 8};
    return (uint32_t)(mask[0] | mask[1] | mask[2] | mask[3]);
}
INLINE floats roots_of(floats a) {
    return (floats){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}
INLINE lanes lane_roots(lanes a) {
    return (lanes){sqrt(a[0]), sqrt(a[1])};
}
INLINE floats greater_of(floats a, floats b) {
    return (floats)choose((lane_mask)(a > b), (lanes)a, (lanes)b);
}

#endif

/* ---- The floats of a group's records ---- */

INLINE struct four_floats gather_four(struct places places) {
    return transposed(quads_at(places, 0), quads_at(places, 1), quads_at(places, 2),
                      quads_at(places, 3));
}

#if defined(__AVX512F__) /* which moves eight at a time */

INLINE struct eight_floats gather_eight(struct places places) {
    struct four_floats halves[2];
    EACH(half, 2) {
        const struct places its = further(places, half * LANES, 0);
        halves[half] = transposed((floats)two_pieces(its, 0), (floats)two_pieces(its, 1),
                                  (floats)two_pieces(its, 2), (floats)two_pieces(its, 3));
    }
    struct eight_floats fields;
    EACH(k, 4) {
        fields.of[k] = _mm512_shuffle_f32x4(halves[0].of[k], halves[1].of[k], 0x88);
        fields.of[k + 4] = _mm512_shuffle_f32x4(halves[0].of[k], halves[1].of[k], 0xDD);
    }
    return fields;
}
INLINE void scatter_eight(struct places places, struct eight_floats fields) {
    EACH(half, 2) {
        const __m512i order = _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11) + (int64_t)(4 * half);
        floats both[4];
        EACH(k, 4)
        both[k] =
            (floats)_mm512_permutex2var_pd((lanes)fields.of[k], order, (lanes)fields.of[k + 4]);
        const struct four_floats pieces = transposed(both[0], both[1], both[2], both[3]);
        EACH(i, 4) put_two_pieces(further(places, half * LANES, 0), i, (lanes)pieces.of[i]);
    }
}

#else

INLINE struct eight_floats gather_eight(struct places places) {
    const struct four_floats a = gather_four(places);
    const struct four_floats b = gather_four(further(places, 0, sizeof(quad)));
    return (struct eight_floats){
        {a.of[0], a.of[1], a.of[2], a.of[3], b.of[0], b.of[1], b.of[2], b.of[3]}};
}
INLINE void scatter_eight(struct places places, struct eight_floats fields) {
    const struct four_floats a = transposed(fields.of[0], fields.of[1], fields.of[2], fields.of[3]);
    const struct four_floats b = transposed(fields.of[4], fields.of[5], fields.of[6], fields.of[7]);
    EACH(i, 4) {
        put_quads(places, i, a.of[i]);
        put_quads(further(places, 0, sizeof(quad)), i, b.of[i]);
    }
}

#endif

/* ---- Arithmetic ---- */

/* The sum of each of eight registers. */
INLINE void add_up(struct eight_floats terms, double *sums) {
    const struct four_floats a = transposed(terms.of[0], terms.of[1], terms.of[2], terms.of[3]);
    const struct four_floats b = transposed(terms.of[4], terms.of[5], terms.of[6], terms.of[7]);
    add_quads((a.of[0] + a.of[1]) + (a.of[2] + a.of[3]), (b.of[0] + b.of[1]) + (b.of[2] + b.of[3]),
              sums);
}

/* The same of four. It writes eight sums, the last four again. */
INLINE void add_up_four(struct four_floats terms, double *sums) {
    const struct four_floats a = transposed(terms.of[0], terms.of[1], terms.of[2], terms.of[3]);
    const floats quads = (a.of[0] + a.of[1]) + (a.of[2] + a.of[3]);
    add_quads(quads, quads, sums);
}

INLINE floats all_floats(double value) {
    return (float)value - (floats){0};
}

INLINE floats sizes_of(floats a) {
    return (floats)((float_mask)a & INT32_MAX);
}

/* 0 where the mask does not hold. */
INLINE floats masked(float_mask mask, floats a) {
    return (floats)(mask & (float_mask)a);
}

/* a·b + c, rounded the same way wherever it stands, which a compiler's own fusing need not be. */
INLINE double fused(double a, double b, double c) {
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__FP_FAST_FMA)
    return __builtin_fma(a, b, c);
#else
    return a * b + c;
#endif
}

INLINE lanes fused_lanes(double a, lanes b, lanes c) {
#if defined(__AVX512F__)
    return _mm512_fmadd_pd(all_lanes(a), b, c);
#elif defined(__AVX2__)
    return _mm256_fmadd_pd(all_lanes(a), b, c);
#else
    return (lanes){fused(a, b[0], c[0]), fused(a, b[1], c[1])};
#endif
}

INLINE lanes size_of(lanes a) {
    return (lanes)((lane_bits)a & (UINT64_MAX >> 1));
}

INLINE lanes clipped(lanes a, lanes limit) {
    return lesser(greater(a, -limit), limit);
}

#endif
