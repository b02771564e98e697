/* The default rule's work on thin records. A thin feature has one weight, which the six rates and
 * their average all add to their scores. It is not centred, and its round is
 *
 *     z = x/max(s, |x|),     G += h·z²,     w −= step·a·z,     θ += h·g·x/S
 *
 * with a = 1/(2√G), and the rates' steps mixed by their shares. That is half of what a full record
 * takes, since no average smooths this weight. θ is there for the certificate alone. A slot may
 * stand twice in a row, as each change is added to the record as it then is. mix.c has the other
 * symbols. */
#ifndef BREGMAN_LEARNERS_LINEAR_MIX_THIN_H
#define BREGMAN_LEARNERS_LINEAR_MIX_THIN_H

#include "learners/linear/mix_features.h"

enum { SQUARES, SCALE, WEIGHT, THETA }; /* the first quad of a record; the others hold two scores */

/* Features with thin records, padded to whole groups. */
struct thin_row {
    struct places places;
    const double *values;
    size_t count;
    struct thin_note *notes;
};

/* What the sweep leaves for a group. */
struct thin_note {
    struct four_floats changes; /* a quad for each feature: h·z², z, a·z and x/S */
    uint32_t beyond;            /* a bit for each value that is missing, or above its scale */
};

_Static_assert(sizeof(struct thin_note) <= GROUP * NOTES * 2 * sizeof(float), "the row's notes");

/* Above 2²⁴ a float would not count on. So before G is rounded it is shifted by up to half of its
 * last digit, either way, and is then right on average. Returns this row's shift, for a G of 1. */
INLINE double dither(double rows) {
    const double turns = rows * 0.6180339887498949;
    return (turns - (double)(uint64_t)turns - 0.5) * FLT_EPSILON;
}

INLINE floats power_of_two_in(floats a) {
    return (floats)((float_mask)a & 0x7F800000);
}

/* s/S */
INLINE floats gaps_in(floats scales) {
    const float_mask words = (float_mask)scales;
    return (floats)((127 - (words & GAP_BITS & (words >> 31))) << 23);
}

INLINE floats scaled_by(floats scales, const double *values) {
    scales = sizes_of(scales);
    return narrowed(over(load(values, LANES), upper_halves(scales, 0)),
                    over(load(values + LANES, LANES), upper_halves(scales, 1)));
}

INLINE void fetch_group(struct places places) {
    EACH(i, GROUP) __builtin_prefetch(place(places, i), 1);
}

INLINE void add_to_rates(struct scores *sums, double sum) {
    EACH_PART(at) add_to(sums->of + at, split_at(SAFEGUARD, at, all_lanes(sum), all_lanes(0)));
}

/* The later scores, two at a time. */
INLINE void score_further_thin(struct thin_row row, size_t scores, struct scores *sums,
                               struct four_floats *totals) {
    for (size_t score = 1; score < scores; score += 2) {
        struct eight_floats products = {0};
        for (size_t i = 0; i < row.count; i += GROUP) {
            const floats *changes = row.notes[i / GROUP].changes.of;
            const floats z = transposed(changes[0], changes[1], changes[2], changes[3]).of[SCALE];
            const struct four_floats fields =
                gather_four(further(row.places, i, (score + 1) * THIN_PIECE));
            products.of[0] += fields.of[0] * z;
            products.of[1] += fields.of[2] * z;
            totals->of[THETA_SIZE] += sizes_of(fields.of[1]) + sizes_of(fields.of[3]);
        }
        struct scores found;
        add_up(products, found.of);
        add_to_rates(&sums[score], found.of[0]);
        if (score + 1 < scores)
            add_to_rates(&sums[score + 1], found.of[1]);
    }
}

/* Adds Σ w·z to each score's sums, adds to the totals, and makes the notes. It changes no record.
 */
INLINE void sweep_thin(struct thin_row row, size_t scores, double weight, double rows,
                       struct four_floats *totals, struct scores *sums) {
    const floats h = all_floats(weight), shift = all_floats(dither(rows)), one = all_floats(1);
    struct eight_floats products = {0};
    for (size_t i = 0; i < row.count; i += GROUP) {
        if (i + LOOKAHEAD < row.count)
            fetch_group(further(row.places, i + LOOKAHEAD, 0));
        const struct four_floats old = gather_four(further(row.places, i, 0));
        const floats ratio = scaled_by(old.of[SCALE], row.values + i);
        const float_mask within = sizes_of(ratio) <= 1;
        const floats z = masked(sizes_of(ratio) >= 0, -greater_of(-greater_of(ratio, -one), -one));
        const floats growth = h * z * z;
        const floats direction =
            z / roots_of(greater_of(4 * (old.of[SQUARES] + growth), all_floats(FLT_MIN)));
        products.of[0] += old.of[WEIGHT] * z;
        totals->of[NORM] += direction * z;
        totals->of[MASS_OF_NORM] += z * z / 2;
        totals->of[THETA_SIZE] += sizes_of(old.of[THETA]);
        struct thin_note *note = &row.notes[i / GROUP];
        const struct four_floats changes =
            transposed(masked(within, growth + power_of_two_in(old.of[SQUARES]) * shift), z,
                       direction, masked(within, z * gaps_in(old.of[SCALE])));
        EACH(k, 4) note->changes.of[k] = changes.of[k];
        note->beyond = bits_of(~within);
    }
    struct scores found;
    add_up(products, found.of);
    add_to_rates(sums, found.of[0]);
    score_further_thin(row, scores, sums, totals);
}

/* A value above s raises the scales, and only then can it be added to G and θ. One wild value must
 * not silence the feature, so past this many times s it only makes s grow fourfold. */
static const double WILD_JUMP = 16;

static void take_in_large(struct thin_head *head, double x, size_t scores, double weight,
                          const struct thin_piece *steps) {
    const double scale = widened(head->scale), largest = thin_largest(head->scale), size = fabs(x);
    const bool wild = scale > 0 && size > WILD_JUMP * scale;
    if (size > scale)
        head->scale = thin_scales(wild ? 4 * scale : size, larger(largest, size));
    const double kept = largest / thin_largest(head->scale), part = x / thin_largest(head->scale);
    const bool same = scale == largest && !(head->scale & HAS_GAP);
    const double shrink = same ? kept : scale / widened(head->scale);
    const double z = same ? part : smaller(size / widened(head->scale), 1);
    head->squares = (float)(head->squares * shrink * shrink + weight * z * z);
    struct thin_piece *pieces = (struct thin_piece *)(head + 1);
    for (size_t score = 0; score < scores; score++)
        pieces[score].theta = (float)(pieces[score].theta * kept + steps[score].theta * part);
}

/* `steps` has what each score's w and θ gain for a unit of a·z and of x/S, and one more of 0. */
INLINE void descend_thin(struct thin_row row, size_t scores, double weight,
                         const struct thin_piece *steps) {
    const quad first = {1, 0, steps->weight, steps->theta};
    /* Backwards, as the records that the sweep met last are the nearest in the cache. */
    for (size_t group = (row.count + GROUP - 1) / GROUP; group-- > 0;)
        EACH(j, GROUP) {
            const quad change = ((const quad *)&row.notes[group].changes.of[j % 4])[j / 4];
            quad *record = place(row.places, group * GROUP + j);
            record[0] += change * first;
            for (size_t score = 1; score < scores; score += 2) {
                quad two;
                memcpy(&two, steps + score, sizeof two);
                record[(score + 1) / 2] +=
                    two * (quad){change[WEIGHT], change[THETA], change[WEIGHT], change[THETA]};
            }
        }
    for (size_t i = 0; i < row.count; i += GROUP)
        for (uint32_t bits = row.notes[i / GROUP].beyond; bits; bits &= bits - 1) {
            const size_t j = i + (size_t)__builtin_ctz(bits);
            if (!isnan(row.values[j]))
                take_in_large(place(row.places, j), row.values[j], scores, weight, steps);
        }
}

#endif
