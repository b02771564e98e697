/* Bernstein online aggregation (Wintenberger 2017). Each expert has its own rate η_k = 1/√(2.2 Σ
 * r_k²) and a regret with a second-order penalty, L_k = Σ (r_k − η_k r_k²); then w_k ∝ η_k exp(η_k
 * L_k). */
#include "core/softmax.h"
#include "learners/experts/mixer.h"

struct boa {
    double *penalised, *squares; /* L, and 1/η² */
};

static bool grow(struct mixer *mixer, size_t experts, size_t room) {
    (void)experts;
    struct boa *state = mixer->state;
    return widen_vector(mixer, &state->penalised, room) &&
           widen_vector(mixer, &state->squares, room);
}

/* An expert without a rate yet keeps its equal share, and the others divide the rest. */
static bool forecast(struct mixer *mixer, struct forecast *row) {
    const struct boa *state = mixer->state;
    double *theta = mixer->spare[0], *shares = mixer->spare[1], most = -INFINITY;
    size_t rated = 0;
    for (size_t k = 0; k < mixer->experts; k++)
        if (!isnan(row->x[k]) && state->squares[k] > 0) {
            const double rate = 1 / sqrt(state->squares[k]);
            theta[rated] = log(rate) + rate * state->penalised[k];
            most = larger(most, theta[rated++]);
        }
    if (rated > 0)
        softmax(mixer->plan.kernels, rated, theta, most, shares);
    for (size_t k = 0; k < mixer->experts; k++)
        mixer->weights[k] =
            !isnan(row->x[k]) && state->squares[k] > 0 ? (double)rated * *shares++ : 1;
    row->value = bregman_weighted_mean(mixer, row->x);
    return true;
}

/* All rows of an update share its new rates, so their order does not matter. */
static bool learn(struct mixer *mixer, const struct update *update) {
    struct boa *state = mixer->state;
    double *r = mixer->spare[0], *squares = mixer->spare[1];
    memset(squares, 0, mixer->experts * sizeof *squares);
    for (size_t i = 0; i < update->count; i++) {
        const struct expert_feedback feedback =
            feedback_of(update->rows[i], inputs_of(mixer, update->rows[i]));
        if (!is_informative(&feedback))
            continue;
        mixer->loops->add_deviations(mixer->experts, &feedback, 0, -feedback.slope, r);
        for (size_t k = 0; k < mixer->experts; k++)
            squares[k] += r[k] * r[k];
    }
    for (size_t k = 0; k < mixer->experts; k++) {
        state->squares[k] += 2.2 * squares[k];
        if (state->squares[k] > 0)
            state->penalised[k] += update->gains[k] - squares[k] / sqrt(state->squares[k]);
    }
    return true;
}

static void exchange(struct mixer *mixer, struct archive *archive) {
    struct boa *state = mixer->state;
    bregman_archive_numbers(archive, state->penalised, mixer->experts);
    bregman_archive_numbers(archive, state->squares, mixer->experts);
}

const struct mixing_rule bregman_mix_by_boa = {
    sizeof(struct boa),
    grow,
    forecast,
    learn,
    .archive = exchange,
    .why_no_bound = "this rule's theorem needs a known range of losses"};
