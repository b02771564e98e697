#include "skipped.h"

#include <string.h>

void skipped_add(struct skipped *skipped, size_t line, const char *reason) {
    size_t at = skipped->count;
    while (at > 0 && skipped->lines[at - 1].line > line)
        at--;
    if (at > 0 && skipped->lines[at - 1].line == line)
        return;
    if (skipped->count == MOST_SKIPPED) {
        skipped->unlisted += at == MOST_SKIPPED;
        if (at == MOST_SKIPPED)
            skipped->lines[at - 1] = (struct skipped_line){line, reason};
        return;
    }
    memmove(skipped->lines + at + 1, skipped->lines + at,
            (skipped->count++ - at) * sizeof *skipped->lines);
    skipped->lines[at] = (struct skipped_line){line, reason};
}
