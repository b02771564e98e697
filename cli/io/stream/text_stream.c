#include "text_stream.h"

#include "io/stretch.h"

#include <errno.h>
#include <string.h>

static const char UTF8[] = "UTF-8";

/* Byte-order marks, and formats that would otherwise be reported as text in the wrong encoding. */
static const struct signature {
    const char *bytes;
    size_t length;
    const char *encoding, *format;
} SIGNATURES[] = {{"\xef\xbb\xbf", 3, UTF8, NULL},
                  {"\xff\xfe\0\0", 4, "UTF-32LE", NULL},
                  {"\0\0\xfe\xff", 4, "UTF-32BE", NULL},
                  {"\xff\xfe", 2, "UTF-16LE", NULL},
                  {"\xfe\xff", 2, "UTF-16BE", NULL},
                  {"PK\x03\x04", 4, NULL, "a zip archive or a workbook (.xlsx, .ods)"},
                  {"\xd0\xcf\x11\xe0", 4, NULL, "an Excel workbook (.xls)"},
                  {"PAR1\x15", 5, NULL, "a Parquet file"},
                  {"ARROW1\0", 7, NULL, "an Arrow or Feather file"},
                  {"\x93NUMPY", 6, NULL, "a NumPy array"},
                  {"SQLite format 3\0", 16, NULL, "an SQLite database"},
                  {"\xfd\x37zXZ", 5, NULL, "an xz archive"},
                  {"BZh91AY&SY", 10, NULL, "a bzip2 archive"},
                  {"", 0, UTF8, NULL}};

static bool open_converter(const char *encoding, iconv_t *converter, problem *failure) {
    *converter = iconv_open(UTF8, encoding);
    if (*converter != (iconv_t)-1)
        return true;
    return errno == ENOMEM
               ? out_of_memory(failure)
               : complain(failure, EXIT_BAD_USAGE,
                          "--encoding: \"%s\" is unknown; use a name that iconv knows, such as "
                          "windows-1252 or UTF-16LE",
                          encoding);
}

bool text_check_encoding(const char *encoding, problem *failure) {
    iconv_t converter = NULL;
    if (!open_converter(encoding, &converter, failure))
        return false;
    iconv_close(converter);
    return true;
}

void text_close(text_stream *stream) {
    if (stream->started)
        iconv_close(stream->converter);
}

static bool start(text_stream *stream, problem *failure) {
    char magic[MAGIC_SIZE];
    if (!chunk_peek(&stream->encoded, magic, failure))
        return false;
    const struct signature *mark = SIGNATURES;
    while (memcmp(magic, mark->bytes, mark->length) != 0)
        mark++;
    if (mark->format)
        return complain(failure, EXIT_BAD_INPUT,
                        "this is %s, not text; save the table as CSV, plain or in gzip or zstd",
                        mark->format);
    if (mark->length > 0 || !stream->encoding)
        stream->encoding = mark->encoding;
    stream->encoded.start = mark->length;
    stream->started = open_converter(stream->encoding, &stream->converter, failure);
    return stream->started;
}

/* Converts what it can. Returns false if it stopped at bytes that no further input could mend. */
static bool convert(text_stream *stream, char *buffer, size_t *count) {
    struct chunk *encoded = &stream->encoded;
    char *input = encoded->bytes + encoded->start;
    size_t left = chunk_length(encoded), room = CHUNK_SIZE;

    /* ASCII is valid UTF-8 as it stands, and iconv would take as long as parsing the numbers. */
    if (stream->encoding == UTF8 && is_all_ascii(input, left)) {
        memcpy(buffer, input, left);
        encoded->start = encoded->end;
        *count = left;
        return true;
    }
    const bool stopped = iconv(stream->converter, &input, &left, &buffer, &room) == (size_t)-1;
    const bool invalid = stopped && (errno == EILSEQ || (errno == EINVAL && encoded->exhausted));
    if (!stopped && encoded->exhausted) /* some converters keep a letter back for its accent */
        iconv(stream->converter, NULL, NULL, &buffer, &room);
    encoded->start = encoded->end - left;
    *count = CHUNK_SIZE - room;
    return !invalid;
}

bool text_read(text_stream *stream, char *buffer, size_t *count, problem *failure) {
    if (!stream->started && !start(stream, failure))
        return false;
    for (;;) {
        const bool valid = convert(stream, buffer, count);
        if (*count > 0)
            return true;
        if (!valid)
            return complain(failure, EXIT_BAD_INPUT,
                            "the text is not valid %s; name its encoding, as in --encoding "
                            "windows-1252, or save it as UTF-8",
                            stream->encoding);
        if (stream->encoded.exhausted)
            return true;
        if (!chunk_refill(&stream->encoded, failure))
            return false;
    }
}
