#include "numbering.h"

#include <bregman/host.h>

#include <stdlib.h>
#include <string.h>

bool numbering_start(struct numbering *numbering, const struct run *run) {
    const char *first = run->arguments->flags[FLAG_FIRST_INDEX];
    const char *width = bregman_option_value(run->model, "width");
    if (first && strcmp(first, "0") != 0 && strcmp(first, "1") != 0)
        return complain(run->failure, EXIT_BAD_USAGE, "--first-index takes 0 or 1, not '%s'",
                        first);
    if (first && !width)
        return complain(run->failure, EXIT_BAD_USAGE,
                        "--first-index is for a model that learned from a matrix: leave it out");
    *numbering = (struct numbering){.from_one = first && first[0] == '1'};
    size_t least = 0, most = 0;
    if (width && !first && bregman_linear_indices(run->model, &least, &most))
        *numbering = (struct numbering){(size_t)strtod(width, NULL), .needs_zero = least == 0};
    return true;
}

static bool ask(const struct numbering *numbering, const char *sign, place where,
                problem *failure) {
    return complain_at(failure, where,
                       "the model learned from a matrix with the columns 0 to %zu, and this file "
                       "has %s, so it seems shifted by one; give --first-index 1 if it counts from "
                       "1, or else --first-index 0",
                       numbering->width - 1, sign);
}

/* In place, as the lesser number is never the longer. The index is not 0, and has no leading 0. */
static void count_down(const struct example_batch *batch, size_t entry) {
    const char **name = &batch->entries.names[entry].name;
    char *digits = batch->text + (*name - batch->text);
    const size_t length = strlen(digits);
    size_t at = length - 1;
    for (; digits[at] == '0'; at--)
        digits[at] = '9';
    digits[at]--;
    *name = digits + (digits[0] == '0' && length > 1);
    batch->entries.keys[entry] =
        bregman_feature_key(bregman_feature_key(0, "", 0), *name, strlen(*name));
}

bool numbering_apply(struct numbering *numbering, const struct example_batch *batch,
                     const char *file, problem *failure) {
    size_t past_the_end = 0; /* the first line with the index just after the last column */
    for (size_t row = 0; row < batch->count && (numbering->width || numbering->from_one); row++) {
        const bregman_name *names = batch->rows[row].names;
        for (size_t i = 0; i < batch->rows[row].count; i++) {
            const bool zero = names[i].name[0] == '0';
            if (numbering->from_one && zero)
                return complain_at(failure, (place){file, .line = batch->lines[row]},
                                   "there is an index 0, but --first-index is 1");
            if (numbering->from_one)
                count_down(batch, (size_t)(names + i - batch->entries.names));
            else if (zero)
                numbering->width = 0;
            else if (!past_the_end && strtoull(names[i].name, NULL, 10) == numbering->width)
                past_the_end = batch->lines[row];
        }
    }
    return !numbering->width || !past_the_end ||
           ask(numbering, "an index past them", (place){file, .line = past_the_end}, failure);
}

bool numbering_finish(const struct numbering *numbering, const char *file, problem *failure) {
    return !numbering->width || !numbering->needs_zero ||
           ask(numbering, "no index 0", (place){.file = file}, failure);
}
