/* The options of `portfolio`. */
#include "models/portfolio/portfolio.h"

#include "base/error.h"
#include "table/timeline.h"

const struct option_spec bregman_portfolio_options[] = {
    OPTION("prices", "", NULL, "the cells are prices (the default)", FLAG, FIXED),
    OPTION("relatives", "", NULL, "the cells are each price divided by the one before", FLAG,
           FIXED),
    OPTION("returns", "", NULL, "the cells are relatives less 1, such as 0.015 or 1.5%", FLAG,
           FIXED),
    OPTION("percent", "yes | no", NULL, "whether a return of 1.5 means 1.5% (default: no, or ask)",
           CHOICE, FIXED),
    OPTION("long", "ASSET,PRICE", NULL,
           "each price has a row: the columns of its asset and its value", TEXT, FIXED),
    OPTION("field", "adjusted | close | price | open | high | low", NULL,
           "which of a ticker's quotes is its price (default: adjusted, else close, else price)",
           CHOICE, FIXED),
    OPTION("rule", "ons | eg:ETA | uniform | hold", "ons",
           "Online Newton Step, exponentiated gradient, equal shares every round, or buy and hold",
           CHOICE, FIXED),
    OPTION("fee", "RATE", "0", "the cost of buying or selling one unit of wealth, such as 0.001",
           NUMBERS, FIXED),
    OPTION("ignore", "A,B", NULL,
           "columns that are not assets or, with --long, assets to leave out; * matches anything",
           TEXT, REPLACEABLE),
    ORDER_OPTION,
    KERNELS_OPTION,
    END_OF_OPTIONS,
};

bregman_status bregman_read_portfolio_options(bregman_model *model, bregman_error *error) {
    struct portfolio *portfolio = model->state;
    const struct options *options = &model->options;
    const struct choice rule = bregman_options_choice(options, "rule");
    const char *prices = bregman_options_text(options, "prices"),
               *relatives = bregman_options_text(options, "relatives");
    const bool returns = bregman_options_is(options, "returns", "yes");
    portfolio->fee = bregman_options_number(options, "fee", 0);
    if (!returns && prices && relatives && strcmp(prices, relatives) == 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "give one of --prices and --relatives");
    if (returns && (bregman_options_is(options, "prices", "yes") ||
                    bregman_options_is(options, "relatives", "yes")))
        return FAIL(error, BREGMAN_BAD_OPTION, "give one of --prices, --relatives and --returns");
    if (!returns && bregman_options_is(options, "percent", "yes"))
        return FAIL(error, BREGMAN_BAD_OPTION, "--percent needs --returns");
    if (!(portfolio->fee >= 0 && portfolio->fee < 0.5))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--fee is a share of what is traded, from 0 to below 0.5: 0.001 is 0.1%%");
    if (strcmp(rule.name, "eg") == 0 && !(rule.numbers[0] >= 1e-50 && rule.numbers[0] <= 1e50))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule eg:ETA needs a positive step, such as eg:0.05");
    return BREGMAN_OK;
}
