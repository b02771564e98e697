/* Turns the records of LANES features into one register for each field, and back. Everything in
 * the linear kernels that differs between processors is here. */
#ifndef BREGMAN_LEARNERS_LINEAR_REGISTERS_H
#define BREGMAN_LEARNERS_LINEAR_REGISTERS_H

#include "base/lanes.h"

#include <math.h>
#include <stdbool.h>

/* Two floats for each feature. */
typedef float pairs __attribute__((vector_size(LANES * sizeof(double))));

/* The four words of a head or a piece, for each feature. */
struct fields {
    lanes word[4];
};

struct places {
    unsigned char *of[LANES];
};

#if defined(__AVX2__)

INLINE double *at_offset(const struct places *places, size_t i, size_t offset) {
    return (double *)(places->of[i] + offset);
}
INLINE __m256 add_neighbours(__m256 a, __m256 b) {
    return (__m256)_mm256_unpacklo_pd((__m256d)a, (__m256d)b) +
           (__m256)_mm256_unpackhi_pd((__m256d)a, (__m256d)b);
}
INLINE void sum_four(__m256 a, __m256 b, __m256 c, __m256 d, double *sums) {
    const __m256 first = add_neighbours(a, b), second = add_neighbours(c, d);
    _mm256_storeu_pd(
        sums, _mm256_cvtps_pd(_mm256_castps256_ps128(first) + _mm256_extractf128_ps(first, 1)));
    _mm256_storeu_pd(sums + 4, _mm256_cvtps_pd(_mm256_castps256_ps128(second) +
                                               _mm256_extractf128_ps(second, 1)));
}

#endif
#if defined(__AVX512F__)

/* The i-th of the four registers that hold the features' pieces. */
INLINE lanes pieces_at(const struct places *places, size_t i, size_t offset) {
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_load_pd(at_offset(places, i, offset))),
                              _mm256_load_pd(at_offset(places, i + 4, offset)), 1);
}
INLINE void put_pieces(const struct places *places, size_t i, size_t offset, lanes both) {
    _mm256_store_pd(at_offset(places, i, offset), _mm512_castpd512_pd256(both));
    _mm256_store_pd(at_offset(places, i + 4, offset), _mm512_extractf64x4_pd(both, 1));
}
/* Transposes the 4 × 4 matrix in each half of the registers. */
INLINE struct fields transposed(lanes a, lanes b, lanes c, lanes d) {
    const __m512i low = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), high = low + 2;
    const lanes even_ab = _mm512_unpacklo_pd(a, b), odd_ab = _mm512_unpackhi_pd(a, b);
    const lanes even_cd = _mm512_unpacklo_pd(c, d), odd_cd = _mm512_unpackhi_pd(c, d);
    return (struct fields){{_mm512_permutex2var_pd(even_ab, low, even_cd),
                            _mm512_permutex2var_pd(odd_ab, low, odd_cd),
                            _mm512_permutex2var_pd(even_ab, high, even_cd),
                            _mm512_permutex2var_pd(odd_ab, high, odd_cd)}};
}
INLINE pairs pair_up(lanes first, lanes second) {
    const __m512i order = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    return _mm512_permutex2var_ps(_mm512_castps256_ps512(_mm512_cvtpd_ps(first)), order,
                                  _mm512_castps256_ps512(_mm512_cvtpd_ps(second)));
}
INLINE __m256 add_halves(pairs a) {
    return _mm512_castps512_ps256(a) + (__m256)_mm512_extractf64x4_pd((lanes)a, 1);
}
INLINE void sum_pairs(pairs a, pairs b, pairs c, pairs d, double *sums) {
    sum_four(add_halves(a), add_halves(b), add_halves(c), add_halves(d), sums);
}
INLINE pairs roots_of(pairs a) {
    return _mm512_sqrt_ps(a);
}
INLINE pairs greater_of(pairs a, pairs b) {
    return _mm512_max_ps(a, b);
}
INLINE pairs joined(pairs firsts, pairs seconds) {
    return _mm512_mask_blend_ps(0xAAAA, firsts, seconds);
}
INLINE pairs firsts_twice(pairs a) {
    return _mm512_moveldup_ps(a);
}

/* Conditions stay in mask registers. */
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
INLINE condition unless(condition a, condition but) {
    return a & ~but;
}
INLINE bool any(condition holds) {
    return any_of(holds);
}

#if defined(__AVX2__)

INLINE struct fields transposed(lanes a, lanes b, lanes c, lanes d) {
    const lanes even_ab = _mm256_unpacklo_pd(a, b), odd_ab = _mm256_unpackhi_pd(a, b);
    const lanes even_cd = _mm256_unpacklo_pd(c, d), odd_cd = _mm256_unpackhi_pd(c, d);
    return (struct fields){{_mm256_permute2f128_pd(even_ab, even_cd, 0x20),
                            _mm256_permute2f128_pd(odd_ab, odd_cd, 0x20),
                            _mm256_permute2f128_pd(even_ab, even_cd, 0x31),
                            _mm256_permute2f128_pd(odd_ab, odd_cd, 0x31)}};
}
INLINE lanes pieces_at(const struct places *places, size_t i, size_t offset) {
    return _mm256_load_pd(at_offset(places, i, offset));
}
INLINE void put_pieces(const struct places *places, size_t i, size_t offset, lanes piece) {
    _mm256_store_pd(at_offset(places, i, offset), piece);
}
INLINE pairs pair_up(lanes first, lanes second) {
    const __m128 a = _mm256_cvtpd_ps(first), b = _mm256_cvtpd_ps(second);
    return _mm256_set_m128(_mm_unpackhi_ps(a, b), _mm_unpacklo_ps(a, b));
}
INLINE void sum_pairs(pairs a, pairs b, pairs c, pairs d, double *sums) {
    sum_four(a, b, c, d, sums);
}
INLINE pairs roots_of(pairs a) {
    return _mm256_sqrt_ps(a);
}
INLINE pairs greater_of(pairs a, pairs b) {
    return _mm256_max_ps(a, b);
}
INLINE pairs joined(pairs firsts, pairs seconds) {
    return _mm256_blend_ps(firsts, seconds, 0xAA);
}
INLINE pairs firsts_twice(pairs a) {
    return _mm256_moveldup_ps(a);
}
INLINE lanes where(condition holds, lanes then, lanes otherwise) {
    return _mm256_blendv_pd(otherwise, then, (lanes)holds);
}

#else

INLINE struct fields gather(const struct places *places, size_t offset) {
    struct fields fields;
    for (size_t word = 0; word < 4; word++)
        for (size_t i = 0; i < LANES; i++)
            memcpy((double *)&fields.word[word] + i, places->of[i] + offset + 8 * word, 8);
    return fields;
}
INLINE void scatter(const struct places *places, size_t offset, lanes a, lanes b, lanes c,
                    lanes d) {
    for (size_t i = 0; i < LANES; i++) {
        const uint64_t words[4] = {((lane_bits)a)[i], ((lane_bits)b)[i], ((lane_bits)c)[i],
                                   ((lane_bits)d)[i]};
        memcpy(places->of[i] + offset, words, sizeof words);
    }
}
INLINE pairs pair_up(lanes first, lanes second) {
    return (pairs){(float)first[0], (float)second[0], (float)first[1], (float)second[1]};
}
INLINE void sum_pairs(pairs a, pairs b, pairs c, pairs d, double *sums) {
    const pairs all[4] = {a, b, c, d};
    for (size_t k = 0; k < 8; k++) {
        sums[k] = 0;
        for (size_t i = 0; i < LANES; i++)
            sums[k] += all[k / 2][2 * i + k % 2];
    }
}
INLINE pairs roots_of(pairs a) {
    return (pairs){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}
INLINE pairs greater_of(pairs a, pairs b) {
    return (pairs)choose((lane_mask)(a > b), (lanes)a, (lanes)b);
}
INLINE pairs joined(pairs firsts, pairs seconds) {
    return (pairs){firsts[0], seconds[1], firsts[2], seconds[3]};
}
INLINE pairs firsts_twice(pairs a) {
    return (pairs){a[0], a[0], a[2], a[2]};
}
INLINE lanes where(condition holds, lanes then, lanes otherwise) {
    return choose(holds, then, otherwise);
}

#endif
#endif

#if defined(__AVX2__)

INLINE struct fields gather(const struct places *places, size_t offset) {
    return transposed(pieces_at(places, 0, offset), pieces_at(places, 1, offset),
                      pieces_at(places, 2, offset), pieces_at(places, 3, offset));
}
INLINE void scatter(const struct places *places, size_t offset, lanes a, lanes b, lanes c,
                    lanes d) {
    const struct fields pieces = transposed(a, b, c, d);
    put_pieces(places, 0, offset, pieces.word[0]);
    put_pieces(places, 1, offset, pieces.word[1]);
    put_pieces(places, 2, offset, pieces.word[2]);
    put_pieces(places, 3, offset, pieces.word[3]);
}

#endif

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

INLINE pairs doubled(lanes a) {
    return pair_up(a, a);
}

INLINE lanes size_of(lanes a) {
    return (lanes)((lane_bits)a & (UINT64_MAX >> 1));
}

INLINE lanes clipped(lanes a, lanes limit) {
    return lesser(greater(a, -limit), limit);
}

#endif
