/* Lazy adaptive descent with one Frank-Wolfe move in place of the projection, so that a round needs
 * one call of the linear oracle (after Hazan and Kale 2012). With Z = Σ z, λ = √(2S)/D and
 * F(w) = ⟨Z, w⟩ + λ‖w − w_1‖²/2, it moves to the least F on the line towards
 *
 *     v = argmin ⟨∇F(w), v⟩,   whose gap is   γ = ⟨∇F(w), w − v⟩
 *
 * F(u) ≥ F(w) − γ for every u in the set, which bounds the regret against u by
 *
 *     Σ ⟨z_t, w_t⟩ − F(w) + γ + λ‖u − w_1‖²/2 */
#include "base/generator.h"
#include "core/audit.h"
#include "learners/online/methods.h"
#include "offline/hindsight.h"

struct frank_wolfe {
    double *towards; /* v − w */
};

/* Leaves in `middle` the point halfway between the set's two ends along z. They are also a test of
 * the oracle, which the rounds alone might never put to one that maximises. Returns whether the
 * start lies beyond either. */
static bool span_set(struct descent *descent, double *z, double *middle) {
    struct geometry *geometry = &descent->geometry;
    double *other = ((struct frank_wolfe *)descent->state)->towards;
    geometry->linear_oracle(geometry, z, descent->first.w, middle);
    bool beyond = bregman_lies_beyond(geometry, z, descent->first.w, middle);
    for (size_t i = 0; i < geometry->dim; i++)
        z[i] = -z[i];
    geometry->linear_oracle(geometry, z, descent->first.w, other);
    beyond |= bregman_lies_beyond(geometry, z, descent->first.w, other);
    bregman_audit_vertex(geometry, z, other, middle, middle);
    for (size_t i = 0; i < geometry->dim; i++)
        middle[i] = middle[i] / 2 + other[i] / 2;
    return beyond;
}

/* Without a projection. The default is the middle along (1, …, 1): on a symmetric set, the centre.
 */
static bregman_status find_start(struct descent *descent, bool given, bregman_error *error) {
    struct geometry *geometry = &descent->geometry;
    struct generator generator = bregman_seed_generator(0, 0);
    double *z = descent->spare, *middle = descent->next.w;
    for (size_t i = 0; i < geometry->dim; i++)
        z[i] = 2 * random_uniform(&generator) - 1;
    bool outside = span_set(descent, z, middle);
    for (size_t i = 0; i < geometry->dim; i++)
        z[i] = 1;
    outside |= span_set(descent, z, middle);
    TRY(bregman_geometry_check(geometry, error));
    if (!given) {
        copy_vector(geometry->dim, descent->first.w, middle);
        copy_vector(geometry->dim, descent->now.w, middle);
        return BREGMAN_OK;
    }
    if (!outside)
        TRY(bregman_lies_outside(geometry, descent->first.w, middle, &outside, error));
    return outside ? FAIL(error, BREGMAN_BAD_OPTION,
                          "--start lies outside the set, which has no projection to bring it in: "
                          "give a point of the set, or none")
                   : BREGMAN_OK;
}

static bregman_status open_moves(struct descent *descent, const struct method_plan *plan,
                                 struct arena *arena, bregman_error *error) {
    struct frank_wolfe *state = descent->state;
    struct geometry *geometry = &descent->geometry;
    state->towards = new_vector(arena, geometry->dim);
    if (!geometry->linear_oracle || isinf(geometry->diameter))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule frank-wolfe needs a bounded --set. One of your own needs both extreme "
                    "(minimize_linear) and its diameter, or any larger number");
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    return geometry->project ? BREGMAN_OK : find_start(descent, plan->engine.start, error);
}

static double inverse_step(const struct descent *descent, const struct totals *totals) {
    return sqrt(2) * (root_of_squares(totals) / descent->geometry.diameter);
}

/* Returns γ. descent->spare holds Z at first. */
static double find_move(struct descent *descent, double lambda) {
    struct geometry *geometry = &descent->geometry;
    const struct kernels *kernels = geometry->kernels;
    const size_t dim = geometry->dim;
    const double *w = descent->now.w;
    double *slope = descent->spare, *towards = ((struct frank_wolfe *)descent->state)->towards;
    kernels->add(dim, w, -1, descent->first.w, 0, towards);
    kernels->add(dim, slope, lambda, towards, 0, slope);
    if (!is_finite_vector(descent, slope))
        return 0;
    const double size = largest_size(kernels->extent(dim, slope));
    if (size == 0)
        return 0;
    for (size_t i = 0; i < dim; i++) /* so that products with it stay in range */
        slope[i] /= size;
    geometry->linear_oracle(geometry, slope, w, towards);
    if (is_own_set(geometry))
        bregman_audit_vertex(geometry, slope, towards, descent->first.w, w);
    kernels->add(dim, towards, -1, w, 0, towards);
    return size * larger(-kernels->dot(dim, slope, 0, towards), 0);
}

static void step(struct round *round) {
    struct descent *descent = round->descent;
    const struct kernels *kernels = descent->geometry.kernels;
    const size_t dim = descent->geometry.dim;
    const double *towards = ((struct frank_wolfe *)descent->state)->towards;
    count_size(&round->totals, round->direction->size);
    const double lambda = round->totals.inverse_step = inverse_step(descent, &round->totals);
    kernels->add(dim, descent->sums.gradients, 1, round->direction->z, round->direction->offset,
                 descent->spare);
    const double gap = find_move(descent, lambda);
    const double length = bregman_norm(dim, towards, kernels->extent(dim, towards));
    if (gap > 0)
        kernels->add(dim, descent->now.w, smaller(gap / length / (lambda * length), 1), towards, 0,
                     descent->next.w);
    else
        copy_vector(dim, descent->next.w, descent->now.w);
    if (set_is(descent, &bregman_box)) /* w + (v − w) may be a last digit past v */
        project(&descent->geometry, descent->next);
}

static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    const double lambda = inverse_step(descent, &descent->totals), *w = descent->now.w;
    copy_vector(descent->geometry.dim, descent->spare, descent->sums.gradients);
    const double gap = find_move(descent, lambda);
    if (!facts->given)
        bregman_find_best_linear(descent, descent->spare);
    const double *u = facts->given ? facts->comparator : descent->spare;
    const double farther =
        bregman_distance_from_start(descent, u) - bregman_distance_from_start(descent, w);
    guarantee->bound = figure(bregman_linear_regret(descent, w) + gap + lambda * farther);
    guarantee->worst_case_bound = missing_figure("no closed form is proved for this rule");
}

/* The start may have come from an oracle that would not give it again. */
static void exchange(struct descent *descent, struct archive *archive) {
    bregman_archive_numbers(archive, descent->first.w, descent->geometry.dim);
}

const struct method bregman_frank_wolfe_method = {.state_size = sizeof(struct frank_wolfe),
                                                  .map = &bregman_euclidean,
                                                  .takes = TAKES_START,
                                                  .open = open_moves,
                                                  .round = step,
                                                  .certify = certify,
                                                  .archive = exchange};
