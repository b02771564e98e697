/* An active-set method. On the support F, the optimum solves H_FF z + c_F = ν·1 with Σz = 1. If
 * that z has a negative weight, walk towards it until a weight reaches 0, and drop it. Otherwise
 * let in the coordinate whose slope is farthest below ν, or stop if none is.
 *
 * Each drop costs a factorisation, so at first all negative weights are dropped at once. Any that
 * should have stayed come back cheaply. */
#include "core/quadratic.h"

enum { MOST_STEPS_A_COORDINATE = 10 };

bool bregman_quadratic_reserve(struct quadratic *problem, size_t dim, struct arena *arena) {
    if (dim <= problem->room)
        return true;
    const size_t room = dim > problem->room * 3 / 2 ? dim : problem->room * 3 / 2;
    struct quadratic grown = {.room = room};
    grown.matrix = bregman_allocate(arena, room, room * sizeof(double));
    grown.factor = bregman_allocate(arena, room, room * sizeof(double));
    grown.linear = new_vector(arena, room);
    grown.ones = new_vector(arena, room);
    grown.target = new_vector(arena, room);
    grown.support = bregman_allocate(arena, room, sizeof(size_t));
    if (!arena->failed)
        *problem = grown;
    return !arena->failed;
}

/* Too short to be worth a kernel's call. Four sums need not wait for one another. */
static inline double short_dot(size_t count, const double *x, const double *y) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t j = 0; j < 4; j++)
            sums[j] += x[i + j] * y[i + j];
    double sum = (sums[0] + sums[2]) + (sums[1] + sums[3]);
    for (; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

/* Cholesky's H_FF = LLᵀ, with L⁻¹1 and L⁻¹c on the way; the diagonal is kept inverted. Rows before
 * `from` are those of an earlier call. Exact pivots are at least 1, and rounding may not undo that.
 */
static void factorise(struct quadratic *problem, size_t dim, size_t from, size_t size) {
    double *ones = problem->ones, *target = problem->target;
    for (size_t i = 0; i < size; i++) {
        const double *given = problem->matrix + problem->support[i] * dim;
        double *row = problem->factor + i * dim;
        if (i >= from) {
            for (size_t j = 0; j < i; j++) {
                const double *other = problem->factor + j * dim;
                row[j] = (given[problem->support[j]] - short_dot(j, row, other)) * other[j];
            }
            const double pivot = given[problem->support[i]] - short_dot(i, row, row);
            row[i] = 1 / sqrt(pivot > 1 ? pivot : 1);
        }
        ones[i] = (1 - short_dot(i, row, ones)) * row[i];
        target[i] = (problem->linear[problem->support[i]] - short_dot(i, row, target)) * row[i];
    }
}

/* Leaves z in `target`, and returns ν. */
static double solve_on_support(struct quadratic *problem, size_t dim, size_t from, size_t size) {
    double *ones = problem->ones, *z = problem->target;
    factorise(problem, dim, from, size);
    const double level = (1 + short_dot(size, ones, z)) / short_dot(size, ones, ones);
    for (size_t i = 0; i < size; i++)
        z[i] = level * ones[i] - z[i];
    for (size_t i = size; i-- > 0;) {
        const double *row = problem->factor + i * dim;
        z[i] *= row[i];
        for (size_t j = 0; j < i; j++)
            z[j] -= row[j] * z[i];
    }
    return level;
}

/* Returns the first place in the support that has changed, or the old size if none has. */
static size_t drop_negatives(struct quadratic *problem, size_t *size, double *w) {
    size_t first = *size, kept = 0;
    for (size_t i = 0; i < *size; i++)
        if (problem->target[i] < 0) {
            w[problem->support[i]] = 0;
            first = kept < first ? kept : first;
        } else {
            problem->support[kept++] = problem->support[i];
        }
    *size = kept;
    return first;
}

/* Returns the place in the support of the weight that reached 0, or `size` if w has reached z. */
static size_t walk(const struct quadratic *problem, size_t size, double *w) {
    const double *z = problem->target;
    size_t blocker = size;
    double share = 1;
    for (size_t i = 0; i < size; i++) {
        const double weight = w[problem->support[i]];
        if (z[i] < 0 && weight / (weight - z[i]) <= share) {
            share = weight / (weight - z[i]);
            blocker = i;
        }
    }
    for (size_t i = 0; i < size; i++) {
        double *weight = &w[problem->support[i]];
        const double moved = blocker == size ? z[i] : *weight + share * (z[i] - *weight);
        *weight = i != blocker && moved > 0 ? moved : 0;
    }
    return blocker;
}

/* The coordinate outside the support that would help most, or `dim`. */
static size_t best_outsider(const struct quadratic *problem, size_t dim, size_t size,
                            const double *w, double level) {
    double *slopes = problem->ones, steepest = -1e-9;
    for (size_t k = 0; k < dim; k++)
        slopes[k] = problem->linear[k] - level;
    for (size_t i = 0; i < size; i++) {
        const size_t member = problem->support[i];
        for (size_t k = 0; k < dim; k++)
            slopes[k] += w[member] * problem->matrix[member * dim + k];
        slopes[member] = INFINITY;
    }
    size_t best = dim;
    for (size_t k = 0; k < dim; k++)
        if (slopes[k] < steepest) {
            steepest = slopes[k];
            best = k;
        }
    return best;
}

static void rescale(size_t dim, double *w) {
    double sum = 0;
    for (size_t k = 0; k < dim; k++)
        sum += w[k];
    const bool usable = sum > 1e-300 && isfinite(sum);
    const double factor = 1 / (usable ? sum : (double)dim);
    for (size_t k = 0; k < dim; k++)
        w[k] = usable ? w[k] * factor : factor;
}

void bregman_minimize_quadratic(struct quadratic *problem, size_t dim, double *w) {
    size_t *support = problem->support, size = 0, factorised = 0;
    rescale(dim, w);
    for (size_t k = 0; k < dim; k++)
        if (w[k] > 0)
            support[size++] = k;
    double level = 0;
    for (size_t before = 0; size != before;) {
        before = size;
        level = solve_on_support(problem, dim, factorised, size);
        factorised = drop_negatives(problem, &size, w);
    }
    for (size_t step = 0; step < MOST_STEPS_A_COORDINATE * dim && size > 0; step++) {
        factorised = walk(problem, size, w);
        if (factorised < size) {
            memmove(support + factorised, support + factorised + 1,
                    (--size - factorised) * sizeof *support);
        } else {
            const size_t newcomer = size == dim ? dim : best_outsider(problem, dim, size, w, level);
            if (newcomer == dim)
                break;
            support[size++] = newcomer;
        }
        level = solve_on_support(problem, dim, factorised, size);
    }
    rescale(dim, w);
}
