/* bregman merge */
#include "learn.h"

#include "messages.h"
#include "run.h"

#include <bregman/linear.h>

#include <stdlib.h>

static bool join(struct run *run, bregman_model **shards, size_t count) {
    const struct arguments *arguments = run->arguments;
    bregman_model *merged = NULL;
    for (size_t i = 1; i < count; i++)
        if (!load_model(run, arguments->files[i - 1], &shards[i]))
            return false;
    const bregman_status status =
        bregman_linear_merge((const bregman_model *const *)shards, count, &merged, &run->error);
    if (status == BREGMAN_OK) {
        bregman_destroy(run->model);
        run->model = merged;
        return true;
    }
    succeeded(run, status, NULL);
    return run->error.row < count &&
           locate(run->failure,
                  (place){.file = run->error.row == 0 ? arguments->flags[FLAG_LOAD]
                                                      : arguments->files[run->error.row - 1]});
}

static bool merge(struct run *run) {
    const size_t count = run->arguments->file_count + 1;
    if (!run->arguments->flags[FLAG_SAVE])
        return complain(run->failure, EXIT_BAD_USAGE, "merge needs --save FILE for its result");
    bregman_model **shards = calloc(count, sizeof(void *));
    if (!shards)
        return out_of_memory(run->failure);
    shards[0] = run->model;
    const bool joined = join(run, shards, count);
    for (size_t i = 1; i < count; i++)
        bregman_destroy(shards[i]);
    free(shards);
    add_to_summary(run, (bregman_value){BREGMAN_COUNT, "models", .count = count});
    return joined;
}

static void describe_merging(FILE *stream, const bregman_value *summary) {
    print_line(stream, "Merged %s, of %zu rounds in all.", counted(summary, "models", "model").text,
               count_of(summary, "lifetime_rounds"));
    describe_linear_model(stream, summary);
    describe_certificate(stream, summary);
}

const struct command merge_command = {
    .name = "merge",
    .operands = "MODEL... --save FILE",
    .purpose = "join linear models from separate shards",
    .about = "Averages linear models that learned separate parts of the same data, with the same "
             "options. It works best if the rows were dealt to the parts at random.",
    .example = "printf '1 | red\\n-1 | blue\\n' | bregman learn --save one.model\n"
               "  printf '1 | pink\\n-1 | blue\\n' | bregman learn --save two.model\n"
               "  bregman merge one.model two.model --save both.model",
    .flags = SUMMARY_FLAGS | ONLY(FLAG_SAVE),
    .most_files = SIZE_MAX,
    .begins_with_model = true,
    .feed = merge,
    .describe = describe_merging,
};
