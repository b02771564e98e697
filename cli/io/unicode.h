/* One form for text that looks the same: accents composed (NFC), and no-break spaces made plain. */
#ifndef BREGMAN_CLI_IO_UNICODE_H
#define BREGMAN_CLI_IO_UNICODE_H

#include "io/span.h"
#include "io/stretch.h"

/* False if the text is surely in that form, as ASCII is. */
static inline bool unicode_may_change(span text) {
    const unsigned char *bytes = (const unsigned char *)text.text;
    if (is_all_ascii(text.text, text.length))
        return false;
    /* By their first byte: accented Latin, the Cyrillic of today, and the usual Han. */
    for (size_t i = 0; i < text.length; i++)
        if (bytes[i] >= 0xC2 && !(bytes[i] >= 0xC3 && bytes[i] <= 0xCB) && bytes[i] != 0xD0 &&
            bytes[i] != 0xD1 && !(bytes[i] >= 0xE4 && bytes[i] <= 0xE9))
            return true;
    return false;
}

/* Both give a string to be freed, or NULL if memory has run out. Text that is not UTF-8 is copied.
 * The first leaves no-break spaces alone, for text in which a space ends a word. */
char *unicode_compose(span text);
char *unicode_normalise(span text);

#endif
