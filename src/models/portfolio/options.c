/* The options of `portfolio`. */
#include "models/portfolio/portfolio.h"

#include "base/error.h"
#include "table/timeline.h"

const struct option_spec bregman_portfolio_options[] = {
    OPTION("prices", "", NULL, "the cells are prices (the default)", FLAG, FIXED),
    OPTION("relatives", "", NULL, "the cells are each price divided by the one before", FLAG,
           FIXED),
    OPTION("rule", "ons | eg:ETA | uniform | hold", "ons",
           "Online Newton Step, exponentiated gradient, equal shares every round, or buy and hold",
           CHOICE, FIXED),
    OPTION("fee", "RATE", "0", "the cost of buying or selling one unit of wealth, such as 0.001",
           NUMBERS, FIXED),
    OPTION("ignore", "A,B", NULL, "columns that are not assets; * matches anything", TEXT,
           REPLACEABLE),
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
    portfolio->fee = bregman_options_number(options, "fee", 0);
    if (prices && relatives && strcmp(prices, relatives) == 0)
        return FAIL(error, BREGMAN_BAD_OPTION, "give one of --prices and --relatives");
    if (!(portfolio->fee >= 0 && portfolio->fee < 0.5))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--fee is a share of what is traded, from 0 to below 0.5: 0.001 is 0.1%%");
    if (strcmp(rule.name, "eg") == 0 && !(rule.numbers[0] >= 1e-50 && rule.numbers[0] <= 1e50))
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule eg:ETA needs a positive step, such as eg:0.05");
    return BREGMAN_OK;
}
