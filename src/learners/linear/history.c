#include "learners/linear/learner.h"

#include "base/error.h"
#include "offline/lbfgs.h"

enum { MOST_KEPT = 100000000 };

bregman_status bregman_history_reserve(struct history *history, size_t slots,
                                       bregman_error *error) {
    if (history->size + history->count > MOST_KEPT)
        return FAIL(
            error, BREGMAN_BAD_DATA,
            "--hindsight keeps at most %d values and labels: leave it out, or learn fewer rows",
            MOST_KEPT);
    return bregman_reserve(&history->rounds, &history->room, history->count + 1,
                           sizeof *history->rounds) &&
                   bregman_reserve(&history->entries, &history->entry_room, history->size + slots,
                                   sizeof *history->entries)
               ? BREGMAN_OK
               : FAIL(error, BREGMAN_NO_MEMORY,
                      "out of memory: --hindsight keeps every row, so leave it out or learn fewer");
}

void bregman_history_add(struct history *history, const struct sparse_row *row,
                         struct feedback feedback, size_t scores) {
    for (size_t i = 0; i < row->count; i++)
        if (fabs(row->values[i]) > 0)
            history->entries[history->size++] = (struct past_entry){row->values[i], row->slots[i]};
    history->rounds[history->count++] = (struct past_round){feedback, history->size, scores};
}

/* ---- The total loss of a fixed model ---- */

/* A model u has `scores` numbers for each tenant. */
struct replay {
    struct learner *learner;
    const uint32_t *positions; /* of the tenants, by slot */
    size_t dim;
    double *means, *spreads, *u; /* for standardised coordinates */
};

static bregman_status total_loss(void *context, const double *u, double *value, double *gradient,
                                 bregman_error *error) {
    (void)error;
    const struct replay *replay = context;
    struct learner *learner = replay->learner;
    const struct history *history = &learner->history;
    struct bregman_scratch *work = &learner->work;
    memset(gradient, 0, replay->dim * sizeof *gradient);
    *value = 0;
    for (size_t t = 0, start = 0; t < history->count; start = history->rounds[t++].end) {
        const struct past_round *round = &history->rounds[t];
        for (size_t score = 0; score < round->scores; score++)
            work->scores[score] = round->feedback.initial;
        for (size_t i = start; i < round->end; i++) {
            const double *its = u + replay->positions[history->entries[i].slot] * learner->scores;
            for (size_t score = 0; score < round->scores; score++)
                work->scores[score] += its[score] * history->entries[i].value;
        }
        *value += round->feedback.weight * bregman_loss_at(learner, round->scores, work->scores,
                                                           round->feedback.label, work->gradient);
        for (size_t i = start; i < round->end; i++) {
            double *its = gradient + replay->positions[history->entries[i].slot] * learner->scores;
            const double x = round->feedback.weight * history->entries[i].value;
            for (size_t score = 0; score < round->scores; score++)
                its[score] += work->gradient[score] * x;
        }
    }
    return BREGMAN_OK;
}

/* ---- On all of space, the search is far quicker among standardised features ---- */

static void measure_features(struct replay *replay, double *counts) {
    const struct history *history = &replay->learner->history;
    const double rounds = (double)history->count;
    for (size_t i = 0; replay->learner->plan.recipe.bias && i < history->size; i++)
        if (history->entries[i].slot != BIAS_SLOT)
            replay->means[replay->positions[history->entries[i].slot]] +=
                history->entries[i].value / rounds;
    for (size_t i = 0; i < history->size; i++) {
        const size_t at = replay->positions[history->entries[i].slot];
        const double distance = history->entries[i].value - replay->means[at];
        replay->spreads[at] += distance * distance;
        counts[at]++;
    }
    for (size_t at = 0; at < replay->learner->store.count; at++) {
        const double mean = replay->means[at];
        const double spread =
            sqrt((replay->spreads[at] + (rounds - counts[at]) * mean * mean) / rounds);
        /* A constant feature adds nothing to the bias, so its weight stays 0. */
        replay->spreads[at] = spread > 1e-10 * fabs(mean) ? spread : INFINITY;
    }
}

/* The bias is the first tenant. */
static void unstandardise(const struct replay *replay, const double *w) {
    const size_t scores = replay->learner->scores;
    for (size_t i = 0; i < replay->dim; i++) {
        replay->u[i] = w[i] / replay->spreads[i / scores];
        replay->u[i % scores] -= replay->u[i] * replay->means[i / scores];
    }
}

static bregman_status standardised_loss(void *context, const double *w, double *value,
                                        double *gradient, bregman_error *error) {
    const struct replay *replay = context;
    const size_t scores = replay->learner->scores;
    unstandardise(replay, w);
    total_loss(context, replay->u, value, gradient, error);
    for (size_t i = replay->dim; i-- > 0;)
        gradient[i] = (gradient[i] - replay->means[i / scores] * gradient[i % scores]) /
                      replay->spreads[i / scores];
    return BREGMAN_OK;
}

static bregman_status search_all(struct replay *replay, struct total_loss loss,
                                 struct optimum *optimum, struct arena *arena,
                                 bregman_error *error) {
    const struct learner *learner = replay->learner;
    const size_t tenants = learner->store.count;
    double *counts = new_vector(arena, tenants);
    replay->means = new_vector(arena, tenants);
    replay->spreads = new_vector(arena, tenants);
    replay->u = new_vector(arena, replay->dim);
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    measure_features(replay, counts);
    loss.evaluate = standardised_loss;
    if (learner->rule->offset)
        optimum->u[0] = learner->rule->offset(learner);
    TRY(bregman_quasi_newton(learner->plan.kernels, replay->dim, &loss, optimum, error));
    unstandardise(replay, optimum->u);
    optimum->u = replay->u;
    return BREGMAN_OK;
}

bregman_status bregman_search_history(struct learner *learner, struct optimum *best,
                                      struct arena *arena, bregman_error *error) {
    const struct learner_plan *plan = &learner->plan;
    struct replay replay = {learner, bregman_store_positions(&learner->store, arena),
                            .dim = learner->store.count * learner->scores};
    const struct total_loss loss = {
        total_loss, &replay,
        (double)((2 * learner->history.size + 20 * learner->history.count) * learner->scores),
        plan->loss.kind->kinked};
    *best = (struct optimum){.u = new_vector(arena, replay.dim)};
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    if (!plan->bounded)
        return search_all(&replay, loss, best, arena, error);
    const struct geometry_plan shape = {replay.dim, plan->set, &bregman_euclidean, plan->kernels,
                                        NULL};
    struct geometry geometry;
    TRY(bregman_geometry_init(&geometry, &shape, arena, error));
    return bregman_find_best_fixed(&geometry, &loss, best, error);
}
