/* Names are text and data holds values. A row with both, such as "date,y,0.1,0.9", is compared
 * with the row below it. */
#include "header.h"

#include "io/csv/cell_kind.h"
#include "io/csv/csv_row.h"
#include "io/plain_number.h"

#include <stdlib.h>

typedef enum { UNCOUNTED, PLACES, YEARS } counting;

typedef struct {
    cell_kind *kinds; /* of the first row's cells */
    size_t count, line, texts, values, times;
    counting counts; /* its numbers: 0, 1, 2 or 1, 2, 3, as default names do, or 2023, 2024 */
    bool has_row_below;
    bool over_fractions; /* which default names would be, and whole numbers seldom are */
    size_t texts_over_numbers, texts_over_times, times_over_numbers, years_over_years;
    size_t suspect; /* the column of the first text, or of the first that lies over a value */
} evidence;

static bool read_whole_number(span cell, double *value) {
    return !span_has(cell, '.') && plain_number_read(cell.text, cell.length, value);
}

static bool is_year(double value) {
    return value >= 1900 && value < 2200;
}

static counting counting_of(const csv_row *row, const cell_kind *kinds) {
    size_t count = 0;
    double first = 0, value = 0;
    for (size_t i = 0; i < row->extent; i++) {
        if (kinds[i] != CELL_NUMBER)
            continue;
        if (!read_whole_number(csv_text(row, i), &value))
            return UNCOUNTED;
        if (count == 0)
            first = value;
        if (value != first + (double)count++)
            return UNCOUNTED;
    }
    if (count > 1 && is_year(first))
        return YEARS;
    return count > 1 && (first == 0 || (first == 1 && kinds[0] == CELL_TEXT)) ? PLACES : UNCOUNTED;
}

/* Two short ones may well have been typed below the data "0,1". */
static bool holds_only_fractions(const csv_row *row) {
    for (size_t i = 0; i < row->count; i++)
        if (!span_has(csv_text(row, i), '.'))
            return false;
    return row->count > 2 || (row->count == 2 && csv_text(row, 0).length > 8);
}

static bool study_first_row(const csv_row *row, const char *date_format, evidence *found) {
    found->kinds = calloc(row->count, sizeof *found->kinds);
    if (!found->kinds)
        return false;
    found->count = row->count;
    found->line = row->line;
    for (size_t i = 0; i < row->count; i++) {
        const cell_kind kind = found->kinds[i] = cell_kind_of(csv_text(row, i), date_format);
        found->values += kind == CELL_NUMBER || kind == CELL_TIME;
        found->times += kind == CELL_TIME;
        if (kind == CELL_TEXT && found->texts++ == 0)
            found->suspect = i;
    }
    found->counts = counting_of(row, found->kinds);
    return true;
}

static void study_row_below(const csv_row *row, const char *date_format, evidence *found) {
    found->has_row_below = true;
    found->over_fractions = holds_only_fractions(row);
    for (size_t i = row->count < found->count ? row->count : found->count; i-- > 0;) {
        const cell_kind below = cell_kind_of(csv_text(row, i), date_format);
        double value = 0;
        found->times_over_numbers += found->kinds[i] == CELL_TIME && below == CELL_NUMBER;
        found->years_over_years += found->kinds[i] == CELL_NUMBER &&
                                   read_whole_number(csv_text(row, i), &value) && is_year(value);
        if (found->kinds[i] != CELL_TEXT || (below != CELL_NUMBER && below != CELL_TIME))
            continue;
        found->texts_over_numbers += below == CELL_NUMBER;
        found->texts_over_times += below == CELL_TIME;
        found->suspect = i;
    }
}

static bool gather(line_reader *lines, const struct dialect *dialect, csv_row *row, evidence *found,
                   problem *failure) {
    if (csv_read(lines, SIZE_MAX, csv_is_ruled, row, failure) != READ_OK)
        return false;
    if (!study_first_row(row, dialect->date_format, found))
        return out_of_memory(failure);
    if ((found->texts + found->times == 0 && found->counts == UNCOUNTED) || found->values == 0 ||
        dialect->line_by_line)
        return true;
    const read_status status = csv_read(lines, SIZE_MAX, csv_is_ruled, row, failure);
    if (status == READ_OK)
        study_row_below(row, dialect->date_format, found);
    return status != READ_FAILED;
}

static header_choice judge(const evidence *found) {
    const bool numbered = found->counts == PLACES;
    if (found->times > 1 && found->times_over_numbers == found->times)
        return HEADER_YES;
    if (found->counts == YEARS && found->has_row_below && found->years_over_years == 0)
        return found->texts > 0 ? HEADER_YES : HEADER_UNKNOWN;
    /* For columns that have no names, pandas writes ",0,1,2" or, without its index, "0,1,2". */
    if (found->texts == 0 && numbered && found->kinds[0] == CELL_MISSING)
        return HEADER_YES;
    if (found->texts == 0)
        return numbered && found->over_fractions ? HEADER_UNKNOWN : HEADER_NO;
    if (found->values == 0 || found->texts_over_times > 0 || found->texts_over_numbers > 1)
        return HEADER_YES;
    if (found->texts_over_numbers == 1) /* a name, or a mistyped number */
        return numbered ? HEADER_YES : HEADER_UNKNOWN;
    return found->has_row_below ? HEADER_NO : HEADER_UNKNOWN;
}

static const char *doubt(const evidence *found) {
    if (found->texts == 0 && found->counts == YEARS)
        return "this row could be data, or years that name the columns; say whether it holds names "
               "with --header yes or --header no";
    if (found->texts == 0)
        return "this row could be data, or the numbers that pandas gives columns without names; "
               "say whether it holds names with --header yes or --header no";
    return "this cell is not a number, but others in the first row are; correct it, or say whether "
           "the row holds names with --header yes or --header no";
}

bool header_detect(line_reader *lines, const struct dialect *dialect, bool *is_header,
                   problem *failure) {
    header_choice choice = dialect->header;
    evidence found = {0};
    if (choice == HEADER_UNKNOWN) {
        const bookmark mark = lines_bookmark(lines);
        csv_row row = {.separator = dialect->separator};
        const bool gathered = gather(lines, dialect, &row, &found, failure);
        if (gathered)
            choice = judge(&found);
        free(found.kinds);
        csv_free(&row);
        lines_return(lines, mark);
        if (!gathered)
            return false;
    }
    *is_header = choice == HEADER_YES;
    return choice != HEADER_UNKNOWN ||
           complain_at(failure, (place){lines_name(lines), found.line, found.suspect + 1, NULL},
                       "%s", doubt(&found));
}
