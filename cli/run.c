#include "run.h"

#include "formats/formats.h"
#include "io/unicode.h"
#include "json.h"
#include "messages.h"
#include "report/report.h"

#include <bregman/cells.h>
#include <bregman/course.h>
#include <bregman/host.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool succeeded(struct run *run, bregman_status status, const table_reader *reader) {
    if (status == BREGMAN_OK)
        return true;
    const int exit_status = status == BREGMAN_BAD_OPTION ? EXIT_BAD_USAGE : EXIT_BAD_INPUT;
    if (reader)
        return table_complain(reader, run->error.row, run->error.column, exit_status,
                              run->error.message, run->failure);
    return complain(run->failure, exit_status, "%s", run->error.message);
}

static bregman_use column_use(void *model, const char *name, size_t index) {
    return bregman_column_use(model, name, index);
}

static bool knows_column(void *model, const char *name) {
    return bregman_column_has_role(model, name) ||
           bregman_column_use(model, name, 1) != bregman_column_use(model, "no such name", 1);
}

static void note_header(void *model, const bregman_table *header) {
    bregman_note_header(model, header);
}

static void name_cell(void *user, const double *cell, char *words, size_t size) {
    const struct run *run = user;
    for (size_t i = 0; i <= run->reader_count && !*words; i++) {
        const table_reader *reader = i == 0 ? run->latest : run->readers[i - 1];
        if (table_line_of(reader, cell) > 0)
            snprintf(words, size, "%s, line %zu", table_describe(reader)->name,
                     table_line_of(reader, cell));
    }
}

static bool on_table(void *user, const table_reader *reader, problem *failure) {
    struct run *run = user;
    run->latest = reader;
    bregman_name_cells(run->model, name_cell, run);
    return table_check_units(reader, run->model, failure);
}

static bool takes_option(const struct command *command, const char *name) {
    for (size_t i = 0; bregman_option_at(command->kind, i); i++)
        if (strcmp(bregman_option_at(command->kind, i)->name, name) == 0)
            return shows_option(command, name);
    return false;
}

table_options reading_options(struct run *run, bool line_by_line) {
    const bregman_reading reading =
        run->model ? *bregman_reading_of(run->model) : (bregman_reading){0};
    const char *const *flags = run->arguments->flags;
    return (table_options){
        .separator = flags[FLAG_SEPARATOR],
        .decimal = flags[FLAG_DECIMAL],
        .date_format = flags[FLAG_DATE_FORMAT],
        .header = flags[FLAG_HEADER],
        .encoding = flags[FLAG_ENCODING],
        .sheet = flags[FLAG_SHEET],
        .is_plain_text = flags[FLAG_FORMAT] && strcmp(flags[FLAG_FORMAT], "jsonl") != 0,
        .predicts = run->arguments->command == &predict_command,
        .line_by_line = line_by_line,
        .read_ahead =
            !line_by_line && !(flags[FLAG_THREADS] && strtoull(flags[FLAG_THREADS], NULL, 10) == 1),
        .use = column_use,
        .knows = knows_column,
        .on_header = note_header,
        .context = run->model,
        .reading = reading,
        .has_categories = takes_option(run->arguments->command, "categorical"),
        .normalise = reading.as_written ? NULL : unicode_normalise,
        .on_table = on_table,
        .listener = run};
}

table_reader *open_input(struct run *run, const char *path, bool line_by_line) {
    const table_options options = reading_options(run, line_by_line);
    line_reader *lines = formats_convert(lines_open(path, options.encoding, run->failure), path,
                                         &options, run->failure);
    table_reader *reader = lines ? table_adopt(lines, &options, run->failure) : NULL;
    if (reader)
        run->readers[run->reader_count++] = reader;
    return reader;
}

bool read_rows(struct run *run, table_reader *reader, bool whole, bregman_table *table) {
    if (!table_read(reader, whole, table, run->failure))
        return false;
    if (table_describe(reader)->has_short_years)
        bregman_note_short_years(run->model);
    return true;
}

bool feed_table(struct run *run, const bregman_table *table, const table_reader *reader) {
    bregman_table results, trace;
    const bregman_status status =
        bregman_feed(run->model, table, if_wanted(run, FLAG_OUTPUT, &results),
                     if_wanted(run, FLAG_TRACE, &trace), &run->error);
    return succeeded(run, status, reader) &&
           write_table(&run->outputs, FLAG_OUTPUT, &results, run->failure) &&
           write_table(&run->outputs, FLAG_TRACE, &trace, run->failure);
}

bool feed_file(struct run *run, table_reader *reader) {
    bregman_table table;
    const char *order = bregman_option_value(run->model, "order");
    const bool sorts = order && strcmp(order, "time") == 0;
    for (bool first = true; read_rows(run, reader, sorts, &table); first = false) {
        if (!first && table.rows == 0)
            return true;
        if (first && !succeeded(run, bregman_guess(run->model, &table, &run->error), reader))
            return false;
        if (!feed_table(run, &table, reader))
            return false;
        show_progress(&run->progress, table_describe(reader)->rows,
                      table_describe(reader)->progress);
    }
    return false;
}

bool feed_in_batches(struct run *run) {
    for (size_t i = 0; i < run->arguments->file_count; i++) {
        table_reader *reader = open_input(run, run->arguments->files[i], run->interactive);
        if (!reader || !feed_file(run, reader))
            return false;
    }
    return true;
}

static int on_progress(void *run, size_t done, size_t total) {
    show_progress(&((struct run *)run)->progress, done, (double)done / (double)total);
    return 0;
}

static bregman_status make_model(struct run *run, const char *saved, char *const *given,
                                 bregman_model **model) {
    const char *const *options = (const char *const *)given, *kind = run->arguments->command->kind;
    const bregman_callbacks callbacks = {sizeof callbacks, run, .progress = on_progress};
    return saved ? bregman_load(saved, kind, options, &callbacks, model, &run->error)
                 : bregman_create(kind, options, &callbacks, model, &run->error);
}

/* Options are put in the one Unicode form too, but for a state that reads its text as written. */
bool load_model(struct run *run, const char *saved, bregman_model **model) {
    char *const *typed = run->arguments->options, *normal[MOST_OPTIONS + 1] = {NULL};
    bool whole = true, changed = false;
    for (size_t i = 0; whole && typed[i]; i++) {
        whole = (normal[i] = unicode_normalise(span_of(typed[i])));
        changed = changed || (whole && strcmp(normal[i], typed[i]) != 0);
    }
    *model = NULL;
    bregman_status status = whole ? make_model(run, saved, normal, model) : BREGMAN_NO_MEMORY;
    for (char **option = normal; *option; option++)
        free(*option);
    if (!whole)
        return out_of_memory(run->failure);
    if (saved && changed && (!*model || bregman_reading_of(*model)->as_written)) {
        bregman_destroy(*model);
        status = make_model(run, saved, typed, model);
    }
    if (status == BREGMAN_BAD_MODEL)
        return complain(run->failure, EXIT_BAD_INPUT, "%s: %s", saved, run->error.message);
    return succeeded(run, status, NULL);
}

bool open_model(struct run *run) {
    bregman_destroy(run->model);
    return load_model(run, run->arguments->flags[FLAG_LOAD], &run->model) &&
           (!run->arguments->flags[FLAG_REPORT] ||
            succeeded(run, bregman_keep_course(run->model, &run->error), NULL));
}

static bool write_last_round_and_state(struct run *run) {
    bregman_table trace;
    if (!succeeded(
            run,
            bregman_trace_open_round(run->model, if_wanted(run, FLAG_TRACE, &trace), &run->error),
            NULL) ||
        !write_table(&run->outputs, FLAG_TRACE, &trace, run->failure))
        return false;
    FILE *stream = run->outputs.streams[FLAG_SAVE];
    const void *bytes = NULL;
    size_t size = 0;
    if (stream && !succeeded(run, bregman_to_bytes(run->model, &bytes, &size, &run->error), NULL))
        return false;
    if (stream)
        fwrite(bytes, 1, size, stream); /* a failure shows when the outputs are finished */
    return true;
}

bool warn(struct run *run, const bregman_value *warnings) {
    for (size_t i = 0; i < warnings->count; i++)
        print_line(stderr, "bregman: warning: %s", warnings->items[i].text);
    if (warnings->count > 0 && run->arguments->flags[FLAG_STRICT])
        return complain(run->failure, EXIT_BAD_INPUT, "--strict makes that an error");
    return true;
}

static bool print_summary(struct run *run, const bregman_value *summary) {
    const char *const *flags = run->arguments->flags;
    FILE *stream = run->outputs.uses_standard_output ? stderr : stdout;
    if (flags[FLAG_JSON]) {
        char *json = summary_as_json(summary, run->facts, run->fact_count);
        if (!json)
            return out_of_memory(run->failure);
        fprintf(stream, "%s\n", json);
        free(json);
    } else if (!flags[FLAG_QUIET]) {
        for (size_t i = 0; i < run->fact_count; i++)
            describe_file(stream, &run->facts[i]);
        describe_columns(stream, summary);
        run->arguments->command->describe(stream, summary);
    }
    /* A summary that was asked for is a result, wherever it goes. */
    if (flags[FLAG_JSON] && stream == stderr && ferror(stderr))
        return complain(run->failure, EXIT_BAD_INPUT, "cannot write to standard error");
    return flush_standard_output(run->failure);
}

static bool sum_up(struct run *run, const bregman_value *summary, const char *course) {
    bregman_value *items = calloc(summary->count + MOST_ADDED, sizeof *items);
    if (!items)
        return out_of_memory(run->failure);
    memcpy(items, summary->items, summary->count * sizeof *items);
    memcpy(items + summary->count, run->added, sizeof run->added);
    const bregman_value whole = {BREGMAN_OBJECT, .count = summary->count + run->added_count, items};
    const bool done = (!course || write_report(run, &whole, course)) &&
                      finish_outputs(&run->outputs, run->failure) && print_summary(run, &whole);
    free(items);
    return done;
}

static bool conclude(struct run *run) {
    for (size_t i = 0; i < run->reader_count; i++)
        run->facts[run->fact_count++] = *table_describe(run->readers[i]);
    const bregman_value *summary = NULL;
    char *course = NULL; /* as JSON, since the summary's call ends the life of the tree */
    bool done = write_last_round_and_state(run) &&
                (!run->outputs.streams[FLAG_REPORT] || take_course(run, &course)) &&
                succeeded(run, bregman_summary(run->model, &summary, &run->error), NULL);
    clear_progress(&run->progress);
    done = done && warn(run, bregman_item(summary, "warnings")) && sum_up(run, summary, course) &&
           publish_outputs(&run->outputs, run->failure);
    free(course);
    return done;
}

static bool is_dash(const char *path) {
    return path && strcmp(path, "-") == 0;
}

bool run_command(const struct arguments *arguments, problem *failure) {
    const char *const *flags = arguments->flags;
    start_json();
    struct run run = {.arguments = arguments, .failure = failure};
    run.interactive =
        arguments->file_count == 1 && is_dash(arguments->files[0]) && is_dash(flags[FLAG_OUTPUT]);
    const bool rows_on_screen = is_dash(flags[FLAG_OUTPUT]) && isatty(STDOUT_FILENO);
    run.progress = start_progress(!flags[FLAG_QUIET] && !run.interactive && !rows_on_screen);
    run.readers = calloc(arguments->file_count + 1, sizeof(void *));
    run.facts = calloc(arguments->file_count + 1, sizeof *run.facts);

    const table_options reading = reading_options(&run, false);
    /* The outputs go first: a state's draft keeps others from saving to it once it is loaded. */
    const bool done = ((run.readers && run.facts) || out_of_memory(failure)) &&
                      table_check_options(&reading, failure) &&
                      open_outputs(&run.outputs, arguments, failure) && open_model(&run) &&
                      arguments->command->feed(&run) && conclude(&run);

    clear_progress(&run.progress);
    for (size_t i = 0; i < run.reader_count; i++)
        table_close(run.readers[i]);
    close_outputs(&run.outputs);
    free(run.readers);
    free(run.facts);
    bregman_destroy(run.model);
    return done;
}
