/* The classical theorems on mirror descent, with their right sides as a textbook prints them. */
#ifndef BREGMAN_CORE_THEOREMS_H
#define BREGMAN_CORE_THEOREMS_H

#include "core/descent.h"

enum { MOST_THEOREMS = 2, MOST_TERMS = 3, MOST_SYMBOLS = 5 };

struct term {
    const char *formula; /* NULL past the last */
    double value;
};

struct theorem {
    const char *name, *formula;
    struct term terms[MOST_TERMS + 1], symbols[MOST_SYMBOLS + 1];
    bregman_figure total;
};

/* Σ D(w_t, y_{t+1}), where y is the point before its projection. The engine has no use for this
 * sum, and would lose its speed to it, so it is kept only on request. */
struct gaps {
    double sum;          /* NaN, once the map has had no such y */
    size_t rounds;       /* how many it covers */
    struct point played; /* w_t; NULLs unless the sum is being kept */
};

/* Whether a theorem applies that has the sum, and the engine's totals do not give it. */
bool bregman_needs_gaps(const struct descent *descent);
void bregman_keep_gaps(struct gaps *gaps, const struct descent *descent, struct arena *arena);
/* Plays one round as bregman_descend does, and adds to the sum if that is being kept. */
bregman_status bregman_descend_with_gap(struct descent *descent, struct gaps *gaps, const double *z,
                                        double *decision, bregman_error *error);

/* Those that apply to the run, against the guarantee's comparator. Returns how many. */
size_t bregman_theorems(struct descent *descent, const struct gaps *gaps,
                        const bregman_guarantee *guarantee, struct theorem *theorems);

#endif
