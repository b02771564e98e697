/* Text that grows, and remembers if it could not. All zeros is empty. */
#ifndef BREGMAN_CLI_FORMATS_TEXT_H
#define BREGMAN_CLI_FORMATS_TEXT_H

#include "io/grow.h"
#include "io/span.h"

struct text {
    char *bytes;
    size_t length, room;
    bool failed; /* memory ran out */
};

static inline void add(struct text *text, span more) {
    text->failed =
        text->failed || !grow(&text->bytes, &text->room, text->length + more.length + 1, 1);
    if (text->failed || !text->bytes)
        return;
    memcpy(text->bytes + text->length, more.text, more.length);
    text->bytes[text->length += more.length] = '\0';
}

#endif
