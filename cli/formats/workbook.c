/* One sheet of a workbook, from what xlsx2csv makes of them all. It waits in a temporary file until
 * the rest have shown that it is the only one that could be meant. */
#define _GNU_SOURCE
#include "formats.h"
#include "scratch.h"

#include <stdlib.h>
#include <time.h>

struct search {
    const char *wanted; /* a name, a number from 1, or NULL */
    FILE *rows;
    excerpt sheet; /* the one that is being read */
    bool copying, filled, in_quotes;
    size_t named, filled_sheets; /* how many have the wanted name; how many have any cell */
    bool found;
    char list[512]; /* the names of the filled sheets */
};

/* A workbook counts in days, so 14:00 can come as 13:59:59.999997. It means milliseconds. */
static const char *put_date(FILE *stream, const char *text) {
    struct tm date = {0};
    char *end = strptime(text, "%Y-%m-%d %H:%M:%S.", &date);
    if (!end)
        return text;
    const long milliseconds = (strtol(end, &end, 10) + 500) / 1000;
    const time_t seconds = timegm(&date) + milliseconds / 1000;
    gmtime_r(&seconds, &date);
    char written[64];
    const bool clock_alone = date.tm_year < 0; /* on day 0, which lies in 1899 */
    strftime(written, sizeof written, clock_alone ? "%H:%M:%S" : "%Y-%m-%d %H:%M:%S", &date);
    fputs(written, stream);
    if (milliseconds % 1000 != 0)
        fprintf(stream, ".%03ld", milliseconds);
    return end;
}

static void put_line(struct search *search, span line) {
    FILE *stream = search->rows;
    if (line.length == 0 && !search->in_quotes)
        fputs("\"\"", stream); /* an empty row is a row, as a blank line is not */
    for (const char *at = line.text; at < line.text + line.length;) {
        search->in_quotes ^= *at == '"';
        if (*at == *DATE_MARK)
            at = put_date(stream, at + 1);
        else
            putc_unlocked(*at++, stream);
    }
    putc_unlocked('\n', stream);
}

/* The heading is " 2 - Sales". A name overrules a number, as sheets may be called 2 and 1. */
static bool begin_sheet(struct search *search, span heading, problem *failure) {
    const char *const wanted[] = {search->wanted, NULL};
    heading = span_trim(heading);
    const span number = {heading.text, strspn(heading.text, "0123456789")};
    span name = span_after(heading, number.length < heading.length ? number.length : 0);
    span_take_prefix(&name, (const char *const[]){" - ", NULL});
    const bool named = span_is_any_of(span_trim(name), wanted);
    search->sheet = excerpt_of(name);
    search->filled = false;
    search->named += named;
    search->copying = search->wanted ? named || (!search->named && span_is_any_of(number, wanted))
                                     : search->filled_sheets == 0;
    search->found |= search->copying;
    if (!search->copying)
        return true;
    scratch_close(search->rows);
    return (search->rows = scratch_open(failure));
}

static void take_line(struct search *search, span line) {
    if (!search->filled && strspn(line.text, ",\" ") < line.length) {
        const size_t used = strlen(search->list);
        snprintf(search->list + used, sizeof search->list - used, "%s\"%s\"", used ? ", " : "",
                 search->sheet.text);
        search->filled = true;
        search->filled_sheets++;
    }
    if (search->copying)
        put_line(search, line);
}

static bool find_sheet(line_reader *lines, struct search *search, problem *failure) {
    const place where = {.file = lines_name(lines)};
    read_status status = READ_OK;
    for (span line; (status = lines_next(lines, &line, failure)) == READ_OK;) {
        if (!span_take_prefix(&line, (const char *const[]){SHEET_MARK, NULL}))
            take_line(search, line);
        else if (search->named)
            break;
        else if (!begin_sheet(search, line, failure))
            return false;
    }
    if (status == READ_FAILED)
        return false;
    if (!search->list[0] && !search->found)
        return complain_at(failure, where,
                           "this zip archive is no workbook (.xlsx) with a filled sheet; unpack "
                           "it, or save the table as CSV");
    if (!search->found)
        return complain_at(failure, where, "it has no sheet \"%s\"; give --sheet one of %s",
                           excerpt_of(span_of(search->wanted)).text, search->list);
    if (!search->wanted && search->filled_sheets > 1)
        return complain_at(failure, where, "%zu sheets are filled; choose with --sheet among %s",
                           search->filled_sheets, search->list);
    return scratch_rewind(search->rows, failure);
}

line_reader *choose_sheet(line_reader *lines, const char *wanted, problem *failure) {
    const char *name = lines_name(lines);
    const struct origin origin = lines_origin(lines);
    struct search search = {.wanted = wanted};
    const bool found = find_sheet(lines, &search, failure);
    lines_close(lines);
    if (found)
        return lines_from(name, origin,
                          (struct text_source){search.rows, scratch_read, scratch_close}, failure);
    scratch_close(search.rows);
    return NULL;
}
