/* bregman play */
#include "messages.h"
#include "report/headlines.h"
#include "run.h"

#include <stdlib.h>
#include <string.h>

/* Prints the coming round's decision, under the names of `heading`'s columns. */
static bool show_decision(struct run *run, const bregman_table *heading) {
    bregman_column *columns = calloc(heading->width, sizeof *columns);
    if (!columns)
        return out_of_memory(run->failure);
    for (size_t i = 0; i < heading->width; i++)
        columns[i] =
            (bregman_column){heading->columns[i].name, bregman_decision(run->model) + i, NULL};
    const bool written = write_table(&run->outputs, FLAG_OUTPUT,
                                     &(bregman_table){1, heading->width, columns}, run->failure);
    free(columns);
    return written;
}

/* For an opponent at the other end of a pipe, who chooses each loss after seeing the decision. */
static bool converse(struct run *run) {
    table_reader *reader = NULL; /* opening it waits for the first line */
    bregman_table row = {0}, results, trace;
    for (;;) {
        const bregman_status status = bregman_feed(run->model, &row, &results,
                                                   if_wanted(run, FLAG_TRACE, &trace), &run->error);
        if (!succeeded(run, status, reader) ||
            !write_table(&run->outputs, FLAG_TRACE, &trace, run->failure) ||
            !show_decision(run, &results) || (!reader && !(reader = open_input(run, "-", true))) ||
            !table_read(reader, false, &row, run->failure))
            return false;
        if (row.rows == 0)
            return true;
    }
}

static bool feed(struct run *run) {
    const char *hints = bregman_option_value(run->model, "hints");
    const bool needs_row = hints && strcmp(hints, "same") == 0; /* before it can decide */
    return run->interactive && model_option(run->arguments, "dim") && !needs_row
               ? converse(run)
               : feed_in_batches(run);
}

static void describe_theorem(FILE *stream, const bregman_value *theorem) {
    const bregman_value *terms = bregman_item(theorem, "terms"),
                        *where = bregman_item(theorem, "where");
    struct line symbols = {""};
    for (size_t i = 0; i < where->count; i++)
        if (where->items[i].type != BREGMAN_NULL)
            append(&symbols, "%s %s = %.7g", symbols.text[0] ? "," : "with", where->items[i].key,
                   where->items[i].number);
    fputc('\n', stream);
    print_line(stream, "%s: regret ≤ %s", bregman_item(theorem, "name")->text,
               bregman_item(theorem, "formula")->text);
    for (size_t i = 0; terms->count > 1 && i < terms->count; i++)
        print_figure(stream, terms->items[i].key, &terms->items[i], NULL);
    print_figure(stream, "right side", bregman_item(theorem, "total"), symbols.text);
    if (bregman_item(theorem, "reason")->text)
        print_line(stream, "  The last term is left out: %s.",
                   bregman_item(theorem, "reason")->text);
}

static void describe_path_bounds(FILE *stream, const bregman_value *bounds) {
    fputc('\n', stream);
    print_line(stream,
               "Against decisions that move a distance L in all, regret is at most each of");
    for (size_t k = 0; k < bounds->count; k++)
        print_line(stream, "  %12.7g + %.7g L", bregman_item(&bounds->items[k], "base")->number,
                   bregman_item(&bounds->items[k], "per_length")->number);
}

static void describe(FILE *stream, const bregman_value *summary) {
    print_line(stream, "Played %s in %s, with %s loss, on %s kernels.",
               counted(summary, "rounds", "round").text, counted(summary, "next", "dimension").text,
               setting(summary, "loss"), bregman_item(summary, "kernels")->text);
    const char *rule = setting(summary, "rule");
    const char *update = setting(summary, "update"), *step = setting(summary, "step");
    const bool is_engine = strcmp(rule, "descent") == 0;
    if (!is_engine)
        print_line(stream, "Rule %s.", rule);
    if (is_engine || strcmp(update, "active") != 0 || strcmp(step, "adaptive") != 0)
        print_line(stream, "Set %s, map %s, update %s, step %s.", setting(summary, "set"),
                   setting(summary, "map"), update, step);
    else
        print_line(stream, "Set %s, map %s.", setting(summary, "set"), setting(summary, "map"));
    if (count_of(summary, "lifetime_rounds") > count_of(summary, "rounds"))
        print_line(stream, "The average and the certificate cover the %s so far.",
                   counted(summary, "lifetime_rounds", "round").text);
    fputc('\n', stream);
    if (bregman_item(summary, "mean_loss")->type != BREGMAN_NULL) {
        print_line(stream, "Mean loss");
        print_figure(stream, "this run", bregman_item(summary, "mean_loss"), NULL);
        print_figure(stream, "best fixed decision",
                     bregman_item(bregman_item(summary, "baselines"), "best_fixed"),
                     "in hindsight");
        print_figure(stream, "given decision",
                     bregman_item(bregman_item(summary, "baselines"), "comparator"), NULL);
        fputc('\n', stream);
    }
    print_numbers(stream, "Next decision", bregman_item(summary, "next"));
    print_numbers(stream, "Average decision", bregman_item(summary, "average"));
    print_numbers(stream, "Best fixed decision", bregman_item(summary, "best_fixed"));
    print_numbers(stream, "Given decision", bregman_item(summary, "comparator"));
    describe_certificate(stream, summary);
    const bregman_value *theorems = bregman_item(bregman_item(summary, "certificate"), "theorems");
    for (size_t i = 0; i < theorems->count; i++)
        describe_theorem(stream, &theorems->items[i]);
    const bregman_value *bounds = bregman_item(bregman_item(summary, "certificate"), "path_bounds");
    if (bounds->count > 0)
        describe_path_bounds(stream, bounds);
}

const struct command play_command = {
    .name = "play",
    .kind = "play",
    .operands = "[FILE]",
    .purpose = "play the bare game: a decision, then a loss, each round",
    .about = "Runs mirror descent on the losses in FILE, or on standard input: one row a round, "
             "one column a coordinate. With --dim, - and -o -, each decision is printed before "
             "its row is read.",
    .example = "printf '1,0\\n0,1\\n1,0\\n' | bregman play --set simplex -o -",
    .flags = COMMON_FLAGS | ONLY(FLAG_REPORT),
    .most_files = 1,
    .feed = feed,
    .describe = describe,
    .headline = play_headline,
};
