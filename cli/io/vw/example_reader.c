#include "example_reader.h"

#include "io/stream/read_ahead.h"
#include "io/stretch.h"
#include "io/unicode.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCH_BYTES = 32 * 1024, SAMPLE_LINES = 1000, SAMPLE_BYTES = 32 * MEBIBYTE };
enum { USUAL_THREADS = 4, BATCHES_EACH = 4 };

struct example_reader {
    line_reader *lines; /* for whichever thread is filling a batch */
    example_options options;
    read_ahead *ahead;
};

/* Adds a line, and then the `count` whole lines that follow it. */
static bool append_lines(struct example_batch *batch, span line, span more, size_t count) {
    char *copy = examples_extend(batch, line.length + 1 + more.length);
    if (!copy)
        return false;
    memcpy(copy, line.text, line.length);
    copy[line.length] = '\n';
    memcpy(copy + line.length + 1, more.text, more.length);
    batch->line_count += 1 + count;
    return true;
}

static bool is_full(const example_reader *reader, const struct example_batch *batch) {
    if (reader->options.line_by_line)
        return batch->line_count > 0;
    const bool sampling = batch->first_line == 1 && batch->line_count < SAMPLE_LINES;
    return batch->size >= (sampling ? SAMPLE_BYTES : BATCH_BYTES);
}

static read_status fill(void *context, void *slot, size_t *bytes, problem *failure) {
    const example_reader *reader = context;
    struct example_batch *batch = slot;
    if (batch->capacity > LARGE_TEXT)
        examples_free(batch); /* or in the end every batch would hold room for the longest line */
    batch->size = batch->line_count = 0;
    batch->first_line = lines_number(reader->lines) + 1;
    read_status status = READ_OK;
    span line;
    for (bool one_by_one = reader->options.line_by_line;
         !is_full(reader, batch) &&
         (status = lines_next(reader->lines, &line, failure)) == READ_OK;) {
        size_t count = 0;
        const span more = one_by_one ? span_of("") : lines_at_hand(reader->lines, &count);
        one_by_one = count == 0;
        if (!append_lines(batch, line, more, count)) {
            out_of_memory(failure);
            status = READ_FAILED;
            break;
        }
    }
    if (batch->line_count > 0)
        memset(batch->text + batch->size, 0, STRETCH);
    batch->progress = lines_progress(reader->lines, &batch->compression);
    *bytes = batch->size;
    return status;
}

static bool compose(struct example_batch *batch, text_normaliser *normalise) {
    const span text = {batch->text, batch->size};
    if (!normalise || !unicode_may_change(text))
        return true;
    char *composed = normalise(text);
    const size_t size = composed ? strlen(composed) : 0;
    batch->size = 0;
    char *room = composed ? examples_extend(batch, size) : NULL;
    if (room)
        memset(stpcpy(room, composed), 0, STRETCH);
    free(composed);
    return room;
}

static bool parse(const void *context, void *batch, problem *failure) {
    const example_reader *reader = context;
    if (!compose(batch, reader->options.compose))
        return out_of_memory(failure);
    return examples_parse(batch, reader->options.grammar, lines_name(reader->lines), failure);
}

static size_t count_workers(const example_options *options) {
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    const size_t usual = cores < 1 ? 1 : cores < USUAL_THREADS ? (size_t)cores : USUAL_THREADS;
    const size_t workers = (options->threads > 0 ? options->threads : usual) - 1;
    return options->line_by_line ? 0 : workers < MOST_WORKERS ? workers : MOST_WORKERS;
}

example_reader *examples_open(line_reader *lines, const example_options *options,
                              problem *failure) {
    const size_t workers = count_workers(options);
    example_reader *reader = malloc(sizeof *reader);
    const bool is_file = !isnan(lines_progress(lines, &(const char *){NULL}));
    const struct batch_reader stages = {reader,
                                        sizeof(struct example_batch),
                                        1 + BATCHES_EACH * workers,
                                        workers,
                                        is_file,
                                        fill,
                                        parse,
                                        examples_free};
    if (reader)
        *reader = (example_reader){lines, *options, ahead_open(stages)};
    if (reader && reader->ahead)
        return reader;
    free(reader);
    out_of_memory(failure);
    return NULL;
}

void examples_close(example_reader *reader) {
    if (reader)
        ahead_close(reader->ahead);
    free(reader);
}

read_status examples_read(example_reader *reader, const struct example_batch **batch,
                          problem *failure) {
    void *next = NULL;
    read_status status = READ_OK;
    do {
        status = ahead_next(reader->ahead, &next, failure);
        *batch = next;
    } while (status == READ_OK && (*batch)->count == 0);
    return status;
}
