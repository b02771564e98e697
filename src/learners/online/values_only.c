/* Gradients from the values of the loss alone, at one point a round (Flaxman, Kalai and McMahan
 * 2005) or at two (Agarwal, Dekel and Xiao 2010). With s uniform on the unit sphere,
 *
 *     (d/ρ) f(w + ρs) s        and        (d/(2ρ)) (f(w + ρs) − f(w − ρs)) s
 *
 * both have as their mean the gradient of f smoothed over a ball of radius ρ. An inner engine
 * descends on them, in a set that is shrunk so that the probes stay in K. */
#include "base/generator.h"
#include "learners/online/methods.h"

struct explorer {
    struct descent inner;
    struct generator generator;
    double *direction, *estimate;
    double radius, shrinkage;      /* ρ, and ρ/r for K's inner radius r */
    double steepest, largest_loss; /* G and C, or 0 if not stated */
    double largest_seen;           /* of the |f| */
};

/* The decision is the mean of the probes. */
static void draw_probes(struct descent *descent, double *decision) {
    struct explorer *state = descent->state;
    struct geometry *geometry = &descent->geometry;
    const size_t dim = geometry->dim, probes = descent->method->probes;
    double *s = state->direction, squares = 0;
    while (squares == 0) {
        for (size_t i = 0; i < dim; i++)
            s[i] = bregman_random_normal(&state->generator);
        squares = geometry->kernels->dot(dim, s, 0, s);
    }
    for (size_t i = 0; i < dim; i++)
        s[i] /= sqrt(squares);
    for (size_t k = 0; k < probes; k++) {
        double *probe = descent->probes[k];
        geometry->kernels->add(dim, state->inner.now.w, k ? -state->radius : state->radius, s, 0,
                               probe);
        project(geometry, (struct point){probe, probe}); /* against rounding */
    }
    copy_vector(dim, decision, probes == 1 ? descent->probes[0] : state->inner.now.w);
}

/* Turns K into the inner engine's set, and returns r. */
static double shrink_set(const struct descent *descent, double shrinkage, struct set *set,
                         struct arena *arena) {
    const struct geometry *geometry = &descent->geometry;
    if (!set_is(descent, &bregman_box)) {
        set->numbers[0] *= 1 - shrinkage;
        return geometry->radius /
               (set_is(descent, &bregman_l1_ball) ? sqrt((double)geometry->dim) : 1);
    }
    const size_t ranges = set->ends ? geometry->dim : 1;
    double *ends = set->ends ? new_vector(arena, 2 * ranges) : set->numbers, least = INFINITY;
    for (size_t i = 0; ends && i < ranges; i++) {
        const double half = (high_end(geometry, i) - low_end(geometry, i)) / 2;
        ends[2 * i] = low_end(geometry, i) + shrinkage * half;
        ends[2 * i + 1] = high_end(geometry, i) - shrinkage * half;
        least = fmin(least, half);
    }
    set->ends = set->ends ? ends : NULL;
    return least;
}

static bregman_status open_explorer(struct descent *descent, const struct method_plan *plan,
                                    struct arena *arena, bregman_error *error) {
    struct explorer *state = descent->state;
    const size_t dim = descent->geometry.dim, probes = descent->method->probes;
    const char *name = probes == 1 ? "one-point" : "two-point";
    const double *numbers = plan->constants, horizon = numbers[0];
    if (!set_is(descent, &bregman_ball) && !set_is(descent, &bregman_l1_ball) &&
        (!set_is(descent, &bregman_box) || is_unbounded(&descent->geometry)))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule %s needs --set ball:R, l1:R or box:LO,HI with finite ends", name);
    if (horizon < 1 || horizon > 1e15 || numbers[1] < 0 || numbers[2] < 0)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule %s needs a number of rounds T from 1 to 1e15, and no negative constant",
                    name);
    state->steepest = numbers[1];
    state->largest_loss = numbers[2];
    state->shrinkage = 1 / (2 * (probes == 1 ? sqrt(sqrt(horizon)) : sqrt(horizon)));
    struct descent_plan inner = plan->engine;
    state->radius =
        state->shrinkage * shrink_set(descent, state->shrinkage, &inner.geometry.set, arena);
    TRY(bregman_descent_init(&state->inner, &inner, arena, error));
    state->generator = bregman_seed_generator(plan->seed, 0);
    state->direction = new_vector(arena, dim);
    state->estimate = new_vector(arena, dim);
    for (size_t k = 0; k < probes; k++)
        descent->probes[k] = new_vector(arena, dim);
    if (!arena->failed)
        draw_probes(descent, descent->now.w);
    return BREGMAN_OK;
}

/* Where no gradient is given, two values still show that it is at least this long. */
static double least_slope(const struct descent *descent) {
    const struct explorer *state = descent->state;
    const double *values = descent->values, blur = 1e-6 * (fabs(values[0]) + fabs(values[1]));
    const double rise = descent->method->probes == 1 ? 0 : fabs(values[0] - values[1]) - blur;
    return fmax(rise, 0) / (2 * state->radius);
}

static void step(struct round *round) {
    struct descent *descent = round->descent;
    struct explorer *state = descent->state;
    const size_t dim = descent->geometry.dim;
    const double *values = descent->values;
    const double rise = descent->method->probes == 1 ? values[0] : (values[0] - values[1]) / 2;
    const double slope = (double)dim * (rise / state->radius);
    for (size_t i = 0; i < dim; i++)
        state->estimate[i] = slope * state->direction[i];
    if (bregman_descend(&state->inner, 1, state->estimate, NULL, NULL) != BREGMAN_OK) {
        refuse_round(descent, STEP_OVERFLOWS);
        return;
    }
    count_size(&round->totals, round->direction->size > 0 ? round->direction->size
                                                          : least_slope(descent)); /* to test G */
    round->totals.inverse_step = state->inner.totals.inverse_step;
    state->largest_seen = fmax(state->largest_seen, fabs(values[0]));
    draw_probes(descent, descent->next.w);
}

/* D Ĝ √(2T) for the inner engine, and (2 + D/(2r)) G ρ T for smoothing and shrinking. */
static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    const struct explorer *state = descent->state;
    const bool single = descent->method->probes == 1;
    const double rounds = (double)descent->totals.rounds, diameter = descent->geometry.diameter;
    const double longest = (double)descent->geometry.dim *
                           (single ? state->largest_loss / state->radius : state->steepest);
    const double blur = 2 * state->radius + diameter * state->shrinkage / 2;
    /* Two probes lie either side of the decision, and a curved loss is steeper at one of them. */
    const double steepest_seen =
        hypot(descent->totals.largest, single ? 0 : fmax(facts->curvature, 0) * state->radius);
    guarantee->bound = missing_figure("only the mean over the rule's draws has a bound");
    guarantee->worst_case_bound =
        figure(diameter * longest * sqrt(2 * rounds) + blur * state->steepest * rounds);
    if (state->steepest == 0 || longest == 0)
        guarantee->worst_case_bound =
            missing_figure(single ? "the closed form needs G and C" : "the closed form needs G");
    else if (steepest_seen > state->steepest * (1 + NEGLIGIBLE))
        guarantee->worst_case_bound = missing_figure("a gradient is larger than the stated G");
    else if (single && state->largest_seen > state->largest_loss * (1 + NEGLIGIBLE))
        guarantee->worst_case_bound = missing_figure("a loss is larger than the stated C");
}

static void exchange(struct descent *descent, struct archive *archive) {
    struct explorer *state = descent->state;
    bregman_descent_archive(&state->inner, archive);
    bregman_archive_generator(archive, &state->generator);
    bregman_archive_numbers(archive, state->direction, descent->geometry.dim);
    for (size_t k = 0; k < descent->method->probes; k++)
        bregman_archive_numbers(archive, descent->probes[k], descent->geometry.dim);
    archive_number(archive, &state->largest_seen);
}

#define EXPLORER(count)                                                                            \
    {                                                                                              \
        .state_size = sizeof(struct explorer), .map = &bregman_euclidean, .takes = TAKES_START,    \
        .probes = (count), .open = open_explorer, .round = step, .certify = certify,               \
        .archive = exchange                                                                        \
    }

const struct method bregman_one_point_method = EXPLORER(1), bregman_two_point_method = EXPLORER(2);
