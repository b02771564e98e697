/* Coin betting on all of space: FreeGrad with clipped gradients (Mhammedi and Koolen 2020). It has
 * no step to tune. With y_t the gradient cut to the greatest length h before it, Y = Σ y, n = ‖Y‖
 * and V = 1 + Σ ‖y‖², all in units of the first gradient's length, it plays
 *
 *     w = v − Y (2V + hn)/(2 (V + hn)² √V) · exp(n²/(2V + 2hn))
 *
 * On a box with an infinite end it plays the nearest point to that bet. A coordinate of z that
 * would push the bet further outside counts as 0, which can only raise the regret that the bound
 * covers. */
#include "learners/online/methods.h"

struct bets {
    double unit, longest, variance; /* h_1, h and V */
    double clipped;                 /* Σ ⟨z − y, w − v⟩ */
};

struct coin {
    struct bets bets;
    double *total;         /* Y */
    double *bet, *counted; /* on a box: the bet, and what counts of z */
};

static bregman_status open_coin(struct descent *descent, const struct method_plan *plan,
                                struct arena *arena, bregman_error *error) {
    (void)plan;
    struct coin *state = descent->state;
    state->bets.variance = 1;
    state->total = new_vector(arena, descent->geometry.dim);
    state->bet = new_vector(arena, descent->geometry.dim);
    state->counted = new_vector(arena, descent->geometry.dim);
    return is_unbounded(&descent->geometry)
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_BAD_OPTION,
                      "--rule coin needs --set all, or a box with an infinite end");
}

static double length_of(const struct geometry *geometry, const double *x) {
    return bregman_norm(geometry->dim, x, geometry->kernels->extent(geometry->dim, x));
}

static double stake(const struct bets *bets, double n) {
    const double v = bets->variance, room = v + bets->longest * n;
    return n > 0 ? exp(n * n / (2 * room) + log((v / room + 1) / (2 * room * sqrt(v)))) : 0;
}

static struct gradient count_on_box(struct descent *descent, const double *z) {
    struct coin *state = descent->state;
    const struct geometry *geometry = &descent->geometry;
    geometry->kernels->add(geometry->dim, descent->first.w,
                           -stake(&state->bets, length_of(geometry, state->total)), state->total, 0,
                           state->bet);
    for (size_t i = 0; i < geometry->dim; i++) {
        const bool outward =
            z[i] > 0 ? state->bet[i] < low_end(geometry, i) : state->bet[i] > high_end(geometry, i);
        state->counted[i] = outward ? 0 : z[i];
    }
    return (struct gradient){state->counted, 0, length_of(geometry, state->counted)};
}

static void bet(struct round *round) {
    struct descent *descent = round->descent;
    struct coin *state = descent->state;
    const struct geometry *geometry = &descent->geometry;
    const double *start = descent->first.w;
    double *total = descent->spare;
    const bool boxed = set_is(descent, &bregman_box);
    const struct gradient gradient =
        boxed ? count_on_box(descent, round->direction->z) : *round->direction;
    const double *last_bet = boxed ? state->bet : descent->now.w;
    if (gradient.size == 0) {
        copy_vector(geometry->dim, descent->next.w, descent->now.w);
        bregman_project_next(descent);
        return;
    }
    struct bets bets = state->bets;
    bets.unit = bets.unit > 0 ? bets.unit : gradient.size;
    const double size = gradient.size / bets.unit;
    const double kept = size > bets.longest ? bets.longest / size : 1;
    for (size_t i = 0; i < geometry->dim; i++) {
        const double z = gradient.z[i] / bets.unit;
        total[i] = state->total[i] + kept * z;
        bets.clipped += (1 - kept) * z * (last_bet[i] - start[i]);
    }
    bets.variance += (kept * size) * (kept * size);
    bets.longest = fmax(bets.longest, size);
    geometry->kernels->add(geometry->dim, start, -stake(&bets, length_of(geometry, total)), total,
                           0, descent->next.w);
    if (!isfinite(bets.variance + size) ||
        first_not_finite(geometry->dim, descent->next.w) != BREGMAN_NOWHERE)
        refuse_round(descent,
                     "the decision overflows: the losses seem to have no minimum, or the gradients "
                     "have grown vastly; give a bounded --set");
    if (!bregman_project_next(descent))
        return;
    state->bets = bets;
    copy_vector(geometry->dim, state->total, total);
}

static double positive_log(double x) {
    return x > 1 ? log(x) : 0;
}

static void certify(struct descent *descent, const struct loss_facts *facts,
                    bregman_guarantee *guarantee) {
    const struct bets *bets = &((const struct coin *)descent->state)->bets;
    const struct geometry *geometry = &descent->geometry;
    if (!facts->comparator)
        return;
    geometry->kernels->add(geometry->dim, facts->comparator, -1, descent->first.w, 0,
                           descent->spare);
    const double far = length_of(geometry, descent->spare), v = bets->variance;
    const double scaled_far = bets->longest * far;
    const double price = fmax(2 * far * sqrt(v * positive_log(2 * far * v)),
                              4 * scaled_far * positive_log(4 * scaled_far * sqrt(v)));
    guarantee->bound = figure(bets->unit * (1 + scaled_far + bets->clipped + price));
}

static void exchange(struct descent *descent, struct archive *archive) {
    struct coin *state = descent->state;
    archive_number(archive, &state->bets.unit);
    archive_number(archive, &state->bets.longest);
    archive_number(archive, &state->bets.variance);
    archive_number(archive, &state->bets.clipped);
    bregman_archive_numbers(archive, state->total, descent->geometry.dim);
}

const struct method bregman_coin_method = {.state_size = sizeof(struct coin),
                                           .map = &bregman_euclidean,
                                           .takes = TAKES_START | TAKES_UPDATE,
                                           .open = open_coin,
                                           .round = bet,
                                           .certify = certify,
                                           .archive = exchange};
