/* The proximal bundle method (Kiwiel 1990), for losses with kinks, such as the absolute loss.
 *
 * Tangent planes ℓ_j model the loss from below. The next point minimises
 * max_j ℓ_j(u) + ‖u − c‖²/(2·step) on K, where c is the last point that made real progress. The
 * dual of that problem chooses a mix α of the planes. It is smooth, so the accelerated method
 * solves it, and the mixed plane gives the lower bound. */
#include "base/error.h"
#include "offline/search.h"

enum { FEWEST_PLANES = 8, MOST_PLANES = 64, DUAL_EVALUATIONS = 3000 };

struct bundle {
    struct search *search;
    size_t count;
    struct sample centre, mixed; /* c, and the mixed plane; heights are at c, less the loss there */
    double *slopes[MOST_PLANES], *heights, *ages;
    double *mix, *next;
    double step;
};

/* The dual, negated: −min over u in K of Σ α_j ℓ_j(u) + ‖u − c‖²/(2·step). `next` gets that u. */
static bregman_status evaluate_dual(void *context, const double *mix, double *value,
                                    double *gradient, bregman_error *error) {
    struct bundle *bundle = context;
    struct geometry *geometry = bundle->search->geometry;
    const struct kernels *kernels = geometry->kernels;
    const size_t dim = geometry->dim;
    double *slope = bundle->mixed.gradient, *change = bundle->search->vertex;
    memset(slope, 0, dim * sizeof *slope);
    for (size_t j = 0; j < bundle->count; j++)
        if (mix[j] > 0)
            kernels->add(dim, slope, mix[j], bundle->slopes[j], 0, slope);
    kernels->add(dim, bundle->centre.u, -bundle->step, slope, 0, bundle->next);
    project(geometry, (struct point){bundle->next, bundle->next});
    kernels->add(dim, bundle->next, -1, bundle->centre.u, 0, change);
    for (size_t j = 0; j < bundle->count; j++)
        gradient[j] = -bundle->heights[j] - kernels->dot(dim, bundle->slopes[j], 0, change);
    *value = kernels->dot(bundle->count, gradient, 0, mix) -
             kernels->dot(dim, change, 0, change) / (2 * bundle->step);
    return bregman_geometry_check(geometry, error);
}

/* The plane that has gone unused for longest, or else the one used least. */
static size_t weakest_plane(const struct bundle *bundle, size_t except) {
    size_t weakest = except == 0 ? 1 : 0;
    for (size_t j = 0; j < bundle->count; j++)
        if (j != except &&
            bundle->mix[j] - bundle->ages[j] < bundle->mix[weakest] - bundle->ages[weakest])
            weakest = j;
    return weakest;
}

static void put_plane(struct bundle *bundle, size_t place, const double *slope, double height) {
    copy_vector(bundle->search->geometry->dim, bundle->slopes[place], slope);
    bundle->heights[place] = fmin(height, 0);
    bundle->ages[place] = 0;
}

/* Frees a place. If every plane is in use, their mix stands in for the two that go. */
static size_t make_room(struct bundle *bundle, double mixed_height) {
    for (size_t j = 0; j < bundle->count; j++)
        bundle->ages[j] = bundle->mix[j] > 0 ? 0 : bundle->ages[j] + 1;
    const size_t place = weakest_plane(bundle, BREGMAN_NOWHERE);
    if (bundle->mix[place] > 0) {
        const size_t keeper = weakest_plane(bundle, place);
        put_plane(bundle, keeper, bundle->mixed.gradient, mixed_height);
        for (size_t j = 0; j < bundle->count; j++)
            bundle->mix[j] = j == keeper;
    }
    return place;
}

/* Adds the sample's plane, moves c there if the loss fell by a fair share of what the model
 * promised, and lengthens or shortens the step by how well the model did. */
static void learn_from(struct bundle *bundle, const struct sample *sample, double mixed_height) {
    const struct geometry *geometry = bundle->search->geometry;
    const struct kernels *kernels = geometry->kernels;
    const size_t dim = geometry->dim;
    double *change = bundle->search->vertex;
    kernels->add(dim, sample->u, -1, bundle->centre.u, 0, change);
    const double promised = -mixed_height - kernels->dot(dim, bundle->mixed.gradient, 0, change);
    const double fall = bundle->centre.value - sample->value;
    const double height = -fall - kernels->dot(dim, sample->gradient, 0, change);
    put_plane(bundle, make_room(bundle, mixed_height), sample->gradient, height);
    if (fall > 0.1 * promised) {
        for (size_t j = 0; j < bundle->count; j++)
            bundle->heights[j] += kernels->dot(dim, bundle->slopes[j], 0, change) + fall;
        copy_vector(dim, bundle->centre.u, sample->u);
        bundle->centre.value = sample->value;
    }
    bundle->step *= fall >= promised / 2 ? 4 : -height > 5 * promised ? 0.95 : 1;
}

static bregman_status start_bundle(struct bundle *bundle, struct arena *arena,
                                   bregman_error *error) {
    struct search *search = bundle->search;
    const size_t dim = search->geometry->dim;
    bundle->centre = search->samples[1];
    bundle->mixed = (struct sample){bundle->centre.u, search->samples[2].gradient, 0};
    bundle->next = search->samples[0].u;
    for (size_t j = 0; j < bundle->count; j++)
        bundle->slopes[j] = new_vector(arena, dim);
    bundle->heights = new_vector(arena, bundle->count);
    bundle->ages = new_vector(arena, bundle->count);
    bundle->mix = new_vector(arena, bundle->count);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    copy_vector(dim, bundle->centre.u, search->best);
    TRY(bregman_take_sample(search, &bundle->centre, error));
    for (size_t j = 0; j < bundle->count; j++)
        put_plane(bundle, j, bundle->centre.gradient, 0);
    bundle->mix[0] = 1;
    const struct products to_vertex =
        search->geometry->kernels->products(dim, search->vertex, bundle->centre.gradient);
    bundle->step = to_vertex.xx / -to_vertex.xy;
    return BREGMAN_OK;
}

bregman_status bregman_cut_planes(struct search *search, double tolerance, struct arena *arena,
                                  bregman_error *error) {
    const struct kernels *kernels = search->geometry->kernels;
    const size_t dim = search->geometry->dim;
    struct bundle bundle = {.search = search, .count = FEWEST_PLANES + dim * 3 / 2};
    bundle.count = bundle.count < MOST_PLANES ? bundle.count : MOST_PLANES;
    TRY(start_bundle(&bundle, arena, error));
    struct geometry mixes;
    const struct geometry_plan plan = euclidean_simplex(bundle.count, kernels);
    TRY(bregman_geometry_init(&mixes, &plan, arena, error));
    struct search dual;
    const struct total_loss loss = {evaluate_dual, &bundle, 2 * (double)(bundle.count * dim),
                                    false};
    if (!bregman_search_init(&dual, &mixes, loss, bundle.mix, arena))
        return OUT_OF_MEMORY(error);

    struct sample *sample = &search->samples[0];
    while (!search_is_done(search, tolerance) && bundle.step > 0 && isfinite(bundle.step)) {
        const double allowance = DUAL_EVALUATIONS * (dual.loss.cost + 1000);
        const double gap = search->upper - search->lower, promised = dual.upper;
        dual.work_left = allowance;
        TRY(bregman_accelerate(&dual, 0.5, error)); /* half of the promised fall is enough */
        search->work_left -= allowance - dual.work_left;
        TRY(evaluate_dual(&bundle, bundle.mix, &dual.upper, dual.vertex, error));
        const double mixed_height = kernels->dot(bundle.count, bundle.heights, 0, bundle.mix);
        bundle.mixed.value = bundle.centre.value + mixed_height;
        bregman_take_plane(search, &bundle.mixed);
        TRY(bregman_take_sample(search, sample, error));
        if (isfinite(sample->value))
            learn_from(&bundle, sample, mixed_height);
        /* A long step can leave the dual flat to rounding, and then every round would be this one.
         */
        const bool stalled =
            search->upper - search->lower >= gap && fabs(dual.upper - promised) <= 1e-9 * promised;
        if (stalled || isinf(sample->value))
            bundle.step /= 2;
    }
    return BREGMAN_OK;
}
