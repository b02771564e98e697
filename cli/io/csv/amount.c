#include "amount.h"

#include "number_format.h"

#include <stdio.h>

const char PERCENT[] = "%";

/* One that begins or ends another comes after it. */
static const char *const CURRENCIES[] = {"US$", "CA$", "R$", "A$",  "C$",  "$",   "€",   "£",
                                         "¥",   "￥",  "₹",  "₽", "₩",   "₺",   "kr.", "kr",
                                         "zł",  "Kč",  "Ft", "CHF", "EUR", "GBP", "USD", NULL};

static const char *take_currency(span *cell) {
    for (const char *const *currency = CURRENCIES; *currency; currency++) {
        const char *const only[] = {*currency, NULL};
        if (span_take_prefix(cell, only) || span_take_suffix(cell, only))
            return *currency;
    }
    return NULL;
}

/* Accountants bracket what is negative, with the currency inside or out. */
static bool take_minus(span *cell) {
    static const char *const minus[] = {"-", "\u2212", NULL};
    *cell = span_trim(*cell);
    if (cell->length < 2 || cell->text[0] != '(' || cell->text[cell->length - 1] != ')')
        return span_take_prefix(cell, minus);
    *cell = span_trim((span){cell->text + 1, cell->length - 2});
    return true;
}

bool amount_read(span cell, amount *result) {
    if (cell.length + sizeof "-e-2" > sizeof result->number)
        return false;
    int minuses = take_minus(&cell);
    const bool percent = span_take_suffix(&cell, (const char *const[]){PERCENT, NULL});
    result->unit = percent ? PERCENT : take_currency(&cell);
    minuses += take_minus(&cell);
    if (!result->unit || minuses > 1)
        return false;
    if (cell.length == 0 && minuses == 1 && !percent) { /* their zero is a dash */
        cell = span_of("0");
        minuses = 0;
    }
    /* An exponent, unlike a division, makes 12.3% the very double that 0.123 is. */
    snprintf(result->number, sizeof result->number, "%s%.*s%s", minuses ? "-" : "",
             (int)cell.length, cell.text, percent ? "e-2" : "");
    return number_fits_a_mark(span_of(result->number));
}
