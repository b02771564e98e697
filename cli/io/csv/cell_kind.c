#include "cell_kind.h"

#include "amount.h"
#include "date_format.h"
#include "number_format.h"

bool cell_is_time(span cell, const char *date_format) {
    iso_time time;
    return date_read(cell, date_format, DAY_FIRST, &time) ||
           date_read(cell, date_format, MONTH_FIRST, &time);
}

cell_kind cell_kind_of(span cell, const char *date_format) {
    amount with_unit;
    if (cell.length == 0)
        return CELL_MISSING;
    if (number_fits_a_mark(cell))
        return CELL_NUMBER;
    if (cell_is_missing(cell) || (cell.length == 1 && *cell.text == '.'))
        return CELL_MISSING;
    if (cell_is_time(cell, date_format))
        return CELL_TIME;
    return number_is_meant(cell) || amount_read(cell, &with_unit) ? CELL_DRESSED_NUMBER : CELL_TEXT;
}
