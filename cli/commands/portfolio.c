/* bregman portfolio */
#include "messages.h"
#include "report/headlines.h"
#include "run.h"

#include <math.h>
#include <string.h>

/* A file is read whole, as its rows may be newest first. */
static bool feed(struct run *run) {
    if (run->interactive && !bregman_option_value(run->model, "long"))
        return feed_in_batches(run);
    table_reader *reader = open_input(run, run->arguments->files[0], false);
    bregman_table table;
    return reader && read_rows(run, reader, true, &table) && feed_table(run, &table, reader);
}

static bool is_on(const bregman_value *summary, const char *flag) {
    return setting(summary, flag) && strcmp(setting(summary, flag), "yes") == 0;
}

static void append_figure(struct line *line, const bregman_value *figure, bool as_percent) {
    const double shown = figure->number * (as_percent ? 100 : 1);
    char text[32] = "-";
    if (figure->type != BREGMAN_NULL)
        snprintf(text, sizeof text, fabs(shown) < 1e6 ? "%.*f%s" : "%.*e%s", as_percent ? 1 : 2,
                 shown, as_percent ? "%" : "");
    append(line, " %10s", text);
}

static void describe_performance(FILE *stream, const bregman_value *summary) {
    static const char *const investors[][2] = {{"portfolio", "this portfolio"},
                                               {"uniform", "equal shares"},
                                               {"hold", "buy and hold"},
                                               {"best_asset", "best asset"},
                                               {"best_fixed", "best fixed shares"}};
    static const char *const columns[][2] = {{"yearly_return", "return"},
                                             {"volatility", "volatility"},
                                             {"sharpe_ratio", "Sharpe"},
                                             {"max_drawdown", "drawdown"},
                                             {"turnover", "turnover"}};
    enum { SHARPE = 2, YEARLY_COLUMNS, COLUMNS = sizeof columns / sizeof *columns };
    const bregman_value *performance = bregman_item(summary, "performance");
    const char *reason = bregman_item(performance, "reason")->text;
    if (count_of(performance, "rounds") == 0)
        return;
    struct line line = {""};
    append(&line, "%-24s", "Performance");
    for (size_t c = reason ? YEARLY_COLUMNS : 0; c < COLUMNS; c++)
        append(&line, " %10s", columns[c][1]);
    print_line(stream, "%s", line.text);
    for (size_t i = 0; i < sizeof investors / sizeof *investors; i++) {
        const bregman_value *figures = bregman_item(performance, investors[i][0]);
        if (bregman_item(figures, "max_drawdown")->type == BREGMAN_NULL)
            continue;
        snprintf(line.text, sizeof line.text, "  %-22s", investors[i][1]);
        for (size_t c = reason ? YEARLY_COLUMNS : 0; c < COLUMNS; c++)
            append_figure(&line, bregman_item(figures, columns[c][0]), c != SHARPE);
        print_line(stream, "%s", line.text);
    }
    if (reason)
        print_line(stream, "  Turnover is per round; %s.", reason);
    else
        print_line(stream,
                   "  The first three are yearly, from %.3g years of %.1f rounds each. Turnover is "
                   "per round.",
                   bregman_item(performance, "years")->number,
                   bregman_item(performance, "rounds_per_year")->number);
    if (count_of(performance, "rounds") < count_of(summary, "lifetime_rounds"))
        print_line(stream,
                   "  These cover the last %s: the saved state had no record of earlier ones.",
                   counted(performance, "rounds", "round").text);
    fputc('\n', stream);
}

static void describe(FILE *stream, const bregman_value *summary) {
    const bregman_value *baselines = bregman_item(summary, "baselines");
    print_line(stream, "Invested in %s over %s, on %s kernels.",
               counted(summary, "assets", "asset").text, counted(summary, "rounds", "round").text,
               bregman_item(summary, "kernels")->text);
    print_line(stream, "The cells are %s; rule %s, fee %s.",
               is_on(summary, "returns")     ? "returns"
               : is_on(summary, "relatives") ? "relatives"
                                             : "prices",
               setting(summary, "rule"), setting(summary, "fee"));
    if (count_of(summary, "empty") > 0)
        print_line(stream, "Rows without any price: %zu", count_of(summary, "empty"));
    fputc('\n', stream);
    print_line(stream, "Wealth from 1, after %s",
               counted(summary, "lifetime_rounds", "round").text);
    print_figure(stream, "this portfolio", bregman_item(summary, "wealth"), NULL);
    print_figure(stream, "equal shares", bregman_item(baselines, "uniform"),
                 "rebalanced every round");
    print_figure(stream, "buy and hold", bregman_item(baselines, "hold"), NULL);
    print_figure(stream, "best asset", bregman_item(baselines, "best_asset"), "in hindsight");
    print_figure(stream, "best fixed shares", bregman_item(baselines, "best_fixed"),
                 "in hindsight");
    fputc('\n', stream);
    describe_performance(stream, summary);
    print_greatest(stream, "Next weights", bregman_item(summary, "weights"));
    print_numbers(stream, "Kept at their last price", bregman_item(summary, "unquoted"));
    describe_certificate(stream, summary);
}

const struct command portfolio_command = {
    .name = "portfolio",
    .kind = "portfolio",
    .operands = "[FILE]",
    .purpose = "choose a portfolio of assets, round after round",
    .about =
        "Divides a wealth of 1 among assets before each change of their prices. FILE has a column "
        "for each asset, and may have one of dates. -o gives each round's shares and the wealth "
        "after it.",
    .example = "printf 'a,b\\n1,1\\n2,1\\n1,1\\n' | bregman portfolio --fee 0.001",
    .flags = COMMON_FLAGS | ONLY(FLAG_REPORT),
    .most_files = 1,
    .feed = feed,
    .describe = describe,
    .headline = portfolio_headline,
};
