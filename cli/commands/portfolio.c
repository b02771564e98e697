/* bregman portfolio */
#include "messages.h"
#include "report/headlines.h"
#include "run.h"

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
