/* A file becomes a table through these layers, each of which knows only those before it:
 *
 *     byte_stream    a file or pipe, decompressed
 *     text_stream    valid UTF-8
 *     line_reader    numbered lines, and bookmarks to come back to
 *     csv_row        cells
 *     layout         the separator, titles and header, judged by the shapes of the first rows
 *     row_source     rows of the table's width, up to any totals and notes
 *     convert        numbers, times and text, in a batch
 *
 * Types, the decimal mark and the order of dates are settled when a cell first needs them, by
 * infer_types, which looks ahead and comes back. */
#include "table_reader.h"

#include "amount.h"
#include "convert.h"
#include "io/place.h"
#include "io/sniff/layout.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* Later batches are longer, as a busy machine takes milliseconds to start the thread for each.
 * Beyond ENOUGH_CELLS they would only outgrow the cache. */
enum { FIRST_BATCH_ROWS = 1024, BATCH_ROWS = 8192, ENOUGH_CELLS = 64 * 1024 };
enum { BATCH_CELLS = 512 * 1024, BATCH_TEXT_BYTES = 8 * MEBIBYTE };

struct table_reader {
    table_options options;
    table_facts facts;
    row_source source;
    bool started;

    /* While a thread reads ahead, the source and these are its own. */
    struct batch batch;
    size_t missing;
    bool filled;
    problem failure;

    struct batch shown; /* the rows that were handed over last */
    pthread_t thread;
    bool reading_ahead;
};

bool table_check_options(const table_options *options, problem *failure) {
    struct dialect ignored;
    return dialect_from_options(options, &ignored, failure);
}

static void update_facts(table_reader *reader) {
    const struct dialect *dialect = &reader->source.dialect;
    const byte_stream *bytes = lines_bytes(reader->source.lines);
    table_facts *facts = &reader->facts;
    facts->name = lines_name(reader->source.lines);
    facts->compression = bytes_compression(bytes);
    facts->progress = bytes_progress(bytes);
    facts->separator = (char)(dialect->separator ? dialect->separator : ',');
    facts->decimal = dialect->decimal == ',' ? ',' : '.';
    facts->closing_line = reader->source.closing_line;
    facts->percent_columns = 0;
    for (size_t i = 0; i < reader->batch.width; i++)
        facts->percent_columns += reader->batch.columns[i].unit == PERCENT;
    if (dialect->date_order_known)
        facts->date_order = dialect->date_order == DAY_FIRST ? "day first" : "month first";
}

table_reader *table_open(const char *path, const table_options *options, problem *failure) {
    line_reader *lines =
        table_check_options(options, failure) ? lines_open(path, options->encoding, failure) : NULL;
    return lines ? table_adopt(lines, options, failure) : NULL;
}

table_reader *table_adopt(line_reader *lines, const table_options *options, problem *failure) {
    table_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        out_of_memory(failure);
    if (!reader || !dialect_from_options(options, &reader->source.dialect, failure)) {
        lines_close(lines);
        free(reader);
        return NULL;
    }
    reader->options = *options;
    reader->source.lines = lines;
    update_facts(reader);
    return reader;
}

void table_close(table_reader *reader) {
    if (!reader)
        return;
    if (reader->reading_ahead)
        pthread_join(reader->thread, NULL);
    batch_free(&reader->shown);
    batch_free(&reader->batch);
    rows_close(&reader->source);
    free(reader);
}

static bool read_names(table_reader *reader, const struct layout *layout, problem *failure) {
    row_source *source = &reader->source;
    csv_row *row = &source->row;
    if (csv_read(source->lines, SIZE_MAX, csv_is_ruled, row, failure) != READ_OK)
        return false;
    reader->facts.header_line = row->line;
    source->line_below_header = lines_number(source->lines) + 1;
    for (size_t i = 0; i < source->width; i++) {
        const bool unnamed = layout->lacks_first_name && i == 0;
        const size_t cell = unnamed ? 0 : i - layout->lacks_first_name;
        char *name = reader->batch.columns[i].name = calloc(csv_text(row, cell).length + 1, 1);
        if (!name)
            return out_of_memory(failure);
        if (!unnamed)
            csv_copy(row, cell, name);
        if (i == 0 && !row->cells[0].quoted && strncmp(name, "# ", 2) == 0)
            memmove(name, name + 2, strlen(name) - 1); /* NumPy writes its header as a comment */
    }
    return !layout->header_differs || rows_skip_repeats(source) || out_of_memory(failure);
}

static bool ask_uses(table_reader *reader) {
    const table_options *options = &reader->options;
    for (size_t i = 0; i < reader->batch.width; i++) {
        struct column *column = &reader->batch.columns[i];
        column->use =
            options->use ? options->use(options->context, column->name, i) : BREGMAN_USE_ANY;
        if (column->use == BREGMAN_USE_TEXT && !batch_set_type(&reader->batch, column, COLUMN_TEXT))
            return false;
        if (column->use == BREGMAN_USE_NOTHING &&
            !batch_set_type(&reader->batch, column, COLUMN_UNUSED))
            return false;
    }
    return true;
}

static bool start(table_reader *reader, problem *failure) {
    struct layout layout = {0};
    reader->started = true;
    if (!layout_find(reader->source.lines, &reader->source.dialect, &layout, failure))
        return false;
    reader->source.row.separator = reader->source.dialect.separator;
    reader->source.width = layout.width;
    reader->facts.title_rows = layout.title_rows;
    if (layout.width == 0)
        return true;
    if (!batch_create(&reader->batch, layout.width))
        return out_of_memory(failure);
    if (layout.has_header && !read_names(reader, &layout, failure))
        return false;
    return ask_uses(reader) || out_of_memory(failure);
}

static bool batch_is_full(const table_reader *reader) {
    const struct batch *batch = &reader->batch;
    const size_t cells = batch->rows * batch->width;
    const size_t rows =
        reader->facts.rows == 0 || cells >= ENOUGH_CELLS ? FIRST_BATCH_ROWS : BATCH_ROWS;
    return batch->rows >= (reader->options.line_by_line ? 1 : rows) || cells >= BATCH_CELLS ||
           batch->text_bytes >= BATCH_TEXT_BYTES;
}

static bool fill_batch(table_reader *reader, bool whole, problem *failure) {
    while (whole || !batch_is_full(reader)) {
        const read_status status = rows_next(&reader->source, failure);
        if (status != READ_OK)
            return status == READ_END;
        if (!convert_row(&reader->source, &reader->batch, &reader->missing, failure))
            return false;
    }
    return true;
}

static void *fill_ahead(void *argument) {
    table_reader *reader = argument;
    reader->filled = fill_batch(reader, false, &reader->failure);
    return NULL;
}

/* Whether the batch was read ahead without a failure, or was not read ahead. */
static bool await_batch(table_reader *reader, problem *failure) {
    if (!reader->reading_ahead)
        return true;
    pthread_join(reader->thread, NULL);
    reader->reading_ahead = false;
    if (!reader->filled)
        *failure = reader->failure;
    return reader->filled;
}

/* The file is closed at its end, as a run may hold the tables of thousands. */
static bool read_batch(table_reader *reader, bool whole, problem *failure) {
    const bool ok =
        (reader->started || start(reader, failure)) && fill_batch(reader, whole, failure);
    update_facts(reader);
    if (ok && (whole || !batch_is_full(reader)))
        rows_close(&reader->source);
    return ok;
}

bool table_read(table_reader *reader, bool whole, bregman_table *table, problem *failure) {
    *table = (bregman_table){0};
    if (!await_batch(reader, failure) ||
        (reader->source.lines && !read_batch(reader, whole, failure)))
        return false;
    if (!batch_hand_over(&reader->batch, &reader->shown, table))
        return out_of_memory(failure);
    reader->facts.rows += table->rows;
    reader->facts.missing = reader->missing;
    /* Not from a pipe, which could keep the thread waiting after a failure. */
    if (reader->source.lines && reader->options.read_ahead && !isnan(reader->facts.progress))
        reader->reading_ahead = pthread_create(&reader->thread, NULL, fill_ahead, reader) == 0;
    return true;
}

const table_facts *table_describe(const table_reader *reader) {
    return &reader->facts;
}

const size_t *table_lines(const table_reader *reader) {
    return reader->shown.lines;
}

bool table_complain(const table_reader *reader, size_t row, size_t column, int exit_status,
                    const char *message, problem *failure) {
    const struct batch *batch = &reader->shown;
    place where = {.file = reader->facts.name};
    if (column < batch->width) {
        where.line = reader->facts.header_line;
        where.column = column + 1;
        where.column_name = batch->views[column].name;
    }
    if (row < batch->rows)
        where.line = batch->lines[row];
    complain(failure, exit_status, "%s", message);
    return locate(failure, where);
}
