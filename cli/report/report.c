#include "report.h"

#include "json.h"
#include "messages.h"

#include <bregman/course.h>

#include <stdlib.h>
#include <string.h>

extern const char dygraphs_js[], dygraphs_css[];
extern const char report_page_css[], report_charts_js[], report_drawings_js[], report_page_js[];

/* These keep the page small, whatever the numbers of files, experts and rounds. */
enum { MOST_FILES_LISTED = 10, MOST_SUMMARY_ITEMS = 64, MOST_COURSE_ITEMS = 2000 };

bool take_course(struct run *run, char **course) {
    const bregman_value *tree = NULL;
    return succeeded(run, bregman_course(run->model, &tree, &run->error), NULL) &&
           ((*course = abridge_as_json(tree, MOST_COURSE_ITEMS)) || out_of_memory(run->failure));
}

static void write_text(FILE *page, const char *text) {
    while (*text) {
        const size_t length = letter_length(text);
        if (length == 0)
            fputc('?', page);
        else if (strchr("<>&\"'", *text))
            fprintf(page, "&#%d;", *text);
        else
            fwrite(text, 1, length, page);
        text += length > 0 ? length : 1;
    }
}

/* In JSON a < can only be within a string, so its escape keeps the script from being ended. */
static void write_data(FILE *page, const char *id, const char *json) {
    fprintf(page, "<script type=\"application/json\" id=\"%s\">", id);
    for (; *json; json++)
        if (*json == '<')
            fputs("\\u003c", page);
        else
            fputc(*json, page);
    fputs("</script>\n", page);
}

/* A page is passed around, and its author's folders are none of a reader's business. */
static const char *without_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void write_subject(FILE *page, const struct arguments *arguments) {
    fprintf(page, "bregman %s", arguments->command->name);
    if (arguments->file_count == 0 || strcmp(arguments->files[0], "-") == 0)
        return;
    fputs(" · ", page);
    write_text(page, without_folder(arguments->files[0]));
    if (arguments->file_count > 1)
        fprintf(page, " and %zu more", arguments->file_count - 1);
}

static void write_head(FILE *page, const struct arguments *arguments) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>",
          page);
    write_subject(page, arguments);
    fprintf(page, "</title>\n<style>%s</style>\n<style>\n%s</style>\n</head>\n", dygraphs_css,
            report_page_css);
}

static void write_body(FILE *page, const struct arguments *arguments, const char *headline,
                       const bregman_value *warnings, const char *words) {
    fprintf(page, "<body data-command=\"%s\">\n<main>\n<header>\n<h1>", arguments->command->name);
    write_text(page, headline);
    fputs("</h1>\n<p class=\"subject\">", page);
    write_subject(page, arguments);
    fputs("</p>\n</header>\n", page);
    for (size_t i = 0; i < warnings->count; i++) {
        fputs("<p class=\"warning\"><b>Warning:</b> ", page);
        write_text(page, warnings->items[i].text);
        fputs(".</p>\n", page);
    }
    fputs("<dl id=\"tiles\"></dl>\n<div id=\"charts\"></div>\n"
          "<noscript><p>The charts need JavaScript.</p></noscript>\n"
          "<section id=\"details\">\n<h2>The run in full</h2>\n<pre>",
          page);
    write_text(page, words);
    fputs("</pre>\n</section>\n<footer>Made by Bregman " BREGMAN_VERSION
          ", with dygraphs (MIT licence).</footer>\n</main>\n",
          page);
}

/* The headline, a NUL, and the summary in words. The caller frees it. */
static char *put_into_words(const struct run *run, const bregman_value *summary) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    run->arguments->command->headline(stream, summary);
    fputc('\0', stream);
    for (size_t i = 0; i < MOST_FILES_LISTED && i < run->fact_count; i++) {
        table_facts facts = run->facts[i];
        facts.name = without_folder(facts.name);
        describe_file(stream, &facts);
    }
    if (run->fact_count > MOST_FILES_LISTED)
        print_line(stream, "Read %zu more.", run->fact_count - MOST_FILES_LISTED);
    describe_columns(stream, summary);
    run->arguments->command->describe(stream, summary);
    const bool failed = ferror(stream);
    if (fclose(stream) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}

/* A failure to write shows when the outputs are finished. */
bool write_report(struct run *run, const bregman_value *summary, const char *course) {
    FILE *page = run->outputs.streams[FLAG_REPORT];
    char *words = put_into_words(run, summary);
    char *figures = abridge_as_json(summary, MOST_SUMMARY_ITEMS);
    const bool ready = words && figures;
    if (ready) {
        write_head(page, run->arguments);
        write_body(page, run->arguments, words, bregman_item(summary, "warnings"),
                   strchr(words, '\0') + 1);
        write_data(page, "summary", figures);
        write_data(page, "course", course);
        fprintf(page, "<script>\n%s\n</script>\n<script>\n%s%s%s</script>\n</body>\n</html>\n",
                dygraphs_js, report_charts_js, report_drawings_js, report_page_js);
    }
    free(words);
    free(figures);
    return ready || out_of_memory(run->failure);
}
