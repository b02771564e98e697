#include "span.h"

#include <strings.h>

bool span_take_prefix(span *whole, const char *const *choices) {
    for (; *choices && whole->length > 0; choices++) {
        if (**choices != whole->text[0])
            continue;
        const size_t length = strlen(*choices);
        if (length <= whole->length && memcmp(whole->text, *choices, length) == 0) {
            *whole = span_after(*whole, length);
            return true;
        }
    }
    return false;
}

bool span_take_suffix(span *whole, const char *const *choices) {
    for (; *choices; choices++) {
        const size_t length = strlen(*choices);
        if (length <= whole->length &&
            memcmp(whole->text + whole->length - length, *choices, length) == 0) {
            whole->length -= length;
            return true;
        }
    }
    return false;
}

bool span_is_any_of(span whole, const char *const *choices) {
    enum { CASE_BIT = 'a' - 'A' };
    for (; *choices; choices++)
        if (whole.length > 0 && (**choices | CASE_BIT) == (whole.text[0] | CASE_BIT) &&
            strlen(*choices) == whole.length &&
            strncasecmp(whole.text, *choices, whole.length) == 0)
            return true;
    return false;
}

span span_trim(span whole) {
    static const char *const blanks[] = {" ",      "\t",     "\u00a0", "\u202f", "\u3000",
                                         "\u200b", "\u200e", "\u200f", "\ufeff", NULL};
    while (span_take_prefix(&whole, blanks) || span_take_suffix(&whole, blanks)) {
    }
    return whole;
}

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xc0) == 0x80;
}

excerpt excerpt_of(span whole) {
    static const char ellipsis[] = "...";
    excerpt result = {{0}};
    size_t length = whole.length;
    if (length >= sizeof result.text) {
        length = sizeof result.text - sizeof ellipsis;
        while (length > 0 && continues_character(whole.text[length]))
            length--;
        memcpy(result.text + length, ellipsis, sizeof ellipsis);
    }
    for (size_t i = 0; i < length; i++)
        result.text[i] = (char)((unsigned char)whole.text[i] < ' ' ? ' ' : whole.text[i]);
    return result;
}
