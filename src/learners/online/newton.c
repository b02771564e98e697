/* Online Newton Step, for α-exp-concave losses (Hazan, Agarwal and Kale 2007). With
 * γ = ½ min(α, 1/(GD)), each gradient is scaled to y = γD z, and then
 *
 *     A = I + Σ y yᵀ        w′ = argmin over u in K of D ⟨y, u⟩ + ½ (u − w)ᵀ A (u − w)
 *
 * That A is (γD)² times the paper's, so no eigenvalue is below 1 whatever the problem's units. */
#include "learners/online/methods.h"
#include "offline/active_set.h"

enum { MOST_COORDINATES = 1000 };

struct curvature {
    double *matrix, *inverse; /* A and A⁻¹, by rows */
};

struct newton {
    double gamma, steepest; /* γ and G */
    struct curvature now, next;
    double *y, *direction, *ahead, *before;
    struct active_set solver; /* on the simplex */
    double *outer;            /* A − I, for that */
};

static bregman_status check_size(const struct method_plan *plan, bregman_error *error) {
    if (plan->engine.geometry.dim > MOST_COORDINATES)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule newton takes at most %d coordinates: use --rule descent",
                    MOST_COORDINATES);
    return BREGMAN_OK;
}

static bregman_status open_newton(struct descent *descent, const struct method_plan *plan,
                                  struct arena *arena, bregman_error *error) {
    struct newton *state = descent->state;
    const size_t dim = descent->geometry.dim;
    const double alpha = plan->constants[0], diameter = descent->geometry.diameter;
    state->steepest = plan->constants[1];
    if (alpha <= 0 || state->steepest <= 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule newton needs a positive ALPHA and G");
    if (isinf(diameter))
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule newton needs a --set of known diameter");
    state->gamma = fmin(alpha, 1 / (state->steepest * diameter)) / 2;
    double **matrices[] = {&state->now.matrix, &state->now.inverse, &state->next.matrix,
                           &state->next.inverse};
    double **vectors[] = {&state->y, &state->direction, &state->ahead, &state->before};
    for (size_t i = 0; i < 4; i++) {
        *matrices[i] = new_vector(arena, dim * dim);
        *vectors[i] = new_vector(arena, dim);
    }
    if (set_is(descent, &bregman_simplex)) {
        bregman_reserve_active_set(&state->solver, dim, arena);
        state->outer = new_vector(arena, dim * dim);
    }
    for (size_t i = 0; i < dim && !arena->failed; i++)
        state->now.matrix[i * dim + i] = state->now.inverse[i * dim + i] = 1;
    return BREGMAN_OK;
}

static void multiply(const struct geometry *geometry, const double *matrix, const double *x,
                     double *product) {
    for (size_t i = 0; i < geometry->dim; i++)
        product[i] = geometry->kernels->dot(geometry->dim, matrix + i * geometry->dim, 0, x);
}

/* Adds y yᵀ, by Sherman and Morrison's formula for the inverse. Leaves the new A⁻¹y in `direction`,
 * and returns yᵀA⁻¹y. */
static double add_curvature(struct newton *state, const struct geometry *geometry) {
    const size_t dim = geometry->dim;
    const double *y = state->y;
    double *direction = state->direction;
    multiply(geometry, state->now.inverse, y, direction);
    const double length = geometry->kernels->dot(dim, y, 0, direction), shrink = 1 / (1 + length);
    for (size_t i = 0; i < dim; i++)
        for (size_t j = 0, at = i * dim; j < dim; j++, at++) {
            state->next.matrix[at] = state->now.matrix[at] + y[i] * y[j];
            state->next.inverse[at] = state->now.inverse[at] - direction[i] * direction[j] * shrink;
        }
    for (size_t i = 0; i < dim; i++)
        direction[i] *= shrink;
    return length * shrink;
}

static void solve_on_simplex(struct descent *descent) {
    struct newton *state = descent->state;
    const struct geometry *geometry = &descent->geometry;
    const size_t dim = geometry->dim;
    double *linear = state->solver.linear;
    copy_vector(dim * dim, state->outer, state->next.matrix);
    multiply(geometry, state->next.matrix, descent->now.w, linear);
    for (size_t i = 0; i < dim; i++) {
        linear[i] = geometry->diameter * state->y[i] - linear[i];
        state->outer[i * dim + i] -= 1;
    }
    copy_vector(dim, descent->next.w, descent->now.w);
    bregman_minimize_on_simplex(geometry->kernels, &state->solver,
                                &(struct quadratic_form){dim, dim, state->outer, 1},
                                descent->next.w);
}

/* At least the greatest eigenvalue, by Gershgorin's discs. */
static double stiffness(size_t dim, const double *matrix) {
    double most = 1;
    for (size_t i = 0; i < dim; i++) {
        double sum = 0;
        for (size_t j = 0; j < dim; j++)
            sum += fabs(matrix[i * dim + j]);
        most = fmax(most, sum);
    }
    return most;
}

/* Accelerated projected gradient from descent->next, until only rounding moves it. The solver of
 * hindsight.h would have to search for the step that A gives here, and in every round. As A's
 * eigenvalues lie between 1 and L, each √L steps gain a fixed number of digits. */
static void solve_on_any_set(struct descent *descent) {
    struct newton *state = descent->state;
    struct geometry *geometry = &descent->geometry;
    const size_t dim = geometry->dim;
    const double most = stiffness(dim, state->next.matrix), diameter = geometry->diameter;
    const double noise =
        1e-15 * (diameter + largest_size(geometry->kernels->extent(dim, descent->now.w)));
    const size_t steps = (size_t)fmin(100 * sqrt(most), 1e5);
    double *u = descent->next.w, *ahead = state->ahead, *before = state->before, streak = 0;
    copy_vector(dim, ahead, u);
    for (size_t step = 0; step < steps && !geometry->failure; step++) {
        copy_vector(dim, before, u);
        geometry->kernels->add(dim, ahead, -1, descent->now.w, 0, descent->spare);
        multiply(geometry, state->next.matrix, descent->spare, u);
        for (size_t i = 0; i < dim; i++)
            u[i] = ahead[i] - (u[i] + diameter * state->y[i]) / most;
        project(geometry, descent->next);
        double uphill = 0, change = 0;
        for (size_t i = 0; i < dim; i++) {
            uphill += (ahead[i] - u[i]) / diameter * (u[i] - before[i]);
            change = fmax(change, fabs(ahead[i] - u[i]));
        }
        if (change <= noise)
            break;
        streak = uphill > 0 ? 0 : streak + 1;
        for (size_t i = 0; i < dim; i++)
            ahead[i] = u[i] + streak / (streak + 3) * (u[i] - before[i]);
    }
}

static void step(struct round *round) {
    struct descent *descent = round->descent;
    struct newton *state = descent->state;
    struct geometry *geometry = &descent->geometry;
    const size_t dim = geometry->dim;
    const double scale = state->gamma * geometry->diameter;
    if (scale * round->direction->size > 1e6) /* A would lose the 1 on its diagonal to rounding */
        refuse_round(descent,
                     "a gradient is millions of times the G of --rule newton: state a larger G");
    for (size_t i = 0; i < dim; i++)
        state->y[i] = scale * round->direction->z[i];
    count_size(&round->totals, round->direction->size);
    round->totals.stability += add_curvature(state, geometry);

    geometry->kernels->add(dim, descent->now.w, -geometry->diameter, state->direction, 0,
                           descent->next.w);
    if (!bregman_project_next(descent))
        return;
    if (set_is(descent, &bregman_simplex))
        solve_on_simplex(descent);
    else if (memcmp(descent->next.w, descent->unprojected, dim * sizeof(double)) != 0)
        solve_on_any_set(descent);
    if (geometry->failure)
        return;
    const struct curvature used = state->now;
    state->now = state->next;
    state->next = used;
}

static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    const struct newton *state = descent->state;
    const struct totals *totals = &descent->totals;
    const double dim = (double)descent->geometry.dim, diameter = descent->geometry.diameter;
    double distance = facts->comparator ? 0 : 1; /* ‖u − w_1‖²/D² */
    for (size_t i = 0; facts->comparator && i < descent->geometry.dim; i++)
        distance += pow((facts->comparator[i] - descent->first.w[i]) / diameter, 2);
    const double longest = state->gamma * state->steepest * diameter; /* of the y */
    guarantee->bound = figure((distance + totals->stability) / (2 * state->gamma));
    guarantee->worst_case_bound = figure(
        (1 + dim * log1p((double)totals->rounds * longest * longest / dim)) / (2 * state->gamma));
    /* The proof needs each loss to curve by at least γ z zᵀ. */
    if (totals->largest > state->steepest * (1 + NEGLIGIBLE))
        withhold_bounds(guarantee, "a gradient is larger than the stated G");
    else if (facts->curvature < state->gamma * totals->largest * totals->largest)
        withhold_bounds(guarantee, descent->method->too_flat);
}

static void exchange(struct descent *descent, struct archive *archive) {
    const struct newton *state = descent->state;
    const size_t dim = descent->geometry.dim;
    bregman_archive_numbers(archive, state->now.matrix, dim * dim);
    bregman_archive_numbers(archive, state->now.inverse, dim * dim);
}

const struct method bregman_newton_method = {
    .state_size = sizeof(struct newton),
    .map = &bregman_euclidean,
    .takes = TAKES_START,
    .too_flat = "the losses are not as exp-concave as the stated ALPHA",
    .check_size = check_size,
    .open = open_newton,
    .round = step,
    .certify = certify,
    .archive = exchange};
