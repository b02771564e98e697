#include "bandit_messages.h"

#include <string.h>

enum { MOST_SHOWN = 6 };

bool counts_losses(const bregman_value *summary) {
    return strcmp(bregman_item(summary, "better")->text, "lower") == 0;
}

const char *value_word(const bregman_value *summary) {
    return counts_losses(summary) ? "loss" : "reward";
}

int side_of_log(const bregman_value *summary) {
    const bregman_value *ends = bregman_item(summary, "interval")->items;
    const double logged = bregman_item(summary, "logged")->number;
    const int above = (ends[0].number > logged) - (ends[1].number < logged);
    return counts_losses(summary) ? -above : above;
}

void describe_values(FILE *stream, const bregman_value *summary) {
    const bregman_value *ends = bregman_item(summary, "range")->items;
    print_line(stream, "A %s is taken to lie between %g and %g, and %s is better.",
               value_word(summary), ends[0].number, ends[1].number,
               bregman_item(summary, "better")->text);
    const bregman_value *context = bregman_item(summary, "context");
    char names[512] = "";
    for (size_t i = 0, length = 0; i < context->count && i < MOST_SHOWN;
         i++, length = strlen(names))
        snprintf(names + length, sizeof names - length, "%s%.60s", i > 0 ? ", " : "",
                 context->items[i].text);
    if (context->count > MOST_SHOWN)
        print_line(stream, "Context: %s and %zu more.", names, context->count - MOST_SHOWN);
    else if (context->count > 0)
        print_line(stream, "Context: %s.", names);
}

static bool was_chosen_more(const bregman_value *a, const bregman_value *b) {
    const size_t first = bregman_item(a, "decisions")->count;
    const size_t second = bregman_item(b, "decisions")->count;
    return first > second || (first == second && a < b);
}

void describe_arms(FILE *stream, const bregman_value *summary) {
    const bregman_value *arms = bregman_item(summary, "arms"), *last = NULL;
    if (arms->count > 0)
        fprintf(stream, "\nArm %31s %12s\n", "chosen", "mean");
    for (size_t shown = 0; shown < MOST_SHOWN && shown < arms->count; shown++) {
        const bregman_value *next = NULL;
        for (const bregman_value *arm = arms->items; arm < arms->items + arms->count; arm++)
            if ((!last || was_chosen_more(last, arm)) && (!next || was_chosen_more(arm, next)))
                next = arm;
        if (!next)
            break;
        char mean[32] = "";
        if (bregman_item(next, "mean")->type != BREGMAN_NULL)
            snprintf(mean, sizeof mean, " %12.4g", bregman_item(next, "mean")->number);
        print_line(stream, "  %-20s %12zu%s", next->key, bregman_item(next, "decisions")->count,
                   mean);
        last = next;
    }
    if (arms->count > MOST_SHOWN)
        print_line(stream, "  and %zu more", arms->count - MOST_SHOWN);
}
