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

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are read as words");

#define CENTRED 0x80000000U     /* in `largest` */
#define UNCONFIRMED 0x80000000U /* in `scale`: it rests on a single value, which could be wild */

/* A value this many times less than an unconfirmed scale shows that the scale was wild. */
#define WILD_RATIO 64.0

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

/* The rule's `score` and `learn`, once the row has its absent centred features. */
struct mix_kernels {
    void (*score)(const struct learner *, struct bregman_scratch *, bregman_weights,
                  double initial);
    void (*play_round)(struct learner *, struct feedback);
};

struct mix {
    const struct mix_kernels *kernels;
    struct epoch epoch;
    struct scores regrets;    /* the true regret against each of the eight scores */
    struct scores allowances; /* what its bound adds for limited labels, and for earlier epochs */

    uint32_t *centred; /* slots */
    size_t centred_count, centred_room;
};

static inline struct mix *mix_of(const struct learner *learner) {
    return learner->state;
}

static inline struct head *mix_head(const struct learner *learner, uint32_t slot) {
    return head_of(&learner->store, slot);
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

bool bregman_mix_reserve(struct learner *learner, size_t slots);

/* The next row that is learned starts a new epoch. The certificate goes on through it. */
static inline void bregman_mix_end_epoch(struct learner *learner) {
    mix_of(learner)->epoch.rows = 0;
}

/* The rate whose weights are the saved model. Under drift the average follows fast rates, which
 * are good only for the next row. */
static inline size_t saved_learner(const struct mix *mix) {
    return mix->epoch.lead >= 0 ? AVERAGE : STEADY;
}

/* ---- mix_scales.c ---- */

void bregman_mix_centre(struct learner *learner, uint32_t slot);
/* A centred feature that is absent has z ≠ 0, so it joins the row. */
void bregman_mix_add_absent(const struct mix *mix, struct sparse_row *row);
/* The same for a row that is to be learned. But if the feature has become rare, the bias takes over
 * its centre. */
void bregman_mix_add_or_drop_absent(struct learner *learner);
/* Centres the row's features that have become common, and lets those whose scale came from one wild
 * value start again. */
void bregman_mix_update_flags(struct learner *learner);

/* Notes a quantity's label, and returns it as the rule is to learn it. */
double bregman_mix_limit_label(struct learner *learner, double score, struct feedback feedback);
/* Nothing limits the first two labels. One that later ones show to be wild has set every scale. */
bool bregman_mix_began_wildly(const struct learner *learner);

/* ---- mix_merge.c and mix.c ---- */

bregman_status bregman_mix_merge(struct learner *merged, const struct shard *shards, size_t count,
                                 bregman_error *error);

/* The regret against the best of the eight scores, and its bound. */
bregman_guarantee bregman_against_rates(const struct learner *learner);

#endif
