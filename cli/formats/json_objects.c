#include "json_objects.h"

#include "dsjson.h"
#include "json.h"
#include "text.h"

#include <errno.h>

static size_t token_length(span rest) {
    size_t length = 1;
    if (rest.text[0] == '"') {
        while (length < rest.length && rest.text[length] != '"')
            length += rest.text[length] == '\\' ? 2 : 1;
        return length < rest.length ? length + 1 : rest.length;
    }
    while (length < rest.length && !strchr("{}[]:, \t", rest.text[0]) &&
           !strchr("{}[]:, \t", rest.text[length]))
        length++;
    return length;
}

/* Programs write NaN and Infinity, which JSON lacks, and ids with more digits than Jansson holds.
 * As strings they reach the table's reader unharmed. */
static void mend_numbers(span line, struct text *mended) {
    enum { SAFE_DIGITS = 18 };
    while (line.length > 0) {
        const span token = {line.text, token_length(line)};
        const bool quote =
            span_is_any_of(token, (const char *const[]){"Infinity", "-Infinity", NULL}) ||
            (token.length > SAFE_DIGITS && strspn(token.text, "-0123456789") == token.length);
        add(mended, span_of(quote ? "\"" : ""));
        add(mended, span_is_any_of(token, (const char *const[]){"NaN", "-NaN", NULL})
                        ? span_of("null")
                        : token);
        add(mended, span_of(quote ? "\"" : ""));
        line = span_after(line, token.length);
    }
}

/* In the midst of a word or a number, the fault is its last letter. `parsed` bytes were given. */
static bool ends_early(span line, const json_error_t *error, size_t parsed) {
    return json_error_code(error) == json_error_premature_end_of_input ||
           ((size_t)error->position == parsed && !strchr("}],", line.text[line.length - 1]));
}

json_t *parse_object(span line, bool *is_cut, problem *failure) {
    json_error_t error;
    json_t *json = parse_json(line.text, line.length, 0, &error);
    bool is_short = !json && errno == ENOMEM;
    size_t length = line.length;
    if (!json && !is_short) {
        struct text mended = {0};
        mend_numbers(line, &mended);
        json = mended.failed ? NULL : parse_json(mended.bytes, mended.length, 0, &error);
        is_short = mended.failed || (!json && errno == ENOMEM);
        length = mended.length;
        free(mended.bytes);
    }
    if (json_is_object(json))
        return json;
    if (is_short)
        out_of_memory(failure);
    else if (is_cut && !json && ends_early(line, &error, length))
        *is_cut = true;
    else
        complain(failure, EXIT_BAD_INPUT,
                 "this is not one whole JSON object (%s); write one on each line, as jq -c '.[]' "
                 "does with a list of them",
                 json ? "it is a list" : error.text);
    json_decref(json);
    return NULL;
}

/* A list, an object over several lines or one below remarks counts, to be refused as what it is. */
static bool begins_json(span line) {
    static const char *const list[] = {"[", NULL}, *const object[] = {"{", NULL};
    const bool listed = span_take_prefix(&line, list);
    line = span_trim(line);
    if (!span_take_prefix(&line, object))
        return listed && line.length == 0;
    line = span_trim(line);
    return line.length == 0 || line.text[0] == '}' || (line.text[0] == '"' && span_has(line, ':'));
}

bool detect_json(line_reader *lines, size_t objects, enum json_kind *kind, problem *failure) {
    enum { MOST_SKIPPED_LINES = 1000 };
    static const char *const remarks[] = {"#", "//", "```", NULL};
    const bookmark start = lines_bookmark(lines);
    read_status status = READ_OK;
    *kind = NO_JSON;
    for (span line; lines_number(lines) < MOST_SKIPPED_LINES &&
                    lines_bytes_since(lines, start) < LONGEST_LINE &&
                    (status = lines_next(lines, &line, failure)) == READ_OK;) {
        if (span_take_prefix(&line, remarks) || (line = span_trim(line)).length == 0)
            continue;
        if (objects > 0 && line.text[0] == '[' && !begins_json(line)) /* perhaps a checkpoint */
            continue;
        if (!begins_json(line))
            break;
        *kind = objects > 0 && shows_dsjson(line) ? DSJSON : PLAIN_JSON;
        objects -= objects > 0 && line.text[0] == '{'; /* a checkpoint is a list */
        if (*kind == DSJSON || objects == 0)
            break;
    }
    lines_return(lines, start);
    return status != READ_FAILED;
}
