/* bregman inspect */
#include "learn.h"

#include "messages.h"
#include "run.h"

#include <bregman/linear.h>

#include <stdlib.h>
#include <string.h>

enum { HEAVIEST_SHOWN = 20 };

static bool write_coefficients(struct run *run, const bregman_coefficient *list, size_t count) {
    const char **names = calloc(2 * count + 1, sizeof *names), **classes = names + count;
    double *weights = calloc(2 * count + 1, sizeof *weights), *effects = weights + count;
    for (size_t i = 0; names && weights && i < count; i++) {
        names[i] = list[i].name;
        classes[i] = list[i].of_class;
        weights[i] = list[i].weight;
        effects[i] = list[i].effect;
    }
    const bregman_column columns[] = {{"feature", NULL, names},
                                      {"weight", weights, NULL},
                                      {"effect", effects, NULL},
                                      {"class", NULL, classes}};
    const size_t width = count > 0 && list[0].of_class ? 4 : 3;
    const bool written = names && weights
                             ? write_table(&run->outputs, FLAG_OUTPUT,
                                           &(bregman_table){count, width, columns}, run->failure)
                             : out_of_memory(run->failure);
    free(names);
    free(weights);
    return written;
}

static bool inspect(struct run *run) {
    const bregman_coefficient *list = NULL;
    size_t count = 0;
    add_to_summary(run, (bregman_value){BREGMAN_TEXT, "kind", .text = bregman_kind(run->model)});
    return !run->outputs.streams[FLAG_OUTPUT] ||
           (succeeded(run,
                      bregman_linear_coefficients(run->model, SIZE_MAX, &list, &count, &run->error),
                      NULL) &&
            write_coefficients(run, list, count));
}

static bool holds_only(const bregman_value *parent, bregman_type type) {
    for (size_t i = 0; i < parent->count; i++)
        if (parent->items[i].type != type)
            return false;
    return true;
}

/* Whatever else a kind of model says of itself. A run's own figures are null here. */
static void describe_any(FILE *stream, const bregman_value *summary) {
    for (const bregman_value *item = summary->items; item < summary->items + summary->count; item++)
        if (item->type == BREGMAN_NUMBER)
            print_line(stream, "%s: %.7g", item->key, item->number);
        else if (item->type == BREGMAN_LIST && holds_only(item, BREGMAN_NUMBER))
            print_numbers(stream, item->key, item);
        else if (item->type == BREGMAN_OBJECT && holds_only(item, BREGMAN_NUMBER))
            print_greatest(stream, item->key, item);
}

static void describe_state(FILE *stream, const bregman_value *summary) {
    const bregman_value *options = bregman_item(summary, "options");
    const char *kind = bregman_item(summary, "kind")->text;
    print_line(stream, "A state saved by %s, after %s, with these options:", kind,
               counted(summary, "lifetime_rounds", "round").text);
    for (size_t i = 0; i < options->count; i++)
        print_line(stream, "  %-20s %s", options->items[i].key, options->items[i].text);
    fputc('\n', stream);
    if (strcmp(kind, "learn") != 0) {
        describe_any(stream, summary);
        describe_certificate(stream, summary);
        return;
    }
    describe_linear_model(stream, summary);
    describe_effects(stream, summary, SIZE_MAX);
    describe_heaviest(stream, summary, HEAVIEST_SHOWN);
    describe_linear_certificate(stream, summary);
}

const struct command inspect_command = {
    .name = "inspect",
    .operands = "MODEL",
    .purpose = "describe a saved state",
    .about = "Describes a state that any command saved: its options, what it has learned, and its "
             "certificate. For a linear model it ranks the columns, names the heaviest features, "
             "and -o writes all "
             "the weights.",
    .example = "bregman learn examples/doctor-visits.csv --target visits --save visits.model\n"
               "  bregman inspect visits.model",
    .flags = SUMMARY_FLAGS | ONLY(FLAG_OUTPUT),
    .begins_with_model = true,
    .feed = inspect,
    .describe = describe_state,
};
