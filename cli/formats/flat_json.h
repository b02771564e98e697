/* Reads the members of a JSON object in place, if none has an escape or holds other values. */
#ifndef BREGMAN_CLI_FORMATS_FLAT_JSON_H
#define BREGMAN_CLI_FORMATS_FLAT_JSON_H

#include "io/plain_number.h"
#include "io/span.h"

/* These two cut what they have read off `rest`, and return false if anything else comes next. */

/* With the letter before it, which is { or a comma, and the colon after it. */
bool flat_key(span *rest, char before, span *key);
/* As a cell: a null has no text, and a number is as plain_number_write or printf gives it. */
bool flat_value(span *rest, span *cell, char room[PLAIN_NUMBER_SIZE]);

/* Whether only the closing brace is left. */
bool flat_ends(span rest);

#endif
