#include "infer_types.h"

#include "io/csv/amount.h"
#include "io/csv/cell_kind.h"
#include "io/csv/number_format.h"

#include <stdlib.h>

enum {
    SAMPLE_SIZE = 1000,
    SAMPLE_BYTES = 8 * MEBIBYTE,  /* for sparse or very wide tables, whose samples fill slowly */
    SEARCH_BYTES = 128 * MEBIBYTE /* reached only where the alternative is an error */
};

/* ---- Types ---- */

struct tally {
    size_t numbers, times, texts;
    bregman_variety variety;
    bool has_code;       /* such as 007 from a format with types, where no number is so written */
    const char *unit;    /* the first one met */
    size_t amounts;      /* the numbers that have it */
    size_t first_offset; /* how far ahead the first value lay */
};

static size_t total(const struct tally *tally) {
    return tally->numbers + tally->times + tally->texts;
}

static void count_cell(struct tally *tally, span cell, bregman_use use, const char *date_format) {
    /* 03.2024, or 20240309 under --date-format, is a number only where no time is expected. */
    const cell_kind kind = use == BREGMAN_USE_TIME && cell_is_time(cell, date_format)
                               ? CELL_TIME
                               : cell_kind_of(cell, date_format);
    tally->numbers += kind == CELL_NUMBER || kind == CELL_DRESSED_NUMBER;
    tally->times += kind == CELL_TIME;
    tally->texts += kind == CELL_TEXT;
    if (kind == CELL_NUMBER || kind == CELL_TEXT || kind == CELL_TIME)
        bregman_note_cell(&tally->variety, cell.text, cell.length, kind == CELL_NUMBER);
    amount dressed;
    if (kind == CELL_DRESSED_NUMBER && amount_read(cell, &dressed)) {
        tally->unit = tally->unit ? tally->unit : dressed.unit;
        tally->amounts += dressed.unit == tally->unit;
    }
}

static bool is_code(span cell) {
    size_t digits = 0;
    while (digits < cell.length && cell.text[digits] >= '0' && cell.text[digits] <= '9')
        digits++;
    return digits > 1 && digits == cell.length && cell.text[0] == '0';
}

/* Ties go to numbers, so that the odd cell becomes an error and not the column text. */
static column_type majority(const struct tally *tally, bregman_use use) {
    if (use == BREGMAN_USE_ANY && tally->has_code)
        return COLUMN_TEXT;
    if (use == BREGMAN_USE_NUMBERS || tally->numbers >= tally->times + tally->texts ||
        (use == BREGMAN_USE_ANY && bregman_is_numbers_and_mark(&tally->variety)))
        return COLUMN_NUMBERS;
    return use == BREGMAN_USE_TIME || tally->times >= tally->numbers + tally->texts ? COLUMN_TIMES
                                                                                    : COLUMN_TEXT;
}

static const char *usual_unit(const struct tally *tally, bregman_use use) {
    const bool usual = 2 * tally->amounts > total(tally);
    return usual && (use == BREGMAN_USE_ANY || use == BREGMAN_USE_NUMBERS) ? tally->unit : NULL;
}

/* Returns whether any column has begun its sample and not finished it. */
static bool count_row(const row_source *source, const struct batch *batch, size_t offset,
                      struct tally *tallies) {
    bool unfinished = false;
    for (size_t i = 0; i < batch->width; i++) {
        const struct column *column = &batch->columns[i];
        if (column->type != COLUMN_OPEN || total(&tallies[i]) == SAMPLE_SIZE)
            continue;
        if (total(&tallies[i]) == 0)
            tallies[i].first_offset = offset;
        const span cell = csv_text(&source->row, i);
        if (column->use == BREGMAN_USE_TIME ||
            !bregman_marks_text(batch->reading, cell.text, cell.length, false))
            count_cell(&tallies[i], cell, column->use, source->dialect.date_format);
        tallies[i].has_code |= source->origin.format && is_code(cell);
        unfinished |= total(&tallies[i]) % SAMPLE_SIZE != 0;
    }
    return unfinished;
}

bool infer_types(row_source *source, struct batch *batch, problem *failure) {
    struct tally *tallies = calloc(batch->width, sizeof *tallies);
    if (!tallies)
        return out_of_memory(failure);
    struct preview ahead = preview_begin(source, SAMPLE_BYTES, failure);
    size_t offset = 0;
    while (preview_next(&ahead) && count_row(source, batch, offset, tallies))
        offset = preview_bytes(&ahead);
    bool ok = preview_end(&ahead);

    for (size_t i = 0; ok && i < batch->width; i++) {
        /* A column that began late in the sample waits for one of its own. Typing all the others
         * now keeps a table whose columns begin one by one from being read again for each. */
        const struct tally *tally = &tallies[i];
        const bool fair = total(tally) == SAMPLE_SIZE || ahead.status == READ_END ||
                          tally->first_offset <= SAMPLE_BYTES / 2;
        struct column *column = &batch->columns[i];
        if (total(tally) == 0 || !fair)
            continue;
        column->unit = usual_unit(tally, column->use);
        ok = batch_set_type(batch, column, majority(tally, column->use)) || out_of_memory(failure);
    }
    free(tallies);
    return ok;
}

/* ---- The decimal mark ---- */

typedef struct {
    size_t points, commas; /* cells that can be read in only that way */
    bool customary;        /* a cell such as 1.234 has the mark that goes with the separator */
} decimal_votes;

/* Spreadsheets separate with semicolons where, and because, the comma is the decimal mark. */
static char customary_decimal(char separator) {
    if (separator == '\t')
        return '\0';
    return separator == ';' ? ',' : '.';
}

static void vote_on_decimal(const row_source *source, const struct batch *batch,
                            decimal_votes *votes) {
    const char customary = customary_decimal(source->dialect.separator);
    for (size_t i = 0; i < batch->width; i++) {
        const struct column *column = &batch->columns[i];
        if (column->use != BREGMAN_USE_NUMBERS &&
            (column->type != COLUMN_NUMBERS || column->use == BREGMAN_USE_LABEL))
            continue;
        span cell = csv_text(&source->row, i);
        amount dressed;
        if (column->unit && amount_read(cell, &dressed))
            cell = span_of(dressed.number);
        double value = 0;
        const bool point = number_read(cell, '.', &value) == NUMBER_OK;
        const bool comma = number_read(cell, ',', &value) == NUMBER_OK;
        votes->points += point && !comma;
        votes->commas += comma && !point;
        votes->customary |= point && comma && span_has(cell, customary);
    }
}

static char elect_decimal(const decimal_votes *votes, char separator) {
    const char customary = customary_decimal(separator);
    if (votes->points != votes->commas)
        return votes->points > votes->commas ? '.' : ',';
    if (votes->points > 0)
        return customary == ',' ? ',' : '.';
    return (char)(votes->customary ? customary : '\0');
}

bool infer_decimal(row_source *source, const struct batch *batch, problem *failure) {
    decimal_votes votes = {0};
    char decimal = '\0';
    struct preview ahead = preview_begin(source, SEARCH_BYTES, failure);
    while (!(decimal && (ahead.rows >= SAMPLE_SIZE || preview_bytes(&ahead) >= MEBIBYTE)) &&
           preview_next(&ahead)) {
        vote_on_decimal(source, batch, &votes);
        decimal = elect_decimal(&votes, source->dialect.separator);
    }
    source->dialect.decimal = decimal;
    return preview_end(&ahead);
}

/* ---- The order of day and month ---- */

/* 24/03/09 can be read with the year first, and so can most dates with two-digit years. That is
 * taken seriously only if what would be the year changes more often than what would be the day. */
typedef struct {
    bool ruled_out;
    iso_time previous;
    size_t first_field_changes, last_field_changes;
} year_first_doubt;

static void weigh_year_first(span cell, year_first_doubt *doubt) {
    enum { YEAR_LENGTH = 4, DAY_OFFSET = 8, DAY_LENGTH = 2 };
    iso_time time = {{0}}, day_first = {{0}};
    if (doubt->ruled_out || !cell_is_time(cell, NULL))
        return;
    doubt->ruled_out = !date_read(cell, NULL, YEAR_FIRST, &time);
    if (doubt->ruled_out ||
        (date_read(cell, NULL, DAY_FIRST, &day_first) && strcmp(time.text, day_first.text) == 0))
        return;
    const char *previous = doubt->previous.text;
    if (*previous) {
        doubt->first_field_changes += memcmp(time.text, previous, YEAR_LENGTH) != 0;
        doubt->last_field_changes +=
            memcmp(time.text + DAY_OFFSET, previous + DAY_OFFSET, DAY_LENGTH) != 0;
    }
    doubt->previous = time;
}

static void look_for_date_order(row_source *source, const struct batch *batch) {
    struct dialect *dialect = &source->dialect;
    for (size_t i = 0; i < batch->width && !dialect->date_order_known; i++) {
        if (batch->columns[i].type != COLUMN_TIMES)
            continue;
        const span cell = csv_text(&source->row, i);
        iso_time time;
        const bool day_first = date_read(cell, NULL, DAY_FIRST, &time);
        if (day_first != date_read(cell, NULL, MONTH_FIRST, &time)) {
            dialect->date_order_known = true;
            dialect->date_order = day_first ? DAY_FIRST : MONTH_FIRST;
        }
    }
}

bool infer_date_order(row_source *source, const struct batch *batch, size_t asking_column,
                      problem *failure) {
    struct dialect *dialect = &source->dialect;
    year_first_doubt doubt = {0};
    struct preview ahead = preview_begin(source, SEARCH_BYTES, failure);
    while (!(dialect->date_order_known && (doubt.ruled_out || ahead.rows >= SAMPLE_SIZE)) &&
           preview_next(&ahead)) {
        look_for_date_order(source, batch);
        weigh_year_first(csv_text(&source->row, asking_column), &doubt);
    }
    dialect->date_order_sought = true;
    if (!doubt.ruled_out && doubt.last_field_changes > doubt.first_field_changes)
        dialect->date_order_known = false;
    return preview_end(&ahead);
}
