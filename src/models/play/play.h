/* The bare game: the engine against rows of numbers, or against a caller's losses. */
#ifndef BREGMAN_MODELS_PLAY_PLAY_H
#define BREGMAN_MODELS_PLAY_PLAY_H

#include "core/theorems.h"
#include "learners/online/methods.h"
#include "models/model.h"

enum play_loss { PLAY_LINEAR, PLAY_QUADRATIC, PLAY_UNKNOWN, PLAY_VALUE, PLAY_OWN };

struct play {
    enum play_loss loss;
    size_t dim;         /* 0 until it is known; only then is there an engine */
    struct names names; /* of the coordinates, once a table has given them */
    double *ends;       /* of a box that gives each of `ranges` coordinates its own; else NULL */
    size_t ranges;
    struct descent descent;
    struct geometry plane; /* the same set under the Euclidean map, if the loss is not linear */
    double *gradient, *best, *average;

    double total_loss; /* Σ f_t(w_t), if the loss is not linear */
    double spread;     /* Σ ‖w_t − w_1‖², if it is quadratic */
    double probing;    /* what a method's probes lost beyond w_t, if it is quadratic */
    size_t rounds_before;
    double loss_before; /* both at the start of this run */

    size_t told; /* how many of this round's values have come, if the loss is only those */
    bool hinted; /* ever, so that the engine may have moved before its first round */

    bool compares;            /* under --against, which also shows the theorems */
    const double *comparator; /* NULL for the best decision */
    double *asked;            /* room for that of bregman_compare */
    struct gaps gaps;
    bregman_guarantee shown; /* by the summary that is being made */
    bool lacks_stability;    /* Σ δ, which a state of version 1 had not kept */

    /* What has been seen of a caller's losses. None of it is saved. */
    bool not_convex, not_exact, has_last;
    double *last_decision, *last_gradient; /* of the last round said to be exact */
};

#define NOT_CONVEX                                                                                 \
    "the losses fall below one of their tangents: each must be convex, give its own gradient, "    \
    "and answer alike when asked again"

#define NEEDS_OPTIMISM "hints need --rule optimistic"

static inline bool has_hints(const struct options *options) {
    return bregman_options_is(options, "hints", "same") ||
           bregman_options_is(options, "hints", "next");
}

static inline bool sees_only_values(const struct play *play) {
    return play->descent.method && play->descent.method->probes > 0;
}

struct set bregman_play_set(const bregman_model *model);
bregman_status bregman_read_play_options(bregman_model *model, bregman_error *error);
/* Finds what is wrong whatever the length, so that bad usage is not blamed on a file. */
bregman_status bregman_play_rehearse(bregman_model *model, bregman_error *error);
/* Builds the engine, unless it is there. */
bregman_status bregman_play_set_dim(bregman_model *model, size_t dim, bregman_error *error);
/* After a failure: if no round has been played, the length and names are as they were `before`. */
bregman_status bregman_play_undo(bregman_model *model, const struct play *before,
                                 bregman_status status);
/* `rows` and `decisions` are rounds × dim. */
bregman_status bregman_play_rows(bregman_model *model, size_t rounds, const double *rows,
                                 double *decisions, bregman_error *error);
/* As bregman_hint and bregman_tell, within a call. */
bregman_status bregman_play_hint(bregman_model *model, const double *hint, bregman_error *error);
bregman_status bregman_play_tell(bregman_model *model, double value, bregman_error *error);
/* NULL before the first round. */
const double *bregman_play_average(struct play *play);
bregman_status bregman_play_objective(bregman_model *model, size_t round, const double *w,
                                      double *value, double *gradient, bregman_error *error);

/* Sets `regret` and `comparator_gap`, or else play->not_convex. */
bregman_status bregman_play_own_regret(bregman_model *model, bregman_guarantee *guarantee,
                                       bregman_error *error);

/* The same against play->comparator. */
bregman_status bregman_play_own_regret_against(bregman_model *model, bregman_guarantee *guarantee,
                                               bregman_error *error);
/* Reads and checks --against, once `play` has its engine. */
bregman_status bregman_play_read_comparator(const bregman_model *model, struct play *play,
                                            struct arena *arena, bregman_error *error);

/* The total of this run. */
double bregman_play_loss(const struct play *play);

/* For a chart series: whether it wants the coming round's step; that step; and the end of any
 * round. */
bool bregman_play_draws_path(const bregman_model *model);
void bregman_play_note_step(bregman_model *model, const double *decision,
                            const double *unprojected);
bregman_status bregman_play_follow(bregman_model *model, bregman_error *error);

/* The entries of bregman_play_job that other files hold. */
extern const struct option_spec bregman_play_options[];
extern const struct column_role bregman_play_roles[MOST_ROLES];
certifier bregman_play_certify;
void bregman_play_add_to_certificate(bregman_model *model, struct branch *certificate);
guesser bregman_play_guess;
feeder bregman_play_feed;
summariser bregman_play_summarise;
charter bregman_play_chart;

#endif
