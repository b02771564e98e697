/* An active-set method. On the support F, the optimum solves H_FF z + c_F = ν·1 with Σz = 1. If
 * that z has a negative weight, walk towards it until a weight reaches 0, and drop it. Otherwise
 * let in the coordinate whose slope is farthest below ν, or stop if none is.
 *
 * Elimination gives H_FF = UᵀD⁻¹U, where U is upper triangular and D is its diagonal. That is done
 * once, and mended as F changes. */
#include "base/lanes.h"
#include "offline/active_set.h"

enum { MOST_STEPS_A_COORDINATE = 10 };

static double *row_of(const struct active_set *set, size_t i) {
    return set->factor + i * set->stride;
}

static const double *given_row(const struct active_set *set, const struct quadratic_form *form,
                               size_t i) {
    if (set->update_row)
        set->update_row(set->owner, i);
    return form->matrix + i * form->stride;
}

static struct pair plus(struct pair x, double factor, struct pair y) {
    return (struct pair){x.first + factor * y.first, x.second + factor * y.second};
}

/* Exact pivots are at least 1, and rounding may not undo that. */
static double invert_pivot(double pivot) {
    return 1 / larger(pivot, 1);
}

/* Each row starts at the register that holds its diagonal, and ends with zeros. */
static void gather(struct active_set *set, const struct quadratic_form *form) {
    const size_t size = set->size, *support = set->support;
    const double scale = form->scale;
    for (size_t i = 0; i < size; i++) {
        const double *given = given_row(set, form, support[i]);
        double *row = row_of(set, i);
        store(row + (size - 1) / LANES * LANES, all_lanes(0));
        for (size_t j = i / LANES * LANES; j < size; j++)
            row[j] = scale * given[support[j]];
        row[i] += 1;
        set->sides[i] = (struct pair){1, set->linear[support[i]]};
    }
}

/* Takes the rows above from the LANES rows at `top`, which stay in registers meanwhile. */
static void catch_up(struct active_set *set, size_t top) {
    for (size_t j = top; j < set->size; j += LANES) {
        lanes rows[LANES];
        for (size_t i = 0; i < LANES; i++)
            rows[i] = load(row_of(set, top + i) + j, LANES);
        for (size_t k = 0; k < top; k++) {
            const lanes scaled = set->inverses[k] * load(row_of(set, k) + j, LANES);
            for (size_t i = 0; i < LANES; i++)
                rows[i] -= row_of(set, k)[top + i] * scaled;
        }
        for (size_t i = 0; i < LANES; i++)
            store(row_of(set, top + i) + j, rows[i]);
    }
}

static void eliminate(struct active_set *set) {
    const size_t size = set->size, stride = set->stride;
    double *factor = set->factor;
    struct pair *sides = set->sides;
    for (size_t k = 0; k < size; k++) {
        const size_t top = k / LANES * LANES, end = top + LANES < size ? top + LANES : size;
        if (k == top && k > 0)
            catch_up(set, top);
        const double *pivot_row = factor + k * stride;
        const double inverse = set->inverses[k] = invert_pivot(pivot_row[k]);
        for (size_t i = k + 1; i < end; i++)
            for (size_t j = top; j < size; j += LANES)
                add_to(factor + i * stride + j,
                       -inverse * pivot_row[i] * load(pivot_row + j, LANES));
        const struct pair side = sides[k];
        for (size_t i = k + 1; i < size; i++)
            sides[i] = plus(sides[i], -inverse * pivot_row[i], side);
    }
}

/* U gains a column. */
static void let_in(struct active_set *set, const struct quadratic_form *form, size_t newcomer) {
    const size_t size = set->size++;
    const double *given = given_row(set, form, newcomer);
    double *column = set->target, pivot = 1 + form->scale * given[newcomer];
    struct pair side = {1, set->linear[newcomer]};
    for (size_t i = 0; i < size; i++)
        column[i] = form->scale * given[set->support[i]];
    for (size_t k = 0; k < size; k++) {
        double *row = row_of(set, k);
        const double entry = column[k], share = -entry * set->inverses[k];
        for (size_t j = (k + 1) / LANES * LANES; j < size; j += LANES)
            add_to(column + j, share * load(row + j, LANES));
        row[size] = entry;
        pivot += share * entry;
        side = plus(side, share, set->sides[k]);
    }
    set->support[size] = newcomer;
    set->inverses[size] = invert_pivot(pivot);
    set->sides[size] = side;
}

/* U loses a row and a column. What that row v took from the later ones, weight · v vᵀ, is given
 * back to each in turn (Gill, Golub, Murray and Saunders 1974). */
static void drop(struct active_set *set, size_t place) {
    const size_t size = --set->size;
    double *v = set->spare, weight = set->inverses[place];
    struct pair side = set->sides[place];
    for (size_t i = 0; i <= place; i++) {
        double *row = row_of(set, i), *to = i < place ? row : v;
        for (size_t j = place; j < size; j += LANES)
            store(to + j, load(row + j + 1, LANES));
    }
    for (size_t i = place; i < size; i++) {
        const double *old = row_of(set, i + 1) + 1;
        double *row = row_of(set, i);
        const double given = weight * v[i], taken = -v[i] * set->inverses[i + 1];
        const double shrink = 1 / (1 - given * taken);
        for (size_t j = (i + 1) / LANES * LANES; j < size; j += LANES) {
            const lanes before = load(old + j, LANES), rest = load(v + j, LANES);
            store(row + j, before + given * rest);
            store(v + j, rest + taken * before);
        }
        set->sides[i] = plus(set->sides[i + 1], given, side);
        side = plus(side, taken, set->sides[i + 1]);
        set->inverses[i] = set->inverses[i + 1] * shrink;
        set->support[i] = set->support[i + 1];
        weight *= shrink;
    }
}

/* Leaves z in `target`, and returns ν. */
static double solve_on_support(struct active_set *set) {
    const size_t size = set->size, stride = set->stride;
    const double *inverses = set->inverses, *factor = set->factor;
    const struct pair *sides = set->sides;
    double *z = set->target;
    struct pair sums = {0, 1};
    for (size_t i = 0; i < size; i++)
        sums = plus(sums, sides[i].first * inverses[i], sides[i]);
    const double level = sums.second / sums.first;
    for (size_t i = size; i-- > 0;) {
        double rest = level * sides[i].first - sides[i].second;
        for (size_t j = size - 1; j > i; j--) /* the latest of z last */
            rest -= factor[i * stride + j] * z[j];
        z[i] = rest * inverses[i];
    }
    return level;
}

/* Returns the place in the support of the weight that reached 0, or its size if w has reached z. */
static size_t walk(const struct active_set *set, double *w) {
    const double *z = set->target;
    const size_t size = set->size;
    size_t blocker = size;
    double share = 1;
    for (size_t i = 0; i < size; i++) {
        const double weight = w[set->support[i]];
        if (z[i] < 0 && weight / (weight - z[i]) <= share) {
            share = weight / (weight - z[i]);
            blocker = i;
        }
    }
    for (size_t i = 0; i < size; i++) {
        double *weight = &w[set->support[i]];
        const double moved = blocker == size ? z[i] : *weight + share * (z[i] - *weight);
        *weight = i != blocker && moved > 0 ? moved : 0;
    }
    return blocker;
}

/* The coordinate outside the support that would help most at z, or `dim`. */
static size_t best_outsider(const struct active_set *set, const struct quadratic_form *form,
                            double level) {
    enum { TOGETHER = 4 };
    const size_t dim = form->dim, size = set->size;
    double *slopes = set->spare;
    EACH_REGISTER(dim, { store(slopes + i, load(set->linear + i, live) - level); });
    for (size_t first = 0; first < size; first += TOGETHER) {
        const double *rows[TOGETHER];
        double weights[TOGETHER];
        for (size_t j = 0; j < TOGETHER; j++) {
            const bool real = first + j < size;
            rows[j] = form->matrix + set->support[real ? first + j : first] * form->stride;
            weights[j] = real ? form->scale * set->target[first + j] : 0;
        }
        EACH_REGISTER(dim, {
            lanes sum = load(slopes + i, LANES);
            for (size_t j = 0; j < TOGETHER; j++)
                sum += weights[j] * load(rows[j] + i, live);
            store(slopes + i, sum);
        });
    }
    for (size_t k = 0; k < size; k++)
        slopes[set->support[k]] = INFINITY;
    const double steepest = extent_of(dim, slopes).least;
    size_t best = steepest < -1e-9 ? 0 : dim;
    while (best < dim && slopes[best] != steepest)
        best++;
    return best;
}

static void rescale(const struct active_set *set, double *w) {
    double sum = 0;
    for (size_t i = 0; i < set->size; i++)
        sum += w[set->support[i]];
    const bool usable = sum > 1e-300 && isfinite(sum);
    const double factor = 1 / (usable ? sum : (double)set->size);
    for (size_t i = 0; i < set->size; i++)
        w[set->support[i]] = usable ? w[set->support[i]] * factor : factor;
}

/* Without a guess, it has every coordinate that it may. */
static void find_support(struct active_set *set, size_t dim, double *w) {
    size_t size = 0;
    for (size_t k = 0; k < dim; k++) {
        w[k] = set->linear[k] < INFINITY && w[k] > 0 ? w[k] : 0;
        set->support[size] = k;
        size += w[k] > 0;
    }
    const bool guessed = size > 0;
    for (size_t k = 0; !guessed && k < dim; k++)
        if (set->linear[k] != INFINITY)
            set->support[size++] = k;
    set->size = size;
}

void VARIANT(bregman_active_set_method)(struct active_set *set, const struct quadratic_form *form,
                                        double *w) {
    const size_t dim = form->dim;
    find_support(set, dim, w);
    rescale(set, w);
    gather(set, form);
    eliminate(set);
    for (size_t step = 0; step < MOST_STEPS_A_COORDINATE * dim; step++) {
        const double level = solve_on_support(set);
        const size_t blocker = walk(set, w);
        if (blocker < set->size && set->size > 1) {
            drop(set, blocker);
            continue;
        }
        const size_t newcomer = set->size == dim ? dim : best_outsider(set, form, level);
        if (newcomer == dim)
            break;
        let_in(set, form, newcomer);
    }
    rescale(set, w);
}
