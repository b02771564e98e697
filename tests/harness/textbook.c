/* λ is the inverse of the step, δ a round's stability term, ψ the penalty at a comparator and B its
 * largest value. */
#include "textbook.h"

#include <math.h>
#include <string.h>

struct learner {
    const struct setting *setting;
    const struct geometry *k;
    bool plain;        /* projected gradient descent */
    bool unstabilised; /* that, or the same update with another map */
    double first[MAX_DIM], anchor[MAX_DIM] /* dual */, dual[MAX_DIM], total[MAX_DIM];
    double diameter, inverse_convexity, largest_penalty, scale; /* D, H, B and b */
    double squares, largest_gradient, stability;                /* S, G and Σ δ */
};

static double psi(const struct learner *learner, const double *u) {
    return divergence_to_dual(learner->k, u, learner->anchor) -
           divergence_to_dual(learner->k, learner->first, learner->anchor);
}

static double largest_penalty(const struct learner *learner) {
    const struct geometry *k = learner->k;
    if (k->map == EUCLIDEAN)
        return learner->diameter *
               (learner->diameter / 2 + distance(k->dim, learner->anchor, learner->first));
    /* R is the same at every vertex of a simplex, so the linear part of ψ picks one. */
    double vertex[MAX_DIM];
    extreme_point(k, learner->anchor, vertex);
    struct geometry line = {k->map, k->set, 1};
    for (size_t i = 0; i < k->dim && k->set.shape == BOX; i++) {
        bool low_is_further = divergence_to_dual(&line, &k->set.low, &learner->anchor[i]) >
                              divergence_to_dual(&line, &k->set.high, &learner->anchor[i]);
        vertex[i] = low_is_further ? k->set.low : k->set.high;
    }
    return psi(learner, vertex);
}

static void begin(const struct setting *setting, struct learner *learner, struct textbook *book) {
    const struct geometry *k = &setting->k;
    size_t bytes = k->dim * sizeof(double);
    *learner = (struct learner){.setting = setting, .k = k, .inverse_convexity = 1};
    learner->plain = k->map == EUCLIDEAN && setting->update != LAZY;
    learner->unstabilised = learner->plain || setting->update == ACTIVE_PLAIN;
    for (size_t i = 0; i < k->dim; i++)
        book->theta[i] = setting->start ? map_dual(k->map, setting->start[i]) : 0;
    project(k, book->theta, book->w, learner->dual);
    memcpy(learner->first, book->w, bytes);
    bool at_start = setting->update == LAZY && setting->start;
    memcpy(learner->anchor, at_start ? book->theta : learner->dual, bytes);
    if (k->set.shape == ALL)
        return;
    learner->diameter = diameter(k);
    if (k->map != EUCLIDEAN)
        learner->inverse_convexity =
            k->set.shape == BOX ? (double)k->dim * map_inverse_convexity(k->map, k->set.high)
                                : map_inverse_convexity(k->map, 1);
    learner->largest_penalty = largest_penalty(learner);
    learner->scale = isfinite(learner->largest_penalty) ? learner->largest_penalty : (double)k->dim;
}

/* λ_t, from the gradients counted so far. */
static double inverse_step(const struct learner *learner, size_t t) {
    double given = learner->setting->step, root = sqrt((double)t);
    bool euclidean = learner->k->map == EUCLIDEAN;
    switch (learner->setting->rule) {
    case CONSTANT:
        return 1 / given;
    case SQRT:
        return root / given;
    case LIPSCHITZ:
        return given * root /
               (euclidean ? learner->diameter : sqrt(learner->scale / learner->inverse_convexity));
    default:
        return euclidean ? sqrt(2 * learner->squares) / learner->diameter
                         : learner->stability / learner->scale;
    }
}

/* Returns g_t, and takes any common offset out of z where it makes no difference. */
static double measure(const struct geometry *k, double *z) {
    double size = k->map == EUCLIDEAN ? sqrt(dot(k->dim, z, z)) : largest_size(k->dim, z);
    if (k->set.shape != SIMPLEX)
        return size;
    double least = INFINITY;
    for (size_t i = 0; i < k->dim; i++)
        least = fmin(least, z[i]);
    for (size_t i = 0; i < k->dim; i++)
        z[i] -= least;
    return k->map == EUCLIDEAN ? size : largest_size(k->dim, z) / 2;
}

/* The most that ⟨z, w − x⟩ − λ D(x, w) can be for x in the set. */
static double stability(const struct learner *learner, const double *w, const double *z,
                        double lambda) {
    const struct geometry *k = learner->k;
    double theta[MAX_DIM], trial[MAX_DIM], trial_dual[MAX_DIM];
    if (lambda == 0)
        return fmax(0, dot(k->dim, z, w) - extreme_point(k, z, trial));
    for (size_t i = 0; i < k->dim; i++)
        theta[i] = learner->dual[i] - z[i] / lambda;
    project(k, theta, trial, trial_dual);
    return fmax(0, dot(k->dim, z, w) - dot(k->dim, z, trial) -
                       lambda * divergence_to_dual(k, trial, learner->dual));
}

/* Finds the dual point after round t, unless its divisor is 0. */
static bool move(const struct learner *learner, size_t t, const double *z, double lambda,
                 double *theta) {
    double divisor = learner->unstabilised ? lambda : inverse_step(learner, t + 1);
    if (divisor == 0)
        return false;
    double gamma = lambda / divisor;
    for (size_t i = 0; i < learner->k->dim; i++)
        theta[i] =
            learner->setting->update == LAZY
                ? learner->anchor[i] - learner->total[i] / divisor
                : gamma * learner->dual[i] + (1 - gamma) * learner->anchor[i] - z[i] / divisor;
    return true;
}

/* Plays round t, fills the book's next row, and returns λ_t. */
static double play_round(struct learner *learner, size_t t, const double *gradient,
                         struct textbook *book) {
    size_t dim = learner->k->dim, bytes = dim * sizeof(double);
    double z[MAX_DIM], *next = book->w + t * dim, *theta = book->theta + t * dim;
    memcpy(z, gradient, bytes);
    double size = measure(learner->k, z), lambda = inverse_step(learner, t);
    learner->squares += size * size;
    learner->largest_gradient = fmax(learner->largest_gradient, size);
    for (size_t i = 0; i < dim; i++)
        learner->total[i] += z[i];
    if (learner->plain) {
        lambda = inverse_step(learner, t);
        learner->stability += lambda > 0 ? size * size / (2 * lambda) : 0;
    } else {
        learner->stability += stability(learner, next - dim, z, lambda);
    }
    if (!move(learner, t, z, lambda, theta))
        memcpy(theta, theta - dim, bytes);
    project(learner->k, theta, next, learner->dual);
    return lambda;
}

static double worst_case_bound(const struct learner *learner, double rounds) {
    const struct setting *setting = learner->setting;
    double b = learner->largest_penalty, h = learner->inverse_convexity, d = learner->diameter;
    double g = setting->rule == LIPSCHITZ ? setting->step : learner->largest_gradient;
    bool unproven = learner->unstabilised && !learner->plain && setting->rule != CONSTANT;
    if (unproven || isinf(b) || learner->largest_gradient > g * (1 + 1e-12))
        return NAN;
    if (setting->rule == CONSTANT)
        return b / setting->step + setting->step * h * g * g * rounds / 2;
    if (setting->rule != ADAPTIVE) {
        double c = 1 / inverse_step(learner, 1);
        return (b / c + c * h * g * g) * sqrt(rounds);
    }
    if (learner->k->map == EUCLIDEAN)
        return (learner->plain ? d : b / d + 3 * d / 4) * sqrt(2 * learner->squares);
    return 2 * sqrt((b * h + pow(l1_diameter(learner->k), 2)) * learner->squares);
}

static double rounding(const struct learner *learner, const struct game *game, double bound,
                       double lambda) {
    struct set set = learner->k->set;
    double dim = (double)game->dim, reach = set.shape == SIMPLEX ? 1 : set.high, sizes = 0;
    if (set.shape == BOX)
        reach = dim * fmax(fabs(set.low), fabs(set.high));
    if (set.shape == BALL)
        reach = sqrt(dim) * set.high;
    for (size_t t = 0; t < game->rounds; t++)
        sizes += largest_size(game->dim, game->z + t * game->dim);
    return 1e-10 * (fabs(bound) + reach * sizes +
                    lambda * (1 + reach * learner->diameter + learner->scale));
}

/* D(u, w) less R(u). That term cancels in the plain penalty, even where it is infinite. */
static double divergence_less_map(const struct learner *learner, const double *u, const double *w) {
    const struct geometry *k = learner->k;
    double sum = dot(k->dim, learner->dual, w) - dot(k->dim, learner->dual, u);
    for (size_t i = 0; i < k->dim; i++)
        sum -= map_value(k->map, w[i]);
    return sum;
}

/* λ ψ(u). A comparator at an infinite divergence gives way to one a little inside the set. */
static double anchored_penalty(const struct learner *learner, const struct game *game,
                               double lambda) {
    const double *u = game->best_fixed;
    double inside[MAX_DIM] = {0}, share = isinf(psi(learner, u)) ? 1 / (double)game->rounds : 0;
    for (size_t i = 0; i < game->dim; i++)
        inside[i] = u[i] + share * (learner->first[i] - u[i]);
    return lambda * psi(learner, inside) + dot(game->dim, game->total, inside) -
           dot(game->dim, game->total, u);
}

void work_out(const struct setting *setting, const struct game *game, struct textbook *book) {
    const struct geometry *k = &setting->k;
    struct learner learner;
    begin(setting, &learner, book);
    double lambda = 0, plain_penalty = 0;
    for (size_t t = 1; t <= game->rounds; t++) {
        const double *w = book->w + (t - 1) * k->dim;
        double before = divergence_less_map(&learner, game->best_fixed, w);
        lambda = play_round(&learner, t, game->z + (t - 1) * k->dim, book);
        plain_penalty +=
            lambda * (before - divergence_less_map(&learner, game->best_fixed, w + k->dim));
    }
    if (k->set.shape == ALL) {
        book->figures = (struct figures){NAN, NAN, NAN, NAN, NAN};
        book->rounding = 0;
        return;
    }
    double bound =
        learner.stability +
        (learner.unstabilised ? plain_penalty : anchored_penalty(&learner, game, lambda));
    double regret = regret_in(k, game);
    double worst_case = worst_case_bound(&learner, (double)game->rounds);
    book->figures = (struct figures){regret, regret, bound, worst_case, 0};
    book->rounding = rounding(&learner, game, bound, lambda);
}
