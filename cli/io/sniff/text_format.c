/* Whether a file is a table, VW text or LIBSVM text. */
#include "io/stream/byte_stream.h"
#include "io/vw/example_reader.h"

enum { MOST_SKIPPED_LINES = 1000 };

bool format_named(span name, text_format *format) {
    static const char *const names[][4] = {[FORMAT_TABLE] = {"csv", "tsv", "jsonl"},
                                           [FORMAT_VW] = {"vw"},
                                           [FORMAT_LIBSVM] = {"libsvm", "svm", "svmlight"}};
    for (*format = FORMAT_TABLE; *format <= FORMAT_LIBSVM; ++*format)
        if (span_is_any_of(name, names[*format]))
            return true;
    return false;
}

static bool format_by_name(const char *path, text_format *format) {
    span name = span_of(path);
    take_compressed_ending(&name);
    size_t ending = name.length;
    while (ending > 0 && path[ending - 1] != '.')
        ending--;
    return ending > 0 && format_named(span_after(name, ending), format);
}

static size_t length_of_run(span text, const char *letters, bool among) {
    size_t length = 0;
    while (length < text.length && (strchr(letters, text.text[length]) != NULL) == among)
        length++;
    return length;
}

static bool begins_with_index(span text) {
    const size_t digits = length_of_run(text, "0123456789", true);
    return (digits > 0 && digits < text.length && text.text[digits] == ':') ||
           span_take_prefix(&text, (const char *const[]){"qid:", NULL});
}

/* A table has a separator before any bar; one whose separator is the bar has no blank or colon. */
static text_format format_by_line(span line) {
    const size_t head = length_of_run(line, "|,;\"", false);
    if (head < line.length && line.text[head] == '|')
        return line.length == 1 || length_of_run(line, " \t:", false) < line.length ? FORMAT_VW
                                                                                    : FORMAT_TABLE;
    const span rest = span_trim(span_after(line, length_of_run(line, " \t", false)));
    return length_of_run(line, "#,;\"", false) == length_of_run(line, "#", false) &&
                   (begins_with_index(line) || begins_with_index(rest))
               ? FORMAT_LIBSVM
               : FORMAT_TABLE;
}

bool format_detect(line_reader *lines, text_format *format, problem *failure) {
    if (format_by_name(lines_name(lines), format))
        return true;
    const bookmark start = lines_bookmark(lines);
    read_status status = READ_OK;
    span line = {"", 0};
    while (status == READ_OK && (line.length == 0 || line.text[0] == '#') &&
           lines_number(lines) < MOST_SKIPPED_LINES &&
           lines_bytes_since(lines, start) < LONGEST_LINE) {
        status = lines_next(lines, &line, failure);
        line = status == READ_OK ? span_trim(line) : span_of("");
    }
    *format = format_by_line(line);
    lines_return(lines, start);
    return status != READ_FAILED;
}
