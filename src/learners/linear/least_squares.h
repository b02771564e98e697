/* The least-squares fit to all the rows so far, from running sums.
 *
 * A row is the vector (e, y, x): the learner's miss e = p − y, the label, and the features. The
 * sums Σ h·row·rowᵀ are kept as Uᵀ·D·U, with U unit triangular and D diagonal, as the sums
 * themselves would lose twice the digits to nearly collinear features. Each row is rotated into
 * that factor (Gentleman 1973), from its last column to its first. So a feature that comes late
 * joins at the end, and the label's entry of D is what no feature explains: the least loss. */
#ifndef BREGMAN_LEARNERS_LINEAR_LEAST_SQUARES_H
#define BREGMAN_LEARNERS_LINEAR_LEAST_SQUARES_H

#include "learners/linear/full_matrix.h"

enum { MOST_FITTED = 64 }; /* features, besides the bias */
enum { MISS_COLUMN, LABEL_COLUMN, FIRST_FEATURE_COLUMN };
enum { BLOCK_ROWS = 8, COLUMN_INDEX_SIZE = 256 };

struct factor {
    double upper[FACTOR_WIDTH][FACTOR_WIDTH]; /* U; its i-th row ends with a 1 at i */
    double pivots[FACTOR_WIDTH];              /* D */
};

/* Rows wait here to share one pass over the factor. How many do so changes no bit. */
struct block_of_rows {
    double values[BLOCK_ROWS][FACTOR_WIDTH], weights[BLOCK_ROWS];
};

struct row_sums {
    struct factor factor;
    struct block_of_rows block;
    size_t waiting;
};

struct least_squares {
    struct row_sums fitted, other; /* the rows that full_matrix.h learns from, and the rest */
    struct factor reduced;         /* of all rows, without the redundant features */
    struct full_matrix full;
    /* A column holds (value − origin)·unit. The origin is the first rows' mean, if there is a bias
     * to make up for it, so that time stamps keep their digits. The unit averts overflow. */
    double origins[FACTOR_WIDTH], units[FACTOR_WIDTH];
    size_t slots[FACTOR_WIDTH], columns;
    size_t in_order;                  /* up to here, the i-th feature has the slot BIAS_SLOT + i */
    uint8_t index[COLUMN_INDEX_SIZE]; /* of the columns by slot; 0 is vacant */
};

/* Before each row: starts the sums if they can cover every row. False if memory has run out. */
bool bregman_squares_reserve(struct learner *learner);
/* Adds the row that was just learned, or gives the sums up if there are too many features. */
void bregman_squares_add(struct learner *learner, struct feedback feedback);
void bregman_squares_archive(struct learner *learner, struct archive *archive);

/* 0 if the slot has none. */
size_t bregman_column_of(const struct least_squares *squares, size_t slot);

/* Sets the full-matrix score's weights and level, from its centres and ranges. The penalty is that
 * of a normal prior, in which a feature moves the label by `effect` of its deviations a range. */
void bregman_solve_ridge(struct learner *learner, double effect);
/* After that: whether any fitted row has the column's feature. */
bool bregman_is_fitted(const struct least_squares *squares, size_t column);
/* After that too: the weighted sum of squares, about its mean, of a score on the fitted rows. */
double bregman_spread_of_score(const struct least_squares *squares, const double *weights);
/* Moves the fitted rows to the others. */
void bregman_retire_fitted_rows(struct learner *learner);
/* Adds a shard's fitted rows to the merged learner's. False if memory has run out. */
bool bregman_add_fitted_rows(struct learner *merged, const struct shard *shard,
                             struct arena *arena);

struct fit {
    double loss;       /* of the best model u */
    double linearized; /* Σ g·(p − ⟨u, x⟩), the bound of tangents.h at that model */
};

struct fit bregman_fit_squares(struct learner *learner);

/* These two follow a fit. A model has a weight for each column, the first two unused. The
 * second is for rules without a full-matrix score. */
void bregman_fitted_model(const struct least_squares *squares, double *u);
double bregman_squared_loss_of(const struct least_squares *squares, const double *u,
                               double *gradient);

#endif
