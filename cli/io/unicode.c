#include "unicode.h"

#include <utf8proc.h>

char *unicode_compose(span text) {
    utf8proc_uint8_t *composed = NULL;
    const utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)text.text, (utf8proc_ssize_t)text.length, &composed,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE);
    return length == UTF8PROC_ERROR_INVALIDUTF8 ? strndup(text.text, text.length)
                                                : (char *)composed;
}

/* A space that was a no-break one goes if it is at either end, as it would around a file's cell. */
char *unicode_normalise(span text) {
    static const char *const no_break[] = {"\u00a0", "\u2007", "\u202f", NULL};
    char *normal = unicode_compose(text), *end = normal;
    if (!normal)
        return NULL;
    bool spaced = false;
    for (span rest = span_of(normal); rest.length > 0; end++)
        if (span_take_prefix(&rest, no_break)) {
            *end = ' ';
            spaced = true;
        } else {
            *end = *rest.text;
            rest = span_after(rest, 1);
        }
    while (spaced && end > normal && end[-1] == ' ')
        end--;
    *end = '\0';
    const char *start = normal + (spaced ? strspn(normal, " ") : 0);
    return memmove(normal, start, strlen(start) + 1);
}
