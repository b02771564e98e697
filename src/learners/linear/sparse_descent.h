/* The engine's plain update on a ball, a box or all of space, in time that depends on the
 * gradient's non-zeros alone. Projecting on a ball shrinks every coordinate, so the decision is
 * kept as w = α·u, and only α shrinks. The engine's two other vectors that change everywhere are
 * kept as
 *
 *     Σ w = A·u + decisions,          A = Σ α
 *     Σ λ·(w′ − w) = C·u + drift,     C = Σ λ·(α′ − α)
 *
 * and `decisions` and `drift` make up for a change in u where it happens.
 *
 * Projecting on an ℓ1 ball leaves zeros as they are, so it costs the decision's non-zeros too. */
#ifndef BREGMAN_LEARNERS_LINEAR_SPARSE_DESCENT_H
#define BREGMAN_LEARNERS_LINEAR_SPARSE_DESCENT_H

#include "core/descent.h"

/* With α = 1 and A = C = 0, the engine's vectors are what they are elsewhere. */
struct factors {
    double scale, scales, drift; /* α, A and C */
    double size;                 /* ‖u‖²; on an ℓ1 ball, ‖u‖₁ */
};

struct sparse_gradient {
    size_t count;
    size_t *coordinates; /* distinct */
    double *values;
};

/* Both start as zeros. */
struct sparse_room {
    double *dense;     /* for the gradient; it is cleared after the round */
    uint64_t *at_zero; /* a bit for each coordinate, which is set only if that is 0 */
};

static inline size_t words_for(size_t dim) {
    return (dim + 63) / 64;
}

/* Where α would become tiny, or a size extreme, the round is the engine's own. */
bregman_status bregman_descend_sparsely(struct descent *engine, struct factors *factors,
                                        struct sparse_gradient z, struct sparse_room room,
                                        bregman_error *error);

/* Writes the vectors that the factors stand for into those of `plain`, which may be the engine. */
void bregman_multiply_out(const struct descent *engine, struct factors factors,
                          struct descent *plain);

/* For an engine whose vectors are multiplied out. */
struct factors bregman_unit_factors(const struct descent *engine);

static inline double decision_at(const struct descent *engine, struct factors factors, size_t i) {
    return factors.scale * engine->now.w[i];
}

static inline double decisions_at(const struct descent *engine, struct factors factors, size_t i) {
    return factors.scales * engine->now.w[i] + engine->sums.decisions[i];
}

#endif
