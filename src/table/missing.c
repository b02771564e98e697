/* The marks for a missing cell, which every front end asks about. */
#include "base/text.h"

#include <bregman/host.h>

#include <string.h>

enum { LONGEST_MARK = 6 }; /* in bytes */

/* After the usual ones: #N/A in other languages, and what databases, pandas and printf write. */
static const char *const MARKS[] = {"NA",   "N/A",  "NaN",  "null", "#N/A", "#NV",  "#N/D",
                                    "#N/B", "#I/T", "#Н/Д", "\\N",  "<NA>", "-nan", NULL};

static __attribute__((noinline)) bool is_mark(const char *text, size_t length) {
    char word[LONGEST_MARK + 1] = "";
    memcpy(word, text, length);
    const char *const *mark = MARKS;
    while (*mark && !(bregman_same_word(*mark, word) && strlen(*mark) == length))
        mark++;
    return *mark;
}

/* Every cell of text is asked, and its length or first letter answers for most. */
bool bregman_is_missing(const char *text, size_t length) {
    if (length == 0 || length > LONGEST_MARK)
        return length == 0;
    const char first = text[0];
    return (first == 'N' || first == 'n' || first == '#' || first == '\\' || first == '<' ||
            first == '-') &&
           is_mark(text, length);
}
