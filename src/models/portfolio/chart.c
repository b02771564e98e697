/* The chart series of `portfolio`. What needs hindsight is replayed at the end. */
#include "base/error.h"
#include "core/certificate.h"
#include "models/chart_series.h"
#include "models/portfolio/portfolio.h"

static void leave_mark(bregman_model *model, double date) {
    struct portfolio *portfolio = model->state;
    struct investor *investors = portfolio->investors;
    struct mark *mark =
        bregman_new_mark(model->chart_series, portfolio->rounds - portfolio->rounds_before);
    bregman_note(mark, "date", date);
    bregman_note(mark, "wealth", investors[OURS].account.wealth);
    bregman_note(mark, "uniform", investors[UNIFORM].account.wealth);
    bregman_note(mark, "hold", investors[HOLD].account.wealth);
    bregman_note(mark, "log_wealth_before_fees", investors[OURS].account.log_before_fees);
    for (size_t i = 0; i < portfolio->assets.count; i++)
        bregman_note_share(mark, i, investors[OURS].held[i]);
    bregman_guarantee guarantee = {0};
    if (bregman_investor_certify(&investors[OURS], &guarantee, NULL) != BREGMAN_OK)
        return;
    withhold_regret(&guarantee, "it needs a pass over every row");
    bregman_note_guarantee(mark, &guarantee);
}

/* The last round is marked at once, as the summary moves the holdings on to the next. */
void bregman_portfolio_follow(bregman_model *model, const struct moment *date, bool last) {
    const struct portfolio *portfolio = model->state;
    const size_t round = portfolio->rounds - portfolio->rounds_before;
    if (round > 0 && (last || is_due(model->chart_series, round)))
        leave_mark(model, date ? written_time(date) : NAN);
}

/* Notes, at each mark, what constant shares would have come to: as wealth, or as our regret. */
static void replay(bregman_model *model, const double *shares, bool as_regret) {
    struct chart_series *chart_series = model->chart_series;
    const struct portfolio *portfolio = model->state;
    const size_t assets = portfolio->assets.count;
    struct account account = {1, .drifted = new_vector(&model->passing, assets)};
    size_t round = 0;
    for (size_t i = 0; account.drifted && i < chart_series->count; i++) {
        struct mark *mark = &chart_series->marks[i];
        for (; round < mark->round; round++)
            bregman_trade(&account, assets, shares,
                          (as_regret ? portfolio->filled : portfolio->idle) + round * assets,
                          portfolio->investors[OURS].fee);
        if (as_regret)
            bregman_note(mark, "regret",
                         bregman_portfolio_regret(account.log_before_fees,
                                                  bregman_noted(mark, "log_wealth_before_fees"),
                                                  round, bregman_noted(mark, "linearized_regret")));
        else
            bregman_note(mark, "best_fixed", account.wealth);
    }
}

static const char *asset_name(bregman_model *model, size_t asset) {
    return ((struct portfolio *)model->state)->assets.written[asset];
}

bregman_status bregman_portfolio_chart(bregman_model *model, struct branch *root,
                                       bregman_error *error) {
    const struct portfolio *portfolio = model->state;
    if (model->chart_series->count == 0)
        return BREGMAN_OK;
    bregman_add_shares(model, portfolio->assets.count, asset_name, root);
    if (portfolio->rounds_before > 0)
        return BREGMAN_OK;
    bregman_guarantee guarantee = {0};
    const double *best = NULL;
    TRY(bregman_portfolio_certify(model, &guarantee, error));
    if (guarantee.best_fixed)
        replay(model, guarantee.best_fixed, true);
    TRY(bregman_best_fixed_shares(model, &guarantee, &best, error));
    replay(model, best, false);
    return BREGMAN_OK;
}
