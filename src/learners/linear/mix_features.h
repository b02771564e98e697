/* Steps 2 and 4 of the default rule, in floats: the sweep scores a row, and the descent moves its
 * weights. A register holds one field of a group of features. mix.c has the symbols. */
#ifndef BREGMAN_LEARNERS_LINEAR_MIX_FEATURES_H
#define BREGMAN_LEARNERS_LINEAR_MIX_FEATURES_H

#include "learners/linear/mix_heads.h"
#include "learners/linear/scores.h"

/* Features with full records, padded to whole groups. */
struct full_row {
    struct places places;
    const double *values;
    size_t count;
    bool dense; /* their records are in the panel, and stay there */
};

/* What a group's weights are multiplied by. */
struct inputs {
    floats z;     /* for the rates and the average */
    floats guard; /* for θ: (S/S′)·(x/S′)/√(κ + n/16) */
};

/* What the sweep leaves for the descent. */
struct note {
    floats direction; /* a·z */
    floats pull;      /* how far the average moves */
    floats raw, kept; /* x/S′ and S/S′ */
    struct inputs inputs;
};

_Static_assert(sizeof(struct note) == GROUP * NOTE_SIZE, "mix.c makes room for them");

/* The sums over a row's features that the round needs, in the order that `add_up` gives them. */
enum {
    NORM,         /* Σ a·z² */
    MASS_OF_NORM, /* Σ a·z²·√n */
    RAW_SIZE,     /* Σ (x/S)² */
    THETA_SIZE    /* Σ |θ|, for the bound on its rounding */
};

INLINE struct scores totals_of(struct four_floats terms) {
    struct scores totals;
    add_up_four(terms, totals.of);
    return totals;
}

INLINE void add_products(struct eight_floats *sums, struct eight_floats weights,
                         struct inputs inputs) {
    EACH(k, BASE_LEARNERS)
    sums->of[k] += weights.of[k] * (k == SAFEGUARD ? inputs.guard : inputs.z);
}

INLINE floats guard_of(floats raw, floats kept, floats seen, floats kappa) {
    return raw * kept / roots_of(kappa + seen * (1.0F / 16));
}

INLINE struct places pieces_at(struct places places, size_t i, size_t score) {
    return further(places, i, (score + 1) * PIECE);
}

/* ---- Scoring alone ---- */

/* With the saved model's z if `tails` is given. Returns whether that met outliers. */
INLINE bool score_features(struct full_row row, size_t scores, double kappa,
                           const struct tails *tails, struct inputs *inputs, struct scores *sums) {
    condition outliers = {0};
    for (size_t i = 0; i < row.count; i += GROUP) {
        struct features f[2];
        EACH(half, 2) {
            const size_t first = i + half * LANES;
            f[half] = meet(gather_doubles(further(row.places, first, 0)), row.values + first);
            meet_any(&f[half]);
            f[half].z = tails ? saved_z(&f[half], *tails, &outliers) : f[half].z;
        }
        inputs[i / GROUP] = (struct inputs){.z = narrowed(f[0].z, f[1].z)};
        if (!tails)
            inputs[i / GROUP].guard = guard_of(
                narrowed(over(f[0].x, f[0].largest), over(f[1].x, f[1].largest)),
                narrowed(f[0].kept, f[1].kept), narrowed(f[0].seen, f[1].seen), all_floats(kappa));
    }
    for (size_t score = 0; score < scores; score++) {
        struct eight_floats products = {0};
        for (size_t i = 0; i < row.count; i += GROUP)
            add_products(&products, gather_eight(pieces_at(row.places, i, score)),
                         inputs[i / GROUP]);
        add_up(products, sums[score].of);
    }
    return any(outliers);
}

/* ---- The panel, which holds a row's records with a register for each field ---- */

INLINE struct four_doubles *heads_in(const struct panel *panel, size_t i) {
    return (struct four_doubles *)panel->heads + i / LANES;
}

INLINE struct eight_floats *pieces_in(const struct panel *panel, size_t i, size_t score) {
    return (struct eight_floats *)panel->pieces + (score * panel->room + i) / GROUP;
}

INLINE struct note *note_in(const struct panel *panel, size_t i) {
    return (struct note *)panel->notes + i / GROUP;
}

static void fill_panel(struct panel *panel, struct places places, size_t count, size_t scores) {
    for (size_t i = 0; i < count; i += LANES)
        *heads_in(panel, i) = gather_doubles(further(places, i, 0));
    for (size_t score = 0; score < scores; score++)
        for (size_t i = 0; i < count; i += GROUP)
            *pieces_in(panel, i, score) = gather_eight(pieces_at(places, i, score));
}

static void empty_panel(const struct panel *panel, struct places places, size_t count,
                        size_t scores) {
    for (size_t i = 0; i < count; i += LANES)
        scatter_doubles(further(places, i, 0), *heads_in(panel, i));
    for (size_t score = 0; score < scores; score++)
        for (size_t i = 0; i < count; i += GROUP)
            scatter_eight(pieces_at(places, i, score), *pieces_in(panel, i, score));
}

/* ---- The sweep ---- */

struct sweep {
    struct four_floats totals; /* NORM and the others, yet to be added up */
    double bias_step;          /* its a */
    bool flags_due;

    bool bias;
    double kappa, weight, mass; /* κ, h, and t with this row */
};

/* What `measure` finds for half a group, on its way to floats. */
struct measured {
    lanes z, raw, kept, seen, squares;
    lanes anchored; /* 1 or 0 */
};

INLINE struct measured measure_half(struct full_row row, const struct panel *panel, size_t i,
                                    struct counting *counting) {
    uint32_t slots[LANES];
    const struct places places = row.dense ? row.places : pinned(further(row.places, i, 0), slots);
    struct four_doubles head = row.dense ? *heads_in(panel, i) : gather_doubles(places);
    const struct features f = measure(&head, row.values + i, counting);
    if (row.dense)
        EACH(k, 4) heads_in(panel, i)->of[k] = head.of[k];
    else
        scatter_doubles(places, head);
    return (struct measured){f.z,        over(f.x, f.largest),
                             f.kept,     f.seen,
                             head.of[1], where(f.anchored, all_lanes(1), all_lanes(0))};
}

INLINE void make_note(struct measured a, struct measured b, struct sweep *sweep,
                      struct note *note) {
    const floats z = narrowed(a.z, b.z), raw = narrowed(a.raw, b.raw);
    const floats kept = narrowed(a.kept, b.kept), seen_before = narrowed(a.seen, b.seen);
    const floats seen = seen_before + masked(raw != 0, all_floats(sweep->weight));
    const floats squares = narrowed(a.squares, b.squares), root = roots_of(seen);
    const floats guard = guard_of(raw, kept, seen_before, all_floats(sweep->kappa));
    const floats direction = z * root / greater_of(squares, all_floats(FLT_MIN));
    sweep->totals.of[NORM] += direction * z;
    sweep->totals.of[MASS_OF_NORM] += direction * z * root;
    sweep->totals.of[RAW_SIZE] += raw * raw;

    /* With a pull below 2⁻¹⁶ a float would not move. A value that is missing pulls nothing, nor
     * does a 0 unless it is centred. */
    const floats rate = all_floats(4 * sweep->weight);
    const floats pull = greater_of(rate / greater_of(seen, rate), all_floats(0x1p-16));
    *note = (struct note){direction,
                          masked(narrowed(a.anchored, b.anchored) + sizes_of(raw) != 0, pull),
                          raw,
                          kept,
                          {z, guard}};
}

/* Moves the heads on, and makes the notes. */
INLINE void measure_row(struct full_row row, const struct panel *panel, struct sweep *sweep) {
    const double h = sweep->weight;
    struct counting counting = {all_lanes(h), all_lanes(h / sweep->mass),
                                .may_centre = only(1, all_lanes(0), 1)};
    for (size_t i = 0; i < row.count; i += GROUP) {
        const struct measured first = measure_half(row, panel, i, &counting);
        make_note(first,
                  i + LANES < row.count ? measure_half(row, panel, i + LANES, &counting)
                                        : (struct measured){0},
                  sweep, note_in(panel, i));
    }
    const lanes common = all_lanes(sweep->bias ? sweep->mass / 2 : INFINITY);
    sweep->flags_due = any(counting.wild | is_less(common, counting.commonest));
    sweep->bias_step = sweep->bias ? note_in(panel, 0)->direction[0] : 0;
}

/* Σ v·z for the rates and the average, and Σ θ·guard for the safeguard. The weights then wait in
 * the panel for the descent. */
INLINE void sweep_row(struct full_row row, const struct panel *panel, size_t scores,
                      struct sweep *sweep, struct scores *sums) {
    measure_row(row, panel, sweep);
    for (size_t score = 0; score < scores; score++) {
        struct eight_floats products = {0};
        for (size_t i = 0; i < row.count; i += GROUP) {
            struct eight_floats *waiting = pieces_in(panel, i, score);
            const struct eight_floats weights =
                row.dense ? *waiting : gather_eight(pieces_at(row.places, i, score));
            add_products(&products, weights, note_in(panel, i)->inputs);
            sweep->totals.of[THETA_SIZE] += sizes_of(weights.of[SAFEGUARD]);
            if (!row.dense)
                EACH(k, BASE_LEARNERS) waiting->of[k] = weights.of[k];
        }
        add_up(products, sums[score].of);
    }
}

/* ---- The descent ---- */

static const float BIAS_BOOST = 64; /* in the fastest rate, to follow a drifting level */

/* v −= a·z·step for each rate; the average moves towards the rates and itself, mixed by their
 * shares; and θ = θ·S/S′ + step·x/S′. */
INLINE void descend_row(struct full_row row, const struct panel *panel, size_t score, bool bias) {
    const float *steps = panel->steps, *shares = panel->shares;
    floats boost = all_floats(1) + (floats){bias ? BIAS_BOOST - 1 : 0};
    for (size_t i = 0; i < row.count; i += GROUP, boost = all_floats(1)) {
        const struct note *note = note_in(panel, i);
        struct eight_floats *waiting = pieces_in(panel, i, score), v;
        floats targets[2] = {waiting->of[AVERAGE] * (shares[AVERAGE] - 1)};
        EACH(k, RATE_COUNT) {
            const floats direction = k == FASTEST ? note->direction * boost : note->direction;
            v.of[k] = waiting->of[k] - direction * steps[k];
            targets[k % 2] += v.of[k] * shares[k];
        }
        v.of[AVERAGE] = waiting->of[AVERAGE] + note->pull * (targets[0] + targets[1]);
        v.of[SAFEGUARD] = waiting->of[SAFEGUARD] * note->kept + note->raw * steps[SAFEGUARD];
        if (row.dense)
            EACH(k, BASE_LEARNERS) waiting->of[k] = v.of[k];
        else
            scatter_eight(pieces_at(row.places, i, score), v);
    }
}

#endif
