#include "line_reader.h"

#include "io/grow.h"
#include "io/stretch.h"
#include "text_stream.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum { MOST_EMPTY_LINES = 4000000, MOST_EMPTY_BYTES = 128 * MEBIBYTE };

/* Offsets count from the start of the text, of which the buffer holds [first, end) and a NUL. */
struct line_reader {
    const char *name;
    struct origin origin;
    void (*close)(void *source);
    char *buffer;
    size_t capacity, first, end;
    bool exhausted;
    line_position last, next; /* where the last line began, and where the next one will */
    size_t hold;              /* the offset of the outermost bookmark, or SIZE_MAX */
    text_stream text;
};

line_reader *lines_open(const char *path, const char *encoding, problem *failure) {
    return lines_adopt(bytes_open(path, failure), path, encoding, failure);
}

static line_reader *create(const char *name, const char *encoding, struct text_source text,
                           problem *failure) {
    line_reader *reader = calloc(1, sizeof *reader);
    if (!reader || !(reader->buffer = calloc(2, CHUNK_SIZE))) {
        free(reader);
        text.close(text.source);
        out_of_memory(failure);
        return NULL;
    }
    reader->capacity = 2 * CHUNK_SIZE;
    reader->name = name;
    reader->hold = SIZE_MAX;
    reader->close = text.close;
    reader->text.encoding = encoding;
    reader->text.encoded.read = text.read;
    reader->text.encoded.source = text.source;
    return reader;
}

static void close_bytes(void *bytes) {
    bytes_close(bytes);
}

line_reader *lines_adopt(byte_stream *bytes, const char *path, const char *encoding,
                         problem *failure) {
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    if (bytes)
        return create(name, encoding, (struct text_source){bytes, bytes_read, close_bytes},
                      failure);
    locate(failure, (place){.file = name});
    return NULL;
}

line_reader *lines_from(const char *name, struct origin origin, struct text_source text,
                        problem *failure) {
    line_reader *reader = create(name, NULL, text, failure);
    if (reader)
        reader->origin = origin;
    return reader;
}

struct origin lines_origin(const line_reader *reader) {
    return reader->origin;
}

struct chunk *lines_bytes(line_reader *reader) {
    return &reader->text.encoded;
}

void lines_renumber(line_reader *reader) {
    reader->next.lines_before = 0;
}

void lines_close(line_reader *reader) {
    if (!reader)
        return;
    text_close(&reader->text);
    reader->close(reader->text.encoded.source);
    free(reader->buffer);
    free(reader);
}

const char *lines_name(const line_reader *reader) {
    return reader->name;
}

double lines_progress(const line_reader *reader, const char **compression) {
    *compression = NULL;
    return reader->origin.format ? NAN : bytes_progress(reader->text.encoded.source, compression);
}

size_t lines_number(const line_reader *reader) {
    return reader->next.lines_before;
}

static char *text_at(const line_reader *reader, size_t offset) {
    return reader->buffer + (offset - reader->first);
}

static place next_line(const line_reader *reader) {
    return (place){.file = reader->name, .line = reader->next.lines_before + 1};
}

/* Drops the text that nobody can come back to, and reads another chunk. */
static bool refill(line_reader *reader, problem *failure) {
    const size_t keep = reader->hold < reader->last.offset ? reader->hold : reader->last.offset;
    const size_t kept = reader->end - keep;
    if (keep > reader->first)
        memmove(reader->buffer, text_at(reader, keep), kept + 1);
    reader->first = keep;
    if (!grow(&reader->buffer, &reader->capacity, kept + CHUNK_SIZE + STRETCH, 1))
        return out_of_memory(failure);
    size_t count = 0;
    if (!text_read(&reader->text, reader->buffer + kept, &count, failure))
        return !reader->origin.format && locate(failure, next_line(reader));
    reader->end += count;
    reader->exhausted = count == 0;
    *text_at(reader, reader->end) = '\0';
    return true;
}

/* A line that ends in CR is handed over at once, so its LF is dealt with on the next call. */
static bool finish_line_end(line_reader *reader, problem *failure) {
    if (!reader->next.after_cr)
        return true;
    if (reader->next.offset == reader->end && !reader->exhausted && !refill(reader, failure))
        return false;
    reader->next.offset += *text_at(reader, reader->next.offset) == '\n';
    reader->next.after_cr = false;
    return true;
}

static bool find_line_end(line_reader *reader, size_t *stop, problem *failure) {
    for (*stop = reader->next.offset;;) {
        *stop += strcspn(text_at(reader, *stop), "\r\n");
        if (*stop - reader->next.offset > LONGEST_LINE)
            return complain_at(failure, next_line(reader),
                               "the line is longer than the limit of %d MiB; check that the file "
                               "is a table with one row on each line",
                               LONGEST_LINE / MEBIBYTE);
        if (*stop < reader->end)
            return *text_at(reader, *stop) != '\0' ||
                   complain_at(failure, next_line(reader),
                               "a NUL byte, which text does not hold; name its encoding, as in "
                               "--encoding UTF-16LE");
        if (reader->exhausted)
            return true;
        if (!refill(reader, failure))
            return false;
    }
}

read_status lines_extend(line_reader *reader, span *line, problem *failure) {
    size_t stop = 0;
    if (!finish_line_end(reader, failure) || !find_line_end(reader, &stop, failure))
        return READ_FAILED;
    if (reader->next.offset == reader->end)
        return READ_END;
    *line = (span){text_at(reader, reader->last.offset), stop - reader->last.offset};
    reader->next.lines_before +=
        !reader->origin.format || reader->next.lines_before == reader->last.lines_before;
    reader->next.after_cr = *text_at(reader, stop) == '\r';
    reader->next.offset = stop < reader->end ? stop + 1 : stop;
    return READ_OK;
}

read_status lines_next(line_reader *reader, span *line, problem *failure) {
    reader->next.lines_before -= reader->origin.shares_lines && reader->next.after_cr;
    if (!finish_line_end(reader, failure))
        return READ_FAILED;
    reader->last = reader->next;
    return lines_extend(reader, line, failure);
}

span lines_at_hand(line_reader *reader, size_t *count) {
    const char *start = text_at(reader, reader->next.offset), *end = start;
    const size_t size = reader->next.after_cr ? 0 : reader->end - reader->next.offset;
    *count = 0;
    if (size > 2 * CHUNK_SIZE || memchr(start, '\r', size) || memchr(start, '\0', size))
        return (span){start, 0};
    for (const char *stop = NULL; (stop = memchr(end, '\n', size - (size_t)(end - start)));
         ++*count)
        end = stop + 1;
    reader->next.offset += (size_t)(end - start);
    reader->next.lines_before += *count;
    return (span){start, (size_t)(end - start)};
}

void lines_unread(line_reader *reader) {
    reader->next = reader->last;
}

line_position lines_position(const line_reader *reader) {
    return reader->next;
}

bool lines_check_gap(const line_reader *reader, line_position start, problem *failure) {
    return (reader->next.lines_before - start.lines_before <= MOST_EMPTY_LINES &&
            reader->next.offset - start.offset <= MOST_EMPTY_BYTES) ||
           complain_at(failure, (place){.file = reader->name, .line = start.lines_before + 1},
                       "the empty rows that begin here pass the limit of %d rows or %d MiB; remove "
                       "them, or check that the file is not damaged",
                       MOST_EMPTY_LINES, MOST_EMPTY_BYTES / MEBIBYTE);
}

bookmark lines_bookmark(line_reader *reader) {
    const bookmark mark = {reader->next, reader->hold};
    if (reader->next.offset < reader->hold)
        reader->hold = reader->next.offset;
    return mark;
}

void lines_return(line_reader *reader, bookmark mark) {
    reader->last = reader->next = mark.position;
    reader->hold = mark.outer_hold;
}

size_t lines_bytes_since(const line_reader *reader, bookmark mark) {
    return reader->next.offset - mark.position.offset;
}
