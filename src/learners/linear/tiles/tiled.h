/* `--nonlinear`. Beside the linear model, a second learner of the same kind sees each row *lifted*:
 * with curves and tiles added to its own features. The problem is as convex as before.
 *
 *   - sample.h keeps some rows, and ranks.h finds their columns;
 *   - layer.h has the curves and tiles, search.h chooses them, and stages.c says when;
 *   - trends.h keeps the slope of a date;
 *   - blend.h mixes the two models' scores, and tiled.c is a round.
 *
 * learner.c makes the calls below. */
#ifndef BREGMAN_LEARNERS_LINEAR_TILES_TILED_H
#define BREGMAN_LEARNERS_LINEAR_TILES_TILED_H

#include "learners/linear/learner.h"
#include "learners/linear/tiles/blend.h"
#include "learners/linear/tiles/layer.h"
#include "learners/linear/tiles/trends.h"

/* A row's further features are left to the linear model. */
enum { MOST_OWN_FEATURES = 4096, MOST_LAYERS = 128 };

/* Room for a lifted row and its scores. */
struct lifting {
    struct row_room room;
    struct keyed_row own; /* the first features of `row` */
    bregman_row row;
    struct bregman_scratch scratch;
};

struct tiled_model {
    struct layer layers[MOST_LAYERS];
    size_t layer_count;
    struct learner learner;
    struct arena arena;
};

struct tiled {
    struct tiled_model *model; /* NULL until the first stage */
    struct blend blend;
    struct trends trends;
    bool judges;                  /* whether the row that is prepared will move the saved share */
    struct bregman_scratch saved; /* the saved linear model's scores, before it learns the row */
    struct reservoir sample;
    struct generator generator;
    size_t rows, next_stage; /* rows that came for the first time */
    size_t forgotten;        /* after a fresh start, so many rows will be new again */
};

/* ---- tiled.c ---- */

bregman_status bregman_tiled_prepare(struct learner *linear, const bregman_example *example,
                                     size_t scores, bregman_error *error);
/* Both leave the blend in the place of the linear model's scores. `learned` is false for a row of
 * no weight. */
void bregman_tiled_learn(struct learner *linear, const bregman_example *example, double label,
                         bool learned);
bregman_status bregman_tiled_score(const struct learner *linear, const bregman_example *example,
                                   const bregman_row *row, bregman_weights weights,
                                   struct bregman_scratch *scratch, bregman_error *error);

/* Lifts a row of the sample. False if memory has run out. */
bool bregman_lift_sampled(const struct tiled_model *model, struct keyed_row own,
                          struct lifting *lifting);
void bregman_lifting_free(struct lifting *lifting);

/* ---- stages.c ---- */

/* If one is due. Without the memory nothing changes, and the next row tries again. */
void bregman_tiled_stage(struct learner *linear);
/* Forgets all, and frees what it held. */
void bregman_tiled_restart(struct tiled *tiled);

/* One without layers, for the linear model's loss and scores. NULL if memory has run out. */
struct tiled_model *bregman_new_tiled_model(const struct learner *linear);
void bregman_tiled_model_free(struct tiled_model *model);

/* ---- tiled_state.c ---- */

void bregman_tiled_archive(struct learner *linear, struct archive *archive);
bregman_status bregman_tiled_merge(struct learner *merged, const struct shard *shards, size_t count,
                                   struct arena *arena, bregman_error *error);
/* Gives a new learner another's layers, and no stages of its own. Shards that do so merge into a
 * model no larger than each. */
bregman_status bregman_tiled_borrow(struct learner *linear, const struct tiled_model *lender,
                                    bregman_error *error);
/* The bound on the regret against the box of the tiled model, or NaN if there is none. */
double bregman_tiled_bound(const struct learner *linear);

#endif
