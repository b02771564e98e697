/* Plays the library against an adversary, and records what happened. */
#ifndef ENGINE_GAME_H
#define ENGINE_GAME_H

#include "model.h"
#include "setting.h"

enum { MAX_CELLS = 16384 };

enum adversary {
    /* Entries in [−1, 1]. */
    NOISE,
    DRIFT,    /* noise around a fixed direction, which presses on the boundary */
    ZIGZAG,   /* every leader is about to lose */
    TURNCOAT, /* the early leader loses from a third of the way on */
    PURSUER,  /* sees the decision, and charges where it has moved to */
    TIES,     /* zeros and ones, with whole rounds of zeros, the first among them */
    BOUNDED_ADVERSARIES,
    /* Larger entries, which break a stated G. */
    SPIKES = BOUNDED_ADVERSARIES, /* sizes from 0.01 to 100 */
    OFFSET,                       /* noise around 100 */
    ADVERSARIES
};

/* Row t of z and w belongs to round t + 1; w has one more row, the next decision. */
struct game {
    size_t rounds, dim;
    double z[MAX_CELLS], w[MAX_CELLS];
    double total[MAX_DIM], best_fixed[MAX_DIM];
    struct figures figures;
};

/* One round a call, on a new model. Names the case for any failure that follows. */
void play(const struct setting *setting, enum adversary adversary, size_t rounds, uint64_t seed,
          struct game *game);
/* Gives a game's gradients to another model in one batch, and destroys that model. */
void replay(bregman_model *model, const struct game *original, struct game *game);

/* Σ ⟨z_t, w_t − u⟩, from the record alone. */
double regret_against(const struct game *game, const double *u);
double regret_in(const struct geometry *k, const struct game *game);

#endif
