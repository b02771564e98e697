/* Most runs read their input once. But the first rows can mislead: a class or a tag may come late,
 * or the file may be sorted by label. Then, if the files allow it, the run starts again with a
 * scan of all the labels, so that its result never rests on a guess that proved wrong. */
#include "passes.h"

#include "messages.h"

#include <bregman/host.h>

#include <stdlib.h>
#include <sys/stat.h>

enum { SAMPLE_ROWS = 1000 };

typedef bool batch_visitor(struct passes *passes, const struct source *source);

static bool visit_file(struct passes *passes, size_t index, batch_visitor *visit) {
    struct run *run = passes->run;
    struct source source;
    read_status status =
        source_open(&source, run, run->arguments->files[index]) ? READ_OK : READ_FAILED;
    while (status == READ_OK && (status = source_read(&source, passes->action)) == READ_OK) {
        status = visit(passes, &source) ? READ_OK : READ_FAILED;
        passes->rows += source.count;
        show_progress(&run->progress, passes->rows,
                      ((double)index + source.facts.progress) / (double)run->arguments->file_count);
    }
    passes->in_vw_text = passes->in_vw_text || source.format == FORMAT_VW;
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
    if (results->width > passes->width && ask_for_scan(passes, passes->rewindable))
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
        if (!spool_add_example(&passes->examples, &source->examples[i], source->line_numbers[i],
                               passes->run->failure))
            return false;
    return passes->scanned || passes->action == BREGMAN_RELEARN || scan_batch(passes, source);
}

/* What has gone down a pipe cannot be taken back, so there any doubt is settled beforehand. */
static bool sample_suffices(struct passes *passes, const struct source *source) {
    const bregman_label_facts labels = bregman_linear_labels(passes->run->model);
    const bool learns = passes->action == BREGMAN_LEARN;
    const bool tags_may_come = source->format == FORMAT_VW && !source->examples[0].tag &&
                               passes->run->outputs.streams[FLAG_OUTPUT];
    const bool in_doubt = (learns && (labels.unsure || labels.sorted)) ||
                          (!passes->rewindable && (tags_may_come || (learns && labels.classes)));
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
    const bregman_status status =
        bregman_linear_feed(run->model, passes->action, source->examples, source->count,
                            first_pass ? if_wanted(run, FLAG_OUTPUT, &results) : NULL,
                            if_wanted(run, FLAG_TRACE, &trace), &run->error);
    if (source_succeeded(source, status))
        return write_results(passes, &results) &&
               write_table(&run->outputs, FLAG_TRACE, &trace, run->failure);
    ask_for_scan(passes, passes->rewindable && passes->action == BREGMAN_LEARN &&
                             bregman_linear_labels(run->model).unsure);
    return false;
}

/* ---- Runs ---- */

static bool is_file(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static struct passes start_passes(struct run *run) {
    const struct arguments *arguments = run->arguments;
    const char *saved = arguments->flags[FLAG_LOAD];
    struct passes passes = {run, .rereadable = !saved || is_file(saved)};
    for (size_t i = 0; i < arguments->file_count; i++)
        passes.rereadable = passes.rereadable && is_file(arguments->files[i]);
    passes.rewindable = passes.rereadable && can_rewind_outputs(&run->outputs);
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
    return !earlier.message[0] || !bregman_linear_labels(run->model).unsure;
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

/* On a pipe, a quantity that only grows is more likely a running total than a sorted file. */
static bool learn_as_read(struct passes *passes, bool may_shuffle) {
    if (!visit_all(passes, BREGMAN_LEARN, feed_batch))
        return false;
    const bregman_label_facts labels = bregman_linear_labels(passes->run->model);
    if (!may_shuffle || !labels.sorted || (!labels.classes && !passes->rewindable))
        return true;
    return !ask_for_scan(passes, passes->rewindable) &&
           complain(passes->run->failure, EXIT_BAD_INPUT,
                    "the rows are sorted by class, which spoils the model, and a pipe cannot be "
                    "read again: use --shuffle yes, or --shuffle no to learn them as they are");
}

/* `shuffle` is "yes", "no" or NULL. */
static bool make_first_pass(struct passes *passes, const char *shuffle, size_t count,
                            bool *shuffled) {
    *shuffled = shuffle && shuffle[0] == 'y';
    if (!*shuffled && (passes->rereadable || count == 1)) {
        if (learn_as_read(passes, !shuffle))
            return true;
        if (!passes->wants_scan || !scan_afresh(passes))
            return false;
        if (shuffle || !bregman_linear_labels(passes->run->model).sorted)
            return learn_as_read(passes, false);
    }
    if (!spool_all(passes, BREGMAN_LEARN))
        return false;
    *shuffled = *shuffled || (!shuffle && bregman_linear_labels(passes->run->model).sorted);
    return learn_from_spool(passes, 0, *shuffled);
}

/* The run's predictions stay those of the input's order, which may be that of time. VW text is
 * taken to be in that order, and to be continued. */
static bool mend_spoiled_model(struct passes *passes, size_t count, bool *mended) {
    struct run *run = passes->run;
    const char *const *flags = run->arguments->flags;
    if (!flags[FLAG_SAVE] || flags[FLAG_LOAD] || passes->in_vw_text ||
        !(passes->rereadable || passes->examples.stream))
        return true;
    bool done =
        succeeded(run, bregman_linear_restart_if_spoiled(run->model, mended, &run->error), NULL) &&
        (!*mended || passes->examples.stream || spool_all(passes, BREGMAN_RELEARN));
    for (size_t pass = count; done && *mended && pass < 2 * count; pass++)
        done = learn_from_spool(passes, pass, true);
    return done;
}

bool learn_in_passes(struct run *run) {
    const char *const *flags = run->arguments->flags, *shuffle = flags[FLAG_SHUFFLE];
    const size_t count = flags[FLAG_PASSES] ? (size_t)strtoull(flags[FLAG_PASSES], NULL, 10) : 1;
    if (shuffle && strcmp(shuffle, "yes") != 0 && strcmp(shuffle, "no") != 0)
        return complain(run->failure, EXIT_BAD_USAGE, "--shuffle takes yes or no, not '%s'",
                        shuffle);
    struct passes passes = start_passes(run);
    bool shuffled = false, mended = false;
    run->failure->message[0] = '\0';
    bool done = make_first_pass(&passes, shuffle, count, &shuffled);
    for (size_t pass = 1; done && pass < count && passes.rows > 0; pass++)
        done = passes.examples.stream ? learn_from_spool(&passes, pass, shuffled)
                                      : visit_all(&passes, BREGMAN_RELEARN, feed_batch);
    done = done && (shuffle || shuffled || mend_spoiled_model(&passes, count, &mended));
    add_to_summary(run, (bregman_value){BREGMAN_COUNT, "passes", .count = count});
    const char *order = mended      ? "learned again, shuffled, as its order had spoiled the model"
                        : !shuffled ? "as read"
                        : shuffle   ? "shuffled"
                        : done && bregman_linear_labels(run->model).classes
                            ? "shuffled, as it was sorted by class"
                            : "shuffled, as it was sorted by its label";
    add_to_summary(run, (bregman_value){BREGMAN_TEXT, "order", .text = order});
    return finish_passes(&passes, BREGMAN_LEARN, done);
}
