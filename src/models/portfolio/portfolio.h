/* `portfolio`: an investor, the plain ones that it is compared with, and a table of prices. */
#ifndef BREGMAN_MODELS_PORTFOLIO_PORTFOLIO_H
#define BREGMAN_MODELS_PORTFOLIO_PORTFOLIO_H

#include "learners/experts/investor.h"
#include "models/model.h"
#include "models/portfolio/performance.h"
#include "table/clock.h"

enum { ROLE_TIME, ROLE_CLOCK, ROLE_LABELS, ROLE_ASSET, ROLE_PRICE, ROLE_ASSETS };
enum { OURS, UNIFORM, HOLD, INVESTORS };
enum { MOST_TIME_OUTLIERS = 64 };
enum { LONGEST_HOLIDAY = 10 }; /* in rounds, beyond twice an asset's longest gap so far */

struct portfolio {
    struct names assets; /* none, until the first table or call */
    double fee;
    struct investor investors[INVESTORS];
    size_t rounds;
    double *log_growths;  /* of each asset, which stands still while it is absent */
    double *listed;       /* each asset's last price, or relative; NaN for none, and for 0 */
    size_t *unquoted;     /* for how many rounds its cell has been empty, if it had a price */
    size_t *longest_gaps; /* from which each has come back */
    bool has_prices;      /* rather than relatives */

    struct period period;
    struct track_record records[INVESTORS], *asset_records;

    struct clock clock; /* it starts afresh after a row without a time */
    struct moment time; /* of the last row */
    /* Fingerprints of the last rows, and of those that the clock has left behind; newest first. */
    uint64_t recent[MOST_OUTLYING_ROUNDS], time_outliers[MOST_TIME_OUTLIERS];

    size_t rounds_before, empty, repeated, set_back; /* this run */
    size_t revived, first_revived; /* prices that came back after 0, or a delisting */
    double log_wealth_before;
    /* Each round's relatives. An absent asset does what our portfolio did; or stands still. */
    double *filled, *idle;
    size_t filled_room, idle_room;
};

/* A round may cost the square of the assets. */
static inline bool is_time_to_report(const struct portfolio *portfolio, size_t round) {
    const size_t assets = portfolio->assets.count,
                 affordable = (1 << 24) / (assets * assets + 1) + 1;
    return (round + 1) % (affordable < 1024 ? affordable : 1024) == 0;
}

struct dated_row {
    const struct moment *time; /* or NULL */
    size_t row;
};

/* A table of prices that has been checked. */
struct sheet {
    size_t rows, count; /* of `order`, and of assets */
    const char **names;
    const struct bound_column *time, **assets; /* `time` may be NULL */
    size_t *places;                            /* of each asset in the portfolio */
    struct dated_row *order;
    const struct bound_column *clock; /* the times of day, or NULL */
    bool has_names, relatives;
    double whole; /* the return that doubles a price: 1 or 100; or 0, if these are no returns */

    /* With --long, for each row of the table: its asset, and its place in the assets' columns. */
    size_t *owners, *rounds;
};

static inline double cell(const struct sheet *sheet, size_t row, size_t asset) {
    const double *numbers = sheet->assets[asset]->numbers;
    return numbers ? numbers[sheet->rounds ? sheet->rounds[row] : row] : NAN;
}

static inline double price_or_relative(const struct sheet *sheet, size_t row, size_t asset) {
    return sheet->whole > 0 ? 1 + cell(sheet, row, asset) / sheet->whole : cell(sheet, row, asset);
}

static inline bool is_long(const bregman_model *model) {
    return model->schema.named[ROLE_ASSET].count > 0;
}

static inline bool has_been_worthless(const struct portfolio *portfolio, size_t asset) {
    return portfolio->log_growths[asset] == -INFINITY;
}

/* Of one who has bought it at the start, and held it. */
static inline double log_wealth_of_asset(const struct portfolio *portfolio, size_t asset) {
    return log1p(-portfolio->fee) + portfolio->log_growths[asset];
}

bregman_status bregman_read_portfolio_options(bregman_model *model, bregman_error *error);

/* Sorts the columns out, checks every cell, and puts the rows in order of time. */
bregman_status bregman_read_sheet(bregman_model *model, const bregman_table *table,
                                  struct sheet *sheet, bregman_error *error);

/* ---- Its steps: quotes.c, long.c and meaning.c ---- */

/* Leaves out all of a ticker's fields but its price, and puts the ticker in `names`, by column. */
bregman_status bregman_read_quotes(bregman_model *model, struct binding *bound, const char **names,
                                   bregman_error *error);
/* With --long: before the rows are put in order, and after. */
bregman_status bregman_list_assets(bregman_model *model, const struct binding *bound,
                                   struct sheet *sheet, bregman_error *error);
bregman_status bregman_spread_prices(bregman_model *model, const struct binding *bound,
                                     struct sheet *sheet, bregman_error *error);
bregman_status bregman_check_cells(const bregman_model *model, const struct bound_column *column,
                                   size_t rows, bregman_error *error);
bregman_status bregman_settle_meaning(bregman_model *model, struct sheet *sheet,
                                      bregman_error *error);

/* ---- Rounds ---- */

/* Gives the assets their places. `places[i]` is that of names[i]; the first call fixes them. */
bregman_status bregman_place_assets(bregman_model *model, const char *const *names, size_t count,
                                    size_t *places, bregman_error *error);
/* False if memory has run out. */
bool bregman_reserve_rounds(bregman_model *model, size_t more);
/* Plays a round that has been reserved. `relatives` has a place for each asset. */
bregman_status bregman_portfolio_round(bregman_model *model, const double *relatives,
                                       bregman_error *error);
void bregman_note_listed(struct portfolio *portfolio, const double *row);
/* Refuses a price, or a relative, that is negative or out of all proportion. */
bregman_status bregman_check_price(double value, bregman_error *error);

/* From the logs of two wealths before fees. */
double bregman_portfolio_regret(double theirs, double ours, size_t rounds, double linearized);
/* The constant shares that did best, if an absent asset's share lies idle. */
bregman_status bregman_best_fixed_shares(bregman_model *model, const bregman_guarantee *guarantee,
                                         const double **shares, bregman_error *error);
/* For a chart series, after each round and after a table's `last`. `date` may be NULL. */
void bregman_portfolio_follow(bregman_model *model, const struct moment *date, bool last);

/* The entries of bregman_portfolio_job that other files hold. */
extern const struct option_spec bregman_portfolio_options[];
extern const struct column_role bregman_portfolio_roles[MOST_ROLES];
guesser bregman_portfolio_guess;
feeder bregman_portfolio_feed;
certifier bregman_portfolio_certify;
summariser bregman_portfolio_summarise;
charter bregman_portfolio_chart;

#endif
