/* The marks for a missing cell: one list for every front end, and those that --missing adds. */
#include "table/missing.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

/* After the usual ones: #N/A in other languages, and what databases, pandas and printf write. */
static const char *const MARKS[] = {"NA",   "N/A",  "NaN",  "null", "?",    "#N/A", "#NV", "#N/D",
                                    "#N/B", "#I/T", "#Н/Д", "\\N",  "<NA>", "-nan", NULL};

static bool is_spelled(const char *mark, const char *text, size_t length) {
    char word[BREGMAN_MARK_SIZE] = "";
    return strlen(mark) == length && bregman_same_word(mark, memcpy(word, text, length));
}

static __attribute__((noinline)) bool is_usual(const char *text, size_t length) {
    const char *const *mark = MARKS;
    while (*mark && !is_spelled(*mark, text, length))
        mark++;
    return *mark;
}

bool bregman_is_missing(const char *text, size_t length) {
    return length == 0 || (bregman_may_be_mark(text, length) && is_usual(text, length));
}

/* NaN unless all of the text is one number. */
static double number_in(const char *text) {
    double number = NAN;
    return *text && strchr("+-.0123456789", *text) && !strpbrk(text, "xX") &&
                   bregman_read_number(&text, &number) && !*text
               ? number
               : NAN;
}

static __attribute__((noinline)) bool is_added(const bregman_reading *reading, const char *text,
                                               size_t length) {
    char cell[BREGMAN_MARK_SIZE] = "";
    if (length >= sizeof cell)
        return false;
    memcpy(cell, text, length);
    for (size_t i = 0; i < reading->mark_count; i++)
        if (bregman_same_word(reading->marks[i].text, cell))
            return true;
    return bregman_marks_number(reading, number_in(cell));
}

bool bregman_marks_text(const bregman_reading *reading, const char *text, size_t length,
                        bool among_numbers) {
    if (reading->mark_count > 0 && is_added(reading, text, length))
        return true;
    if (length == 1)
        return *text == '?' ? among_numbers || !reading->as_written : *text == '.' && among_numbers;
    return bregman_is_missing(text, length);
}

bregman_status bregman_add_marks(bregman_reading *reading, const char *list, bregman_error *error) {
    for (; list; list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL) {
        list += strspn(list, " ");
        size_t length = strcspn(list, ",");
        while (length > 0 && list[length - 1] == ' ')
            length--;
        if (length == 0 || is_added(reading, list, length))
            continue;
        if (length >= BREGMAN_MARK_SIZE || reading->mark_count == BREGMAN_MOST_MARKS)
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "--missing takes up to %d marks of up to %d bytes", BREGMAN_MOST_MARKS,
                        BREGMAN_MARK_SIZE - 1);
        char *text = memcpy(reading->marks[reading->mark_count].text, list, length);
        /* Typeset text has a minus sign of its own. */
        if (strncmp(text, "−", strlen("−")) == 0 && !isnan(number_in(text + strlen("−"))))
            reading->marks[reading->mark_count++].number = -number_in(text + strlen("−"));
        else
            reading->marks[reading->mark_count++].number = number_in(text);
    }
    return BREGMAN_OK;
}

static bool is_marked(const bregman_reading *reading, const bregman_column *column, size_t row) {
    return column->numbers ? bregman_marks_number(reading, column->numbers[row])
                           : column->text[row] &&
                                 is_added(reading, column->text[row], strlen(column->text[row]));
}

bregman_column bregman_without_marks(const bregman_reading *reading, const bregman_column *column,
                                     size_t rows, struct arena *arena) {
    size_t first = 0;
    while (first < rows && !is_marked(reading, column, first))
        first++;
    double *numbers = first < rows && column->numbers ? new_vector(arena, rows) : NULL;
    const char **text =
        first < rows && !column->numbers ? bregman_allocate(arena, rows, sizeof *text) : NULL;
    for (size_t row = 0; numbers && row < rows; row++)
        numbers[row] = is_marked(reading, column, row) ? NAN : column->numbers[row];
    for (size_t row = 0; text && row < rows; row++)
        text[row] = is_marked(reading, column, row) ? NULL : column->text[row];
    return numbers || text ? (bregman_column){column->name, numbers, text} : *column;
}
