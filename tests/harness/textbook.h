/* What mirror descent should make of a game's gradients, formula by formula. */
#ifndef ENGINE_TEXTBOOK_H
#define ENGINE_TEXTBOOK_H

#include "game.h"

struct textbook {
    double w[MAX_CELLS];     /* the decisions, in the game's rows */
    double theta[MAX_CELLS]; /* the dual points of which they are the projections */
    struct figures figures;
    double rounding; /* how far rounding may move a figure */
};

/* Of the library's answers it uses only the comparator, as ties leave a choice. The game has at
 * least one round, and the set more than one point. */
void work_out(const struct setting *setting, const struct game *game, struct textbook *book);

#endif
