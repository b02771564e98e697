/* Step 1 of the default rule: a row's values are centred and scaled, and the heads of their records
 * move on. This is in doubles, so that a date keeps its digits, any unit will do, and no count
 * stalls. What comes out is at most 1 in size, and fits a float. mix.c has the symbols. */
#ifndef BREGMAN_LEARNERS_LINEAR_MIX_HEADS_H
#define BREGMAN_LEARNERS_LINEAR_MIX_HEADS_H

#include "learners/linear/mix.h"
#include "learners/linear/registers.h"

#include <float.h>

#define UPPER_HALF 0x7FFFFFFF00000000U
#define UNCONFIRMED_BIT ((uint64_t)UNCONFIRMED << 32)

INLINE lanes rounded_up(lanes size) {
    return (lanes)(((lane_bits)size + UINT32_MAX) & UPPER_HALF);
}

INLINE lanes over(lanes dividend, lanes size) {
    return dividend / greater(size, all_lanes(DBL_MIN));
}

/* One register of features, as the row finds them. */
struct features {
    lanes seen, squares, centre, halves; /* the heads' four words */
    lanes scale, largest;
    condition centred, anchored; /* the second is centred, and not missing */
    lanes x, distance, move;     /* `move` is the distance, limited */
    lanes z, kept;               /* `kept` is S/S′ */
};

INLINE struct features meet(struct four_doubles head, const double *values) {
    const lanes x = load(values, LANES);
    return (struct features){head.of[0],
                             head.of[1],
                             head.of[2],
                             head.of[3],
                             .scale = (lanes)((lane_bits)head.of[3] & UPPER_HALF),
                             .largest = size_of((lanes)((lane_bits)head.of[3] << 32)),
                             .centred = has_bit(head.of[3], CENTRED),
                             .anchored = has_bit(head.of[3], CENTRED),
                             .x = x,
                             .distance = x - head.of[2]};
}

/* Takes in values that may be missing, the first of their feature, or its largest so far. */
INLINE void meet_any(struct features *f) {
    const lanes zero = {0}, largest = f->largest;
    const condition known = is_number(f->x);
    f->x = where(known, f->x, zero);
    f->anchored &= known;
    /* A feature that is centred from the start is centred on its first value. */
    f->centre = where(unless(f->centred, is_less(zero, f->seen)), f->x, f->centre);
    f->distance = where(known, f->x - f->centre, zero);
    f->z = over(f->distance, greater(f->scale, size_of(f->distance)));
    f->largest = greater(largest, rounded_up(size_of(f->x)));
    f->kept = where(is_less(largest, f->largest), over(largest, f->largest), all_lanes(1));
}

/* ---- Learning ---- */

/* Soon nearly every value lies within its feature's scales, and then most steps fall away. */
INLINE bool is_calm(const struct features *f) {
    const lanes tested = where(has_bit(f->halves, UNCONFIRMED_BIT), all_lanes(0), f->largest);
    return !any(
        exceeds(greater(size_of(f->distance) - f->scale, size_of(f->x) - tested), all_lanes(0)));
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

struct counting {
    lanes weight, centre_rate; /* h, and h/t */
    lanes may_centre;          /* 1, or 0 for the bias */
    lanes commonest;           /* the greatest n so far of a feature that might be centred */
    condition wild;            /* a scale has proved so */
};

/* Returns the features with their z, and leaves their new heads in `head`. */
INLINE struct features measure(struct four_doubles *head, const double *values,
                               struct counting *counting) {
    struct features f = meet(*head, values);
    if (__builtin_expect(is_calm(&f), 1)) {
        f.z = over(f.distance, f.scale);
        f.move = f.distance;
        f.kept = all_lanes(1);
    } else {
        meet_any(&f);
        counting->wild |= rescale(&f);
    }
    const lanes seen =
        where(is_less(all_lanes(0), size_of(f.x)), f.seen + counting->weight, f.seen);
    const lanes centre = where(f.centred, f.centre + f.move * counting->centre_rate, f.centre);
    *head =
        (struct four_doubles){{seen, f.squares + counting->weight * f.z * f.z, centre, f.halves}};
    counting->commonest = where(f.centred, counting->commonest,
                                greater(counting->commonest, seen * counting->may_centre));
    counting->may_centre = all_lanes(1);
    return f;
}

/* ---- The saved model ---- */

/* How far it follows a heavy tail. */
struct tails {
    double stop;   /* in root mean squares */
    double enough; /* the G that lifts the stop to the end of the range */
};

/* The saved model extrapolates along centred features, unless a value is wild. It does not follow a
 * heavy tail, where few rows have tested the slope: that stops at some root mean squares. But G
 * counts the rows near the end of the range, and enough of them, as of a rare flag, lift the stop.
 * `outliers` gains the features that are heavy-tailed, or far out of range. */
INLINE lanes saved_z(const struct features *f, struct tails tails, condition *outliers) {
    const lanes zero = {0}, ratio = over(f->distance, f->scale);
    const condition tame = f->centred & is_less(size_of(ratio), all_lanes(WILD_DISTANCE));
    const lanes z =
        where(tame, ratio, where(unless(f->centred, is_less(zero, f->scale)), zero, f->z));
    const lanes mean_square = over(f->squares, f->seen);
    const condition heavy =
        is_less(zero, f->scale) & is_less(mean_square, all_lanes(1 / (HEAVY_TAIL * HEAVY_TAIL)));
    const condition in_tail = heavy & is_less(tails.stop * tails.stop * mean_square, z * z);
    *outliers |= heavy | (f->centred & is_less(all_lanes(4), size_of(ratio)));
    if (!any(in_tail))
        return z;
    const lanes support = f->squares / tails.enough, lift = support * support;
    const lanes stop = greater(lift * lift, tails.stop * lane_roots(mean_square));
    return where(in_tail, clipped(z, lesser(stop, all_lanes(1))), z);
}

#endif
