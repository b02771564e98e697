#include "learners/linear/sparse_descent.h"

/* The sums lose as many digits as α has lost. */
static const double LEAST_SCALE = 0x1p-16;

void bregman_multiply_out(const struct descent *engine, struct factors factors,
                          struct descent *plain) {
    for (size_t i = 0; i < engine->geometry.dim; i++) {
        plain->sums.decisions[i] = decisions_at(engine, factors, i);
        plain->sums.drift[i] = factors.drift * engine->now.w[i] + engine->sums.drift[i];
        plain->now.w[i] = decision_at(engine, factors, i);
    }
}

struct factors bregman_unit_factors(const struct descent *engine) {
    const struct geometry *geometry = &engine->geometry;
    return (struct factors){1, .squares =
                                   geometry->kernels->extent(geometry->dim, engine->now.w).squares};
}

/* Where u is to go, before any ball shrinks it. */
static double moved(const struct geometry *geometry, double u, double move) {
    return geometry->set == &bregman_box ? within(u - move, geometry->low, geometry->high)
                                         : u - move;
}

/* False if it leaves the round to the engine, and then it has changed nothing. */
static bool play_sparsely(struct descent *engine, struct factors *factors,
                          struct sparse_gradient z) {
    const struct geometry *geometry = &engine->geometry;
    const bool ball = geometry->set == &bregman_ball;
    if (!ball && geometry->set != &bregman_box && geometry->set != &bregman_all_of_space)
        return false;
    double *u = engine->now.w, squares = 0, largest = 0, loss = 0;
    for (size_t k = 0; k < z.count; k++) {
        squares += z.values[k] * z.values[k];
        largest = larger(largest, fabs(z.values[k]));
        loss += z.values[k] * u[z.coordinates[k]];
    }
    struct totals totals = engine->totals;
    count_size(&totals, sqrt(squares));
    const double lambda = built_in_inverse_step(&engine->schedule, &totals, ++totals.rounds);
    if (size_unit(lambda) != 1 || (largest > 0 && size_unit(largest) != 1))
        return false;

    const double before = factors->scale, step = 1 / (lambda * before);
    double growth = 0; /* of ‖u‖² */
    for (size_t k = 0; k < z.count; k++) {
        const double old = u[z.coordinates[k]], next = moved(geometry, old, step * z.values[k]);
        growth += (next - old) * (next + old);
    }
    const double length = larger(factors->squares + growth, 0);
    const double after = ball ? smaller(before, geometry->radius / sqrt(length)) : 1;
    if (!(after >= LEAST_SCALE) || !isfinite(growth) ||
        (largest > 0 && size_unit(sqrt(length)) != 1))
        return false;

    const struct factors next_factors = {after, factors->scales + before,
                                         factors->drift + lambda * (after - before), length};
    for (size_t k = 0; k < z.count; k++) {
        const size_t i = z.coordinates[k];
        const double next = moved(geometry, u[i], step * z.values[k]), change = next - u[i];
        u[i] = next;
        engine->sums.gradients[i] += z.values[k];
        engine->sums.decisions[i] -= next_factors.scales * change;
        engine->sums.drift[i] += (lambda * before - factors->drift) * change;
    }
    *factors = next_factors;
    totals.inverse_step = lambda;
    totals.stability += squares / lambda / 2;
    totals.excess += before * loss;
    totals.loss += before * loss;
    /* λ·(‖w‖² − ‖w′‖²)/2 */
    totals.penalty +=
        lambda * ((before - after) * (before + after) * length - before * before * growth) / 2;
    engine->totals = totals;
    return true;
}

bregman_status bregman_descend_sparsely(struct descent *engine, struct factors *factors,
                                        struct sparse_gradient z, double *dense,
                                        bregman_error *error) {
    if (play_sparsely(engine, factors, z))
        return BREGMAN_OK;
    if (factors->scales > 0)
        bregman_multiply_out(engine, *factors, engine);
    for (size_t k = 0; k < z.count; k++)
        dense[z.coordinates[k]] = z.values[k];
    const bregman_status status = bregman_descend(engine, 1, dense, NULL, error);
    for (size_t k = 0; k < z.count; k++)
        dense[z.coordinates[k]] = 0;
    *factors = bregman_unit_factors(engine);
    return status;
}
