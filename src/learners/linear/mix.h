/* The state of the default rule, for the files that make it up. mix.c has the symbols. */
#ifndef BREGMAN_LEARNERS_LINEAR_MIX_H
#define BREGMAN_LEARNERS_LINEAR_MIX_H

#include "learners/linear/learner.h"

/* The places of the base learners. The six rates come first. */
enum { STEADY = 1, FASTEST = 5, AVERAGE = 6, SAFEGUARD = 7, RATE_COUNT = 6 };

/* ---- A feature's record ---- */

struct head {
    double seen;    /* n: the weight of the rows in which it was not 0 */
    double squares; /* G = Σ h z² */
    double centre;  /* μ */
    /* The upper halves of two doubles, which unlike floats have a double's range: the safeguard's
     * scale S, and the rates' s. Their sign bits are the flags below. */
    uint32_t largest, scale;
};

struct piece {
    float of[BASE_LEARNERS]; /* v for each rate and for the average; the safeguard's θ */
};

/* A thin record, which mix_thinning.c explains. */
struct thin_head {
    float squares;  /* G */
    uint32_t scale; /* s and S, as `thin_scales` packs them */
};

struct thin_piece {
    float weight, theta;
};

enum { THIN_PIECE = sizeof(struct thin_piece) };

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are read as words");

#define CENTRED 0x80000000U     /* in `largest` */
#define UNCONFIRMED 0x80000000U /* in `scale`: it rests on a single value, which could be wild */

/* A value this many times less than an unconfirmed scale shows that the scale was wild. */
#define WILD_RATIO 64.0

/* A value this many ranges from its centre is wild. A range of this many root mean squares is a
 * heavy tail: a million normal values span 5. */
#define WILD_DISTANCE 1000.0
#define HEAVY_TAIL 8.0

static inline double widened(uint32_t half) {
    const uint64_t bits = (uint64_t)(half & ~CENTRED) << 32;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds up. */
static inline uint32_t halved(double size) {
    uint64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    return (uint32_t)((bits + UINT32_MAX) >> 32);
}

/* A thin record has one word for both scales: the upper half of s. Usually S is s. If the sign bit
 * is set, the last bits are a k for which S = 2ᵏ·s. Both are rounded up. */
#define HAS_GAP 0x80000000U
enum { GAP_BITS = 127, WIDEST_GAP = 126 /* so that 2⁻ᵏ is a float */ };

static inline uint32_t thin_scales(double scale, double largest) {
    if (scale >= largest)
        return halved(scale);
    int gap = 0;
    scale = larger(scale, ldexp(largest, 1 - WIDEST_GAP));
    if (frexp(largest / scale, &gap) == 0.5)
        gap--;
    return ((halved(scale) + GAP_BITS) & ~(uint32_t)GAP_BITS) | (uint32_t)gap | HAS_GAP;
}

static inline double thin_largest(uint32_t scales) {
    return scales & HAS_GAP ? ldexp(widened(scales), (int)(scales & GAP_BITS)) : widened(scales);
}

/* ---- The rest of the state ---- */

enum { EARLY_LABELS = 16 };

/* Of quantities only. */
struct label_scales {
    double mean, exposure; /* ȳ, and under poisson the mean of exp(initial score) */
    double low, high;
    double worst_miss, mean_miss; /* the largest |m|, and σ */
};

struct aggregation {
    struct scores shares, regrets, squares; /* π, R and V */
    double floor, potential;                /* M and Φ */
};

/* All that a fresh start forgets. Every field is a double, as they are saved in one piece. */
struct epoch {
    double rows, mass, mass_of_norm; /* rows, t and N */
    struct label_scales labels;
    double early[EARLY_LABELS];
    double origin, kappa, unit; /* the safeguard's; `unit` is U */
    struct aggregation aggregation;
    double lead; /* of the average over the steady rate */
};

enum { WIDEST_GROUP = 16, NOTE_SIZE = 6 * sizeof(float) };

/* Where a row's records wait between the sweep and the descent, in the form of mix_features.h.
 * Dense rows all have the same records, which then stay here from one to the next. */
struct panel {
    void *heads, *pieces, *notes;
    float *steps, *shares; /* each base learner's, from where a register can take one at no cost */
    struct thin_piece *thin_steps;
    size_t room, score_room;
    size_t held;     /* how many records stay here: the store's copies of them are out of date */
    uint32_t *slots; /* theirs, which are the first */
    double *values;  /* a dense row, by slot */
    struct arena arena;
};

struct mix_kernels {
    void (*score)(const struct learner *, struct bregman_scratch *, bregman_weights,
                  double initial);
    void (*play_round)(struct learner *, double label, double weight, double initial);
    void (*settle)(struct learner *);
};

struct mix {
    const struct mix_kernels *kernels;
    struct epoch epoch;
    struct scores regrets;    /* the true regret against each of the eight scores */
    struct scores allowances; /* what its bound adds for limited labels, and for earlier epochs */
    bool follows_tails;       /* a model of version 1 predicts as it did, until it next learns */

    uint32_t *centred; /* slots */
    size_t centred_count, centred_room;
    double least_seen; /* at most the n of any of them */
    struct panel panel;
};

static inline struct mix *mix_of(const struct learner *learner) {
    return learner->state;
}

static inline struct head *mix_head(const struct learner *learner, uint32_t slot) {
    return head_of(&learner->store, slot);
}

/* A thin record as the full one that is most like it. */
static inline struct head any_head(const struct learner *learner, uint32_t slot) {
    if (!is_thin(&learner->store, slot))
        return *mix_head(learner, slot);
    const struct thin_head *thin = head_in(&learner->store.thin, slot);
    return (struct head){thin->squares, thin->squares, 0, halved(thin_largest(thin->scale)),
                         thin->scale & ~HAS_GAP};
}

/* Base learner k's v, or the safeguard's θ. */
static inline float any_weight(const struct learner *learner, uint32_t slot, size_t score,
                               size_t k) {
    if (!is_thin(&learner->store, slot))
        return ((const struct piece *)piece_of(&learner->store, slot, score))->of[k];
    const struct thin_piece *thin = piece_in(&learner->store.thin, slot, score);
    return k == SAFEGUARD ? thin->theta : thin->weight;
}

/* The mean count, or something small until there has been one. */
static inline double poisson_level(const struct epoch *epoch) {
    return epoch->labels.mean > 0 ? epoch->labels.mean : 1 / (epoch->rows + 1);
}

/* The score of a row without features. */
static inline double offset_of(const struct learner *learner) {
    const struct epoch *epoch = &mix_of(learner)->epoch;
    if (!learner->plan.recipe.bias)
        return 0;
    return is_count(&learner->plan.loss) ? log(poisson_level(epoch) / epoch->labels.exposure)
                                         : epoch->labels.mean;
}

static inline bool reserve_centred(struct learner *learner, size_t more) {
    struct mix *mix = learner->state;
    return bregman_grow(&learner->arena, &mix->centred, &mix->centred_room,
                        mix->centred_count + more, sizeof *mix->centred);
}

/* The next row that is learned starts a new epoch. The certificate goes on through it. */
static inline void bregman_mix_end_epoch(struct learner *learner) {
    mix_of(learner)->epoch.rows = 0;
}

/* The rate whose weights are the saved model. Under drift the average follows fast rates, which
 * are good only for the next row. */
static inline size_t saved_learner(const struct mix *mix) {
    return mix->epoch.lead >= 0 ? AVERAGE : STEADY;
}

static inline bool full_matrix_is_saved(const struct learner *learner) {
    return learner->squares && (learner->squares->full.standing.leads != 0 ||
                                learner->squares->full.standing.is_saved != 0);
}

/* ---- mix_scales.c ---- */

void bregman_mix_centre(struct learner *learner, uint32_t slot);
/* A centred feature that is absent has z ≠ 0, so it joins the row. */
void bregman_mix_add_absent(const struct mix *mix, struct sparse_row *row);
/* Whether the call below might do anything. This one does not mind counts that are out of date. */
bool bregman_mix_may_drop(struct learner *learner);
/* The bias takes over the centres of the features that are absent and have become rare. */
void bregman_mix_drop_rare(struct learner *learner);
/* Centres the row's features that have become common, and lets those whose scale came from one wild
 * value start again. */
void bregman_mix_update_flags(struct learner *learner);

/* Notes a quantity's label, and returns it as the rule is to learn it. */
double bregman_mix_limit_label(struct learner *learner, double score, struct feedback feedback);
/* Nothing limits the first two labels. One that later ones show to be wild has set every scale. */
bool bregman_mix_began_wildly(const struct learner *learner);

/* ---- mix_thinning.c ---- */

enum { MOST_FULL_SHARED = 16384 }; /* slots, where there are crosses or n-grams */

/* False if memory has run out, and then nothing has changed. */
bool bregman_mix_thin_out(struct learner *learner);
/* Adds the absent, and moves the features with full records to the front, padded to whole groups.
 * Returns their number. */
size_t bregman_mix_put_full_first(const struct learner *learner, struct sparse_row *row);

/* ---- mix_merge.c and mix.c ---- */

bregman_status bregman_mix_merge(struct learner *merged, const struct shard *shards, size_t count,
                                 bregman_error *error);

/* The regret against the best of the eight scores, and its bound. */
bregman_guarantee bregman_against_rates(const struct learner *learner);

#endif
