/* Most runs read their input once. But the first rows can mislead: a class or a tag may come late,
 * or the file may be sorted by label. Then, if the files allow it, the run starts again with a
 * scan of all the labels, so that its result never rests on a guess that proved wrong. */
#include "passes.h"

#include "messages.h"

#include <bregman/host.h>

#include <stdlib.h>
#include <sys/stat.h>

enum { SAMPLE_ROWS = 1000, BYTES_TO_JUDGE = 1 << 20 };

typedef bool batch_visitor(struct passes *passes, const struct source *source);

static bool is_file(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool can_read_again(const struct passes *passes) {
    for (size_t i = 0; passes->pipes && i < passes->run->arguments->file_count; i++)
        if (passes->pipes[i].is_spent)
            return false;
    return passes->rereadable || passes->pipes;
}

static bool can_start_again(const struct passes *passes) {
    return can_read_again(passes) && can_rewind_outputs(&passes->run->outputs);
}

/* Copying a pipe takes a tenth of the time, so it stops once the rows prove to be unsorted. That is
 * asked whenever they have doubled. */
static void judge_pipe(const struct passes *passes, struct replay *replay, size_t *due) {
    if (passes->scanned || passes->action != BREGMAN_LEARN ||
        passes->run->arguments->file_count > 1 || replay->is_spent ||
        replay->size < BYTES_TO_JUDGE || passes->rows < *due)
        return;
    *due = 2 * passes->rows;
    if (!bregman_linear_may_be_sorted(passes->run->model))
        replay->is_spent = true;
}

static bool visit_file(struct passes *passes, size_t index, batch_visitor *visit) {
    struct run *run = passes->run;
    struct source source;
    const char *path = run->arguments->files[index];
    struct replay *replay = passes->pipes && !is_file(path) ? &passes->pipes[index] : NULL;
    size_t due = SAMPLE_ROWS;
    read_status status = source_open(&source, run, path, replay) ? READ_OK : READ_FAILED;
    while (status == READ_OK && (status = source_read(&source, passes->action)) == READ_OK) {
        status = visit(passes, &source) ? READ_OK : READ_FAILED;
        passes->rows += source.count;
        if (replay)
            judge_pipe(passes, replay, &due);
        show_progress(&run->progress, passes->rows,
                      ((double)index + source.facts.progress) / (double)run->arguments->file_count);
    }
    run->facts[index] = source.facts;
    run->fact_count = index + 1;
    source_close(&source);
    return status == READ_END &&
           succeeded(run, bregman_linear_end_source(run->model, source.facts.name, &run->error),
                     NULL);
}

static bool visit_all(struct passes *passes, bregman_action action, batch_visitor *visit) {
    passes->action = action;
    passes->rows = 0;
    for (size_t i = 0; i < passes->run->arguments->file_count; i++)
        if (!visit_file(passes, i, visit))
            return false;
    return true;
}

static bool ask_for_scan(struct passes *passes, bool possible) {
    passes->wants_scan = possible && !passes->scanned;
    return passes->wants_scan;
}

/* ---- Results ---- */

static bool keep_header(struct passes *passes, const bregman_table *results) {
    passes->columns = calloc(results->width, sizeof *passes->columns);
    for (; passes->columns && passes->width < results->width; passes->width++)
        if (!(passes->columns[passes->width].name = strdup(results->columns[passes->width].name)))
            break;
    return passes->width == results->width || out_of_memory(passes->run->failure);
}

static void forget_header(struct passes *passes) {
    while (passes->width > 0)
        free((char *)passes->columns[--passes->width].name);
    free(passes->columns);
    passes->columns = NULL;
}

/* Later results can only gain columns, which the header then lacks. */
static bool write_results(struct passes *passes, const bregman_table *results) {
    struct run *run = passes->run;
    if (results->width == 0)
        return true;
    if (!passes->columns && !keep_header(passes, results))
        return false;
    if (results->width > passes->width && ask_for_scan(passes, can_start_again(passes)))
        return false;
    passes->dropped_column = passes->dropped_column || results->width > passes->width;
    for (size_t from = 0, to = 0; from < results->width && to < passes->width; from++)
        if (strcmp(results->columns[from].name, passes->columns[to].name) == 0) {
            passes->columns[to].numbers = results->columns[from].numbers;
            passes->columns[to++].text = results->columns[from].text;
        }
    return write_table(&run->outputs, FLAG_OUTPUT,
                       &(bregman_table){results->rows, passes->width, passes->columns},
                       run->failure);
}

/* ---- What a pass does with a batch ---- */

static bool scan_rows(const struct source *source, size_t count) {
    return source_succeeded(source, bregman_linear_feed(source->run->model, BREGMAN_SURVEY,
                                                        source->examples, count, NULL, NULL,
                                                        &source->run->error));
}

static bool scan_batch(struct passes *passes, const struct source *source) {
    (void)passes;
    return scan_rows(source, source->count);
}

static bool spool_batch(struct passes *passes, const struct source *source) {
    for (size_t i = 0; i < source->count; i++)
        if (!spool_add_example(&passes->examples, &source->examples[i], &source->rows[i],
                               source->line_numbers[i], passes->run->failure))
            return false;
    return passes->scanned || passes->action == BREGMAN_RELEARN || scan_batch(passes, source);
}

/* What has gone down a pipe cannot be taken back, so there any doubt is settled beforehand. */
static bool sample_suffices(struct passes *passes, const struct source *source) {
    const bregman_label_facts labels = bregman_linear_labels(passes->run->model);
    const bool learns = passes->action == BREGMAN_LEARN;
    const bool tags_may_come = source->format == FORMAT_VW && !source->examples[0].tag &&
                               passes->run->outputs.streams[FLAG_OUTPUT];
    const bool in_doubt =
        (learns && (labels.unsure || (labels.sorted && passes->may_shuffle))) ||
        (!can_start_again(passes) && (tags_may_come || (learns && labels.classes)));
    return !(in_doubt && ask_for_scan(passes, passes->rereadable));
}

static bool feed_batch(struct passes *passes, const struct source *source) {
    struct run *run = passes->run;
    const bool first_pass = passes->action != BREGMAN_RELEARN;
    if (passes->rows == 0 && first_pass && !passes->scanned &&
        !(scan_rows(source, source->count < SAMPLE_ROWS ? source->count : SAMPLE_ROWS) &&
          sample_suffices(passes, source)))
        return false;
    bregman_table results = {0}, trace;
    const bregman_status status = bregman_linear_feed_rows(
        run->model, passes->action, source->examples, source->rows, source->count,
        first_pass ? if_wanted(run, FLAG_OUTPUT, &results) : NULL,
        if_wanted(run, FLAG_TRACE, &trace), &run->error);
    if (source_succeeded(source, status))
        return write_results(passes, &results) &&
               write_table(&run->outputs, FLAG_TRACE, &trace, run->failure);
    ask_for_scan(passes, can_start_again(passes) && passes->action == BREGMAN_LEARN &&
                             bregman_linear_labels(run->model).unsure);
    return false;
}

/* ---- Runs ---- */

static struct passes start_passes(struct run *run) {
    const struct arguments *arguments = run->arguments;
    const char *saved = arguments->flags[FLAG_LOAD];
    struct passes passes = {run, .rereadable = !saved || is_file(saved)};
    for (size_t i = 0; i < arguments->file_count; i++)
        passes.rereadable = passes.rereadable && is_file(arguments->files[i]);
    return passes;
}

/* If the scan leaves the doubt that a row raised, that row's error stands. */
static bool scan_afresh(struct passes *passes) {
    struct run *run = passes->run;
    const problem earlier = *run->failure;
    forget_header(passes);
    passes->scanned = true;
    if (!rewind_outputs(&run->outputs, run->failure) || !open_model(run) ||
        !visit_all(passes, BREGMAN_SURVEY, scan_batch))
        return false;
    *run->failure = earlier;
    const bregman_label_facts labels = bregman_linear_labels(run->model);
    return !earlier.message[0] || !labels.unsure || labels.sorted;
}

/* An input without rows still gives the outputs their headers. */
static bool finish_passes(struct passes *passes, bregman_action action, bool done) {
    struct run *run = passes->run;
    if (done && passes->rows == 0) {
        passes->action = action;
        passes->scanned = true;
        done = feed_batch(passes, &(struct source){.run = run});
    }
    const bregman_value warning = {
        BREGMAN_TEXT, .text =
                          "a class or a tag came after the header of -o was written, and has no "
                          "column there; name every class with --classes, or tag the first row"};
    if (done && passes->dropped_column)
        done = warn(run, &(bregman_value){BREGMAN_LIST, .count = 1, &warning});
    forget_header(passes);
    spool_close(&passes->examples);
    for (size_t i = 0; passes->pipes && i < run->arguments->file_count; i++)
        replay_close(&passes->pipes[i]);
    free(passes->pipes);
    return done;
}

bool predict_in_passes(struct run *run) {
    struct passes passes = start_passes(run);
    run->failure->message[0] = '\0';
    const bool done = visit_all(&passes, BREGMAN_PREDICT, feed_batch) ||
                      (passes.wants_scan && scan_afresh(&passes) &&
                       visit_all(&passes, BREGMAN_PREDICT, feed_batch));
    return finish_passes(&passes, BREGMAN_PREDICT, done);
}

static bool spool_all(struct passes *passes, bregman_action action) {
    return spool_open(&passes->examples, passes->run->failure) &&
           visit_all(passes, action, spool_batch);
}

/* In such an order each row gives away the next one's label, so even the predictions are shuffled.
 */
static bool is_sorted_by_label(const struct passes *passes) {
    return passes->may_shuffle && bregman_linear_labels(passes->run->model).sorted;
}

static bool learn_as_read(struct passes *passes) {
    return visit_all(passes, BREGMAN_LEARN, feed_batch) &&
           !ask_for_scan(passes, is_sorted_by_label(passes) && can_start_again(passes));
}

static bool make_first_pass(struct passes *passes, size_t count, bool *shuffled) {
    if (!*shuffled && (passes->rereadable || count == 1)) {
        if (learn_as_read(passes))
            return true;
        if (!passes->wants_scan || !scan_afresh(passes))
            return false;
        if (!is_sorted_by_label(passes))
            return learn_as_read(passes);
    }
    if (!spool_all(passes, BREGMAN_LEARN))
        return false;
    *shuffled = *shuffled || is_sorted_by_label(passes);
    return learn_from_spool(passes, BREGMAN_LEARN, 0, *shuffled);
}

/* The run's predictions stay those of the input's order. */
static bool mend_spoiled_weights(struct passes *passes, bool *mended) {
    struct run *run = passes->run;
    if (!passes->may_shuffle || !run->arguments->flags[FLAG_SAVE] ||
        !(can_read_again(passes) || passes->examples.stream))
        return true;
    if (!succeeded(run, bregman_linear_restart_if_spoiled(run->model, mended, &run->error), NULL))
        return false;
    return !*mended || ((passes->examples.stream || spool_all(passes, BREGMAN_RELEARN)) &&
                        learn_from_spool(passes, BREGMAN_RELEARN, 0, true));
}

/* The other rules' certificates cannot go on through new weights, so their runs start again. */
static bool start_again_if_spoiled(struct passes *passes, bool *again) {
    *again = is_sorted_by_label(passes) && can_start_again(passes);
    if (!*again)
        return true;
    spool_close(&passes->examples);
    return scan_afresh(passes) && spool_all(passes, BREGMAN_LEARN) &&
           learn_from_spool(passes, BREGMAN_LEARN, 0, true);
}

static const char *first_order(const struct passes *passes, bool shuffled) {
    if (!shuffled || !passes->may_shuffle)
        return shuffled ? "shuffled" : "as read";
    return bregman_linear_labels(passes->run->model).classes
               ? "shuffled, as it was sorted by class"
               : "shuffled, as it was sorted by its label";
}

bool learn_in_passes(struct run *run) {
    const char *const *flags = run->arguments->flags, *shuffle = flags[FLAG_SHUFFLE];
    const size_t count = flags[FLAG_PASSES] ? (size_t)strtoull(flags[FLAG_PASSES], NULL, 10) : 1;
    if (shuffle && strcmp(shuffle, "yes") != 0 && strcmp(shuffle, "no") != 0)
        return complain(run->failure, EXIT_BAD_USAGE, "--shuffle takes yes or no, not '%s'",
                        shuffle);
    struct passes passes = start_passes(run);
    passes.may_shuffle = !shuffle && !flags[FLAG_LOAD];
    if (passes.may_shuffle && flags[FLAG_SAVE] && !passes.rereadable &&
        !(passes.pipes = calloc(run->arguments->file_count, sizeof *passes.pipes)))
        return out_of_memory(run->failure);
    bool shuffled = shuffle && shuffle[0] == 'y', mended = false, again = false;
    run->failure->message[0] = '\0';
    bool done = make_first_pass(&passes, count, &shuffled) &&
                (shuffled || (mend_spoiled_weights(&passes, &mended) &&
                              start_again_if_spoiled(&passes, &again)));
    for (size_t pass = 1; done && pass < count && passes.rows > 0; pass++)
        done = passes.examples.stream
                   ? learn_from_spool(&passes, BREGMAN_RELEARN, pass, shuffled || mended || again)
                   : visit_all(&passes, BREGMAN_RELEARN, feed_batch);
    add_to_summary(run, (bregman_value){BREGMAN_COUNT, "passes", .count = count});
    const char *order = first_order(&passes, done && shuffled);
    if (mended || again)
        order = again ? "shuffled, as its order had spoiled the model"
                      : "learned again, shuffled, as its order had spoiled the model";
    add_to_summary(run, (bregman_value){BREGMAN_TEXT, "order", .text = order});
    return finish_passes(&passes, BREGMAN_LEARN, done);
}
