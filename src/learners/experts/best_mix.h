/* The fixed mix of some columns of forecasts that has the least total loss. */
#ifndef BREGMAN_LEARNERS_EXPERTS_BEST_MIX_H
#define BREGMAN_LEARNERS_EXPERTS_BEST_MIX_H

#include "learners/experts/mixer.h"
#include "offline/hindsight.h"

struct error_matrix {
    const struct mixer_plan *plan;
    size_t rows, width;
    double *errors;            /* x − y, so that a mix u forecasts y + ⟨u, errors⟩ */
    double *outcomes, *losses; /* of each row; of each column */
    double *gram;  /* Σ e eᵀ, with which the squared loss needs no pass over the rows; or NULL */
    size_t stride; /* of that */
};

/* It may scale down the errors of a column that is absurdly bad. */
bregman_status bregman_mix_columns(struct error_matrix *matrix, struct optimum *optimum,
                                   struct arena *arena, bregman_error *error);

/* The same, from optimum->u, for a loss that is straight on each side of the outcome. That is a
 * linear programme, which the general solver approaches only slowly in many dimensions. It costs
 * about 60 · rows · width². False if memory has run out. */
bool bregman_mix_kinked(const struct error_matrix *matrix, struct optimum *optimum,
                        struct arena *arena);

#endif
