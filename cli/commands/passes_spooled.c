/* A pass over examples that were kept in a temporary file. */
#include "passes.h"

#include "io/csv/table_writer.h"

#include <bregman/host.h>

#include <stdlib.h>

struct spooled_pass {
    struct passes *passes;
    const size_t *order;
    struct example_batch batch;
    struct spool results; /* a line of CSV for each example, in the order learned */
};

/* Examples are numbered through all the files. */
static bool blame(const struct spooled_pass *pass, size_t done, size_t row) {
    const struct run *run = pass->passes->run;
    const table_facts *file = run->facts;
    if (row >= pass->batch.count)
        return locate(run->failure, (place){.file = file->name});
    for (size_t number = pass->order[done + row]; number >= file->rows; file++)
        number -= file->rows;
    return locate(run->failure, (place){.file = file->name, .line = pass->batch.lines[row]});
}

static bool keep_results(struct spooled_pass *pass, const bregman_table *results) {
    struct run *run = pass->passes->run;
    const bregman_table heading = {0, results->width, results->columns};
    bregman_column *cells = calloc(results->width, sizeof *cells);
    bool kept = cells ? write_table(&run->outputs, FLAG_OUTPUT, &heading, run->failure)
                      : out_of_memory(run->failure);
    for (size_t row = 0; cells && kept && row < results->rows; row++) {
        for (size_t i = 0; i < results->width; i++) {
            const bregman_column *column = &results->columns[i];
            cells[i] =
                (bregman_column){column->name, column->numbers ? column->numbers + row : NULL,
                                 column->text ? column->text + row : NULL};
        }
        table_write_rows(pass->results.stream, &(bregman_table){1, results->width, cells});
        kept = spool_end_record(&pass->results, run->failure);
    }
    free(cells);
    return kept;
}

static bool write_in_input_order(struct spooled_pass *pass) {
    struct run *run = pass->passes->run;
    const size_t count = pass->results.count;
    size_t *turns = calloc(count + 1, sizeof *turns);
    if (!turns)
        return out_of_memory(run->failure);
    for (size_t turn = 0; turn < count; turn++)
        turns[pass->order[turn]] = turn;
    bool written = true;
    for (size_t row = 0; written && row < count; row++) {
        pass->batch.size = 0;
        written = spool_read(&pass->results, turns[row], &pass->batch, run->failure);
        if (written) /* a failure shows when the outputs are finished */
            fwrite(pass->batch.text, 1, pass->batch.size, run->outputs.streams[FLAG_OUTPUT]);
    }
    free(turns);
    return written;
}

static bool learn_in_order(struct spooled_pass *pass, bregman_action action) {
    struct run *run = pass->passes->run;
    struct spool *examples = &pass->passes->examples;
    const bool wanted = action == BREGMAN_LEARN && run->outputs.streams[FLAG_OUTPUT];
    if (wanted && !spool_open(&pass->results, run->failure))
        return false;
    for (size_t done = 0; done < examples->count; done += pass->batch.count) {
        bregman_table results, trace;
        if (!spool_read_examples(examples, pass->order + done, examples->count - done, &pass->batch,
                                 run->failure))
            return false;
        const bregman_status status = bregman_linear_feed_rows(
            run->model, action, pass->batch.examples, pass->batch.rows, pass->batch.count,
            wanted ? &results : NULL, if_wanted(run, FLAG_TRACE, &trace), &run->error);
        if (!succeeded(run, status, NULL))
            return blame(pass, done, run->error.row);
        if ((wanted && !keep_results(pass, &results)) ||
            !write_table(&run->outputs, FLAG_TRACE, &trace, run->failure))
            return false;
        show_progress(&run->progress, done, (double)done / (double)examples->count);
    }
    const char *name = run->fact_count == 1 ? run->facts[0].name : "this input";
    return succeeded(run, bregman_linear_end_source(run->model, name, &run->error), NULL) &&
           (!wanted || write_in_input_order(pass));
}

bool learn_from_spool(struct passes *passes, bregman_action action, size_t pass_number,
                      bool shuffled) {
    const char *seed = passes->run->arguments->flags[FLAG_SEED];
    const size_t count = passes->examples.count;
    size_t *order = calloc(count + 1, sizeof *order);
    if (!order)
        return out_of_memory(passes->run->failure);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    if (shuffled)
        bregman_shuffle(order, count, seed ? strtoull(seed, NULL, 10) : 0, pass_number);
    struct spooled_pass pass = {passes, .order = order};
    const bool done = learn_in_order(&pass, action);
    free(order);
    examples_free(&pass.batch);
    spool_close(&pass.results);
    return done;
}
