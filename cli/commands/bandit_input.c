#include "bandit_input.h"

#include "io/vw/event_text.h"
#include "source.h"

static bool take_line(struct source *source, struct event_builder *builder,
                      const bregman_example *example, size_t line) {
    struct run *run = source->run;
    if (!events_take(builder, example, line, run->failure))
        return locate(run->failure, (place){.file = source->facts.name, .line = line});
    if (!builder->complete)
        return true;
    bregman_table results;
    const bregman_status status = bregman_feed_events(
        run->model, &builder->event, 1, if_wanted(run, FLAG_OUTPUT, &results), &run->error);
    if (!succeeded(run, status, NULL))
        return locate(run->failure, (place){.file = source->facts.name, .line = builder->line});
    return write_table(&run->outputs, FLAG_OUTPUT, &results, run->failure);
}

/* Shows the model the events of the first batch. A faulty line is refused when it is fed. */
static bool preview_text(struct source *source, bool multiline) {
    struct event_builder builder = {.multiline = multiline};
    problem ignored = {0};
    bregman_status status = BREGMAN_OK;
    for (size_t i = 0; i < source->count && status == BREGMAN_OK &&
                       events_take(&builder, &source->examples[i], 0, &ignored);
         i++)
        if (builder.complete)
            status =
                bregman_preview_events(source->run->model, &builder.event, 1, &source->run->error);
    events_free(&builder);
    return succeeded(source->run, status, NULL);
}

static bool feed_text(struct source *source, struct event_builder *builder) {
    struct run *run = source->run;
    if (!succeeded(run, bregman_guess(run->model, &(bregman_table){0}, &run->error), NULL))
        return false;
    read_status status = source_read(source, BREGMAN_LEARN);
    builder->multiline = status == READ_OK && events_span_lines(source->examples, source->count);
    if (status == READ_OK && !preview_text(source, builder->multiline))
        return false;
    for (; status == READ_OK; status = source_read(source, BREGMAN_LEARN)) {
        for (size_t i = 0; i < source->count; i++)
            if (!take_line(source, builder, &source->examples[i], source->line_numbers[i]))
                return false;
        show_progress(&run->progress, source->facts.rows, source->facts.progress);
    }
    if (status != READ_END || !take_line(source, builder, NULL, 0))
        return false;
    return builder->line > 0 ||
           complain(run->failure, EXIT_BAD_INPUT,
                    "%s: no line has a label such as 2:0.5:0.25, which is action:cost:probability",
                    source->facts.name);
}

static bool feed_log(struct run *run, const char *path) {
    struct source source;
    struct event_builder builder = {0};
    const bool done = source_open_log(&source, run, path) &&
                      (source.table ? feed_file(run, source.table) : feed_text(&source, &builder));
    source.facts.missing = builder.unlabelled;
    run->facts[run->fact_count++] = source.table ? *table_describe(source.table) : source.facts;
    events_free(&builder);
    source_close(&source);
    return done;
}

bool feed_logs(struct run *run) {
    for (size_t i = 0; i < run->arguments->file_count; i++)
        if (!feed_log(run, run->arguments->files[i]))
            return false;
    return true;
}
