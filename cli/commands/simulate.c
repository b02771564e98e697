/* bregman simulate */
#include "messages.h"
#include "report/headlines.h"
#include "run.h"

#include <bregman/simulate.h>

#include <string.h>

static bool feed(struct run *run) {
    const struct arguments *arguments = run->arguments;
    const bool lists = model_option(arguments, "list");
    const bool writes = arguments->flags[FLAG_OUTPUT] || arguments->flags[FLAG_REPORT];
    if (arguments->file_count != !lists || (lists && writes))
        return complain(run->failure, EXIT_BAD_USAGE,
                        "simulate takes one scenario, or --list alone to name them");
    bregman_table curves;
    return lists ||
           (succeeded(run, bregman_simulate(run->model, arguments->files[0], &curves, &run->error),
                      NULL) &&
            write_table(&run->outputs, FLAG_OUTPUT, &curves, run->failure));
}

static void list_scenarios(FILE *stream, const bregman_value *scenarios) {
    const char *game = "";
    for (const bregman_value *item = scenarios->items; item < scenarios->items + scenarios->count;
         item++) {
        if (strcmp(game, bregman_item(item, "game")->text) != 0) {
            fputs(game[0] ? "\n" : "", stream);
            game = bregman_item(item, "game")->text;
            print_line(stream, "For the rules of %s", game);
        }
        print_line(stream, "  %-15s %s", bregman_item(item, "name")->text,
                   bregman_item(item, "about")->text);
    }
}

static void print_cell(FILE *stream, const bregman_value *result, const char *key,
                       const char *format) {
    const bregman_value *number = bregman_item(result, key);
    char cell[32] = "-";
    if (number->type != BREGMAN_NULL)
        snprintf(cell, sizeof cell, format, number->number);
    fprintf(stream, " %12s", cell);
}

static void describe(FILE *stream, const bregman_value *summary) {
    const bregman_value *results = bregman_item(summary, "results");
    if (results->type == BREGMAN_NULL) {
        list_scenarios(stream, bregman_item(summary, "scenarios"));
        return;
    }
    print_line(stream, "Scenario %s: %s.", bregman_item(summary, "scenario")->text,
               bregman_item(summary, "about")->text);
    print_line(stream, "The %s after %s, over %s:", bregman_item(summary, "measure")->text,
               counted(summary, "rounds", "round").text, counted(summary, "runs", "run").text);
    int width = (int)strlen("rule");
    for (size_t i = 0; i < results->count; i++)
        if ((int)strlen(results->items[i].key) > width)
            width = (int)strlen(results->items[i].key);
    fprintf(stream, "\n  %-*s %12s %12s %12s %12s %12s\n", width, "rule", "mean", "std. error",
            "bound", "worst case", "grows as");
    for (const bregman_value *result = results->items; result < results->items + results->count;
         result++) {
        fprintf(stream, "  %-*s", width, result->key);
        print_cell(stream, result, "mean_regret", "%.6g");
        print_cell(stream, result, "standard_error", "%.3g");
        print_cell(stream, result, "bound", "%.6g");
        print_cell(stream, result, "worst_case_bound", "%.6g");
        print_cell(stream, result, "growth", "T^%.2f");
        fputc('\n', stream);
    }
}

const struct command simulate_command = {
    .name = "simulate",
    .kind = "simulate",
    .operands = "SCENARIO",
    .purpose = "compare rules over many seeds in a built-in scenario",
    .about = "Runs each rule many times in one of the scenarios that --list names, and sets its "
             "mean regret beside its bound. Every rule meets the same seeds. -o writes those "
             "figures over time, and --report draws them.",
    .example = "bregman simulate alternating --rules leader,descent --report leader.html",
    .flags = SUMMARY_FLAGS | ONLY(FLAG_OUTPUT) | ONLY(FLAG_REPORT) | ONLY(FLAG_SEED) |
             ONLY(FLAG_THREADS),
    .most_files = (size_t)-1,
    .feed = feed,
    .describe = describe,
    .headline = simulate_headline,
};
