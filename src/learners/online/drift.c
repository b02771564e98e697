/* For a best decision that moves: copies of adaptive gradient descent whose steps double, mixed by
 * fixed share. As in Ader (Zhang, Lu and Zhou 2018), all use the gradient z at the mix Σ p_k w_k.
 *
 *     λ_k = √(2S)/(2ᵏD)        w_k′ = P(w_k − z/λ_k)        k = −2, …, 7
 *
 * Moving a comparator by s raises half its squared distance by at most Ds. So for every k, and
 * every sequence in the set whose path is at most L long,
 *
 *     regret ≤ M_k + Σ δ_k + λ_k D (D/2 + L)
 *
 * where M_k is what the mix has lost beyond copy k, and δ_k is that copy's stability term. */
#include "learners/online/drift.h"

#include "core/fast_paths.h"
#include "learners/online/fixed_share.h"
#include "learners/online/methods.h"

enum { COPIES = 10, ROOM = 16 }; /* N, and N padded */
enum { OPENING = 4 };            /* rounds in which no copy is favoured */
static const double SHORTEST_STEP = 0.25;

struct drift {
    double path;           /* L */
    double *points, *next; /* each has a padded row for each w_k */
    struct hedge hedge;
    double shares[ROOM];   /* p */
    double prior[COPIES];  /* π: even up to the engine's step, and then falling as 16⁻ᵏ */
    double excess[COPIES]; /* M_k + Σ δ_k */
};

static double *row_of(const struct descent *descent, double *points, size_t copy) {
    return points + copy * padded(descent->geometry.dim);
}

/* The copy's step, in units of the engine's. */
static double boldness(size_t copy) {
    return SHORTEST_STEP * (double)(1U << copy);
}

static bregman_status open_drift(struct descent *descent, const struct method_plan *plan,
                                 struct arena *arena, bregman_error *error) {
    struct drift *state = descent->state;
    const size_t dim = descent->geometry.dim;
    if (isinf(descent->geometry.diameter))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule drift needs a bounded --set, with a known diameter");
    state->path = plan->constants[0];
    if (state->path < 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "--rule drift:L needs an L that is not negative");
    state->points = new_vector(arena, COPIES * padded(dim));
    state->next = new_vector(arena, COPIES * padded(dim));
    double total = 0;
    for (size_t k = 0; k < COPIES; k++)
        total += state->prior[k] = pow(larger(1, boldness(k)), -4);
    for (size_t k = 0; k < COPIES && !arena->failed; k++) {
        state->prior[k] /= total;
        copy_vector(dim, row_of(descent, state->points, k), descent->now.w);
        state->shares[k] = 1.0 / COPIES;
    }
    return BREGMAN_OK;
}

/* Projects w, or returns the factor that will. */
static double project_copy(struct descent *descent, double *w, struct stride stride) {
    struct geometry *geometry = &descent->geometry;
    if (set_is(descent, &bregman_ball) && is_moderate(stride.squares))
        return geometry->radius / larger(sqrt(stride.squares), geometry->radius);
    if (isfinite(stride.squares) || is_finite_vector(descent, w))
        geometry->project(geometry, (struct point){w, w}, stride.most);
    return 1;
}

/* Bold copies often land on one point. Were rounding to part them, fixed share would at first give
 * all their weight to one, so leads that differ by less than `noise` count as equal. */
static void reweigh(struct drift *state, const struct round *round, const double *leads,
                    double noise) {
    const struct kernels *kernels = round->descent->geometry.kernels;
    double best = -INFINITY, losses[ROOM] = {0}, gains[ROOM] = {0}, spare[ROOM] = {0};
    for (size_t k = 0; k < COPIES; k++)
        best = larger(leads[k], best);
    for (size_t k = 0; k < COPIES; k++)
        losses[k] = best - leads[k] <= noise ? 0 : best - leads[k];
    gains_over(kernels, COPIES, state->shares, losses, 0, gains);
    for (size_t k = 0; k < COPIES; k++)
        spare[k] = log(state->shares[k]);
    /* The opening is the textbook's fixed share. Kept up, it would feed bold copies and chase the
     * lucky ones, and a steady problem pays for both. So the mix then starts again from π, shares
     * 1/(Nt + 1) by π, and has the temperature Δ in place of Δ/ln N. */
    const size_t t = round->totals.rounds;
    const bool opening = t <= OPENING;
    ADAHEDGE(kernels)->tilt(&state->hedge, kernels, COPIES, spare, state->shares, gains,
                            opening ? log(COPIES) : 1);
    const double kept = (double)(opening ? t : t == OPENING + 1 ? 0 : COPIES * t);
    for (size_t k = 0; k < COPIES; k++)
        state->shares[k] =
            (kept * state->shares[k] + (opening ? 1.0 / COPIES : state->prior[k])) / (kept + 1);
}

static void step(struct round *round) {
    struct descent *descent = round->descent;
    struct geometry *geometry = &descent->geometry;
    const struct drift_kernels *kernels = CHOOSE_VARIANT(geometry->kernels, bregman_drift_kernels);
    const size_t dim = geometry->dim;
    struct drift state = *(struct drift *)descent->state; /* a failure must change nothing */
    struct gradient z = *round->direction;
    count_size(&round->totals, z.size);
    double lambda = sqrt(2) * (root_of_squares(&round->totals) / geometry->diameter), unit = 1;
    if (round->totals.largest == 0) {
        reweigh(descent->state, round, (const double[COPIES]){0}, 0); /* the opening may end here */
        bregman_copy_point(geometry, descent->next, descent->now);
        return;
    }
    if (!is_moderate(lambda)) { /* 1/λ may be out of range, though z/λ is not */
        unit = round->totals.largest;
        for (size_t i = 0; i < dim; i++)
            descent->spare[i] = (z.z[i] - z.offset) / unit;
        z = (struct gradient){descent->spare, 0, z.size / unit};
        lambda = sqrt(2) * (root_of_squares(&round->totals) / unit / geometry->diameter);
    }

    double leads[COPIES], shrinks[COPIES], mean_boldness = 0, total = 0;
    struct stride strides[COPIES];
    for (size_t k = 0; k < COPIES; k++)
        strides[k] =
            kernels->step(dim, &z, boldness(k) * (1 / lambda), descent->now.w,
                          row_of(descent, state.points, k), row_of(descent, state.next, k));
    for (size_t k = 0; k < COPIES && !geometry->failure; k++) {
        leads[k] = unit * strides[k].lead;
        shrinks[k] = project_copy(descent, row_of(descent, state.next, k), strides[k]);
    }
    if (geometry->failure)
        return;
    reweigh(&state, round, leads, NEGLIGIBLE * unit * z.size * geometry->diameter);

    memset(descent->next.w, 0, padded(dim) * sizeof(double));
    for (size_t k = 0; k < COPIES; k++) {
        const struct pair move =
            kernels->land(dim, &z, row_of(descent, state.points, k), shrinks[k], state.shares[k],
                          row_of(descent, state.next, k), descent->next.w);
        const double pull = lambda / boldness(k) * move.second / 2; /* without it, δ is a bound */
        total += state.excess[k] += leads[k] + unit * (move.first - (isfinite(pull) ? pull : 0));
        mean_boldness += state.shares[k] * boldness(k);
    }
    if (!isfinite(total + state.hedge.lambda + lambda)) {
        refuse_round(descent, "the losses overflow: scale them down");
        return;
    }
    if (set_is(descent, &bregman_box)) /* the shares' sum may be a last digit over 1 */
        project(geometry, descent->next);
    round->totals.inverse_step = unit * lambda / mean_boldness;
    double *const played = state.points;
    state.points = state.next;
    state.next = played;
    *(struct drift *)descent->state = state;
}

bool bregman_path_bound(const struct descent *descent, size_t copy, struct path_bound *bound) {
    if (descent->method != &bregman_drift_method || copy >= COPIES)
        return false;
    const struct drift *state = descent->state;
    bound->per_length = sqrt(2) * root_of_squares(&descent->totals) / boldness(copy);
    bound->base = state->excess[copy] + bound->per_length * descent->geometry.diameter / 2;
    return true;
}

/* The closed form has Σ δ_k ≤ 2ᵏD √(2S)/2, Δ ≤ D √((ln N + 4) S)/2, and
 * M_k ≤ Δ (1 + ln(11T/π_k) + ln(5/π_k) + (ln T)/N): the first logarithm is of the least that p_k
 * can be, the second is for the opening and the new start, and the third for later sharing. */
static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    const struct drift *state = descent->state;
    const double path = facts->given ? 0 : state->path;
    const double radius = descent->geometry.diameter / 2;
    const double sharing = 1 + log(55) + (1 + 1.0 / COPIES) * log((double)descent->totals.rounds);
    double least = INFINITY, closed = INFINITY;
    struct path_bound line;
    for (size_t k = 0; bregman_path_bound(descent, k, &line); k++) {
        const double mixing = (sharing - 2 * log(state->prior[k])) * sqrt(log(COPIES) / 2 + 2);
        least = fmin(least, line.base + line.per_length * path);
        closed = fmin(closed, (radius + path) / boldness(k) + radius * (boldness(k) + mixing));
    }
    if (path > 0) {
        guarantee->against = "the best sequence of decisions whose path has the stated length";
        set_all_figures(guarantee, missing_figure("finding that sequence would take every row"));
    }
    guarantee->bound = figure(least);
    guarantee->worst_case_bound = figure(sqrt(2) * root_of_squares(&descent->totals) * closed);
}

static void exchange(struct descent *descent, struct archive *archive) {
    struct drift *state = descent->state;
    for (size_t k = 0; k < COPIES; k++)
        bregman_archive_numbers(archive, row_of(descent, state->points, k), descent->geometry.dim);
    bregman_hedge_archive(&state->hedge, archive);
    bregman_archive_numbers(archive, state->shares, COPIES);
    bregman_archive_numbers(archive, state->excess, COPIES);
}

const struct method bregman_drift_method = {.state_size = sizeof(struct drift),
                                            .map = &bregman_euclidean,
                                            .takes = TAKES_START,
                                            .open = open_drift,
                                            .round = step,
                                            .certify = certify,
                                            .archive = exchange};
