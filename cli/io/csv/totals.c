/* Small numbers add up by chance, as 1, 2 and 3 do. So the sum must also be one that chance seldom
 * gives: beyond every term, right to three digits, or in a row that is called a total. */
#include "totals.h"

#include "amount.h"
#include "cell_kind.h"
#include "number_format.h"

#include <math.h>
#include <stdlib.h>

/* Past these rows only the sums are kept, and so many columns tell enough. */
enum { STUDIED_ROWS = 4096, SUMMED_COLUMNS = 64 };

struct column_sum {
    double sum; /* NaN if the column has none */
    double largest;
    size_t terms; /* that are not 0 */
};

bool totals_create(struct totals *totals, size_t width) {
    return (totals->columns = calloc(width, sizeof *totals->columns));
}

void totals_free(struct totals *totals) {
    free(totals->columns);
}

static double number_in(span text, char decimal) {
    amount dressed;
    double value = 0;
    text = amount_read(text, &dressed) ? span_of(dressed.number) : text;
    const bool read = (decimal != ',' && number_read(text, '.', &value) == NUMBER_OK) ||
                      (decimal != '.' && number_read(text, ',', &value) == NUMBER_OK);
    return read ? value : NAN;
}

/* Labels such as 12.50 are kept as text, and may be the only numbers that a table has. */
static bool may_sum(const struct column *column) {
    return column->numbers || (column->use == BREGMAN_USE_LABEL && column->type == COLUMN_TEXT);
}

static double value_at(const struct column *column, size_t row) {
    if (column->numbers)
        return column->numbers[row];
    return column->text[row] ? number_in(span_of(column->text[row]), '\0') : NAN;
}

static double sum_of(const double *numbers, size_t count) {
    typedef double pair __attribute__((vector_size(16)));
    typedef int64_t mask __attribute__((vector_size(16)));
    enum { PAIRS = 4, STEP = 2 * PAIRS };
    pair sums[PAIRS] = {{0}};
    double sum = 0;
    for (; count >= STEP; count -= STEP)
        for (size_t i = 0; i < PAIRS; i++, numbers += 2) {
            const pair next = {numbers[0], numbers[1]};
            sums[i] += (pair)((mask)next & (next <= INFINITY)); /* which a NaN is not */
        }
    for (size_t i = 0; i < count; i++)
        sum += isnan(numbers[i]) ? 0 : numbers[i];
    for (size_t i = 0; i < PAIRS; i++)
        sum += sums[i][0] + sums[i][1];
    return sum;
}

static void add_rows(struct totals *totals, const struct batch *batch, size_t rows) {
    const size_t room = totals->rows < STUDIED_ROWS ? STUDIED_ROWS - totals->rows : 0;
    const size_t studied = rows < room ? rows : room;
    for (size_t i = 0, summed = 0; i < batch->width; i++) {
        const struct column *column = &batch->columns[i];
        struct column_sum found = totals->columns[i];
        found.sum = may_sum(column) && summed < SUMMED_COLUMNS ? found.sum : NAN;
        summed += !isnan(found.sum);
        for (size_t row = 0; row < studied && !isnan(found.sum); row++) {
            const double value = value_at(column, row);
            if (isnan(value) && (column->numbers || !column->text[row]))
                continue;
            found.sum += value;
            found.largest = fabs(value) > found.largest ? fabs(value) : found.largest;
            found.terms += value != 0;
        }
        if (studied < rows && !isnan(found.sum))
            found.sum += column->numbers ? sum_of(column->numbers + studied, rows - studied) : NAN;
        totals->columns[i] = found;
    }
    totals->rows += rows;
}

void totals_add(struct totals *totals, const struct batch *batch) {
    add_rows(totals, batch, batch->rows);
}

/* ---- Judging a row ---- */

struct evidence {
    size_t numbers, sums; /* its cells that are such */
    bool precise;         /* a sum is right to three digits */
    bool called;          /* a cell says "Total", which alone proves nothing */
    size_t terms;         /* the most that a sum has */
    double excess;        /* the most that a sum of three or more terms is times the largest */
};

static double last_digit(double value) {
    double digit = 1;
    while (digit > 1e-9 && fabs(value / digit - round(value / digit)) > 1e-5)
        digit /= 10;
    return digit;
}

/* A sheet shows rounded terms, and the sum of the exact ones. */
static void weigh(struct evidence *found, const struct column_sum *above, size_t rows,
                  double value) {
    if (isnan(value) || isnan(above->sum))
        return;
    const double size = fabs(above->sum), miss = fabs(value - above->sum);
    const double digit = last_digit(value), noise = 1e-9 * size;
    found->numbers++;
    if (isinf(size) || miss > noise + fmin(digit * sqrt((double)rows), 0.01 * size))
        return;
    found->sums++;
    found->terms = above->terms > found->terms ? above->terms : found->terms;
    found->precise |= above->terms >= 2 && miss <= noise && size >= 100 * digit;
    if (above->terms >= 3)
        found->excess = fmax(found->excess, size / above->largest);
}

/* Beside sums there may be a year or a mean. Without a name, 1, 2, 4, 8 must not pass. */
static bool is_total(const struct evidence *found, bool named) {
    const bool all = found->sums == found->numbers;
    if (found->called && (found->precise || found->terms >= (all ? 2 : 3)))
        return true;
    if (!named)
        return all && found->excess > 2.5;
    return (all && found->precise) || (2 * found->sums >= found->numbers && found->excess > 1);
}

static bool says_total(span text) {
    static const char *const WORDS[] = {
        "total", "totals", "totale", "totaal",         "totalt",    "sum", "summe",   "summa",
        "suma",  "somme",  "gesamt", "gesamtergebnis", "insgesamt", "all", "overall", "Итого",
        "合計",  "合计",   NULL};
    for (size_t start = 0, end = 0; start < text.length; start = ++end) {
        while (end < text.length && text.text[end] != ' ' && text.text[end] != ':')
            end++;
        if (span_is_any_of((span){text.text + start, end - start}, WORDS))
            return true;
    }
    return false;
}

static bool is_empty(const struct column *column, size_t row) {
    return column->numbers ? isnan(column->numbers[row]) : !column->text[row];
}

/* Whether the cell sets its row apart: text that is new to the column, or the first gap. */
static bool could_name(const struct column *column, size_t last) {
    const bool gap = is_empty(column, last);
    if (column->type == COLUMN_UNUSED)
        return true;
    if (!gap && !isnan(value_at(column, last)))
        return false;
    for (size_t row = 0; row < last; row++)
        if (is_empty(column, row)
                ? gap
                : !gap && !column->numbers && strcmp(column->text[row], column->text[last]) == 0)
            return false;
    return true;
}

bool totals_end_batch(struct totals *totals, const struct batch *batch) {
    const char *label = totals->label;
    const size_t last = batch->rows - 1;
    struct evidence found = {.called = label && says_total(span_of(label))};
    bool named = label;
    if (label && cell_kind_of(span_of(label), NULL) == CELL_TIME)
        return false;
    for (const struct column *column = batch->columns; column < batch->columns + batch->width;
         column++) {
        const char *text = column->numbers ? NULL : column->text[last];
        if (text && cell_kind_of(span_of(text), NULL) == CELL_TIME)
            return false;
        if (!could_name(column, last))
            continue;
        named = true;
        found.called = found.called || (text && says_total(span_of(text)));
    }
    add_rows(totals, batch, last);
    for (size_t i = 0; i < batch->width; i++)
        if (may_sum(&batch->columns[i]))
            weigh(&found, &totals->columns[i], totals->rows, value_at(&batch->columns[i], last));
    return is_total(&found, named);
}

/* Such a row is an error otherwise, so two terms suffice. Its name must not be a mistyped value. */
bool totals_match_row(struct totals *totals, const struct batch *batch, const row_source *source) {
    totals_add(totals, batch);
    struct evidence found = {0};
    for (size_t i = 0; i < batch->width; i++) {
        const span text = csv_text(&source->row, i);
        const double value = number_in(text, source->dialect.decimal);
        if (isnan(value) && text.length > 0 && text.text[0] >= '0' && text.text[0] <= '9')
            return false;
        found.called = found.called || says_total(text);
        weigh(&found, &totals->columns[i], totals->rows, value);
    }
    return is_total(&found, true) ||
           (found.sums > 0 && found.sums == found.numbers && totals->rows > 1);
}
