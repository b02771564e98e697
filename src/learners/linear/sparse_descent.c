#include "learners/linear/sparse_descent.h"

#include "core/sets.h"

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
    if (geometry->set != &bregman_l1_ball)
        return (struct factors){
            1, .size = geometry->kernels->extent(geometry->dim, engine->now.w).squares};
    struct factors factors = {.scale = 1};
    for (size_t i = 0; i < geometry->dim; i++)
        factors.size += fabs(engine->now.w[i]);
    return factors;
}

/* Where u is to go, before any ball shrinks it. */
static double moved(const struct geometry *geometry, double u, double move) {
    return geometry->set == &bregman_box ? within(u - move, geometry->low, geometry->high)
                                         : u - move;
}

static void spread(struct sparse_gradient z, bool shown, double *dense) {
    for (size_t k = 0; k < z.count; k++)
        dense[z.coordinates[k]] = shown ? z.values[k] : 0;
}

/* `amends` is what a unit of change in u takes from `decisions`, and gives to `drift`. */
static void put(struct descent *engine, size_t i, double next, struct pair amends) {
    const double change = next - engine->now.w[i];
    engine->now.w[i] = next;
    engine->sums.decisions[i] -= amends.first * change;
    engine->sums.drift[i] += amends.second * change;
}

/* The first coordinate from i on that may not be 0; or at least `dim`. */
static size_t next_held(const uint64_t *at_zero, size_t i, size_t dim) {
    for (; i < dim; i = (i / 64 + 1) * 64)
        if (~at_zero[i / 64] >> i % 64)
            return i + (size_t)__builtin_ctzll(~at_zero[i / 64] >> i % 64);
    return dim;
}

/* Steps by the dense gradient and projects. Returns ‖u′‖₁, and how much ‖u‖² has grown. */
static struct pair step_into_l1_ball(struct descent *engine, struct sparse_room room, double step,
                                     struct pair amends) {
    const size_t dim = engine->geometry.dim;
    const double *u = engine->now.w;
    struct geometry held = engine->geometry;
    double *sizes = held.scratch[0], most = 0;
    held.dim = 0;
    for (size_t i = 0; (i = next_held(room.at_zero, i, dim)) < dim; i++) {
        const double size = sizes[held.dim] = fabs(u[i] - step * room.dense[i]);
        held.dim += size > 0; /* so that rounding does not depend on which zeros are known */
        most = larger(most, size);
    }
    bregman_lower_to_total(&held, sizes, most, held.radius);
    struct pair result = {0, 0};
    for (size_t i = 0; (i = next_held(room.at_zero, i, dim)) < dim; i++) {
        const double trial = u[i] - step * room.dense[i];
        const double next = trial == 0 ? 0 : copysign(*sizes++, trial) + 0.0;
        result.first += fabs(next);
        result.second += (next - u[i]) * (next + u[i]);
        room.at_zero[i / 64] |= (uint64_t)(next == 0) << i % 64;
        put(engine, i, next, amends);
    }
    return result;
}

/* False if it leaves the round to the engine, and then it has changed nothing. */
static bool play_sparsely(struct descent *engine, struct factors *factors, struct sparse_gradient z,
                          struct sparse_room room) {
    const struct geometry *geometry = &engine->geometry;
    const bool ball = geometry->set == &bregman_ball, l1 = geometry->set == &bregman_l1_ball;
    if (!ball && !l1 && geometry->set != &bregman_box && geometry->set != &bregman_all_of_space)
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
    double growth = 0, l1_growth = 0; /* of ‖u‖², and of ‖u‖₁ */
    for (size_t k = 0; k < z.count; k++) {
        const double old = u[z.coordinates[k]], next = moved(geometry, old, step * z.values[k]);
        growth += (next - old) * (next + old);
        l1_growth += fabs(next) - fabs(old);
    }
    const double length = larger(factors->size + (l1 ? l1_growth : growth), 0);
    const double after = ball ? smaller(before, geometry->radius / sqrt(length)) : 1;
    if (!(after >= LEAST_SCALE) || !isfinite(growth) ||
        (largest > 0 && size_unit(sqrt(length)) != 1))
        return false;

    struct factors next_factors = {after, factors->scales + before,
                                   factors->drift + lambda * (after - before), length};
    const struct pair amends = {next_factors.scales, lambda * before - factors->drift};
    const bool leaves_l1_ball = l1 && length > geometry->radius;
    for (size_t k = 0; k < z.count; k++) {
        const size_t i = z.coordinates[k];
        engine->sums.gradients[i] += z.values[k];
        if (l1)
            room.at_zero[i / 64] &= ~((uint64_t)1 << i % 64);
        if (!leaves_l1_ball)
            put(engine, i, moved(geometry, u[i], step * z.values[k]), amends);
    }
    if (leaves_l1_ball) {
        spread(z, true, room.dense);
        const struct pair landed = step_into_l1_ball(engine, room, step, amends);
        spread(z, false, room.dense);
        next_factors.size = landed.first;
        growth = landed.second;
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
                                        struct sparse_gradient z, struct sparse_room room,
                                        bregman_error *error) {
    if (play_sparsely(engine, factors, z, room))
        return BREGMAN_OK;
    if (factors->scales > 0)
        bregman_multiply_out(engine, *factors, engine);
    spread(z, true, room.dense);
    const bregman_status status = bregman_descend(engine, 1, room.dense, NULL, error);
    spread(z, false, room.dense);
    memset(room.at_zero, 0, words_for(engine->geometry.dim) * sizeof *room.at_zero);
    *factors = bregman_unit_factors(engine);
    return status;
}
