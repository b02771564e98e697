/* JSON Lines as CSV: an object is a row, and {"user": {"age": 31}} has the column user.age. Any
 * line may bring a new key, so the rows wait in a temporary file until the header is known. Where
 * each line is answered as it arrives, the first must have every key. */
#include "dsjson.h"
#include "flat_json.h"
#include "formats.h"
#include "io/csv/batch.h"
#include "io/csv/csv_row.h"
#include "io/plain_number.h"
#include "json.h"
#include "json_objects.h"
#include "scratch.h"
#include "text.h"

#include <stdlib.h>

struct field {
    const char *name;
    size_t name_length;
    const json_t *value; /* in the current line, or NULL */
    bool filled;         /* in any line so far */
    span cell;           /* in place of the value, if `flat_line` is the reader's */
    size_t flat_line;
    char digits[PLAIN_NUMBER_SIZE]; /* room for the cell */
};

struct json_lines {
    line_reader *lines;
    table_options options;
    problem *failure;
    struct field *fields;
    size_t width, room, extent; /* the extent ends with the current line's last value */
    json_t *places;             /* by name: a field's index, or null for what holds fields */
    struct batch names;
    bool has_header;
    size_t flat_line;      /* counts the lines that were tried as flat, and the tries that failed */
    struct text name, out; /* the key at hand, after its parents; and CSV to hand over */
    size_t handed;
    FILE *rows;
    bool is_dsjson;
    struct skipped skipped; /* of its lines */
};

/* ---- Keys to fields ---- */

/* A bandit's log has JSON in some cells, and a list of arms. */
static bool keeps_json(const struct json_lines *reader, const char *name) {
    return reader->options.sparse && span_is_any_of(span_of(name), reader->options.sparse);
}

static bool lists_arms(const struct json_lines *reader, const char *name) {
    return reader->options.sparse &&
           span_is_any_of(span_of(name), (const char *const[]){"arms", NULL});
}

static bool is_used(const struct json_lines *reader, size_t index) {
    const table_options *options = &reader->options;
    return options->use(options->context, reader->name.bytes, index) != BREGMAN_USE_NOTHING;
}

static bool refuse_key(const struct json_lines *reader, const char *cause) {
    return complain(reader->failure, EXIT_BAD_INPUT, "the key \"%s\" %s",
                    excerpt_of(span_of(reader->name.bytes)).text, cause);
}

/* `*vacant` is a field to take over: that of a parent which has been null so far. */
static bool add_field(struct json_lines *reader, size_t *vacant, size_t *index) {
    if (reader->width == MOST_COLUMNS)
        return complain(reader->failure, EXIT_BAD_INPUT,
                        "the keys pass the limit of %d columns; check that they are names, and not "
                        "values",
                        MOST_COLUMNS);
    const char *name = batch_copy_text(&reader->names, span_of(reader->name.bytes));
    *index = *vacant < reader->width ? *vacant : reader->width;
    *vacant = SIZE_MAX;
    if (!name || !grow(&reader->fields, &reader->room, *index + 1, sizeof *reader->fields) ||
        json_object_set_new(reader->places, name, json_integer((json_int_t)*index)) != 0)
        return out_of_memory(reader->failure);
    reader->fields[*index] = (struct field){.name = name, .name_length = reader->name.length};
    reader->width += *index == reader->width;
    return true;
}

static bool take_value(struct json_lines *reader, const json_t *value, size_t *vacant) {
    const char *name = reader->name.bytes;
    const json_t *known = json_object_get(reader->places, name);
    const bool empty = json_is_null(value) || (json_is_array(value) && !json_array_size(value));
    size_t index = (size_t)json_integer_value(known);
    if (!json_is_integer(known)) {
        if (empty && (known || reader->has_header))
            return true;
        if (reader->has_header)
            return reader->options.predicts ||
                   refuse_key(reader, "is new, but lines that are answered as they arrive take "
                                      "their columns from the first; give it there, as null");
        if (!add_field(reader, vacant, &index))
            return false;
    }
    if (empty)
        return true;
    if (json_is_array(value) && !lists_arms(reader, name) && !keeps_json(reader, name))
        return !is_used(reader, index) ||
               refuse_key(reader, "holds a list, which fits no cell; give each item a key, or "
                                  "leave it out with --ignore");
    if (reader->fields[index].value)
        return refuse_key(reader, "comes twice, once within an object; rename one");
    reader->fields[index].value = value;
    reader->fields[index].filled = true;
    reader->extent = index < reader->extent ? reader->extent : index + 1;
    return true;
}

static bool mark_parent(struct json_lines *reader, size_t *vacant) {
    const json_t *known = json_object_get(reader->places, reader->name.bytes);
    const size_t index = (size_t)json_integer_value(known);
    if (reader->has_header || json_is_null(known) || (known && reader->fields[index].filled))
        return true;
    *vacant = known ? index : *vacant;
    return json_object_set_new(reader->places, reader->name.bytes, json_null()) == 0 ||
           out_of_memory(reader->failure);
}

/* Jansson limits the depth. */
static bool take_object(struct json_lines *reader, json_t *object, size_t *vacant) {
    enum { LONGEST_NAME = 1024 }; /* or many keys within one long key would each repeat it */
    const size_t start = reader->name.length;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        reader->name.length = start;
        add(&reader->name, span_of(key));
        if (reader->name.failed)
            return out_of_memory(reader->failure);
        if (!json_is_object(value) || keeps_json(reader, reader->name.bytes)) {
            if (!take_value(reader, value, vacant))
                return false;
        } else if (reader->name.length > LONGEST_NAME) {
            return refuse_key(reader,
                              "holds an object, and passes the limit of 1024 bytes for that");
        } else if (json_object_size(value) > 0) {
            if (!mark_parent(reader, vacant))
                return false;
            add(&reader->name, span_of("."));
            if (!take_object(reader, value, vacant))
                return false;
        }
    }
    return true;
}

/* ---- A flat line: known keys, and values that need no decoding ---- */

/* NULL if the key has no field. It is most `likely` to be that one. */
static struct field *field_of(struct json_lines *reader, span key, size_t likely) {
    if (likely < reader->width && reader->fields[likely].name_length == key.length &&
        memcmp(reader->fields[likely].name, key.text, key.length) == 0)
        return &reader->fields[likely];
    reader->name.length = 0;
    add(&reader->name, key);
    const json_t *known =
        reader->name.failed ? NULL : json_object_get(reader->places, reader->name.bytes);
    return json_is_integer(known) ? &reader->fields[json_integer_value(known)] : NULL;
}

/* Building a tree takes most of the time, and most lines need none. False if this one does, or is
 * wrong in any way. */
static bool take_flat_line(struct json_lines *reader, span rest) {
    size_t next = 0, extent = 0;
    reader->flat_line++;
    for (span key; next == 0 || !flat_ends(rest);) {
        struct field *field =
            flat_key(&rest, next == 0 ? '{' : ',', &key) ? field_of(reader, key, next) : NULL;
        if (!field || field->flat_line == reader->flat_line ||
            !flat_value(&rest, &field->cell, field->digits) || (field->cell.text && !field->filled))
            return false;
        field->flat_line = reader->flat_line;
        next = (size_t)(field - reader->fields) + 1;
        extent = field->cell.text && next > extent ? next : extent;
    }
    reader->extent = extent;
    return true;
}

/* ---- Fields to CSV ---- */

/* For the inside of a quoted cell. Each of the letters `escaped` gets a backslash. */
static void add_text(struct text *out, const char *text, const char *escaped) {
    for (const char *start = text;; text++) {
        if (*text && *text != '"' && !(*escaped && strchr(escaped, *text)))
            continue;
        add(out, (span){start, (size_t)(text - start)});
        if (!*text)
            return;
        add(out, span_of(*text == '"' ? "\"" : "\\"));
        start = text;
    }
}

static void add_value(struct text *out, const json_t *value, const char *escaped) {
    char digits[PLAIN_NUMBER_SIZE];
    if (json_is_string(value)) {
        add_text(out, json_string_value(value), escaped);
    } else if (json_is_real(value)) {
        add(out, (span){digits, plain_number_write(json_real_value(value), digits)});
    } else if (json_is_integer(value)) {
        snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        add(out, span_of(digits));
    } else if (json_is_boolean(value)) {
        add(out, span_of(json_is_true(value) ? "true" : "false"));
    } else if (value && !json_is_null(value)) {
        char *text = json_text(json_incref((json_t *)value));
        out->failed |= !text;
        add_text(out, text ? text : "", escaped);
        free(text);
    }
}

/* It ends with its last value, as the table's reader fills up what a converter has left short. */
static void add_row(struct json_lines *reader, const char *ending) {
    struct text *out = &reader->out;
    add(out, span_of("\""));
    for (size_t i = 0; i < reader->extent; i++) {
        struct field *field = &reader->fields[i];
        add(out, span_of(i > 0 ? "\",\"" : ""));
        if (field->flat_line == reader->flat_line)
            add(out, field->cell.text ? field->cell : span_of(""));
        else if (json_is_array(field->value) && lists_arms(reader, field->name))
            for (size_t arm = 0; arm < json_array_size(field->value); arm++) {
                add(out, span_of(arm > 0 ? "|" : ""));
                add_value(out, json_array_get(field->value, arm), "|\\");
            }
        else
            add_value(out, field->value, "");
        field->value = NULL;
    }
    add(out, span_of(ending));
    reader->extent = 0;
}

static bool take_row(struct json_lines *reader, json_t *object, const char *ending) {
    reader->flat_line++;
    reader->name.length = 0;
    if (!take_object(reader, object, &(size_t){SIZE_MAX}))
        return false;
    add_row(reader, ending);
    return true;
}

static bool take_plain_line(struct json_lines *reader, span line) {
    if (take_flat_line(reader, line)) {
        add_row(reader, "\"\n");
        return true;
    }
    json_t *object = parse_object(line, NULL, reader->failure);
    const bool taken = object && take_row(reader, object, "\"\n");
    json_decref(object);
    return taken;
}

static bool take_dsjson_line(struct json_lines *reader, span line) {
    json_t *rows = json_array();
    const char *skip = NULL;
    bool taken = read_dsjson(line, rows, &skip, reader->failure);
    for (size_t i = 0, count = json_array_size(rows); taken && i < count; i++)
        taken = take_row(reader, json_array_get(rows, i), i + 1 < count ? "\"\r" : "\"\n");
    json_decref(rows);
    if (skip) {
        skipped_add(&reader->skipped, lines_number(reader->lines), skip);
        add(&reader->out, span_of("\n"));
    }
    return taken;
}

/* Adds a line of CSV for each one read, so that both have the same number. */
static read_status convert_line(struct json_lines *reader) {
    const line_position start = lines_position(reader->lines);
    span line = {"", 0};
    while (line.length == 0) {
        const read_status status = lines_next(reader->lines, &line, reader->failure);
        if (status != READ_OK)
            return status;
        line = span_trim(line);
        if (line.length == 0 && !lines_check_gap(reader->lines, start, reader->failure))
            return READ_FAILED;
    }
    for (size_t i = start.lines_before + 1; i < lines_number(reader->lines); i++)
        add(&reader->out, span_of("\n"));
    if ((reader->is_dsjson ? take_dsjson_line : take_plain_line)(reader, line) &&
        (!reader->out.failed || out_of_memory(reader->failure)))
        return READ_OK;
    locate(reader->failure,
           (place){lines_name(reader->lines), lines_number(reader->lines), 0, NULL});
    return READ_FAILED;
}

static bool convert_all(struct json_lines *reader) {
    if (!(reader->rows = scratch_open(reader->failure)))
        return false;
    read_status status = READ_OK;
    for (; (status = convert_line(reader)) == READ_OK; reader->out.length = 0)
        fwrite(reader->out.bytes, 1, reader->out.length, reader->rows);
    return status == READ_END && scratch_rewind(reader->rows, reader->failure);
}

static bool convert_first(struct json_lines *reader) {
    read_status status = convert_line(reader);
    while (status == READ_OK && reader->is_dsjson && reader->width == 0)
        status = convert_line(reader);
    return status != READ_FAILED;
}

static bool put_header_first(struct json_lines *reader) {
    if (reader->is_dsjson && reader->width == 0)
        return complain_at(
            reader->failure, (place){.file = lines_name(reader->lines)},
            "no line of this dsjson is a decision that was activated and has _label_cost");
    const struct text rows = reader->out;
    reader->out = (struct text){0};
    for (size_t i = 0; i < reader->width; i++) {
        add(&reader->out, span_of("\""));
        add_text(&reader->out, reader->fields[i].name, "");
        add(&reader->out, span_of(i + 1 < reader->width ? "\"," : "\"\n"));
    }
    if (rows.length > 0)
        add(&reader->out, (span){rows.bytes, rows.length});
    free(rows.bytes);
    reader->has_header = true;
    return !reader->out.failed || out_of_memory(reader->failure);
}

static bool read_csv(void *source, char *buffer, size_t capacity, size_t *count, problem *failure) {
    struct json_lines *reader = source;
    if (reader->handed == reader->out.length) {
        if (reader->rows)
            return scratch_read(reader->rows, buffer, capacity, count, failure);
        reader->handed = reader->out.length = 0;
        reader->failure = failure;
        if (convert_line(reader) == READ_FAILED)
            return false;
    }
    const size_t left = reader->out.length - reader->handed;
    *count = left < capacity ? left : capacity;
    if (*count > 0)
        memcpy(buffer, reader->out.bytes + reader->handed, *count);
    reader->handed += *count;
    return true;
}

static void close_reader(void *source) {
    struct json_lines *reader = source;
    lines_close(reader->lines);
    json_decref(reader->places);
    batch_free(&reader->names);
    scratch_close(reader->rows);
    free(reader->fields);
    free(reader->name.bytes);
    free(reader->out.bytes);
    free(reader);
}

/* ---- Opening ---- */

static struct json_lines *start(line_reader *lines, const table_options *options, bool is_dsjson,
                                problem *failure) {
    struct json_lines *reader = malloc(sizeof *reader);
    if (!reader) {
        lines_close(lines);
        out_of_memory(failure);
        return NULL;
    }
    *reader = (struct json_lines){lines, *options, failure, .places = json_object(),
                                  .is_dsjson = is_dsjson};
    if ((reader->places || out_of_memory(failure)) &&
        (options->line_by_line ? convert_first(reader) : convert_all(reader)) &&
        put_header_first(reader))
        return reader;
    close_reader(reader);
    return NULL;
}

line_reader *convert_json_lines(line_reader *lines, const table_options *options,
                                problem *failure) {
    const struct origin origin = lines_origin(lines);
    if (origin.format ? !origin.has_records : options->is_plain_text)
        return lines;
    enum { LOOKED_AHEAD = 10 }; /* past a log's checkpoints, if that delays no answer */
    table_options own = *options;
    own.line_by_line &= !origin.format;
    enum json_kind kind;
    if (!detect_json(lines,
                     !own.sparse        ? 0
                     : own.line_by_line ? 1
                                        : LOOKED_AHEAD,
                     &kind, failure)) {
        lines_close(lines);
        return NULL;
    }
    if (kind == NO_JSON)
        return lines;
    const char *name = lines_name(lines);
    struct json_lines *reader = start(lines, &own, kind == DSJSON, failure);
    if (!reader)
        return NULL;
    const struct origin made = {origin.format    ? origin.format
                                : kind == DSJSON ? "dsjson"
                                                 : "JSON Lines",
                                true, kind == DSJSON ? &reader->skipped : NULL, kind == DSJSON};
    return lines_from(name, made, (struct text_source){reader, read_csv, close_reader}, failure);
}
