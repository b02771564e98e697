/* The fixed mix of some columns of forecasts that has the least total loss. */
#ifndef BREGMAN_LEARNERS_EXPERTS_BEST_MIX_H
#define BREGMAN_LEARNERS_EXPERTS_BEST_MIX_H

#include "learners/experts/mixer.h"
#include "offline/hindsight.h"

/* An error is x − y, so that a mix u forecasts y + ⟨u, errors⟩. */
struct error_row {
    size_t count;
    uint32_t *columns;
    double *errors;         /* of those columns */
    double others, outcome; /* the error of every other column; y */
};

/* It keeps the least that its loss and its solver need: one of `gram`, `errors` and `listed`. */
struct error_matrix {
    const struct mixer_plan *plan;
    size_t rows, width;
    double *losses;            /* of each column, for the caller to fill in */
    double *gram;              /* Σ e eᵀ, for the squared loss */
    size_t stride;             /* of that */
    double *errors, *outcomes; /* rows × width, and rows */
    struct error_row *listed;  /* if most columns are missing from most rows */
    double *factors, *spare;   /* by column: by how much its errors count as scaled down */
};

/* ⟨u, errors⟩, where u sums to `mass`. */
static inline double error_of_mix(const struct error_row *row, const double *u, double mass) {
    double sum = 0;
    for (size_t i = 0; i < row->count; i++) {
        sum += u[row->columns[i]] * row->errors[i];
        mass -= u[row->columns[i]];
    }
    return sum + mass * row->others;
}

/* For a matrix with a plan and a width: makes room for `rows` rows that list so many `errors` in
 * all. False if memory has run out. */
bool bregman_start_errors(struct error_matrix *matrix, size_t rows, size_t errors,
                          struct arena *arena);
void bregman_add_error_row(struct error_matrix *matrix, const struct error_row *row);

/* It may scale down the errors of a column that is absurdly bad. */
bregman_status bregman_mix_columns(struct error_matrix *matrix, struct optimum *optimum,
                                   struct arena *arena, bregman_error *error);

/* The same, from optimum->u, for a loss that is straight on each side of the outcome. That is a
 * linear programme, which the general solver approaches only slowly in many dimensions. It costs
 * about 60 · rows · width². False if memory has run out. */
bool bregman_mix_kinked(const struct error_matrix *matrix, struct optimum *optimum,
                        struct arena *arena);

#endif
