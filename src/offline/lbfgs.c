/* L-BFGS (Liu and Nocedal 1989). Its line search asks only for the weak Wolfe conditions, which a
 * step across a kink can meet too (Lewis and Overton 2013). */
#include "offline/lbfgs.h"

#include "base/error.h"

enum { MEMORY = 12, MOST_STEPS = 2000, LEAST_STEPS = 100, MOST_TRIALS = 40 };
static const double MOST_WORK = 5e9; /* in multiplications, once the least steps are taken */

struct solver {
    const struct kernels *kernels;
    size_t dim;
    const struct total_loss *loss;
    struct sample now, trial;
    double *direction;
    double *moves[MEMORY], *changes[MEMORY]; /* of the point and of the gradient, in a ring */
    double curvatures[MEMORY];
    size_t steps;
    double work;
};

static double dot(const struct solver *solver, const double *a, const double *b) {
    return solver->kernels->dot(solver->dim, a, 0, b);
}

static void add(const struct solver *solver, const double *a, double factor, const double *b,
                double *sum) {
    solver->kernels->add(solver->dim, a, factor, b, 0, sum);
}

/* The inverse Hessian's estimate times the gradient, by the two-loop recursion. */
static void choose_direction(struct solver *solver) {
    double *direction = solver->direction, shares[MEMORY];
    const size_t kept = solver->steps < MEMORY ? solver->steps : MEMORY;
    const size_t last = (solver->steps + MEMORY - 1) % MEMORY;
    copy_vector(solver->dim, direction, solver->now.gradient);
    for (size_t back = 0; back < kept; back++) {
        const size_t i = (last + MEMORY - back) % MEMORY;
        shares[back] = dot(solver, solver->moves[i], direction) / solver->curvatures[i];
        add(solver, direction, -shares[back], solver->changes[i], direction);
    }
    /* At first, the step that would take a linear loss to 0. */
    const double scale = kept > 0 ? solver->curvatures[last] /
                                        dot(solver, solver->changes[last], solver->changes[last])
                                  : solver->now.value / dot(solver, direction, direction);
    for (size_t i = 0; i < solver->dim; i++)
        direction[i] *= scale;
    for (size_t back = kept; back-- > 0;) {
        const size_t i = (last + MEMORY - back) % MEMORY;
        const double share = dot(solver, solver->changes[i], direction) / solver->curvatures[i];
        add(solver, direction, shares[back] - share, solver->moves[i], direction);
    }
}

static void evaluate(struct solver *solver, struct sample *at) {
    solver->work += solver->loss->cost;
    solver->loss->evaluate(solver->loss->context, at->u, &at->value, at->gradient, NULL);
}

/* Returns whether it found a step, which is then the trial. */
static bool search_line(struct solver *solver) {
    const double slope = dot(solver, solver->now.gradient, solver->direction);
    double too_short = 0, too_long = INFINITY, length = 1;
    for (int trial = 0; trial < MOST_TRIALS && slope > 0; trial++) {
        add(solver, solver->now.u, -length, solver->direction, solver->trial.u);
        evaluate(solver, &solver->trial);
        if (!(solver->trial.value <= solver->now.value - 1e-4 * length * slope))
            too_long = length;
        else if (dot(solver, solver->trial.gradient, solver->direction) > 0.9 * slope)
            too_short = length;
        else
            return true;
        length = isinf(too_long) ? 2 * length : (too_short + too_long) / 2;
    }
    return false;
}

static void take_step(struct solver *solver) {
    const size_t i = solver->steps++ % MEMORY;
    const struct sample left = solver->now;
    add(solver, solver->trial.u, -1, left.u, solver->moves[i]);
    add(solver, solver->trial.gradient, -1, left.gradient, solver->changes[i]);
    solver->curvatures[i] = dot(solver, solver->moves[i], solver->changes[i]);
    solver->now = solver->trial;
    solver->trial = left;
}

static void solve(struct solver *solver, struct optimum *optimum) {
    copy_vector(solver->dim, solver->now.u, optimum->u);
    evaluate(solver, &solver->now);
    /* Classes that a plane separates have no best model; their loss only tends to 0. */
    const double as_good_as_none = 1e-9 * solver->now.value;
    for (int stalls = 0; stalls < 5 && solver->now.value > as_good_as_none &&
                         solver->steps < (solver->work < MOST_WORK ? MOST_STEPS : LEAST_STEPS);) {
        choose_direction(solver);
        if (!search_line(solver))
            break;
        stalls = solver->trial.value > solver->now.value * (1 - 1e-11) ? stalls + 1 : 0;
        take_step(solver);
    }
    copy_vector(solver->dim, optimum->u, solver->now.u);
    optimum->value = solver->now.value;
    optimum->gap = NAN;
}

bregman_status bregman_quasi_newton(const struct kernels *kernels, size_t dim,
                                    const struct total_loss *loss, struct optimum *optimum,
                                    bregman_error *error) {
    struct arena arena = {0};
    struct solver solver = {.kernels = kernels, .dim = dim, .loss = loss};
    double **vectors[] = {&solver.now.u, &solver.now.gradient, &solver.trial.u,
                          &solver.trial.gradient, &solver.direction};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = new_vector(&arena, dim);
    for (size_t i = 0; i < MEMORY; i++) {
        solver.moves[i] = new_vector(&arena, dim);
        solver.changes[i] = new_vector(&arena, dim);
    }
    const bool failed = arena.failed;
    if (!failed)
        solve(&solver, optimum);
    bregman_arena_clear(&arena);
    return failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}
