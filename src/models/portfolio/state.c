/* The state of `portfolio`, and its table of functions. */
#include "base/error.h"
#include "models/portfolio/portfolio.h"

static bregman_status make_investors(bregman_model *model, size_t assets, bregman_error *error) {
    struct portfolio *portfolio = model->state;
    const struct choice rule = bregman_options_choice(&model->options, "rule");
    /* --rule lists the strategies in their own order. */
    const enum strategy strategies[INVESTORS] = {(enum strategy)rule.place, UNIFORM_SHARES,
                                                 BUY_AND_HOLD};
    portfolio->log_growths = new_vector(&model->lasting, assets);
    portfolio->listed = new_vector(&model->lasting, assets);
    portfolio->unquoted = bregman_allocate(&model->lasting, assets, sizeof(size_t));
    portfolio->longest_gaps = bregman_allocate(&model->lasting, assets, sizeof(size_t));
    portfolio->asset_records =
        bregman_allocate(&model->lasting, assets, sizeof(struct track_record));
    for (size_t i = 0; i < INVESTORS; i++)
        TRY(bregman_investor_init(&portfolio->investors[i], strategies[i], rule.numbers[0], assets,
                                  portfolio->fee, model->kernels, &model->lasting, error));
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
        places[i] = bregman_names_find(&portfolio->assets, given.folded[i]);
        if (places[i] == BREGMAN_NOWHERE)
            return FAIL(error, BREGMAN_BAD_DATA,
                        "earlier rounds had no asset '%.100s': leave it out with --ignore, or "
                        "start afresh with its early cells empty",
                        names[i]);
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

/* Version 1 kept no track records, so they begin where it ended. */
static void begin_records(struct portfolio *portfolio) {
    for (size_t i = 0; i < INVESTORS; i++)
        portfolio->records[i].log_wealth_then = portfolio->investors[i].account.log_wealth;
    for (size_t i = 0; portfolio->rounds > 0 && i < portfolio->assets.count; i++)
        portfolio->asset_records[i].log_wealth_then = log_wealth_of_asset(portfolio, i);
}

static void exchange_rounds(struct portfolio *portfolio, struct archive *archive) {
    for (size_t i = 0; i < INVESTORS; i++)
        bregman_investor_archive(&portfolio->investors[i], archive);
    bregman_archive_count(archive, &portfolio->rounds);
    bregman_archive_numbers(archive, portfolio->log_growths, portfolio->assets.count);
    bregman_archive_numbers(archive, portfolio->listed, portfolio->assets.count);
    if (is_version_1(archive)) {
        read_end_of_version_1(portfolio, archive);
        begin_records(portfolio);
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
    bregman_archive_period(&portfolio->period, archive);
    bregman_archive_records(portfolio->records, INVESTORS, archive);
    bregman_archive_records(portfolio->asset_records, portfolio->assets.count, archive);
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
    TRY(bregman_read_portfolio_options(model, error));
    portfolio->period.last = NAN;
    model->schema.known = is_long(model) ? NULL : &portfolio->assets;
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
    .options = bregman_portfolio_options,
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
