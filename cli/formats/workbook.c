/* One sheet of a workbook, from what xlsx2csv makes of them all. It waits in a temporary file until
 * the rest have shown that it is the only one that could be meant. */
#include "formats.h"
#include "scratch.h"

#include <stdlib.h>

struct search {
    const char *wanted; /* a name, a number from 1, or NULL */
    FILE *rows;
    excerpt sheet; /* the one that is being read */
    bool copying, filled, in_quotes;
    size_t named, filled_sheets; /* how many have the wanted name; how many have any cell */
    bool found;
    char list[512]; /* the names of the filled sheets */
};

static void put_line(struct search *search, span line) {
    FILE *stream = search->rows;
    if (line.length == 0 && !search->in_quotes)
        fputs("\"\"", stream); /* an empty row is a row, as a blank line is not */
    for (size_t i = 0; i < line.length; i++)
        search->in_quotes ^= line.text[i] == '"';
    fwrite(line.text, 1, line.length, stream);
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
    return true;
}

line_reader *choose_sheet(line_reader *lines, const char *wanted, problem *failure) {
    const char *name = lines_name(lines);
    const struct origin origin = lines_origin(lines);
    struct search search = {.wanted = wanted};
    const bool found = find_sheet(lines, &search, failure);
    lines_close(lines);
    FILE *rows = found ? write_dates(search.rows, name, failure) : NULL;
    scratch_close(search.rows);
    if (rows)
        return lines_from(name, origin, (struct text_source){rows, scratch_read, scratch_close},
                          failure);
    return NULL;
}
