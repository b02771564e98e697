/* A round of `portfolio`, and the typed call that plays rows of relatives. */
#include "base/error.h"
#include "base/text.h"
#include "models/portfolio/portfolio.h"

#include <bregman/experts.h>

bregman_status bregman_check_price(double value, bregman_error *error) {
    if (value < 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "a price cannot be negative, and this is %g; if these are returns, use "
                    "--returns, or add 1 to each and use --relatives",
                    value);
    if (value > 1e50 || (value > 0 && value < 1e-50))
        return FAIL(error, BREGMAN_BAD_DATA, "%g lies outside the limits of 1e-50 and 1e50", value);
    return BREGMAN_OK;
}

void bregman_note_listed(struct portfolio *portfolio, const double *row) {
    for (size_t i = 0; i < portfolio->assets.count; i++)
        portfolio->listed[i] = row[i] > 0 ? row[i] : NAN;
}

/* Hindsight needs every round, so after a load it keeps none. */
bool bregman_reserve_rounds(bregman_model *model, size_t more) {
    struct portfolio *portfolio = model->state;
    const size_t rounds = portfolio->rounds + more, size = portfolio->assets.count * sizeof(double);
    return portfolio->rounds_before > 0 ||
           (bregman_grow(&model->lasting, &portfolio->filled, &portfolio->filled_room, rounds,
                         size) &&
            bregman_grow(&model->lasting, &portfolio->idle, &portfolio->idle_room, rounds, size));
}

static void track_round(struct portfolio *portfolio, const double *relatives) {
    const bool is_first = portfolio->rounds == 0;
    for (size_t i = 0; i < INVESTORS; i++) {
        const struct account *account = &portfolio->investors[i].account;
        track(&portfolio->records[i], account->growth, is_first ? NAN : account->traded);
    }
    const double kept = is_first ? 1 - portfolio->fee : 1;
    for (size_t i = 0; i < portfolio->assets.count; i++)
        track(&portfolio->asset_records[i], isnan(relatives[i]) ? kept : kept * relatives[i],
              is_first ? NAN : 0);
    portfolio->period.rounds++;
}

bregman_status bregman_portfolio_round(bregman_model *model, const double *relatives,
                                       bregman_error *error) {
    struct portfolio *portfolio = model->state;
    const size_t assets = portfolio->assets.count, round = portfolio->rounds;
    for (size_t i = 0; i < INVESTORS; i++)
        TRY(bregman_investor_play(&portfolio->investors[i], relatives, error));
    for (size_t i = 0; i < assets; i++)
        portfolio->log_growths[i] += isnan(relatives[i]) ? 0 : log(relatives[i]);
    if (portfolio->rounds_before == 0) {
        copy_vector(assets, portfolio->filled + round * assets, portfolio->investors[OURS].filled);
        for (size_t i = 0; i < assets; i++)
            portfolio->idle[round * assets + i] = isnan(relatives[i]) ? 1 : relatives[i];
    }
    track_round(portfolio, relatives);
    portfolio->rounds++;
    return BREGMAN_OK;
}

bregman_status bregman_invest(bregman_model *model, size_t rounds, size_t assets,
                              const char *const *names, const double *relatives, double *weights,
                              bregman_error *error) {
    TRY(bregman_begin_call(model, &bregman_portfolio_job, error));
    struct portfolio *portfolio = model->state;
    const char **numbered = bregman_allocate(&model->passing, assets, sizeof *numbered);
    size_t *places = bregman_allocate(&model->passing, assets, sizeof *places);
    double *row = new_vector(&model->passing, assets + portfolio->assets.count);
    for (size_t i = 0; !names && numbered && i < assets; i++)
        numbered[i] = bregman_format(&model->passing, "x%zu", i + 1);
    if (!numbered || model->passing.failed)
        return OUT_OF_MEMORY(error);
    TRY(bregman_place_assets(model, names ? names : numbered, assets, places, error));
    if (!bregman_reserve_rounds(model, rounds))
        return OUT_OF_MEMORY(error);
    for (size_t t = 0; t < rounds; t++) {
        for (size_t i = 0; i < portfolio->assets.count; i++)
            row[i] = NAN;
        for (size_t i = 0; i < assets; i++)
            TRY(at_cell(error, t, i,
                        bregman_check_price(row[places[i]] = relatives[t * assets + i], error)));
        if (is_time_to_report(portfolio, t))
            TRY(at_row(error, t, bregman_report_progress(model, t, rounds, error)));
        TRY(at_row(error, t, bregman_portfolio_round(model, row, error)));
        bregman_extend_period(&portfolio->period, NAN, true);
        bregman_note_listed(portfolio, row);
        portfolio->has_prices = false;
        for (size_t i = 0; weights && i < assets; i++)
            weights[t * assets + i] = portfolio->investors[OURS].held[places[i]];
    }
    return BREGMAN_OK;
}
