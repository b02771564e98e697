#include "closing_row.h"

#include "cell_kind.h"

/* As a database's shell ends a query: (3 rows), or (1 row affected). */
static bool counts_rows(span text) {
    if (!span_take_prefix(&text, (const char *const[]){"(", NULL}))
        return false;
    while (text.length > 0 && text.text[0] >= '0' && text.text[0] <= '9')
        text = span_after(text, 1);
    return span_take_prefix(&text, (const char *const[]){" row", NULL});
}

bool looks_like_note(const csv_row *row, size_t width, bool set_apart) {
    /* The last is the end-of-file mark that Windows's copy leaves on files that it joins. */
    static const char *const marks[] = {
        "# ", "Source:", "Sources:", "Note:", "Notes:", "```", "\x1a", NULL};
    const bool could_be_data = row->count >= width && row->extent <= width;
    if (could_be_data && row->extent > 1)
        return false;
    span first = csv_text(row, 0);
    if (counts_rows(first) || span_take_prefix(&first, marks))
        return true;
    /* A text beside one empty cell may well be an example that has no label. */
    return set_apart && row->extent == 1 && (!could_be_data || width > 2) && span_has(first, ' ') &&
           cell_kind_of(first, NULL) == CELL_TEXT;
}
