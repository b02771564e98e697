/* An Arrow stream, cut anew into batches, whose columns are converted as they are asked for. */
#include "base/error.h"
#include "table/arrow_cells.h"

#include <bregman/host.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct bregman_arrow {
    bregman_reading reading;
    struct ArrowArrayStream stream; /* released at its end */
    struct ArrowSchema schema;
    bregman_zones zones;
    void *user;
    struct arena arena, cells; /* the second is the batch's */
    bregman_column *columns;
    bregman_use *inferred; /* what earlier batches made of a column of text */
    size_t width;
    /* The batch: `rows` rows of the chunks, after `skipped` of the first. `held` counts all. */
    struct ArrowArray *chunks;
    size_t chunk_count, chunk_room, skipped, rows, held;
};

static bool has_fields(const bregman_arrow *reader) {
    return reader->schema.format[0] == '+' && reader->schema.format[1] == 's';
}

static const struct ArrowSchema *type_of(const bregman_arrow *reader, size_t column) {
    return has_fields(reader) ? reader->schema.children[column] : &reader->schema;
}

const char *bregman_arrow_format(const bregman_arrow *reader, size_t column) {
    return bregman_arrow_values(type_of(reader, column))->format;
}

/* ---- Batches ---- */

static bregman_status stream_failed(bregman_arrow *reader, int code, bregman_error *error) {
    const char *cause = reader->stream.get_last_error(&reader->stream);
    bregman_explain(error, "the Arrow stream failed: %s", cause ? cause : "it gives no reason");
    errno = code;
    return BREGMAN_IO;
}

static bregman_status read_schema(bregman_arrow *reader, bregman_error *error) {
    struct ArrowSchema schema;
    const int code = reader->stream.get_schema(&reader->stream, &schema);
    if (code != 0)
        return stream_failed(reader, code, error);
    reader->schema = schema;
    reader->width = has_fields(reader) ? (size_t)schema.n_children : 1;
    reader->columns = bregman_allocate(&reader->arena, reader->width, sizeof *reader->columns);
    reader->inferred = bregman_allocate(&reader->arena, reader->width, sizeof *reader->inferred);
    return reader->arena.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

bregman_status bregman_arrow_open(struct ArrowArrayStream *stream, bregman_zones zones, void *user,
                                  bregman_arrow **reader, bregman_error *error) {
    *reader = NULL;
    if (!stream->release)
        return FAIL(error, BREGMAN_BAD_DATA, "the Arrow stream has been read already");
    bregman_arrow *made = calloc(1, sizeof *made);
    if (!made) {
        stream->release(stream);
        return OUT_OF_MEMORY(error);
    }
    *made = (bregman_arrow){.stream = *stream, .zones = zones, .user = user};
    stream->release = NULL;
    const bregman_status status = read_schema(made, error);
    if (status == BREGMAN_OK)
        *reader = made;
    else
        bregman_arrow_close(made);
    return status;
}

/* Only the last chunk can reach beyond the batch. */
static void drop_batch(bregman_arrow *reader) {
    const size_t left = reader->held - reader->skipped - reader->rows;
    for (size_t i = 0; i + (left > 0) < reader->chunk_count; i++)
        reader->chunks[i].release(&reader->chunks[i]);
    if (left > 0)
        reader->chunks[0] = reader->chunks[reader->chunk_count - 1];
    reader->chunk_count = left > 0;
    reader->held = left > 0 ? (size_t)reader->chunks[0].length : 0;
    reader->skipped = reader->held - left;
    reader->rows = 0;
    bregman_arena_clear(&reader->cells);
}

void bregman_arrow_close(bregman_arrow *reader) {
    if (!reader)
        return;
    reader->rows = reader->held - reader->skipped;
    drop_batch(reader);
    if (reader->schema.release)
        reader->schema.release(&reader->schema);
    if (reader->stream.release)
        reader->stream.release(&reader->stream);
    bregman_arena_clear(&reader->arena);
    free(reader);
}

static bregman_status read_chunk(bregman_arrow *reader, bregman_error *error) {
    if (!bregman_grow(&reader->arena, &reader->chunks, &reader->chunk_room, reader->chunk_count + 1,
                      sizeof *reader->chunks))
        return OUT_OF_MEMORY(error);
    struct ArrowArray *chunk = &reader->chunks[reader->chunk_count];
    const int code = reader->stream.get_next(&reader->stream, chunk);
    if (code != 0)
        return stream_failed(reader, code, error);
    if (!chunk->release) {
        reader->stream.release(&reader->stream);
    } else if (chunk->length == 0) {
        chunk->release(chunk);
    } else {
        reader->chunk_count++;
        reader->held += (size_t)chunk->length;
    }
    return BREGMAN_OK;
}

bregman_status bregman_arrow_next(bregman_arrow *reader, size_t rows, bregman_table *table,
                                  bregman_error *error) {
    drop_batch(reader);
    while (reader->stream.release && reader->held - reader->skipped < rows)
        TRY(read_chunk(reader, error));
    reader->rows = reader->held - reader->skipped < rows ? reader->held - reader->skipped : rows;
    for (size_t i = 0; i < reader->width; i++) {
        const char *name = type_of(reader, i)->name;
        reader->columns[i] = (bregman_column){.name = !has_fields(reader) ? NULL
                                                      : name              ? name
                                                                          : ""};
    }
    *table = (bregman_table){reader->rows, reader->width, reader->columns};
    return BREGMAN_OK;
}

/* ---- Columns ---- */

struct cursor {
    const struct ArrowArray *chunk;
    int64_t row;
};

static struct arrow_cell next_cell(const bregman_arrow *reader, size_t column, struct cursor *at) {
    if (at->row == at->chunk->length)
        *at = (struct cursor){at->chunk + 1, 0};
    const struct arrow_cell cell = bregman_arrow_cell(&reader->schema, at->chunk, at->row++);
    return has_fields(reader) ? arrow_field(cell, column) : cell;
}

/* Whether the rest of the cell's chunk follows it in memory, without a null. */
static bool lies_in_order(const bregman_arrow *reader, size_t column, struct arrow_cell cell,
                          const struct cursor *at) {
    return cell.type == type_of(reader, column) && cell.array->null_count == 0 &&
           at->chunk->null_count == 0;
}

/* The stream's own doubles, if they lie in one piece. */
static const double *borrow_numbers(const bregman_arrow *reader, size_t column) {
    struct cursor at = {reader->chunks, (int64_t)reader->skipped};
    if (reader->chunk_count != 1 || type_of(reader, column)->format[0] != 'g')
        return NULL;
    const struct arrow_cell first = next_cell(reader, column, &at);
    const bool fit = first.array && lies_in_order(reader, column, first, &at) &&
                     (uintptr_t)first.array->buffers[1] % sizeof(double) == 0;
    return fit ? (const double *)first.array->buffers[1] + first.at : NULL;
}

/* Returns whether all are small enough that no two integers could have become one number. */
static bool read_numbers(const bregman_arrow *reader, size_t column, double *numbers) {
    struct cursor at = {reader->chunks, (int64_t)reader->skipped};
    struct arrow_cell cell = {0};
    bool exact = true, follows = false;
    for (size_t row = 0; row < reader->rows; row++) {
        if (follows && at.row < at.chunk->length) {
            at.row++;
            cell.at++;
        } else {
            cell = next_cell(reader, column, &at);
            follows = cell.array && lies_in_order(reader, column, cell, &at);
        }
        numbers[row] = bregman_arrow_number(&cell);
        exact = exact && !(fabs(numbers[row]) >= 0x1p53);
    }
    return exact;
}

static bregman_status read_text(bregman_arrow *reader, size_t column, bool truth_in_words,
                                const char **text, bregman_error *error) {
    struct cursor at = {reader->chunks, (int64_t)reader->skipped};
    struct arrow_writer out = {&reader->cells, .truth_in_words = truth_in_words,
                               .zones = reader->zones, .user = reader->user};
    for (size_t row = 0; row < reader->rows; row++)
        TRY(at_row(error, row, bregman_arrow_write(&out, next_cell(reader, column, &at), error)));
    for (size_t row = 0; row < reader->rows; row++, out.bytes += strlen(out.bytes) + 1)
        text[row] = *out.bytes ? out.bytes : NULL;
    return BREGMAN_OK;
}

static bregman_status convert(bregman_arrow *reader, size_t i, bregman_use use,
                              bregman_error *error) {
    const struct ArrowSchema *type = type_of(reader, i);
    const enum arrow_kind kind = bregman_arrow_kind(type);
    const bool open = use == BREGMAN_USE_ANY;
    if (open)
        use = type->dictionary ? BREGMAN_USE_LABEL : reader->inferred[i];
    const bool names = use == BREGMAN_USE_LABEL || use == BREGMAN_USE_TEXT;
    const enum arrow_kind item =
        kind == ARROW_LIST ? bregman_arrow_kind(bregman_arrow_values(type)->children[0]) : kind;
    const bool is_readable =
        item == ARROW_STRUCT ? names : kind != ARROW_OTHER && kind != ARROW_LIST;
    if (use != BREGMAN_USE_NOTHING && !is_readable)
        return FAIL(error, BREGMAN_UNSUPPORTED,
                    "the Arrow type '%.80s' is not a number, text or a time: convert the column, "
                    "or leave it out",
                    bregman_arrow_format(reader, i));

    bregman_column *column = &reader->columns[i];
    *column = (bregman_column){.name = column->name};
    if (use != BREGMAN_USE_TEXT && (column->numbers = borrow_numbers(reader, i)))
        return BREGMAN_OK;
    double *numbers = new_vector(&reader->cells, reader->rows);
    if (!(column->numbers = numbers))
        return OUT_OF_MEMORY(error);
    const bool numeric =
        kind == ARROW_WHOLE || kind == ARROW_REAL || (kind == ARROW_TRUTH && !names);
    const bool as_names = use == BREGMAN_USE_TEXT || (names && type->dictionary);
    if (use == BREGMAN_USE_NOTHING ||
        (numeric && !as_names &&
         (read_numbers(reader, i, numbers) || !names || kind == ARROW_REAL)))
        return BREGMAN_OK;

    const char **text = bregman_allocate(&reader->cells, reader->rows, sizeof *text);
    TRY(text ? read_text(reader, i, names, text, error) : OUT_OF_MEMORY(error));
    TRY(bregman_infer_cells(&reader->reading, text, reader->rows, &use, numbers, error));
    if (use == BREGMAN_USE_LABEL || use == BREGMAN_USE_TEXT)
        *column = (bregman_column){.name = column->name, .text = text};
    if (open)
        reader->inferred[i] = use;
    return BREGMAN_OK;
}

void bregman_arrow_read_as(bregman_arrow *reader, const bregman_reading *reading) {
    reader->reading = *reading;
}

bregman_status bregman_arrow_convert(bregman_arrow *reader, size_t column, bregman_use use,
                                     bregman_error *error) {
    const bregman_status status = convert(reader, column, use, error);
    if (error && status != BREGMAN_OK)
        error->column = column;
    return status;
}
