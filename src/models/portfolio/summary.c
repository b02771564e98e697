/* The certificate and the baselines of `portfolio`. */
#include "base/error.h"
#include "core/certificate.h"
#include "models/portfolio/portfolio.h"
#include "offline/hindsight.h"
#include "table/census.h"

struct market {
    const struct kernels *kernels;
    size_t rounds, assets;
    const double *first;
};

static const double *relatives_in(const struct market *market, size_t round) {
    return market->first + round * market->assets;
}

static bregman_status log_loss(void *context, const double *u, double *value, double *gradient,
                               bregman_error *error) {
    (void)error;
    const struct market *market = context;
    *value = 0;
    memset(gradient, 0, market->assets * sizeof *gradient);
    for (size_t t = 0; t < market->rounds; t++) {
        const double growth = market->kernels->dot(market->assets, relatives_in(market, t), 0, u);
        *value -= log(growth);
        market->kernels->add(market->assets, gradient, -1 / growth, relatives_in(market, t), 0,
                             gradient);
    }
    return BREGMAN_OK;
}

/* The best constant rebalanced portfolio. Its value is infinite if every one is ruined. */
static bregman_status find_best(bregman_model *model, struct market *market,
                                struct optimum *optimum, bregman_error *error) {
    const struct geometry_plan plan = euclidean_simplex(market->assets, model->kernels);
    const struct total_loss loss = {log_loss, market,
                                    (double)(market->rounds * (2 * market->assets + 50)), false};
    struct geometry simplex;
    optimum->u = new_vector(&model->passing, market->assets);
    TRY(bregman_geometry_init(&simplex, &plan, &model->passing, error));
    project(&simplex, (struct point){optimum->u, optimum->u});
    return bregman_find_best_fixed(&simplex, &loss, optimum, error);
}

double bregman_portfolio_regret(double theirs, double ours, size_t rounds, double linearized) {
    return settled_regret(theirs - ours, linearized, 1e-13 * ((double)rounds + fabs(ours)));
}

bregman_status bregman_portfolio_certify(bregman_model *model, bregman_guarantee *guarantee,
                                         bregman_error *error) {
    struct portfolio *portfolio = model->state;
    struct investor *ours = &portfolio->investors[OURS];
    guarantee->against = "the best constant rebalanced portfolio, in log wealth before fees";
    set_all_figures(guarantee, figure(0));
    if (portfolio->rounds == 0)
        return BREGMAN_OK;
    TRY(bregman_investor_certify(ours, guarantee, error));
    if (portfolio->rounds_before > 0 || !isfinite(ours->account.log_before_fees)) {
        withhold_regret(guarantee,
                        portfolio->rounds_before > 0
                            ? "the regret needs every row, and those of earlier runs are not saved"
                            : guarantee->bound.why_missing);
        return BREGMAN_OK;
    }
    struct market market = {model->kernels, portfolio->rounds, ours->assets, portfolio->filled};
    struct optimum best;
    TRY(find_best(model, &market, &best, error));
    guarantee->regret =
        figure(bregman_portfolio_regret(-best.value, ours->account.log_before_fees,
                                        portfolio->rounds, guarantee->linearized_regret.value));
    guarantee->comparator_gap = figure(best.gap);
    guarantee->best_fixed = best.u;
    return BREGMAN_OK;
}

bregman_status bregman_best_fixed_shares(bregman_model *model, const bregman_guarantee *guarantee,
                                         const double **shares, bregman_error *error) {
    const struct portfolio *portfolio = model->state;
    const size_t assets = portfolio->assets.count;
    struct market market = {model->kernels, portfolio->rounds, assets, portfolio->idle};
    struct optimum best;
    *shares = guarantee->best_fixed;
    if (*shares &&
        memcmp(portfolio->filled, portfolio->idle, market.rounds * assets * sizeof(double)) == 0)
        return BREGMAN_OK; /* no asset was ever absent */
    TRY(find_best(model, &market, &best, error));
    *shares = best.u;
    return BREGMAN_OK;
}

/* It is chosen as if there were no fees, and then pays them. An absent asset's share lies idle. */
static bregman_status replay_best_fixed(bregman_model *model, const bregman_guarantee *guarantee,
                                        struct account *account, struct track_record *record,
                                        bregman_error *error) {
    const struct portfolio *portfolio = model->state;
    const size_t assets = portfolio->assets.count;
    struct market market = {model->kernels, portfolio->rounds, assets, portfolio->idle};
    *account = (struct account){1, .drifted = new_vector(&model->passing, assets)};
    if (!account->drifted)
        return OUT_OF_MEMORY(error);
    const double *best = NULL;
    TRY(bregman_best_fixed_shares(model, guarantee, &best, error));
    for (size_t t = 0; t < market.rounds; t++) {
        bregman_trade(account, assets, best, relatives_in(&market, t), portfolio->fee);
        track(record, account->growth, t == 0 ? NAN : account->traded);
    }
    return BREGMAN_OK;
}

static bregman_status add_comparisons(bregman_model *model, const bregman_guarantee *guarantee,
                                      struct branch *summary, bregman_error *error) {
    const struct portfolio *portfolio = model->state;
    const struct investor *investors = portfolio->investors;
    const bool has_played = portfolio->rounds > 0,
               can_replay = has_played && portfolio->rounds_before == 0;
    struct account fixed = {.wealth = has_played ? NAN : 1};
    struct track_record fixed_record = {0};
    if (can_replay)
        TRY(replay_best_fixed(model, guarantee, &fixed, &fixed_record, error));
    size_t best = 0;
    for (size_t i = 1; i < portfolio->assets.count; i++)
        best = portfolio->log_growths[i] > portfolio->log_growths[best] ? i : best;

    struct branch baselines = bregman_add_branch(summary, "baselines", BREGMAN_OBJECT, 4);
    bregman_add_number(&baselines, "uniform", has_played ? investors[UNIFORM].account.wealth : 1);
    bregman_add_number(&baselines, "hold", has_played ? investors[HOLD].account.wealth : 1);
    bregman_add_number(&baselines, "best_asset",
                       has_played ? (1 - portfolio->fee) * exp(portfolio->log_growths[best]) : 1);
    bregman_add_number(&baselines, "best_fixed", fixed.wealth);

    static const char *const keys[INVESTORS] = {"portfolio", "uniform", "hold"};
    const struct period *period = &portfolio->period;
    struct branch performance = bregman_add_performance(summary, period, INVESTORS + 2);
    for (size_t i = 0; i < INVESTORS; i++)
        bregman_add_track_record(&performance, keys[i], period, &portfolio->records[i],
                                 investors[i].account.log_wealth);
    bregman_add_track_record(&performance, "best_asset", period,
                             has_played ? &portfolio->asset_records[best] : NULL,
                             has_played ? log_wealth_of_asset(portfolio, best) : 0);
    bregman_add_track_record(&performance, "best_fixed", period, can_replay ? &fixed_record : NULL,
                             fixed.log_wealth);
    return BREGMAN_OK;
}

static void add_warnings(const bregman_model *model, struct branch *warnings) {
    const struct portfolio *portfolio = model->state;
    const char *text = bregman_first_left_out(model->schema.census, FOR_HOLDING_TEXT);
    if (text)
        WARN(warnings,
             "the column '%s' holds text, and was left out: if that is right, use --ignore", text);
    if (portfolio->revived > 0)
        WARN(warnings,
             "%zu price%s came back after 0 or a delisting, first in '%s', so the change across "
             "the gap is in no round. If the asset was only suspended, leave those cells empty and "
             "play the whole history again",
             portfolio->revived, portfolio->revived == 1 ? "" : "s",
             portfolio->assets.written[portfolio->first_revived]);
    if (portfolio->repeated > 0)
        WARN(warnings, "%zu row%s no later than one already played, and skipped",
             portfolio->repeated, portfolio->repeated == 1 ? " was" : "s were");
    if (portfolio->set_back > 0)
        WARN(warnings,
             "%zu row%s went on from before a time that lies far ahead, and may have been "
             "mistyped: the rounds go on from there, and from the prices of that time",
             portfolio->set_back, portfolio->set_back == 1 ? "" : "s");
}

bregman_status bregman_portfolio_summarise(bregman_model *model, const bregman_guarantee *guarantee,
                                           struct branch *summary, struct branch *warnings,
                                           bregman_error *error) {
    struct portfolio *portfolio = model->state;
    struct investor *ours = &portfolio->investors[OURS];
    const size_t rounds = portfolio->rounds - portfolio->rounds_before;
    bregman_add_count(summary, "rounds", rounds);
    bregman_add_count(summary, "lifetime_rounds", portfolio->rounds);
    bregman_add_number(summary, "mean_loss",
                       rounds > 0 ? (portfolio->log_wealth_before - ours->account.log_wealth) /
                                        (double)rounds
                                  : NAN);
    bregman_add_count(summary, "empty", portfolio->empty);
    bregman_add_count(summary, "repeated", portfolio->repeated);
    bregman_add_number(summary, "wealth", portfolio->rounds > 0 ? ours->account.wealth : 1);
    bregman_add_names(summary, "assets", &portfolio->assets);
    if (portfolio->assets.count > 0)
        bregman_choose_holdings(ours, portfolio->listed);
    bregman_add_by_name(summary, "weights", &portfolio->assets, ours->held);
    struct branch unquoted =
        bregman_add_branch(summary, "unquoted", BREGMAN_LIST, portfolio->assets.count);
    for (size_t i = 0; portfolio->has_prices && i < portfolio->assets.count; i++)
        if (portfolio->unquoted[i] > 0 && portfolio->listed[i] > 0)
            bregman_add_text(&unquoted, NULL, portfolio->assets.written[i]);
    bregman_add_by_name(summary, "best_fixed", &portfolio->assets, guarantee->best_fixed);
    TRY(add_comparisons(model, guarantee, summary, error));
    bregman_add_options(summary, &model->options);
    add_warnings(model, warnings);
    return BREGMAN_OK;
}
