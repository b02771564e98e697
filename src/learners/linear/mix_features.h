/* The default rule's work on each feature; mix.c has the mathematics and the symbols. A register
 * holds one field of several features, so that they share each square root and division. Raw
 * values and counts are doubles. Once scaled they are floats, in pairs: the rates' number first,
 * and the safeguard's second. Part of mix_kernels.c. */
#ifndef BREGMAN_LEARNERS_LINEAR_MIX_FEATURES_H
#define BREGMAN_LEARNERS_LINEAR_MIX_FEATURES_H

#include "learners/linear/mix.h"
#include "learners/linear/registers.h"

#include <float.h>

#define UPPER_HALF 0x7FFFFFFF00000000U
#define UNCONFIRMED_BIT ((uint64_t)UNCONFIRMED << 32)

enum { ONE_SCORE_STRIDE = 2 * PIECE, CACHED_RECORDS = 512 };

/* A value this many ranges from its centre is wild. A range of this many root mean squares is a
 * heavy tail: a million normal values span 5. */
static const double WILD_DISTANCE = 1000, HEAVY_TAIL = 8;

enum purpose { SCORE_SAVED, SCORE_LIVE, SCORE_AND_MEASURE };

/* How far the saved model follows a heavy tail. */
struct tails {
    double stop;   /* in root mean squares */
    double enough; /* the G that lifts the stop to the end of the range */
};

struct sweep {
    double kappa;
    double weight, mass; /* h, and t with this row */
    bool bias;
    struct tails tails;
    bool has_outliers; /* for the saved model: a feature is heavy-tailed, or far out of range */

    /* Found when measuring. */
    double norm, mass_of_norm; /* Σ a z², and Σ a z² √n */
    double size;               /* Σ (x/S)² */
    double bias_step, bias_rate;
    bool flags_due; /* a feature has become common, or has shown its scale to be wild */
};

/* What the sweep leaves for each register of features. */
struct note {
    pairs direction; /* a·z, and x/S′ */
    pairs pull;      /* how far the average moves, and 1 − S/S′ */
};

struct sums {
    pairs weights[4];
    pairs norms;  /* a·z², and (x/S′)²/√(κ + n/16) */
    pairs masses; /* a·z²·√n, and (x/S′)² */
    condition due, has_outliers;
};

struct records {
    unsigned char *start;
    size_t stride;
};

INLINE struct places locate(struct records records, const uint32_t *slots) {
    struct places places;
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++)
        places.of[i] = records.start + slots[i] * records.stride;
    return places;
}

/* Crosses are too many to fetch all at once, and by the descent the first have left the cache. */
INLINE void fetch_records(struct records records, const uint32_t *slots) {
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++)
        __builtin_prefetch(records.start + slots[i] * records.stride, 1);
}

INLINE pairs every_pair(double first, double second) {
    return pair_up(all_lanes(first), all_lanes(second));
}

INLINE lanes rounded_up(lanes size) {
    return (lanes)(((lane_bits)size + UINT32_MAX) & UPPER_HALF);
}

INLINE lanes over(lanes dividend, lanes size) {
    return dividend / greater(size, all_lanes(DBL_MIN));
}

/* ---- The sweep ---- */

/* One register of features, as the row finds them. */
struct features {
    lanes seen, squares, centre, halves; /* the heads' four words */
    lanes scale, largest;
    condition centred, known;
    lanes x, distance, move; /* `move` is the distance, limited */
    lanes z, kept;           /* `kept` is S/S′ */
};

INLINE struct features meet(const struct places *places, const double *values) {
    const struct fields head = gather(places, 0);
    const lanes x = load(values, LANES);
    return (struct features){head.word[0],
                             head.word[1],
                             head.word[2],
                             head.word[3],
                             .scale = (lanes)((lane_bits)head.word[3] & UPPER_HALF),
                             .largest = size_of((lanes)((lane_bits)head.word[3] << 32)),
                             .centred = has_bit(head.word[3], CENTRED),
                             .x = x,
                             .distance = x - head.word[2]};
}

/* Soon nearly every value lies within its feature's scales, and then most steps fall away. */
INLINE bool is_calm(const struct features *f) {
    return !any(exceeds(size_of(f->distance), f->scale) | exceeds(size_of(f->x), f->largest) |
                has_bit(f->halves, UNCONFIRMED_BIT));
}

/* Takes in values that may be missing, the first of their feature, or its largest so far. */
INLINE void meet_any(struct features *f) {
    const lanes zero = {0}, largest = f->largest;
    f->known = is_number(f->x);
    f->x = where(f->known, f->x, zero);
    /* A feature that is centred from the start is centred on its first value. */
    f->centre = where(unless(f->centred, is_less(zero, f->seen)), f->x, f->centre);
    f->distance = where(f->known, f->x - f->centre, zero);
    f->z = over(f->distance, greater(f->scale, size_of(f->distance)));
    f->largest = greater(largest, rounded_up(size_of(f->x)));
    f->kept = where(is_less(largest, f->largest), over(largest, f->largest), all_lanes(1));
}

/* The saved model extrapolates along centred features, unless a value is wild. It does not follow a
 * heavy tail, where few rows have tested the slope: that stops at some root mean squares. But G
 * counts the rows near the end of the range, and enough of them, as of a rare flag, lift the stop.
 */
INLINE lanes saved_z(const struct features *f, struct tails tails, struct sums *sums) {
    const lanes zero = {0}, ratio = over(f->distance, f->scale);
    const condition tame = f->centred & is_less(size_of(ratio), all_lanes(WILD_DISTANCE));
    const lanes z =
        where(tame, ratio, where(unless(f->centred, is_less(zero, f->scale)), zero, f->z));
    const lanes mean_square = over(f->squares, f->seen);
    const condition heavy =
        is_less(zero, f->scale) & is_less(mean_square, all_lanes(1 / (HEAVY_TAIL * HEAVY_TAIL)));
    const condition in_tail = heavy & is_less(tails.stop * tails.stop * mean_square, z * z);
    sums->has_outliers |= heavy | (f->centred & is_less(all_lanes(4), size_of(ratio)));
    if (!any(in_tail))
        return z;
    const lanes support = f->squares / tails.enough;
    lanes stop = support * support;
    for (size_t i = 0; i < LANES; i++)
        stop[i] = larger(stop[i] * stop[i], tails.stop * sqrt(mean_square[i]));
    return where(in_tail, clipped(z, lesser(stop, all_lanes(1))), z);
}

/* A scale grows at most fourfold at a time. Returns the features whose scale has proved wild. */
INLINE condition rescale(struct features *f) {
    const lanes zero = {0};
    const condition scaled = is_less(zero, f->scale);
    const condition unconfirmed = has_bit(f->halves, UNCONFIRMED_BIT);
    f->move = where(scaled, clipped(f->distance, 4 * f->scale), f->distance);
    const lanes scale = greater(f->scale, rounded_up(size_of(f->move)));
    const condition grows = is_less(f->scale, scale);
    const lanes shrink = where(grows, over(f->scale, scale), all_lanes(1));
    f->squares *= shrink * shrink;

    const condition tested = unconfirmed & is_less(zero, size_of(f->x));
    const condition wild = tested & is_less(size_of(f->x) * WILD_RATIO, f->scale);
    const lane_bits halves = (lane_bits)scale | (lane_bits)f->largest >> 32;
    f->halves = where(f->centred, (lanes)(halves | CENTRED), (lanes)halves);
    f->halves = where(unless(grows, scaled) | unless(unconfirmed, tested) | wild,
                      (lanes)((lane_bits)f->halves | UNCONFIRMED_BIT), f->halves);
    return wild;
}

/* What a sweep's registers share. */
struct constants {
    lanes kappa, weight, centre_rate;
    lanes common; /* a feature seen more than this is to be centred */
    pairs rate, least_rate;
    struct tails tails;
};

/* Updates the heads. Returns z, and what θ is multiplied by. */
INLINE pairs measure(const struct places *places, struct features *f, bool calm,
                     const struct constants *constants, struct sums *sums, struct note *note) {
    const lanes zero = {0}, stiffness = constants->kappa + f->seen * (1.0 / 16);
    if (!calm)
        sums->due |= rescale(f);
    const lanes seen = where(is_less(zero, size_of(f->x)), f->seen + constants->weight, f->seen);
    const lanes squares = f->squares + constants->weight * f->z * f->z;
    const lanes moved = f->centre + (calm ? f->distance : f->move) * constants->centre_rate;
    scatter(places, 0, seen, squares, where(f->centred, moved, f->centre), f->halves);
    sums->due |= unless(is_less(constants->common, seen), f->centred);

    const pairs least = every_pair(FLT_MIN, FLT_MIN);
    const pairs counts = pair_up(seen, stiffness), roots = roots_of(counts);
    const pairs scaled = pair_up(f->z, over(f->x, f->largest));
    const pairs divisors = joined(greater_of(doubled(squares), least), roots);
    const pairs steps = joined(scaled * roots, scaled) / divisors;
    sums->norms += steps * scaled;
    sums->masses += steps * scaled * roots;
    note->direction = joined(steps, scaled);
    note->pull =
        greater_of(constants->rate / greater_of(counts, constants->rate), constants->least_rate);
    if (calm)
        return joined(scaled, steps);
    note->pull =
        note->pull * doubled(where(f->known, all_lanes(1), zero)) + pair_up(zero, 1 - f->kept);
    return joined(scaled, steps * doubled(f->kept));
}

INLINE pairs inputs_for(enum purpose purpose, const struct places *places, const double *values,
                        const struct constants *constants, struct sums *sums, struct note *note) {
    struct features f = meet(places, values);
    if (purpose == SCORE_AND_MEASURE && __builtin_expect(is_calm(&f), 1)) {
        f.z = over(f.distance, f.scale);
        return measure(places, &f, true, constants, sums, note);
    }
    meet_any(&f);
    if (purpose == SCORE_AND_MEASURE)
        return measure(places, &f, false, constants, sums, note);
    if (purpose == SCORE_SAVED)
        return doubled(saved_z(&f, constants->tails, sums));
    const pairs scaled = pair_up(f.z, over(f.x, f.largest));
    const pairs roots = roots_of(doubled(constants->kappa + f.seen * (1.0 / 16)));
    return joined(scaled, scaled / roots * doubled(f.kept));
}

INLINE void add_products(const struct places *places, size_t score, pairs inputs, pairs *sums) {
    const struct fields weights = gather(places, (score + 1) * PIECE);
    const pairs z = firsts_twice(inputs);
    sums[0] += (pairs)weights.word[0] * z;
    sums[1] += (pairs)weights.word[1] * z;
    sums[2] += (pairs)weights.word[2] * z;
    sums[3] += (pairs)weights.word[3] * inputs;
}

INLINE struct note *notes_of(const struct sparse_row *row) {
    return (struct note *)row->notes;
}

INLINE pairs *inputs_of(const struct sparse_row *row) {
    return (pairs *)(notes_of(row) + row->room / LANES);
}

INLINE struct constants constants_of(const struct sweep *sweep) {
    const double h = sweep->weight;
    return (struct constants){all_lanes(sweep->kappa),
                              all_lanes(h),
                              all_lanes(h > 0 ? h / sweep->mass : 0),
                              all_lanes(sweep->bias ? sweep->mass / 2 : INFINITY),
                              every_pair(4 * h, 0),
                              every_pair(0x1p-16, 0), /* any less, and a float would not move */
                              sweep->tails};
}

INLINE void sweep_first_score(enum purpose purpose, struct records records,
                              const struct sparse_row *row, struct sweep *sweep,
                              struct scores *first_sums) {
    const uint32_t *slots = row->slots;
    const double *values = row->values;
    const size_t count = row->count, far = count > row->named + LOOKAHEAD ? count - LOOKAHEAD : 0;
    struct note *notes = notes_of(row);
    pairs *kept_inputs = inputs_of(row);
    struct constants constants = constants_of(sweep);
    const lanes common = constants.common;
    constants.common += only(1, all_lanes(INFINITY), 0); /* the bias is first, and never centred */
    struct sums sums = {0};
    for (size_t i = row->named; i < count && i < LOOKAHEAD; i += LANES)
        fetch_records(records, slots + i);
    for (size_t i = 0; i < count; i += LANES, constants.common = common) {
        if (i < far)
            fetch_records(records, slots + i + LOOKAHEAD);
        const struct places places = locate(records, slots + i);
        const pairs inputs = inputs_for(purpose, &places, values + i, &constants, &sums, notes++);
        add_products(&places, 0, inputs, sums.weights);
        if (records.stride > ONE_SCORE_STRIDE)
            *kept_inputs++ = inputs;
    }
    sum_pairs(sums.weights[0], sums.weights[1], sums.weights[2], sums.weights[3], first_sums->of);
    if (purpose == SCORE_SAVED)
        sweep->has_outliers = any(sums.has_outliers);
    if (purpose != SCORE_AND_MEASURE)
        return;
    struct scores totals;
    sum_pairs(sums.norms, sums.masses, sums.norms, sums.masses, totals.of);
    sweep->norm = totals.of[0];
    sweep->mass_of_norm = totals.of[2];
    sweep->size = totals.of[3];
    sweep->flags_due = any(sums.due);
    sweep->bias_step = sweep->bias ? notes_of(row)->direction[0] : 0;
    sweep->bias_rate = sweep->bias ? notes_of(row)->pull[0] : 0;
}

/* Σ v·z for the rates and the average, and Σ θ·(S/S′)·(x/S′)/√(κ + n/16) for the safeguard.
 * Measuring also updates the heads, and leaves the notes that the descent needs. */
INLINE void sweep_row(enum purpose purpose, struct records records, struct sparse_row *row,
                      size_t scores, struct sweep *sweep, struct scores *sums) {
    memset(row->slots + row->count, IDLE_SLOT, LANES * sizeof *row->slots);
    memset(row->values + row->count, 0, LANES * sizeof *row->values);
    sweep_first_score(purpose, records, row, sweep, sums);
    for (size_t score = 1; score < scores; score++) {
        pairs products[4] = {{0}};
        for (size_t i = 0; i < row->count; i += LANES) {
            const struct places places = locate(records, row->slots + i);
            add_products(&places, score, inputs_of(row)[i / LANES], products);
        }
        sum_pairs(products[0], products[1], products[2], products[3], sums[score].of);
    }
}

/* ---- The descent ---- */

INLINE pairs in_every_pair(const struct scores *values, size_t first) {
    const float pair[2] = {(float)values->of[first], (float)values->of[first + 1]};
    uint64_t bits = 0;
    memcpy(&bits, pair, sizeof bits);
    return (pairs)((lane_bits){0} + bits);
}

/* Goes backwards, as the records that the sweep met last are the nearest in the cache. */
INLINE void descend_one(struct records records, const struct sparse_row *row, size_t offset,
                        const struct scores *steps, const pairs share[4]) {
    const pairs step[4] = {in_every_pair(steps, 0), in_every_pair(steps, 2),
                           in_every_pair(steps, 4), in_every_pair(steps, 6)};
    const uint32_t *slots = row->slots;
    const struct note *notes = notes_of(row);
    const size_t count = row->count, near = count > CACHED_RECORDS ? LOOKAHEAD / LANES : count;
    for (size_t i = (count + LANES - 1) / LANES; i-- > 0;) {
        if (i >= near)
            fetch_records(records, slots + i * LANES - LOOKAHEAD);
        const struct places places = locate(records, slots + i * LANES);
        const struct fields old = gather(&places, offset);
        const pairs direction = notes[i].direction, size = firsts_twice(direction);
        const pairs slow = (pairs)old.word[0] - size * step[0];
        const pairs middle = (pairs)old.word[1] - size * step[1];
        const pairs fast = (pairs)old.word[2] - size * step[2];
        const pairs last = (pairs)old.word[3];
        const pairs mixed = slow * share[0] + middle * share[1] + fast * share[2] + last * share[3];
        const pairs target = (pairs)((lane_bits)mixed & UINT32_MAX) +
                             (pairs)((lane_bits)mixed >> 32); /* the pair's sum, and 0 */
        scatter(&places, offset, (lanes)slow, (lanes)middle, (lanes)fast,
                (lanes)(last + (notes[i].pull * (target - last) + direction * step[3])));
    }
}

/* v −= a·z·step for each rate; the average moves towards the rates, mixed by `shares`; and
 * θ = θ·S/S′ + steps[SAFEGUARD]·x/S′. */
INLINE void descend_row(struct records records, const struct sparse_row *row, size_t scores,
                        const struct scores *steps, const struct scores *shares) {
    const pairs share[4] = {in_every_pair(shares, 0), in_every_pair(shares, 2),
                            in_every_pair(shares, 4), in_every_pair(shares, 6)};
    if (records.stride == ONE_SCORE_STRIDE)
        descend_one((struct records){records.start, ONE_SCORE_STRIDE}, row, PIECE, steps, share);
    else
        for (size_t score = 0; score < scores; score++)
            descend_one(records, row, (score + 1) * PIECE, &steps[score], share);
}

#endif
