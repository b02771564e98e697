#include "bandit_messages.h"

#include <string.h>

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
    if (count_of(summary, "context") > 0 && count_of(summary, "roles") == 0) /* no table was read */
        print_line(stream, "Context: %s.", listed(bregman_item(summary, "context")).text);
}

void describe_arms(FILE *stream, const bregman_value *summary) {
    const bregman_value *arms = bregman_item(summary, "arms"), *arm = NULL;
    if (arms->count > 0)
        fprintf(stream, "\nArm %31s %12s\n", "chosen", "mean");
    for (size_t shown = 0; shown < MOST_SHOWN && (arm = next_greatest(arms, "decisions", arm));
         shown++) {
        char mean[32] = "";
        if (bregman_item(arm, "mean")->type != BREGMAN_NULL)
            snprintf(mean, sizeof mean, " %12.4g", bregman_item(arm, "mean")->number);
        print_line(stream, "  %-20s %12zu%s", arm->key, bregman_item(arm, "decisions")->count,
                   mean);
    }
    if (arms->count > MOST_SHOWN)
        print_line(stream, "  and %zu more", arms->count - MOST_SHOWN);
}
