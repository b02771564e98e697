/* Prediction with expert advice. A mixer forecasts a mix f = Σ w_k x_k of the experts present,
 * and later learns from the linear loss slope · (x − f), which is the reduction to mirror descent
 * on the simplex. An absent expert repeats f, so it gains and loses nothing. Rules differ in w
 * alone. */
#ifndef BREGMAN_LEARNERS_EXPERTS_MIXER_H
#define BREGMAN_LEARNERS_EXPERTS_MIXER_H

#include "base/archive.h"
#include "core/losses.h"
#include "learners/experts/kernels.h"

enum { CANDIDATES = 9 };

/* A row, from when it is forecast until it is learned. */
struct forecast {
    struct mixer *mixer;  /* of its quantile level */
    size_t serial, round; /* both are numbered as they come */
    size_t experts;       /* how many were known */
    size_t series, place; /* the place is BREGMAN_NOWHERE without series or blocks */
    double value, outcome, slope;
    double least, most;    /* of the experts that count */
    struct kept_row *kept; /* its copy in a history, or NULL */
    size_t issued_at;      /* how many updates had gone before */
    /* Once earlier outcomes are revised: what the mixer would have forecast had it known. It learns
     * from that, and is judged by this. */
    struct forecast *redone;

    /* The default rule's notes. If `wild` is not 0, an expert farther than `limit` from `centre`
     * does not count. */
    size_t wild;
    bool unsettled; /* its centre is just the mean of two experts */
    double centre, limit, outcome_limit;
    double spread; /* infinite if it gives no scale */
    double blend, candidates[CANDIDATES];

    double x[]; /* NaN for the absent; then as many again, for `leashed_of` */
};

static inline size_t forecast_size(size_t experts) {
    return sizeof(struct forecast) + 2 * experts * sizeof(double);
}

static inline const double *leashed_of(const struct forecast *row) {
    return row->x + row->experts;
}

/* The rows of one round and level whose outcomes came together. */
struct update {
    struct forecast *const *rows;
    size_t count;
    const double *gains; /* r, summed over the rows */
    const double *awake; /* NaN for an expert absent from them all */
};

/* A function that returns false has run out of memory, and has learned nothing. */
struct mixing_rule {
    size_t state_size;
    /* Makes room for `room` experts, of whom `experts` are now known. The mixer still has the old
     * counts. Optional, as are `learn` and `archive`. */
    bool (*grow)(struct mixer *, size_t experts, size_t room);
    /* Sets forecast->value. If mixer->explains, it also leaves in mixer->weights numbers that are
     * in proportion to the weights of the experts present. */
    bool (*forecast)(struct mixer *, struct forecast *);
    bool (*learn)(struct mixer *, const struct update *);
    /* Sets the two bounds on the regret against expert `best`; or is NULL, for `why_no_bound`. */
    void (*certify)(struct mixer *, size_t best, bregman_guarantee *);
    void (*archive)(struct mixer *, struct archive *);
    /* Optional: forecasts and at once learns each row, under the squared loss, up to the first that
     * is in any way unusual. Returns how many it has played. */
    size_t (*stream)(struct mixer *, size_t rows, const double *x, const double *outcomes,
                     double *forecasts);
    const char *why_no_bound;
    /* For a rule whose levels share what they learn: it gets the rows of all, before each level's
     * `learn`, which then must not fail. */
    bool (*learn_together)(struct mixer *lead, struct forecast *const *rows, size_t count);
};

extern const struct mixing_rule bregman_mix_by_default, bregman_mix_by_mean, bregman_mix_by_median,
    bregman_mix_by_ogd, bregman_mix_by_adahedge, bregman_mix_by_mlpol, bregman_mix_by_boa,
    bregman_mix_by_fixed_share;

struct mixer_plan {
    const struct mixing_rule *rule;
    struct loss loss;
    size_t switches; /* for fixed share */
    const struct kernels *kernels;
};

struct mixer {
    struct mixer_plan plan;
    struct mixer *lead; /* itself, or one with as many experts or more that keeps what they share */
    const struct expert_kernels *loops;
    struct arena *arena;  /* lasts as long as the mixer */
    struct arena remade;  /* for a rule that rebuilds its state as experts arrive */
    void *state;          /* the rule's */
    size_t experts, room; /* each vector has room + 1 places, and zeros past `experts` */
    double *regrets;      /* R = Σ r */
    double *tried;        /* NaN for an expert that has been in no update */
    size_t tried_count;
    /* Once it has learned from redone forecasts, R is theirs. Then these hold R for the forecasts
     * as issued, and Σ max_k of what issuing them added to r_k. */
    bool has_redone;
    double *issued_regrets, issued_excess;
    bool explains; /* the forecast being made is to leave its weights */
    bool brief;    /* the archive being written is to leave out what belongs to places */
    double *gains, *awake, *inputs, *weights, *spare[2];
};

/* `first` is the mixer of the first quantile level, or NULL if this is it. */
bool bregman_mixer_init(struct mixer *mixer, const struct mixer_plan *plan, struct mixer *first,
                        struct arena *arena);
/* At least one expert must be present. `weights`, if set, receives each expert's share. */
bool bregman_mixer_forecast(struct mixer *mixer, struct forecast *forecast, double *weights);
/* One round's rows, level by level, whose mixers all have this lead. */
bool bregman_mixer_learn(struct mixer *lead, struct forecast *const *rows, size_t count);
/* Call the first before any row is redone, and the second on each row, as issued, once learned. */
void bregman_begin_redoing(struct mixer *mixer);
void bregman_judge_issued(const struct forecast *row);
/* Sets `linearized_regret` and the two bounds. */
void bregman_mixer_certify(struct mixer *mixer, bregman_guarantee *guarantee);
/* While reading, the mixer must be new; `most_experts` is then a check on the count. */
void bregman_mixer_archive(struct mixer *mixer, size_t most_experts, bool brief,
                           struct archive *archive);

/* The row's mixer and its count of experts must be set. */
void bregman_forecast_archive(struct forecast *row, struct archive *archive);

/* ---- For rules ---- */

const double *bregman_filtered_inputs(struct mixer *mixer, const struct forecast *row);
/* The mean of those present, with equal weights left in mixer->weights. */
double bregman_plain_mean(struct mixer *mixer, const double *x);
/* The mix by mixer->weights or, if those present have none, the plain mean. */
double bregman_weighted_mean(struct mixer *mixer, const double *x);

/* Adds `share` to the weights of the middle experts. Those that tie for a place share equally. */
void bregman_credit_middle(size_t experts, const double *x, struct middle middle, double share,
                           double *weights);

static inline bool widen_vector(struct mixer *mixer, double **vector, size_t room) {
    return room == mixer->room ||
           bregman_widen(mixer->arena, vector, mixer->room + 1, room + 1, sizeof **vector);
}

/* The row's experts that count, one for each that is known now. It lasts until the next call. */
static inline const double *inputs_of(struct mixer *mixer, const struct forecast *row) {
    return row->wild == 0 && row->experts == mixer->experts ? row->x
                                                            : bregman_filtered_inputs(mixer, row);
}

static inline double rounding_of(const struct forecast *row) {
    return ROUNDING * larger(row->most, -row->least);
}

static inline struct expert_feedback feedback_of(const struct forecast *row, const double *x) {
    return (struct expert_feedback){
        x,          row->value,       row->value - row->outcome,
        row->slope, rounding_of(row), larger(row->most - row->value, row->value - row->least)};
}

#endif
