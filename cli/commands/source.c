#include "source.h"

#include "io/unicode.h"

#include "formats/formats.h"

#include <bregman/host.h>
#include <stdlib.h>

static bool choose_format(struct source *source) {
    const char *const *flags = source->run->arguments->flags;
    if (flags[FLAG_FORMAT] && !format_named(span_of(flags[FLAG_FORMAT]), &source->format))
        return complain(source->run->failure, EXIT_BAD_USAGE,
                        "--format takes vw, libsvm, csv or jsonl, not '%s'", flags[FLAG_FORMAT]);
    const bool converted = lines_origin(source->lines).format;
    if (converted || !flags[FLAG_FORMAT])
        source->format = FORMAT_TABLE;
    return converted || flags[FLAG_FORMAT] || flags[FLAG_SEPARATOR] ||
           format_detect(source->lines, &source->format, source->run->failure);
}

static bool refuse_column_options(const struct source *source) {
    static const char *const names[] = {"target", "id",      "ignore",      "categorical",
                                        "weight", "arm",     "probability", "reward",
                                        "cost",   "missing", "text"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (model_option(source->run->arguments, names[i]))
            return complain(source->run->failure, EXIT_BAD_USAGE,
                            "--%s names a table's columns, but %s is %s text: leave it out, or "
                            "use --format csv",
                            names[i], source->facts.name,
                            source->format == FORMAT_VW ? "VW" : "LIBSVM");
    return true;
}

static bool open_source(struct source *source, struct run *run, const char *path,
                        struct replay *replay, bool is_log) {
    const char *const *flags = run->arguments->flags;
    byte_stream *bytes =
        replay ? replay_open(replay, path, run->failure) : bytes_open(path, run->failure);
    line_reader *lines = lines_adopt(bytes, path, flags[FLAG_ENCODING], run->failure);
    table_options reading = reading_options(run, run->interactive);
    reading.sparse = is_log ? bregman_json_columns() : NULL;
    *source = (struct source){run, .lines = formats_convert(lines, path, &reading, run->failure)};
    if (!source->lines || !choose_format(source))
        return false;
    source->facts = (table_facts){.name = lines_name(source->lines), .header_line = 1};
    if (source->format == FORMAT_TABLE) {
        source->table = table_adopt(source->lines, &reading, run->failure);
        source->lines = NULL;
        return source->table;
    }
    source->format = is_log ? FORMAT_VW : source->format;
    const example_options options = {
        {source->format, is_log},
        flags[FLAG_THREADS] ? (size_t)strtoull(flags[FLAG_THREADS], NULL, 10) : 0,
        run->interactive && !is_log,
        source->format == FORMAT_VW && !bregman_reading_of(run->model)->as_written ? unicode_compose
                                                                                   : NULL};
    if (refuse_column_options(source) &&
        (source->format != FORMAT_LIBSVM || numbering_start(&source->numbering, run)))
        source->text = examples_open(source->lines, &options, run->failure);
    return source->text;
}

bool source_open(struct source *source, struct run *run, const char *path, struct replay *replay) {
    return open_source(source, run, path, replay, false);
}

bool source_open_log(struct source *source, struct run *run, const char *path) {
    return open_source(source, run, path, NULL, true);
}

void source_close(struct source *source) {
    examples_close(source->text);
    lines_close(source->lines);
    table_close(source->table);
}

static read_status read_table(struct source *source, bregman_action action) {
    bregman_table table;
    if (!table_read(source->table, false, &table, source->run->failure))
        return READ_FAILED;
    source->facts = *table_describe(source->table);
    source->count = table.rows;
    source->line_numbers = table_lines(source->table);
    const bregman_status status = bregman_linear_rows(
        source->run->model, action, &table, &source->examples, &source->rows, &source->run->error);
    return !source_succeeded(source, status) ? READ_FAILED : table.rows > 0 ? READ_OK : READ_END;
}

read_status source_read(struct source *source, bregman_action action) {
    if (source->table)
        return read_table(source, action);
    const struct example_batch *batch = NULL;
    problem *failure = source->run->failure;
    const read_status status = examples_read(source->text, &batch, failure);
    if (status == READ_END && source->facts.rows > 0 &&
        !numbering_finish(&source->numbering, source->facts.name, failure))
        return READ_FAILED;
    if (status != READ_OK)
        return status;
    if (!numbering_apply(&source->numbering, batch, source->facts.name, failure))
        return READ_FAILED;
    source->examples = batch->examples;
    source->rows = batch->rows;
    source->count = batch->count;
    source->line_numbers = batch->lines;
    source->facts.rows += batch->count;
    source->facts.compression = batch->compression;
    source->facts.progress = batch->progress;
    return READ_OK;
}

bool source_succeeded(const struct source *source, bregman_status status) {
    if (succeeded(source->run, status, source->table))
        return true;
    const size_t line =
        source->run->error.row < source->count ? source->line_numbers[source->run->error.row] : 0;
    return !source->table &&
           locate(source->run->failure, (place){.file = source->facts.name, .line = line});
}
