/* Plays the rows of a sheet, and makes the tables of results. */
#include "base/error.h"
#include "base/fingerprint.h"
#include "core/certificate.h"
#include "models/portfolio/portfolio.h"
#include "table/census.h"
#include "table/tables.h"

struct books {
    struct table_maker results, trace;
    double *times, *weights, *wealths, *figures; /* by column */
    const char **dates, **clocks;
    double *cells, *relatives; /* the row's time follows its cells */
    size_t rounds;

    /* Counted in rows with a price: those still to play, and by asset those after its last. */
    size_t rows_left, *tails;
};

static bregman_status record_round(bregman_model *model, const struct sheet *sheet, size_t row,
                                   struct books *books, bregman_error *error) {
    struct portfolio *portfolio = model->state;
    struct investor *ours = &portfolio->investors[OURS];
    const size_t round = books->rounds++, rows = sheet->rows;
    if (books->dates)
        books->dates[round] = sheet->time->text[row];
    if (books->clocks)
        books->clocks[round] = sheet->clock->text[row];
    if (books->times)
        books->times[round] = sheet->time->numbers[row];
    for (size_t i = 0; books->weights && i < ours->assets; i++)
        books->weights[i * rows + round] = ours->held[i];
    if (books->wealths)
        books->wealths[round] = isfinite(ours->account.wealth) ? ours->account.wealth : NAN;
    if (!books->figures)
        return BREGMAN_OK;
    bregman_guarantee guarantee = {0};
    TRY(bregman_investor_certify(ours, &guarantee, error));
    withhold_regret(&guarantee, "it needs a pass over every row");
    bregman_fill_trace_row(books->figures, rows, round, portfolio->rounds, &guarantee,
                           ON_EVERY_RUN);
    return BREGMAN_OK;
}

/* ---- Times ---- */

static void push_prints(uint64_t *list, size_t room, const uint64_t *prints, size_t count) {
    memmove(list + count, list, (room - count) * sizeof *list);
    memcpy(list, prints, count * sizeof *list);
}

/* A sheet that is sent whole each day may keep its mistyped rows, which still lie ahead. */
static bool is_new(const struct portfolio *portfolio, const struct moment *time, uint64_t print) {
    if (portfolio->clock.count > 0 && compare_moments(time, &portfolio->time) <= 0)
        return bregman_clock_is_on_outlier(&portfolio->clock, seconds_of(time));
    for (size_t i = 0; i < MOST_TIME_OUTLIERS && portfolio->time_outliers[i] != 0; i++)
        if (portfolio->time_outliers[i] == print)
            return false;
    return true;
}

static void note_time(struct portfolio *portfolio, const struct moment *time, uint64_t print) {
    const size_t left = bregman_set_clock(&portfolio->clock, seconds_of(time), portfolio->rounds);
    if (left > 0) {
        push_prints(portfolio->time_outliers, MOST_TIME_OUTLIERS, portfolio->recent,
                    left < MOST_OUTLYING_ROUNDS ? left : MOST_OUTLYING_ROUNDS);
        portfolio->set_back++;
    }
    push_prints(portfolio->recent, MOST_OUTLYING_ROUNDS, &print, 1);
    portfolio->time = *time;
}

/* ---- Rows ---- */

/* False for a row with no price at all: the market was closed. */
static bool read_cells(const bregman_model *model, const struct sheet *sheet, size_t row,
                       double *cells) {
    const size_t assets = ((const struct portfolio *)model->state)->assets.count;
    for (size_t i = 0; i < assets; i++)
        cells[i] = NAN;
    for (size_t i = 0; i < sheet->count; i++)
        cells[sheet->places[i]] = price_or_relative(sheet, row, i);
    return model->kernels->above(assets, cells, 0, -1).second > 0;
}

static void find_tails(const bregman_model *model, const struct sheet *sheet, struct books *books) {
    const size_t assets = ((const struct portfolio *)model->state)->assets.count;
    for (size_t place = 0; place < sheet->rows; place++) {
        if (!read_cells(model, sheet, sheet->order[place].row, books->cells))
            continue;
        books->rows_left++;
        for (size_t i = 0; i < assets; i++)
            books->tails[i] = isnan(books->cells[i]) ? books->tails[i] + 1 : 0;
    }
}

/* An empty cell keeps the last price, unless the asset's prices have ended for good. */
static void find_relatives(struct portfolio *portfolio, const struct books *books) {
    double *prices = books->cells;
    for (size_t i = 0; i < portfolio->assets.count; i++) {
        const double last = portfolio->listed[i];
        size_t *unquoted = &portfolio->unquoted[i], *longest = &portfolio->longest_gaps[i];
        if (prices[i] > 0 && isnan(last) && (*unquoted > 0 || has_been_worthless(portfolio, i)) &&
            portfolio->revived++ == 0)
            portfolio->first_revived = i;
        *longest = !isnan(prices[i]) && *unquoted > *longest ? *unquoted : *longest;
        *unquoted = isnan(prices[i]) && (last > 0 || *unquoted > 0) ? *unquoted + 1 : 0;
        const bool is_delisted = books->rows_left < books->tails[i] &&
                                 *unquoted + books->rows_left > LONGEST_HOLIDAY + 2 * *longest;
        prices[i] = isnan(prices[i]) && !is_delisted ? last : prices[i];
        books->relatives[i] = prices[i] / last;
    }
}

static void watch_relatives(bregman_model *model, const struct sheet *sheet, size_t row,
                            const double *relatives) {
    for (size_t i = 0; i < sheet->count; i++) {
        const struct bound_column *asset = sheet->assets[i];
        const double relative = relatives[sheet->places[i]];
        if (!is_jump(relative) || !asset->numbers)
            continue;
        const struct portfolio *portfolio = model->state;
        const char *time = sheet->time && sheet->time->text ? sheet->time->text[row] : NULL;
        bregman_note_oddity(&model->schema.census->oddities,
                            (struct oddity){portfolio->assets.written[sheet->places[i]], NULL, time,
                                            cell(sheet, row, i), relative},
                            sheet->rounds ? NULL : &asset->numbers[row], &model->lasting);
    }
}

static bregman_status play_row(bregman_model *model, const struct sheet *sheet,
                               const struct dated_row *dated, struct books *books,
                               bregman_error *error) {
    struct portfolio *portfolio = model->state;
    const size_t assets = portfolio->assets.count;
    const bool timed = dated->time;
    double *cells = books->cells;
    if (!read_cells(model, sheet, dated->row, cells)) {
        portfolio->empty++;
        return BREGMAN_OK;
    }
    books->rows_left--;
    cells[assets] = timed ? seconds_of(dated->time) : 0;
    const uint64_t print = timed ? fingerprint_of(assets + 1, cells) : 0;
    if (timed && !is_new(portfolio, dated->time, print)) {
        portfolio->repeated++;
        return BREGMAN_OK;
    }
    const bool is_round = sheet->relatives || portfolio->has_prices;
    if (is_round) {
        if (!sheet->relatives)
            find_relatives(portfolio, books);
        const double *relatives = sheet->relatives ? cells : books->relatives;
        watch_relatives(model, sheet, dated->row, relatives);
        TRY(model->lasting.failed ? OUT_OF_MEMORY(error)
                                  : bregman_portfolio_round(model, relatives, error));
        TRY(record_round(model, sheet, dated->row, books, error));
        if (model->chart_series)
            bregman_portfolio_follow(model, books->dates ? dated->time : NULL, false);
    }
    bregman_extend_period(&portfolio->period, timed && books->dates ? seconds_of(dated->time) : NAN,
                          is_round);
    bregman_note_listed(portfolio, cells);
    portfolio->has_prices = !sheet->relatives;
    if (timed)
        note_time(portfolio, dated->time, print);
    else
        portfolio->clock.count = portfolio->clock.times = 0;
    return BREGMAN_OK;
}

static void open_books(bregman_model *model, const struct sheet *sheet, bool results, bool traces,
                       struct books *books) {
    const struct names *assets = &((struct portfolio *)model->state)->assets;
    struct arena *arena = &model->passing;
    const size_t rows = sheet->rows;
    *books = (struct books){start_table(arena, rows), start_table(arena, rows),
                            .cells = new_vector(arena, assets->count + 1),
                            .relatives = new_vector(arena, assets->count),
                            .tails = bregman_allocate(arena, assets->count, sizeof(size_t))};
    const struct bound_column *time = sheet->time;
    const char *heading = time && sheet->has_names ? time->name : "time";
    if (time && time->numbers)
        books->times = bregman_add_number_column(&books->results, heading);
    else if (time)
        books->dates = bregman_add_text_column(&books->results, heading);
    if (sheet->clock)
        books->clocks = bregman_add_text_column(
            &books->results, sheet->has_names ? sheet->clock->name : "time of day");
    if (results) {
        books->weights = bregman_add_columns(&books->results, "", assets->written, assets->count);
        books->wealths = bregman_add_number_column(&books->results, "wealth");
    }
    books->figures = traces ? bregman_add_trace_columns(&books->trace) : NULL;
}

bregman_status bregman_portfolio_feed(bregman_model *model, const bregman_table *table,
                                      bregman_table *results, bregman_table *trace,
                                      bregman_error *error) {
    struct sheet sheet;
    struct books books;
    TRY(bregman_read_sheet(model, table, &sheet, error));
    open_books(model, &sheet, results != NULL, trace != NULL, &books);
    if (model->passing.failed || !bregman_reserve_rounds(model, sheet.rows))
        return OUT_OF_MEMORY(error);
    find_tails(model, &sheet, &books);
    for (size_t i = 0; i < sheet.rows; i++) {
        if (is_time_to_report(model->state, i))
            TRY(bregman_report_progress(model, i, sheet.rows, error));
        TRY(at_row(error, sheet.order[i].row,
                   play_row(model, &sheet, &sheet.order[i], &books, error)));
    }
    if (model->chart_series && books.rounds > 0)
        bregman_portfolio_follow(
            model,
            books.dates && sheet.order->time ? &((struct portfolio *)model->state)->time : NULL,
            true);
    if (results)
        *results = made_table(&books.results, books.rounds);
    if (trace)
        *trace = made_table(&books.trace, books.rounds);
    return BREGMAN_OK;
}
