/* The options, state and rounds of `portfolio`. */
#include "models/portfolio/portfolio.h"

#include "base/error.h"
#include "base/text.h"
#include "models/chart_series.h"

#include <bregman/experts.h>

static const struct option_spec OPTIONS[] = {
    {{"prices", "", NULL, "the cells are prices (the default)"}, OPTION_FLAG, OPTION_FIXED},
    {{"relatives", "", NULL, "the cells are each price divided by the one before"},
     OPTION_FLAG,
     OPTION_FIXED},
    {{"rule", "ons | eg:ETA | uniform | hold", "ons",
      "Online Newton Step, exponentiated gradient, equal shares every round, or buy and hold"},
     OPTION_CHOICE,
     OPTION_FIXED},
    {{"fee", "RATE", "0", "the cost of buying or selling one unit of wealth, such as 0.001"},
     OPTION_NUMBERS,
     OPTION_FIXED},
    {{"ignore", "A,B", NULL, "columns that are not assets; * matches anything"},
     OPTION_TEXT,
     OPTION_REPLACEABLE},
    KERNELS_OPTION,
    {{NULL, NULL, NULL, NULL}, OPTION_TEXT, OPTION_UNSAVED},
};

static double fee_of(const bregman_model *model) {
    double fee = NAN;
    if (bregman_options_numbers(&model->options, "fee", NULL) == 1)
        bregman_options_numbers(&model->options, "fee", &fee);
    return fee;
}

static bregman_status make_investors(bregman_model *model, size_t assets, bregman_error *error) {
    struct portfolio *portfolio = model->state;
    static const char *const names[] = {[ONLINE_NEWTON_STEP] = "ons", "eg", "uniform", "hold"};
    const struct choice rule = bregman_options_choice(&model->options, "rule");
    enum strategy strategies[INVESTORS] = {ONLINE_NEWTON_STEP, UNIFORM_SHARES, BUY_AND_HOLD};
    while (strategies[0] < BUY_AND_HOLD && strcmp(names[strategies[0]], rule.name) != 0)
        strategies[0]++;
    portfolio->log_growths = new_vector(&model->lasting, assets);
    portfolio->listed = new_vector(&model->lasting, assets);
    portfolio->unquoted = bregman_allocate(&model->lasting, assets, sizeof(size_t));
    portfolio->longest_gaps = bregman_allocate(&model->lasting, assets, sizeof(size_t));
    for (size_t i = 0; i < INVESTORS; i++)
        TRY(bregman_investor_init(&portfolio->investors[i], strategies[i], rule.numbers[0], assets,
                                  fee_of(model), model->kernels, &model->lasting, error));
    return BREGMAN_OK;
}

bregman_status bregman_place_assets(bregman_model *model, const char *const *names, size_t count,
                                    size_t *places, bregman_error *error) {
    struct portfolio *portfolio = model->state;
    struct names given;
    if (count == 0)
        return FAIL(error, BREGMAN_BAD_DATA, "there is no asset: each needs a column of numbers");
    if (!bregman_names_init(&given, names, count,
                            portfolio->assets.count > 0 ? &model->passing : &model->lasting))
        return OUT_OF_MEMORY(error);
    if (bregman_names_repeated(&given) != BREGMAN_NOWHERE)
        return FAIL(error, BREGMAN_BAD_DATA, "two assets are named '%.100s'",
                    names[bregman_names_repeated(&given)]);
    if (portfolio->assets.count == 0) {
        TRY(make_investors(model, count, error));
        portfolio->assets = given;
    }
    for (size_t i = 0; i < count; i++) {
        const char *folded = bregman_fold(&model->passing, names[i], strlen(names[i]));
        if (!folded)
            return OUT_OF_MEMORY(error);
        places[i] = bregman_names_find(&portfolio->assets, folded);
        if (places[i] == BREGMAN_NOWHERE)
            return FAIL(error, BREGMAN_BAD_DATA,
                        "earlier rounds had no asset '%.100s': leave it out with --ignore, or "
                        "start afresh with its "
                        "early cells empty",
                        names[i]);
    }
    return BREGMAN_OK;
}

bregman_status bregman_check_price(double value, bregman_error *error) {
    if (value < 0)
        return FAIL(error, BREGMAN_BAD_DATA,
                    "a price cannot be negative, and this is %g; if these are returns, add 1 to "
                    "each and use --relatives",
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
    return portfolio->rounds_before > 0 ||
           bregman_grow(&model->lasting, &portfolio->past, &portfolio->past_room,
                        portfolio->rounds + more, 2 * portfolio->assets.count * sizeof(double));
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
        copy_vector(assets, portfolio->past + 2 * round * assets,
                    portfolio->investors[OURS].filled);
        for (size_t i = 0; i < assets; i++)
            portfolio->past[(2 * round + 1) * assets + i] = isnan(relatives[i]) ? 1 : relatives[i];
    }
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
        if (t % 1024 == 1023)
            TRY(at_row(error, t, bregman_report_progress(model, t, rounds, error)));
        TRY(at_row(error, t, bregman_portfolio_round(model, row, error)));
        bregman_note_listed(portfolio, row);
        portfolio->has_prices = false;
        for (size_t i = 0; weights && i < assets; i++)
            weights[t * assets + i] = portfolio->investors[OURS].held[places[i]];
    }
    return BREGMAN_OK;
}

/* Version 1 kept the last prices apart from the last row, and had no clock but that row's time. */
static void read_end_of_version_1(struct portfolio *portfolio, struct archive *archive) {
    double *last_prices = portfolio->investors[OURS].spare;
    bool has_time = false;
    bregman_archive_numbers(archive, last_prices, portfolio->assets.count);
    bregman_archive_flag(archive, &portfolio->has_prices);
    bregman_archive_flag(archive, &has_time);
    archive_number(archive, &portfolio->time.second);
    archive_number(archive, &portfolio->time.fraction);
    for (size_t i = 0; portfolio->has_prices && i < portfolio->assets.count; i++) {
        portfolio->unquoted[i] =
            isnan(portfolio->listed[i]) && last_prices[i] > 0 && !has_been_worthless(portfolio, i);
        portfolio->listed[i] = portfolio->unquoted[i] ? last_prices[i] : portfolio->listed[i];
    }
    if (has_time) {
        bregman_set_clock(&portfolio->clock, seconds_of(&portfolio->time), portfolio->rounds);
        portfolio->clock.times += portfolio->rounds;
    }
}

static void exchange_rounds(struct portfolio *portfolio, struct archive *archive) {
    for (size_t i = 0; i < INVESTORS; i++)
        bregman_investor_archive(&portfolio->investors[i], archive);
    bregman_archive_count(archive, &portfolio->rounds);
    bregman_archive_numbers(archive, portfolio->log_growths, portfolio->assets.count);
    bregman_archive_numbers(archive, portfolio->listed, portfolio->assets.count);
    if (is_version_1(archive)) {
        read_end_of_version_1(portfolio, archive);
        return;
    }
    for (size_t i = 0; i < portfolio->assets.count; i++) {
        bregman_archive_count(archive, &portfolio->unquoted[i]);
        bregman_archive_count(archive, &portfolio->longest_gaps[i]);
    }
    bregman_archive_flag(archive, &portfolio->has_prices);
    archive_number(archive, &portfolio->time.second);
    archive_number(archive, &portfolio->time.fraction);
    bregman_clock_archive(&portfolio->clock, archive);
    bregman_archive_words(archive, portfolio->recent, MOST_OUTLYING_ROUNDS);
    bregman_archive_words(archive, portfolio->time_outliers, MOST_TIME_OUTLIERS);
}

static void write_portfolio(bregman_model *model, struct archive *archive) {
    struct portfolio *portfolio = model->state;
    bregman_archive_names(archive, &portfolio->assets);
    if (portfolio->assets.count > 0)
        exchange_rounds(portfolio, archive);
}

static bregman_status open_portfolio(bregman_model *model, struct archive *saved,
                                     bregman_error *error) {
    struct portfolio *portfolio = model->state;
    const struct options *options = &model->options;
    const struct choice rule = bregman_options_choice(options, "rule");
    const char *prices = bregman_options_text(options, "prices"),
               *relatives = bregman_options_text(options, "relatives");
    if (prices && relatives && strcmp(prices, relatives) == 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "give one of --prices and --relatives");
    if (!(fee_of(model) >= 0 && fee_of(model) < 0.5))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--fee is a share of what is traded, from 0 to below 0.5: 0.001 is 0.1%%");
    if (strcmp(rule.name, "eg") == 0 && !(rule.numbers[0] >= 1e-50 && rule.numbers[0] <= 1e50))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule eg:ETA needs a positive step, such as eg:0.05");
    model->schema.known = &portfolio->assets;
    if (saved)
        bregman_archive_names(saved, &portfolio->assets);
    if (saved && portfolio->assets.count > 0) {
        TRY(make_investors(model, portfolio->assets.count, error));
        exchange_rounds(portfolio, saved);
    }
    portfolio->rounds_before = portfolio->rounds;
    portfolio->log_wealth_before = portfolio->investors[OURS].account.log_wealth;
    return BREGMAN_OK;
}

const struct job bregman_portfolio_job = {
    .kind = "portfolio",
    .options = OPTIONS,
    .roles = bregman_portfolio_roles,
    .state_size = sizeof(struct portfolio),
    .open = open_portfolio,
    .write = write_portfolio,
    .guess = bregman_portfolio_guess,
    .feed = bregman_portfolio_feed,
    .certify = bregman_portfolio_certify,
    .summarise = bregman_portfolio_summarise,
    .chart = bregman_portfolio_chart,
};
