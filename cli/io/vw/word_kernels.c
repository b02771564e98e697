/* Compiled for AVX2 and for AVX-512, as WORD_BITS says. A register has 64 bits of each of several
 * words, so each is read with the same steps, and no branch depends on a name's or a number's
 * length. */
#include "word_kernels.h"

#include "words.h"

#include <immintrin.h>

#define INLINE static inline __attribute__((always_inline))

/* ---- What differs between processors ---- */

#if WORD_BITS == 512
#define WORD_KERNELS avx512_word_kernels
#define OF_REGISTERS(name) _mm512_##name
typedef __m512i whole_register;

INLINE uint64_t find_either(const char *stretch, char one, char other) {
    const __m512i next = _mm512_loadu_si512(stretch);
    return _mm512_cmpeq_epi8_mask(next, _mm512_set1_epi8(one)) |
           _mm512_cmpeq_epi8_mask(next, _mm512_set1_epi8(other));
}

/* Sixteen bytes from each of the places that every fourth edge gives. */
INLINE __m512i load_at(const char *text, const uint32_t *edges) {
    const __m256i low =
        _mm256_loadu2_m128i((const void *)(text + edges[4]), (const void *)(text + edges[0]));
    const __m256i high =
        _mm256_loadu2_m128i((const void *)(text + edges[12]), (const void *)(text + edges[8]));
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

/* Puts one half of `seconds` in the odd lanes of `firsts`. */
INLINE __m512i pair_up(__m512i firsts, __m512i seconds, bool later) {
    const __m512i places = _mm512_set_epi64(3, 3, 2, 2, 1, 1, 0, 0) + (later ? 4 : 0);
    return _mm512_mask_permutexvar_epi64(firsts, 0xAA, places, seconds);
}

#else
#define WORD_KERNELS avx2_word_kernels
#define OF_REGISTERS(name) _mm256_##name
typedef __m256i whole_register;

INLINE uint64_t find_either(const char *stretch, char one, char other) {
    uint64_t found = 0;
    for (size_t i = 0; i < STRETCH; i += sizeof(__m256i)) {
        const __m256i next = _mm256_loadu_si256((const void *)(stretch + i));
        found |= (uint64_t)(unsigned)_mm256_movemask_epi8(
                     _mm256_cmpeq_epi8(next, _mm256_set1_epi8(one)) |
                     _mm256_cmpeq_epi8(next, _mm256_set1_epi8(other)))
                 << i;
    }
    return found;
}

INLINE __m256i load_at(const char *text, const uint32_t *edges) {
    return _mm256_loadu2_m128i((const void *)(text + edges[4]), (const void *)(text + edges[0]));
}

INLINE __m256i pair_up(__m256i firsts, __m256i seconds, bool later) {
    return _mm256_blend_epi32(firsts,
                              later ? _mm256_permute4x64_epi64(seconds, 0xFA)
                                    : _mm256_permute4x64_epi64(seconds, 0x50),
                              0xCC);
}

#endif

/* ---- Splitting ---- */

static void start_entries(struct words *words, size_t first, struct space space);

/* Writes the places of the bits that are set, and others past them, as their number is hard to
 * foresee. */
INLINE void list_places(uint64_t set, size_t at, uint32_t *places) {
#if WORD_BITS == 512
    const __m512i first = _mm512_set1_epi32((int)at);
    const __m512i counting =
        (__m512i)(_mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0) * 0x0808080808080808 +
                  0x0706050403020100);
    __m512i packed = _mm512_maskz_compress_epi8(set, counting);
    for (int left = __builtin_popcountll(set);; places += 16) {
        _mm512_storeu_si512(
            places, _mm512_add_epi32(first, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed))));
        if ((left -= 16) <= 0)
            return;
        packed = _mm512_alignr_epi32(packed, packed, 4);
    }
#else
    for (volatile uint32_t *next = places; set;) /* or the compiler would pack them, slowly */
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++, set &= set - 1)
            *next++ = (uint32_t)(at + _tzcnt_u64(set));
#endif
}

static size_t split(struct words *words, size_t at, const struct space *its_space) {
    const char *text = words->text;
    const size_t first = words->count;
    size_t count = 2 * first;
    uint64_t after_gap = 1, stops = 0;
    for (; !stops && count < 2 * WORDS_AT_ONCE; at += STRETCH) {
        stops = find_either(text + at, '|', '\n');
        const uint64_t gaps = find_either(text + at, ' ', '\t') | stops | -stops;
        const uint64_t edges = gaps ^ (gaps << 1 | after_gap);
        list_places(edges, at, words->edges + count);
        after_gap = gaps >> 63;
        count += (size_t)__builtin_popcountll(edges);
    }
    words->count = count /= 2;
    start_entries(words, first, *its_space);
    return stops ? at - STRETCH + _tzcnt_u64(stops) : words->edges[2 * count - 1];
}

/* ---- Registers ---- */

typedef int64_t lanes __attribute__((vector_size(sizeof(whole_register))));
typedef uint64_t bits __attribute__((vector_size(sizeof(whole_register))));
typedef uint8_t bytes __attribute__((vector_size(sizeof(whole_register))));
typedef double numbers __attribute__((vector_size(sizeof(whole_register))));
enum { LANES = sizeof(lanes) / sizeof(int64_t) };

#define EACH_BYTE(byte) (0x0101010101010101 * (byte))

/* Sixteen bytes of text. */
struct sixteen {
    lanes first, second;
};

INLINE struct sixteen load_sixteen(const char *text, const uint32_t *edges) {
    const whole_register even = load_at(text, edges), odd = load_at(text, edges + 2);
    return (struct sixteen){(lanes)OF_REGISTERS(unpacklo_epi64)(even, odd),
                            (lanes)OF_REGISTERS(unpackhi_epi64)(even, odd)};
}

INLINE lanes choose(lanes mask, lanes where_set, lanes elsewhere) {
    return (mask & where_set) | (~mask & elsewhere);
}

/* Shifts by whole bytes. A count below 0 or above 7 gives 0. */
INLINE lanes up(lanes word, lanes count) {
    return (lanes)OF_REGISTERS(sllv_epi64)((whole_register)word,
                                           (whole_register)((bits)count << 3));
}

INLINE lanes down(lanes word, lanes count) {
    return (lanes)OF_REGISTERS(srlv_epi64)((whole_register)word,
                                           (whole_register)((bits)count << 3));
}

/* A bit for each lane of a mask. */
INLINE unsigned which(lanes mask) {
#if WORD_BITS == 512
    return _mm512_movepi64_mask((__m512i)mask);
#else
    return (unsigned)_mm256_movemask_pd((__m256d)mask);
#endif
}

INLINE lanes every(int64_t value) {
    return (lanes){0} + value;
}

/* The bytes before the first of that letter, or all if there is none. */
INLINE lanes before(lanes word, uint8_t letter) {
    const bits found = (bits)((bytes)word == letter);
    return (lanes)(~found & (found - 1));
}

INLINE lanes count_bytes(lanes mask, lanes more) {
    return (lanes)OF_REGISTERS(sad_epu8)((whole_register) - ((bytes)mask + (bytes)more),
                                         (whole_register){0});
}

/* ---- Names: bregman_feature_key, step by step ---- */

INLINE bits key_step(bits hash, lanes word) {
    hash = (hash ^ (bits)word) * 0xD6E8FEB86659FD93U;
    return hash ^ hash >> 29;
}

INLINE bits keys_of(struct sixteen name, lanes length, bits start) {
    const lanes word = name.first, is_long = length >= 8;
    const lanes of_three = (word & 0xFF) | (down(word, (lanes)((bits)length >> 1)) & 0xFF) << 8 |
                           (down(word, length - 1) & 0xFF) << 16;
    const lanes of_seven = (word & UINT32_MAX) | up(down(word, length - 4), every(4));
    const lanes last = choose(is_long, down(word, length - 8) | up(name.second, 16 - length),
                              choose(length >= 4, of_seven, of_three));
    const bits hash = (bits)choose(is_long, (lanes)key_step(start, word), (lanes)start);
    return key_step(key_step(hash, last), length + 1);
}

/* ---- Numbers, which end where the sixteen bytes do, and have had '0' taken from each ---- */

INLINE struct sixteen move_to_end(struct sixteen text, lanes count) {
    return (struct sixteen){up(text.first, count),
                            up(text.second, count) | down(text.first, 8 - count)};
}

/* Takes off an ending such as e-07, and returns its power of ten. */
INLINE lanes take_exponent(struct sixteen *text, lanes *length) {
    const lanes ending = down(text->second, every(4)), head = ending & 0xFFDF;
    const lanes minus = head == (('e' ^ '0') | ('-' ^ '0') << 8);
    const lanes plus = head == (('e' ^ '0') | ('+' ^ '0') << 8);
    const lanes has =
        (minus | plus) & (*length > 4) & (((ending | (ending + 0x06060000)) & 0xF0F00000) == 0);
    const lanes tens = down(ending, every(2)) & 0xFF;
    const lanes size = (tens << 3) + (tens << 1) + down(ending, every(3));
    *text = move_to_end(*text, has & 4);
    *length -= has & 4;
    return has & ((size ^ minus) - minus);
}

/* Clears all but the last `length` bytes, and closes up a point. Returns the places after it. */
INLINE lanes take_point(struct sixteen *text, lanes *length) {
    const lanes all = every(-1);
    const struct sixteen kept = {text->first & up(all, 16 - *length),
                                 text->second & ~down(all, *length)};
    const lanes early = before(kept.first, '.' ^ '0'), late = before(kept.second, '.' ^ '0');
    const lanes is_late = late != all, has = is_late | (early != all);
    const struct sixteen moved = move_to_end(kept, every(1));
    const struct sixteen moves = {has & (is_late | up(early, every(1)) | 0xFF),
                                  is_late & (up(late, every(1)) | 0xFF)};
    *text = (struct sixteen){choose(moves.first, moved.first, kept.first),
                             choose(moves.second, moved.second, kept.second)};
    *length += has;
    return has & count_bytes(~moves.first, ~moves.second);
}

INLINE numbers as_numbers(lanes small) {
    return (numbers)(small | 0x4330000000000000) - 0x1p52;
}

/* The digits are paired, the pairs paired, and so on. */
INLINE numbers eight_digits(lanes digits) {
    const whole_register twos =
        OF_REGISTERS(maddubs_epi16)((whole_register)digits, OF_REGISTERS(set1_epi16)(10 | 1 << 8));
    const whole_register fours =
        OF_REGISTERS(madd_epi16)(twos, OF_REGISTERS(set1_epi32)(100 | 1 << 16));
    const lanes whole = (lanes)OF_REGISTERS(mul_epu32)(fours, (whole_register)every(10000)) +
                        down((lanes)fours, every(4));
    return as_numbers(whole);
}

INLINE numbers powers_of_ten(lanes places) {
#if WORD_BITS == 512
    return _mm512_permutex2var_pd(_mm512_loadu_pd(POWERS_OF_TEN), (__m512i)places,
                                  _mm512_loadu_pd(POWERS_OF_TEN + 8));
#else /* A gather would take several times as long. */
    const __m256i small = _mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000);
    const lanes first = (lanes)_mm256_permutevar8x32_epi32(small, (__m256i)places) & UINT32_MAX;
    return as_numbers(first) *
           _mm256_blendv_pd((numbers){0} + 1, (numbers){0} + 1e8, (numbers)((bits)places << 60));
#endif
}

/* ---- Reading. Each step is a loop of its own: a long one would wait for its own results ---- */

INLINE lanes load(const void *values) {
    lanes loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

INLINE void store(void *values, lanes stored) {
    memcpy(values, &stored, sizeof stored);
}

struct word_lanes {
    struct sixteen name, number;
    lanes name_length, has_value, plain;
    lanes length, minus, power; /* of the number */
    size_t first;
};

/* Returns which words have a colon. */
INLINE lanes find_names(const char *text, const uint32_t *edges, struct word_lanes *word) {
    const lanes size = down(load(edges), every(4)) - (load(edges) & UINT32_MAX);
    const struct sixteen name = word->name = load_sixteen(text, edges);
    const lanes early = before(name.first, ':');
    const lanes colon = count_bytes(early, (early == -1) & before(name.second, ':'));
    word->name_length = choose(colon < size, colon, size);
    word->plain = (lanes)((bits)word->name_length - 1 < 15);
    word->length = size - colon - 1;
    return word->has_value = colon < size;
}

INLINE void start_numbers(const char *text, const uint32_t *edges, struct word_lanes *word) {
    struct sixteen number = load_sixteen(text - 16, edges + 1);
    number = (struct sixteen){number.first ^ EACH_BYTE('0'), number.second ^ EACH_BYTE('0')};
    lanes length = word->length;
    const lanes first = down(number.first, 16 - length) | down(number.second, 8 - length);
    const lanes fits = length <= 16;
    word->minus = (first & 0xFF) == ('-' ^ '0');
    word->power = take_exponent(&number, &length);
    word->length = fits & (length + word->minus);
    word->number = number;
}

/* As in number_at, both the digits and the power must be exact. */
INLINE void finish_numbers(struct word_lanes *word, double *values) {
    const struct sixteen text = word->number;
    const lanes others = (lanes)(((bytes)text.first > 9) | ((bytes)text.second > 9));
    const lanes places = -word->power, scale = load(values);
    const lanes exact = (lanes)((bits)word->length - 1 < 15) & ((others | (places & ~15)) == 0);
    const numbers whole = eight_digits(text.first) * 1e8 + eight_digits(text.second);
    const lanes value = (lanes)(whole / powers_of_ten(places)) | (word->minus & INT64_MIN);
    word->plain &= exact | ~word->has_value;
    store(values,
          choose(word->has_value & word->plain, (lanes)((numbers)scale * (numbers)value), scale));
}

#define EACH_REGISTER for (size_t i = first, at = 0; i < count; i += LANES, at++)

static size_t read_plain(struct words *words, uint8_t others[WORD_ROOM]) {
    const size_t count = words->count;
    const struct entries to = words->to;
    char *text = words->text;
    uint32_t *edges = words->edges;
    size_t first = 0;
    for (; first < count && edges[2 * first + 1] < 16; first++) /* nothing lies before the text */
        others[first] = (uint8_t)first;
    store(edges + 2 * count, every((int64_t)16 << 32 | 16));
    struct word_lanes all[WORD_ROOM / LANES], *valued[WORD_ROOM / LANES];
    size_t valued_count = 0, other_count = first;
    EACH_REGISTER {
        all[at].first = i;
        valued[valued_count] = &all[at];
        valued_count += which(find_names(text, edges + 2 * i, &all[at])) != 0;
    }
    for (size_t i = 0; i < valued_count; i++)
        start_numbers(text, edges + 2 * valued[i]->first, valued[i]);
    for (size_t i = 0; i < valued_count; i++)
        valued[i]->power -= take_point(&valued[i]->number, &valued[i]->length);
    for (size_t i = 0; i < valued_count; i++)
        finish_numbers(valued[i], to.values + valued[i]->first);
    EACH_REGISTER {
        const struct word_lanes *word = &all[at];
        const lanes within = load(to.keys + i), start = load(edges + 2 * i) & UINT32_MAX;
        const lanes key = (lanes)keys_of(word->name, word->name_length, (bits)within);
        store(to.keys + i, choose(word->plain, key, within));
        all[at].length = start + word->name_length;
    }
    EACH_REGISTER {
        const unsigned plain = which(all[at].plain);
        const volatile int64_t *ends = (const int64_t *)&all[at].length;
        if (plain == (1U << LANES) - 1) {
#pragma GCC unroll 8
            for (size_t lane = 0; lane < LANES; lane++)
                text[ends[lane]] = '\0';
            continue;
        }
        for (size_t lane = 0; lane < LANES && i + lane < count; lane++)
            if (plain >> lane & 1)
                text[ends[lane]] = '\0';
            else
                others[other_count++] = (uint8_t)(i + lane);
    }
    return other_count;
}

static void start_entries(struct words *words, size_t first, struct space space) {
    const struct entries to = words->to;
    const lanes text = every((intptr_t)words->text);
    const whole_register name = (whole_register)every((intptr_t)space.name);
    for (size_t i = first, count = words->count; i < count; i += LANES) {
        const whole_register starts =
            (whole_register)(text + (load(words->edges + 2 * i) & UINT32_MAX));
        store(to.keys + i, every((int64_t)space.key));
        store(to.values + i, (lanes)(space.scale - (numbers){0}));
        store(to.names + i, (lanes)pair_up(name, starts, false));
        store(to.names + i + LANES / 2, (lanes)pair_up(name, starts, true));
    }
}

const struct word_kernels WORD_KERNELS = {split, read_plain};
