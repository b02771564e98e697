/* ML-Poly on its own. Its weights make the potential Φ = Σ max(R_k, 0)²/(V_k + B) rise slowly, so
 * a running cap on Φ bounds each R_k by √(Φ (V_k + B)). */
#include "core/certificate.h"
#include "learners/experts/poly_mix.h"

struct mlpol {
    struct poly poly;
    double potential; /* the cap on Φ */
};

static bool grow(struct mixer *mixer, size_t experts, size_t room) {
    (void)experts;
    struct mlpol *state = mixer->state;
    return widen_vector(mixer, &state->poly.regrets, room) &&
           widen_vector(mixer, &state->poly.squares, room);
}

static bool forecast(struct mixer *mixer, struct forecast *row) {
    row->value = poly_forecast(mixer, &((struct mlpol *)mixer->state)->poly, row->x);
    return true;
}

static bool learn(struct mixer *mixer, const struct update *update) {
    struct mlpol *state = mixer->state;
    struct poly *poly = &state->poly;
    for (size_t i = 0; i < update->count; i++) {
        const struct expert_feedback feedback =
            feedback_of(update->rows[i], inputs_of(mixer, update->rows[i]));
        if (is_informative(&feedback))
            poly_learn(mixer, poly, &feedback, 1);
    }
    if (poly->largest > 0)
        state->potential += mixer->loops->potential_rise(
            mixer->experts, poly->regrets, poly->squares, poly->largest, update->gains);
    return true;
}

static size_t stream(struct mixer *mixer, size_t rows, const double *x, const double *outcomes,
                     double *forecasts) {
    struct mlpol *state = mixer->state;
    const struct poly_run run = {&state->poly, mixer->regrets, &state->potential, mixer->spare[0]};
    return mixer->loops->stream_poly(mixer->experts, &run, rows, x, outcomes, forecasts);
}

static void certify(struct mixer *mixer, size_t best, bregman_guarantee *guarantee) {
    const struct mlpol *state = mixer->state;
    guarantee->bound = figure(
        sqrt(larger(state->potential, 0) * (state->poly.squares[best] + state->poly.largest)));
    guarantee->worst_case_bound = missing_figure("the closed form needs a known range of losses");
}

static void exchange(struct mixer *mixer, struct archive *archive) {
    struct mlpol *state = mixer->state;
    poly_archive(&state->poly, mixer->experts, archive);
    archive_number(archive, &state->potential);
}

const struct mixing_rule bregman_mix_by_mlpol = {
    sizeof(struct mlpol), grow, forecast, learn, certify, exchange, .stream = stream};
