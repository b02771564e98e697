/* One vector register of doubles, as wide as the instruction set that this file is compiled for.
 * Everything that differs between processors is here; arithmetic is written with + - * /. */
#ifndef BREGMAN_BASE_LANES_H
#define BREGMAN_BASE_LANES_H

#include "base/kernels.h"

#include <stdint.h>

/* The build defines KERNELS as portable, avx2 or avx512. */
#define VARIANT(name) JOINED(name, KERNELS)
#define JOINED(name, set) JOINED_AS_IS(name, set)
#define JOINED_AS_IS(name, set) name##_##set
#define VARIANT_NAME QUOTED(KERNELS)
#define QUOTED(set) QUOTED_AS_IS(set)
#define QUOTED_AS_IS(set) #set

#if defined(__AVX512F__)
#define LANES ((size_t)8)
#elif defined(__AVX2__)
#define LANES ((size_t)4)
#else
#define LANES ((size_t)2)
#endif

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t lane_mask __attribute__((vector_size(LANES * sizeof(double))));
typedef uint64_t lane_bits __attribute__((vector_size(LANES * sizeof(double))));

#define INLINE static inline __attribute__((always_inline))

INLINE lanes all_lanes(double value) {
    return value - (lanes){0};
}

INLINE lanes choose(lane_mask mask, lanes where_set, lanes elsewhere) {
    return (lanes)((mask & (lane_mask)where_set) | (~mask & (lane_mask)elsewhere));
}

INLINE lane_mask first_lanes(size_t live) {
    static const int64_t window[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    lane_mask mask;
    memcpy(&mask, window + 8 - live, sizeof mask);
    return mask;
}

#if defined(__AVX512F__)
#include <immintrin.h>

INLINE lanes load_first(const double *values, size_t live) {
    return _mm512_maskz_loadu_pd((__mmask8)((1U << live) - 1), values);
}
INLINE lanes lesser(lanes a, lanes b) {
    return _mm512_min_pd(a, b);
}
INLINE lanes greater(lanes a, lanes b) {
    return _mm512_max_pd(a, b);
}
INLINE double sum_of(lanes a) {
    return _mm512_reduce_add_pd(a);
}
INLINE double most_of(lanes a) {
    return _mm512_reduce_max_pd(a);
}
INLINE bool any_of(lane_mask mask) {
    return _mm512_test_epi64_mask((__m512i)mask, (__m512i)mask) != 0;
}

#elif defined(__AVX2__)
#include <immintrin.h>

INLINE lanes load_first(const double *values, size_t live) {
    return _mm256_maskload_pd(values, (__m256i)first_lanes(live));
}
INLINE lanes lesser(lanes a, lanes b) {
    return _mm256_min_pd(a, b);
}
INLINE lanes greater(lanes a, lanes b) {
    return _mm256_max_pd(a, b);
}
INLINE double sum_of(lanes a) {
    const __m128d half = _mm256_castpd256_pd128(a) + _mm256_extractf128_pd(a, 1);
    return half[0] + half[1];
}
INLINE double most_of(lanes a) {
    const __m128d half = _mm_max_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1));
    return half[0] > half[1] ? half[0] : half[1];
}
INLINE bool any_of(lane_mask mask) {
    return _mm256_movemask_pd((lanes)mask) != 0;
}

#else /* The compiler turns these into SSE2, NEON or whatever else it has. */

INLINE lanes load_first(const double *values, size_t live) {
    (void)live; /* it can only be 1 */
    return (lanes){values[0], 0};
}
INLINE lanes lesser(lanes a, lanes b) {
    return choose((lane_mask)(a < b), a, b);
}
INLINE lanes greater(lanes a, lanes b) {
    return choose((lane_mask)(a > b), a, b);
}
INLINE double sum_of(lanes a) {
    return a[0] + a[1];
}
INLINE double most_of(lanes a) {
    return a[0] > a[1] ? a[0] : a[1];
}
INLINE bool any_of(lane_mask mask) {
    return (mask[0] | mask[1]) != 0;
}

#endif

/* Keeps a product from being fused with a later sum, so that it has the same bits whether it stays
 * in a register or is stored between. */
INLINE lanes as_stored(lanes product) {
#if defined(__x86_64__)
    __asm__("" : "+v"(product));
#elif defined(__aarch64__)
    __asm__("" : "+w"(product));
#else
    __asm__("" : "+m"(product));
#endif
    return product;
}

/* Reads `live` values and no further; the other lanes are 0. */
INLINE lanes load(const double *values, size_t live) {
    if (live < LANES)
        return load_first(values, live);
    lanes loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

/* Writes every lane, so `values` must be padded: a partial store would stall the next load. */
INLINE void store(double *values, lanes stored) {
    memcpy(values, &stored, sizeof stored);
}

/* Puts `filler` in the lanes past the end of an array. */
INLINE lanes only(size_t live, lanes values, double filler) {
    return live < LANES ? choose(first_lanes(live), values, all_lanes(filler)) : values;
}

/* Where NaN marks a value as absent, so are those past the end. */
INLINE lanes load_or_absent(const double *x, size_t live) {
    return only(live, load(x, live), NAN);
}

INLINE lane_mask is_present(lanes x) {
    return (lane_mask)(x >= -INFINITY);
}

INLINE double least_of(lanes a) {
    return -most_of(-a);
}

/* As `load`, for a padded array, which can be read straight after it is written. */
INLINE lanes load_own(const double *values, size_t live) {
    return only(live, load(values, LANES), 0);
}

INLINE lanes add_to(double *values, lanes added) {
    const lanes sum = load(values, LANES) + added;
    store(values, sum);
    return sum;
}

/* One register of each running sum. A pass loads all before it stores any: a load would wait for a
 * store to another vector at the same place in its page. */
struct sum_lanes {
    lanes gradients, decisions, drift;
};

INLINE struct sum_lanes load_sums(struct running_sums sums, size_t i) {
    return (struct sum_lanes){load(sums.gradients + i, LANES), load(sums.decisions + i, LANES),
                              load(sums.drift + i, LANES)};
}

/* A plain Euclidean round, which took w from `before` to `after`. */
INLINE void add_round(struct sum_lanes *sums, lanes gradient, lanes before, lanes after,
                      double lambda) {
    sums->gradients += gradient;
    sums->decisions += before;
    sums->drift += lambda * (after - before);
}

INLINE void store_sums(struct running_sums sums, size_t i, struct sum_lanes stored) {
    store(sums.gradients + i, stored.gradients);
    store(sums.decisions + i, stored.decisions);
    store(sums.drift + i, stored.drift);
}

/* Asks for the memory so many bytes further on; a wrong address does no harm. */
INLINE void fetch_past(const double *values, size_t bytes) {
    __builtin_prefetch((const void *)((uintptr_t)values + bytes));
}

INLINE void fetch_ahead(const double *values) {
    fetch_past(values, 4096);
}

/* Runs the statements for each register of an array of `count` values. They see `i`, its first
 * index; `live`, how many of its lanes lie in the array; and `turn`, which alternates between 0
 * and 1, so that a sum kept in two halves need not wait for its own last addition. */
#define EACH_REGISTER(count, ...)                                                                  \
    do {                                                                                           \
        size_t i = 0;                                                                              \
        while (i + 2 * LANES <= (count)) {                                                         \
            ONE_REGISTER(LANES, 0, __VA_ARGS__)                                                    \
            ONE_REGISTER(LANES, 1, __VA_ARGS__)                                                    \
        }                                                                                          \
        if (i + LANES <= (count))                                                                  \
            ONE_REGISTER(LANES, 0, __VA_ARGS__)                                                    \
        if (i < (count))                                                                           \
            ONE_REGISTER((count) % LANES, 1, __VA_ARGS__)                                          \
    } while (0)

#define ONE_REGISTER(live_lanes, its_turn, ...)                                                    \
    {                                                                                              \
        const size_t live = (live_lanes), turn = (its_turn);                                       \
        (void)live, (void)turn;                                                                    \
        __VA_ARGS__                                                                                \
        i += LANES;                                                                                \
    }

struct product_lanes {
    lanes xx, xy, yy;
};

INLINE void multiply_into(struct product_lanes *sums, lanes x, lanes y) {
    sums->xx += x * x;
    sums->xy += x * y;
    sums->yy += y * y;
}

INLINE struct products products_of(const struct product_lanes halves[2]) {
    return (struct products){sum_of(halves[0].xx + halves[1].xx),
                             sum_of(halves[0].xy + halves[1].xy),
                             sum_of(halves[0].yy + halves[1].yy)};
}

struct extent_lanes {
    lanes least, most, squares[2];
};

INLINE struct extent_lanes no_extent(void) {
    return (struct extent_lanes){.least = all_lanes(INFINITY), .most = all_lanes(-INFINITY)};
}

INLINE void extend(struct extent_lanes *extent, lanes values, size_t live, size_t turn) {
    extent->least = lesser(extent->least, only(live, values, INFINITY));
    extent->most = greater(extent->most, only(live, values, -INFINITY));
    extent->squares[turn] += values * values;
}

INLINE struct extent extent_in(struct extent_lanes extent) {
    return (struct extent){least_of(extent.least), most_of(extent.most),
                           sum_of(extent.squares[0] + extent.squares[1])};
}

INLINE struct extent extent_of(size_t dim, const double *x) {
    struct extent_lanes extent = no_extent();
    EACH_REGISTER(dim, { extend(&extent, load(x + i, live), live, turn); });
    return extent_in(extent);
}

#endif
