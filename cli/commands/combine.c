/* bregman combine */
#include "commands/combine_messages.h"
#include "formats/formats.h"
#include "hub_files.h"
#include "io/stream/replay.h"
#include "messages.h"
#include "report/headlines.h"
#include "run.h"

#include <bregman/experts.h>
#include <bregman/host.h>

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGE_FILE = REPLAY_HEAD }; /* bytes */

/* Plays the tables that the run's readers have just given, and writes what comes of it. */
static bool combine(struct run *run, size_t count, const bregman_table *tables,
                    const bregman_table *outcomes) {
    bregman_table results, weights, trace;
    bregman_combination combination = {count,
                                       tables,
                                       outcomes,
                                       if_wanted(run, FLAG_OUTPUT, &results),
                                       if_wanted(run, FLAG_WEIGHTS_OUT, &weights),
                                       if_wanted(run, FLAG_TRACE, &trace),
                                       0};
    const bregman_status status = bregman_combine(run->model, &combination, &run->error);
    const size_t culprit = combination.culprit < run->reader_count ? combination.culprit : 0;
    const bool has_place = run->reader_count > 0 && combination.culprit != BREGMAN_NOWHERE;
    return succeeded(run, status, has_place ? run->readers[culprit] : NULL) &&
           write_table(&run->outputs, FLAG_WEIGHTS_OUT, &weights, run->failure) &&
           write_table(&run->outputs, FLAG_TRACE, &trace, run->failure) &&
           write_table(&run->outputs, FLAG_OUTPUT, &results, run->failure);
}

/* With `pipe`, the file is read from there. */
static table_reader *open_file(struct run *run, size_t index, struct replay *pipe,
                               bool line_by_line) {
    const char *path = run->arguments->files[index];
    if (!pipe)
        return open_input(run, path, line_by_line);
    const table_options options = reading_options(run, line_by_line);
    line_reader *lines =
        lines_adopt(replay_open(pipe, path, run->failure), path, options.encoding, run->failure);
    lines = formats_convert(lines, path, &options, run->failure);
    table_reader *reader = lines ? table_adopt(lines, &options, run->failure) : NULL;
    if (reader)
        run->readers[run->reader_count++] = reader;
    return reader;
}

static bool read_first(struct run *run, table_reader *reader, bool line_by_line,
                       bregman_table *table) {
    return reader && read_rows(run, reader, !line_by_line, table);
}

static bool feed_hub(struct run *run, const bregman_table *first) {
    const char *path = run->arguments->flags[FLAG_OUTCOMES];
    bregman_table outcomes;
    return gather_hub(run, first) &&
           (!path || read_first(run, open_input(run, path, false), false, &outcomes)) &&
           combine(run, 0, NULL, path ? &outcomes : NULL);
}

/* Rounds run in order of time, whatever the order of the rows, so these files are read whole. */
static bool feed_tables(struct run *run, size_t count, struct replay *pipe, bregman_table *tables) {
    const char *outcomes = run->arguments->flags[FLAG_OUTCOMES];
    const bool line_by_line =
        run->interactive && count > 0 && !bregman_option_value(run->model, "long");
    for (size_t i = 0; i < count; i++) {
        if (!read_first(run, open_file(run, i, pipe, line_by_line), line_by_line, &tables[i]))
            return false;
        if (i == 0 && bregman_reads_hub(run->model))
            return feed_hub(run, tables);
    }
    if ((outcomes && !read_first(run, open_input(run, outcomes, false), false, &tables[count])) ||
        !combine(run, count, tables, outcomes ? &tables[count] : NULL))
        return false;
    while (line_by_line && tables->rows > 0)
        if (!table_read(run->readers[0], false, tables, run->failure) ||
            !combine(run, 1, tables, NULL))
            return false;
    return true;
}

/* -1 unless it is a file that can be read twice. */
static off_t size_of_file(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? status.st_size
               : -1;
}

static bool is_pipe(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

static bool may_stream(const struct run *run) {
    const struct arguments *arguments = run->arguments;
    const char *saved = arguments->flags[FLAG_LOAD];
    return arguments->file_count == 1 && !arguments->flags[FLAG_OUTCOMES] &&
           (!saved || size_of_file(saved) >= 0) && can_rewind_outputs(&run->outputs);
}

/* A large file is usually in order, and then need not be held. False if it must be after all, is a
 * hub's, or has a fault, which the whole file tells best. */
static bool stream(struct run *run, struct replay *pipe) {
    table_reader *reader = open_file(run, 0, pipe, false);
    for (bregman_table table; reader && read_rows(run, reader, false, &table);) {
        if (table.rows == 0)
            return table_describe(reader)->rows > 0;
        if (bregman_reads_hub(run->model) || !combine(run, 1, &table, NULL) ||
            bregman_combine_needs_whole_file(run->model))
            break;
    }
    return false;
}

static bool start_again(struct run *run) {
    if (run->reader_count > 0)
        table_close(run->readers[--run->reader_count]);
    *run->failure = (problem){0};
    return rewind_outputs(&run->outputs, run->failure) && open_model(run);
}

static bool feed_files(struct run *run, struct replay *pipe, bool streams) {
    const struct arguments *arguments = run->arguments;
    if (streams && stream(run, pipe))
        return true;
    if (streams && !start_again(run))
        return false;
    if (pipe)
        pipe->is_spent = true; /* this reading is the last */
    const bool outcomes_alone =
        arguments->flags[FLAG_OUTCOMES] && arguments->flags[FLAG_LOAD] && !arguments->names_files;
    bregman_table *tables = calloc(arguments->file_count + 1, sizeof *tables);
    const bool fed =
        tables ? feed_tables(run, outcomes_alone ? 0 : arguments->file_count, pipe, tables)
               : out_of_memory(run->failure);
    free(tables);
    return fed;
}

static bool feed_pipe(struct run *run, const char *path) {
    struct replay pipe = {0};
    const bool fed =
        replay_look_ahead(&pipe, path, run->failure)
            ? feed_files(run, &pipe, !pipe.ended && !pipe.is_spent)
            : locate(run->failure, (place){.file = strcmp(path, "-") ? path : "standard input"});
    while (!fed && run->reader_count > 0) /* it may be reading ahead */
        table_close(run->readers[--run->reader_count]);
    replay_close(&pipe);
    return fed;
}

static bool feed(struct run *run) {
    const struct arguments *arguments = run->arguments;
    for (size_t i = 0; i < arguments->file_count; i++)
        if (is_folder(arguments->files[i]))
            return feed_hub(run, NULL);
    if (may_stream(run) && is_pipe(arguments->files[0]))
        return feed_pipe(run, arguments->files[0]);
    return feed_files(run, NULL,
                      may_stream(run) && size_of_file(arguments->files[0]) >= LARGE_FILE);
}

static void describe_count(FILE *stream, const bregman_value *summary, const char *key,
                           const char *label) {
    if (count_of(summary, key) > 0)
        print_line(stream, "%s: %zu", label, count_of(summary, key));
}

static void describe_left_out_rows(FILE *stream, const bregman_value *summary) {
    const bregman_value *rows = bregman_item(summary, "left_out_rows");
    struct line list = {""};
    for (size_t i = 0; i < rows->count; i++)
        append(&list, "%s%zu %.40s", i > 0 ? ", " : "", rows->items[i].count, rows->items[i].key);
    if (rows->count > 0)
        print_line(stream, "Rows left out: %s", list.text);
}

static void describe_settings(FILE *stream, const bregman_value *summary) {
    static const char *const usual[][2] = {{"block", "1"}, {"delay", "0"}};
    struct line list = {""};
    for (size_t i = 0; i < sizeof usual / sizeof *usual; i++) {
        const char *value = setting(summary, usual[i][0]);
        if (value && strcmp(value, usual[i][1]) != 0)
            append(&list, ", %s %s", usual[i][0], value);
    }
    print_line(stream, "Rule %s%s.", setting(summary, "rule"), list.text);
}

static const char *best_expert(const bregman_value *summary) {
    const bregman_value *losses = bregman_item(summary, "expert_losses"), *best = NULL;
    for (const bregman_value *loss = losses->items; loss < losses->items + losses->count; loss++)
        best = loss->type != BREGMAN_NULL && (!best || loss->number < best->number) ? loss : best;
    return best ? best->key : "";
}

static void describe_losses(FILE *stream, const bregman_value *summary) {
    const bregman_value *baselines = bregman_item(summary, "baselines");
    const bool by_level = strcmp(setting(summary, "quantile"), "none") != 0;
    char remark[256];
    snprintf(remark, sizeof remark, "%s, in hindsight",
             by_level ? "at each level" : best_expert(summary));
    print_line(stream, "Mean %s loss on %s", setting(summary, "loss"),
               counted(summary, "scored", "row").text);
    print_figure(stream, "this run", bregman_item(summary, "mean_loss"), NULL);
    print_figure(stream, "median", bregman_item(baselines, "median"), NULL);
    print_figure(stream, "plain mean", bregman_item(baselines, "mean"), NULL);
    print_figure(stream, "best expert", bregman_item(baselines, "best_expert"), remark);
    print_figure(stream, "best fixed mix", bregman_item(baselines, "best_fixed"), "in hindsight");
    fputc('\n', stream);
}

static void describe(FILE *stream, const bregman_value *summary) {
    const size_t lifetime = count_of(summary, "lifetime_rounds");
    print_line(stream, "Combined %s over %s, on %s kernels.",
               counted(summary, "experts", "expert").text, counted(summary, "rounds", "round").text,
               bregman_item(summary, "kernels")->text);
    describe_settings(stream, summary);
    if (lifetime > count_of(summary, "rounds"))
        print_line(stream, "The certificate covers all %zu rounds so far.", lifetime);
    print_numbers(stream, "New experts", bregman_item(summary, "new_experts"));
    describe_left_out_rows(stream, summary);
    describe_count(stream, summary, "pending", "Rows waiting for their outcome");
    describe_count(stream, summary, "empty", "Rows without any forecast");
    describe_count(stream, summary, "repeated", "Rows that were scored before");
    describe_count(stream, summary, "revised", "Rows whose outcome was revised");
    if (count_of(summary, "revised") > 0)
        print_line(
            stream,
            "Losses, regret and coverage judge the forecasts as issued, by the latest outcomes.");
    describe_count(stream, summary, "too_old", "Outcomes too old to be revised, changed or not");
    const bregman_value *target = bregman_item(summary, "matched_target");
    if (target->type != BREGMAN_NULL)
        print_line(stream, "The outcomes name no target, and are taken for %.80s.", target->text);
    if (count_of(summary, "superseded") > 0)
        print_line(
            stream,
            "Outcomes are those of the latest as_of, so past rounds learn from later revisions.");
    describe_count(stream, summary, "wild", "Wild forecasts set aside");
    fputc('\n', stream);
    if (count_of(summary, "scored") > 0)
        describe_losses(stream, summary);
    describe_evidence(stream, summary);
    describe_intervals(stream, summary);
    if (strcmp(setting(summary, "rule"), "median") != 0)
        print_greatest(stream, "Next weights", bregman_item(summary, "weights"));
    describe_certificate(stream, summary);
}

const struct command combine_command = {
    .name = "combine",
    .kind = "combine",
    .operands = "[FILE]...",
    .purpose = "combine many forecasts into one",
    .about = "Mixes the forecasts on each row into one, using only the outcomes that were known "
             "by then. A table has a column for each expert, one for the outcome, and usually "
             "one for the time. A row without an outcome gets a forecast too. A FILE may be "
             "the folder of a forecast hub.",
    .example = "bregman combine examples/seattle-temperature.csv -o forecasts.csv",
    .flags = COMMON_FLAGS | ONLY(FLAG_REPORT) | ONLY(FLAG_WEIGHTS_OUT) | ONLY(FLAG_OUTCOMES),
    .most_files = SIZE_MAX,
    .feed = feed,
    .describe = describe,
    .headline = combine_headline,
};
