/* A file becomes a table through these layers, each of which knows only those before it:
 *
 *     byte_stream    a file or pipe, decompressed
 *     text_stream    valid UTF-8
 *     line_reader    numbered lines, and bookmarks to come back to
 *     csv_row        cells
 *     layout         the separator, titles and header, judged by the shapes of the first rows
 *     row_source     rows of the table's width, up to any notes
 *     convert        numbers, times and text, in a batch
 *     totals         the last row, left out if it sums the others
 *     read_ahead     the next batch, made on a second thread
 *
 * Types, the decimal mark and the order of dates are settled when a cell first needs them, by
 * infer_types, which looks ahead and comes back. */
#include "table_reader.h"

#include "amount.h"
#include "convert.h"
#include "io/sniff/layout.h"
#include "io/sniff/stacked_header.h"
#include "io/sniff/units_row.h"
#include "io/sniff/wide_title.h"
#include "io/stream/read_ahead.h"
#include "midnights.h"
#include "totals.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* Later batches are longer, as a busy machine takes milliseconds to wake the thread for each.
 * Beyond ENOUGH_CELLS they would only outgrow the cache. */
enum { FIRST_BATCH_ROWS = 1024, BATCH_ROWS = 8192, ENOUGH_CELLS = 64 * 1024 };
enum { BATCH_CELLS = 512 * 1024, BATCH_TEXT_BYTES = 8 * MEBIBYTE };

/* A batch, and the facts as they stood after it. */
struct rows {
    struct batch batch;
    table_facts facts;
};

struct table_reader {
    table_options options;
    bool whole;
    struct rows heading; /* no rows, but the columns' names and uses */
    struct rows *shown;  /* the last to be handed over */
    read_ahead *ahead;

    row_source source;         /* these are for whichever thread is filling a batch */
    const struct rows *latest; /* the last to be filled */
    bool has_row;              /* the source's row has been read, and waits for its batch */
    struct totals totals;
    bool *has_clock; /* for each column, if the table was converted */
};

bool table_check_options(const table_options *options, problem *failure) {
    struct dialect ignored;
    return dialect_from_options(options, &ignored, failure);
}

static void update_facts(const table_reader *reader, struct rows *rows) {
    const struct dialect *dialect = &reader->source.dialect;
    table_facts *facts = &rows->facts;
    facts->name = lines_name(reader->source.lines);
    facts->progress = lines_progress(reader->source.lines, &facts->compression);
    facts->separator = (char)(dialect->separator ? dialect->separator : ',');
    facts->decimal = dialect->decimal == ',' ? ',' : '.';
    facts->has_short_years = dialect->has_short_years;
    facts->format = reader->source.origin.format;
    facts->skipped =
        reader->source.origin.skipped ? *reader->source.origin.skipped : reader->source.skipped;
    facts->rows += rows->batch.rows;
    facts->percent_columns = 0;
    for (size_t i = 0; i < rows->batch.width; i++)
        facts->percent_columns += rows->batch.columns[i].unit == PERCENT;
    if (dialect->date_order_known)
        facts->date_order = dialect->date_order == DAY_FIRST ? "day first" : "month first";
}

table_reader *table_open(const char *path, const table_options *options, problem *failure) {
    line_reader *lines = lines_open(path, options->encoding, failure);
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
    reader->heading.batch.reading = &reader->options.reading;
    reader->source.lines = lines;
    reader->source.origin = lines_origin(lines);
    reader->source.keeps_empty_rows = options->predicts;
    if (reader->source.origin.format) { /* the options are for the run's other files */
        reader->source.dialect.separator = ',';
        reader->source.dialect.decimal = '.';
    }
    reader->latest = reader->shown = &reader->heading;
    update_facts(reader, &reader->heading);
    return reader;
}

void table_close(table_reader *reader) {
    if (!reader)
        return;
    ahead_close(reader->ahead);
    batch_free(&reader->heading.batch);
    rows_close(&reader->source);
    totals_free(&reader->totals);
    free(reader->has_clock);
    free(reader);
}

static bool read_names(table_reader *reader, const struct layout *layout, problem *failure) {
    row_source *source = &reader->source;
    csv_row *row = &source->row;
    if (csv_read(source->lines, SIZE_MAX, csv_is_ruled, row, failure) != READ_OK)
        return false;
    reader->heading.facts.header_line = row->line;
    source->line_below_header = lines_number(source->lines) + 1;
    for (size_t i = 0; i < source->width; i++) {
        const bool unnamed = layout->lacks_first_name && i == 0;
        const size_t cell = unnamed ? 0 : i - layout->lacks_first_name;
        char *name = batch_allocate_text(&reader->heading.batch, csv_text(row, cell).length + 1);
        if (!name)
            return out_of_memory(failure);
        csv_copy(row, cell, name);
        /* NumPy writes its header as a comment. */
        const bool commented = i == 0 && !row->cells[0].quoted && strncmp(name, "# ", 2) == 0;
        reader->heading.batch.columns[i].name = unnamed || strcmp(name, UNNAMED_INDEX) == 0 ? ""
                                                : commented ? name + 2
                                                            : name;
    }
    if (source->origin.has_records) {
        lines_renumber(source->lines);
        return true;
    }
    return (!layout->header_differs || rows_skip_repeats(source) || out_of_memory(failure)) &&
           stacked_header_read(source, &reader->heading.batch, failure) &&
           (source->dialect.line_by_line || skip_units(source, failure));
}

static bool ask_uses(const table_options *options, struct batch *batch) {
    if (options->on_header) {
        const bregman_table header = batch_table(batch);
        options->on_header(options->context, &header);
    }
    for (size_t i = 0; i < batch->width; i++) {
        struct column *column = &batch->columns[i];
        column->use =
            options->use ? options->use(options->context, column->name, i) : BREGMAN_USE_ANY;
        column->may_be_categories = options->has_categories && column->use == BREGMAN_USE_ANY;
        column->counts_gaps = column->use != BREGMAN_USE_NOTHING;
        for (const char *const *name = options->sparse; column->name && name && *name; name++)
            column->counts_gaps &= strcasecmp(column->name, *name) != 0;
        if (column->use == BREGMAN_USE_TEXT && !batch_set_type(batch, column, COLUMN_TEXT))
            return false;
        if (column->use == BREGMAN_USE_NOTHING && !batch_set_type(batch, column, COLUMN_UNUSED))
            return false;
    }
    return true;
}

static bool normalise(const table_reader *reader, struct batch *batch) {
    return !reader->options.normalise || batch_normalise(batch, reader->options.normalise);
}

static bool read_heading(table_reader *reader, problem *failure) {
    struct layout layout = {0};
    if (!layout_find(reader->source.lines, &reader->source.dialect, &layout, failure))
        return false;
    reader->source.row.separator = reader->source.dialect.separator;
    reader->source.width = layout.width;
    reader->source.skipped = layout.titles;
    if (layout.width == 0)
        return true;
    if (!batch_create(&reader->heading.batch, layout.width) ||
        !totals_create(&reader->totals, layout.width) ||
        !(reader->has_clock = calloc(layout.width, sizeof *reader->has_clock)))
        return out_of_memory(failure);
    if (layout.has_header && !layout.header_differs &&
        !skip_wide_title(&reader->source, &reader->options, failure))
        return false;
    if (layout.has_header && !read_names(reader, &layout, failure))
        return false;
    return (normalise(reader, &reader->heading.batch) &&
            ask_uses(&reader->options, &reader->heading.batch)) ||
           out_of_memory(failure);
}

static bool is_full(const table_reader *reader, const struct rows *rows) {
    const struct batch *batch = &rows->batch;
    const size_t cells = batch->rows * batch->width;
    const size_t most =
        rows->facts.rows == 0 || cells >= ENOUGH_CELLS ? FIRST_BATCH_ROWS : BATCH_ROWS;
    return batch->rows >= (reader->options.line_by_line ? 1 : most) || cells >= BATCH_CELLS ||
           batch->text_bytes >= BATCH_TEXT_BYTES;
}

/* For a row that could not be converted, as "Total" is no date. That may have moved the reader. */
static bool ends_with_total(table_reader *reader, const struct batch *batch, size_t line) {
    row_source *source = &reader->source;
    problem ignored;
    lines_unread(source->lines);
    return !source->dialect.line_by_line && rows_next(source, &ignored) == READ_OK &&
           source->row.line == line && totals_match_row(&reader->totals, batch, source) &&
           rows_next(source, &ignored) == READ_END;
}

/* A full batch waits for one more row, so that a total is known for the last before it is used. */
static read_status fill_rows(table_reader *reader, struct rows *rows, problem *failure) {
    row_source *source = &reader->source;
    struct batch *batch = &rows->batch;
    size_t line = 0, missing = 0; /* of the latest row, and before it */
    for (;; reader->has_row = false) {
        const bool full = !reader->whole && is_full(reader, rows);
        if (full && source->dialect.line_by_line)
            return READ_OK;
        const read_status status = reader->has_row ? READ_OK : rows_next(source, failure);
        if (status != READ_OK) {
            if (status == READ_FAILED || batch->rows == 0 ||
                !totals_end_batch(&reader->totals, batch))
                return status;
            batch->rows--;
            break;
        }
        if (full) {
            reader->has_row = true;
            totals_add(&reader->totals, batch);
            return READ_OK;
        }
        line = source->row.line;
        missing = rows->facts.missing;
        if (convert_row(source, batch, &rows->facts.missing, failure))
            continue;
        if (!ends_with_total(reader, batch, line))
            return READ_FAILED;
        break;
    }
    rows->facts.missing = missing;
    skipped_add(&source->skipped, line, "total");
    return READ_END;
}

/* The file is closed at its end, as a run may hold the tables of thousands. */
static read_status fill(void *context, void *batch, size_t *bytes, problem *failure) {
    table_reader *reader = context;
    struct rows *rows = batch;
    *bytes = 0; /* there are only two batches, each of bounded size */
    if (!batch_follow(&rows->batch, &reader->latest->batch)) {
        out_of_memory(failure);
        return READ_FAILED;
    }
    rows->facts = reader->latest->facts;
    reader->latest = rows;
    const read_status status = fill_rows(reader, rows, failure);
    if (status == READ_FAILED)
        return status;
    if (reader->source.origin.format)
        drop_midnights(&rows->batch, reader->has_clock);
    rows->facts.missing += convert_marked_numbers(&rows->batch);
    if (!normalise(reader, &rows->batch)) {
        out_of_memory(failure);
        return READ_FAILED;
    }
    update_facts(reader, rows);
    if (status == READ_END)
        rows_close(&reader->source);
    return status;
}

static void free_rows(void *rows) {
    batch_free(&((struct rows *)rows)->batch);
}

static bool start(table_reader *reader, bool whole, problem *failure) {
    const bool is_file = !isnan(reader->heading.facts.progress);
    const size_t workers = is_file && reader->options.read_ahead && !whole;
    reader->whole = whole;
    reader->ahead = ahead_open((struct batch_reader){reader, sizeof(struct rows), 1 + workers,
                                                     workers, is_file, fill, NULL, free_rows});
    return reader->ahead ? read_heading(reader, failure) : out_of_memory(failure);
}

bool table_read(table_reader *reader, bool whole, bregman_table *table, problem *failure) {
    *table = (bregman_table){0};
    void *next = reader->shown;
    if (!reader->ahead && !start(reader, whole, failure))
        return false;
    const read_status status = ahead_next(reader->ahead, &next, failure);
    if (status == READ_FAILED)
        return false;
    reader->shown = next;
    if (status == READ_END)
        reader->shown->batch.rows = 0;
    *table = batch_table(&reader->shown->batch);
    return !reader->options.on_table ||
           reader->options.on_table(reader->options.listener, reader, failure);
}

const table_facts *table_describe(const table_reader *reader) {
    return &reader->shown->facts;
}

const size_t *table_lines(const table_reader *reader) {
    return reader->shown->batch.lines;
}

bool table_check_units(const table_reader *reader, bregman_model *model, problem *failure) {
    const struct batch *batch = &reader->shown->batch;
    bregman_error error;
    for (size_t i = 0; batch->rows > 0 && i < batch->width; i++) {
        const struct column *column = &batch->columns[i];
        if (column->type == COLUMN_NUMBERS &&
            (column->use == BREGMAN_USE_ANY || column->use == BREGMAN_USE_NUMBERS) &&
            bregman_check_unit(model, column->name, i, column->unit, &error) != BREGMAN_OK)
            return table_complain(reader, BREGMAN_NOWHERE, i, EXIT_BAD_INPUT, error.message,
                                  failure);
    }
    return true;
}

const char *table_unit(const table_reader *reader, size_t column) {
    return reader->shown->batch.columns[column].unit;
}

size_t table_line_of(const table_reader *reader, const double *cell) {
    const struct batch *batch = &reader->shown->batch;
    for (size_t i = 0; i < batch->width; i++) {
        const size_t row = ((uintptr_t)cell - (uintptr_t)batch->columns[i].numbers) / sizeof *cell;
        if (batch->columns[i].numbers && row < batch->rows)
            return batch->lines[row];
    }
    return 0;
}

bool table_complain(const table_reader *reader, size_t row, size_t column, int exit_status,
                    const char *message, problem *failure) {
    const struct batch *batch = &reader->shown->batch;
    place where = {.file = reader->heading.facts.name};
    if (column < batch->width) {
        where.line = reader->heading.facts.header_line;
        where.column = column + 1;
        where.column_name = batch->columns[column].name;
    }
    if (row < batch->rows)
        where.line = batch->lines[row];
    complain(failure, exit_status, "%s", message);
    return locate(failure, where);
}
