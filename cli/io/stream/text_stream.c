#include "text_stream.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

struct text_stream {
    const char *encoding;
    iconv_t converter;
    bool started;
    struct chunk encoded;
};

static const char UTF8[] = "UTF-8";

static const signature byte_order_marks[] = {
    SIGNATURE("\xef\xbb\xbf", UTF8),       SIGNATURE("\xff\xfe\0\0", "UTF-32LE"),
    SIGNATURE("\0\0\xfe\xff", "UTF-32BE"), SIGNATURE("\xff\xfe", "UTF-16LE"),
    SIGNATURE("\xfe\xff", "UTF-16BE"),     {0},
};

/* Without these, a workbook would be reported as text in the wrong encoding. */
static const signature binary_formats[] = {
    SIGNATURE("PK\x03\x04", "a zip archive or a workbook (.xlsx, .ods)"),
    SIGNATURE("\xd0\xcf\x11\xe0", "an Excel workbook (.xls)"),
    SIGNATURE("PAR1\x15", "a Parquet file"),
    SIGNATURE("ARROW1\0", "an Arrow or Feather file"),
    SIGNATURE("\x93NUMPY", "a NumPy array"),
    SIGNATURE("SQLite format 3\0", "an SQLite database"),
    SIGNATURE("\xfd\x37zXZ", "an xz archive"),
    SIGNATURE("BZh91AY&SY", "a bzip2 archive"),
    {0},
};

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

static bool read_encoded(void *source, char *buffer, size_t capacity, size_t *count,
                         problem *failure) {
    return bytes_read(source, buffer, capacity, count, failure);
}

text_stream *text_open(byte_stream *bytes, const char *encoding, problem *failure) {
    text_stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        out_of_memory(failure);
        return NULL;
    }
    stream->encoding = encoding ? encoding : UTF8;
    stream->encoded.read = read_encoded;
    stream->encoded.source = bytes;
    return stream;
}

void text_close(text_stream *stream) {
    if (stream && stream->started)
        iconv_close(stream->converter);
    free(stream);
}

static bool start(text_stream *stream, problem *failure) {
    const signature *format = NULL, *mark = NULL;
    if (!chunk_recognise(&stream->encoded, binary_formats, &format, failure) ||
        !chunk_recognise(&stream->encoded, byte_order_marks, &mark, failure))
        return false;
    if (format)
        return complain(failure, EXIT_BAD_INPUT,
                        "this is %s, not text; save the table as CSV, plain or in gzip or zstd",
                        format->meaning);
    if (mark) {
        stream->encoding = mark->meaning;
        stream->encoded.start += mark->length;
    }
    stream->started = open_converter(stream->encoding, &stream->converter, failure);
    return stream->started;
}

static bool is_ascii(const char *bytes, size_t length) {
    unsigned char all = 0;
    for (size_t i = 0; i < length; i++)
        all |= (unsigned char)bytes[i];
    return all < 0x80;
}

/* Converts what it can. Returns false if it stopped at bytes that no further input could mend. */
static bool convert(text_stream *stream, char *buffer, size_t *count) {
    struct chunk *encoded = &stream->encoded;
    char *input = encoded->bytes + encoded->start;
    size_t left = chunk_length(encoded), room = CHUNK_SIZE;

    /* ASCII is valid UTF-8 as it stands, and iconv would take as long as parsing the numbers. */
    if (stream->encoding == UTF8 && is_ascii(input, left)) {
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
