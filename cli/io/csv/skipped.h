/* The lines of a file that hold something, and yet are no part of its table. */
#ifndef BREGMAN_CLI_IO_CSV_SKIPPED_H
#define BREGMAN_CLI_IO_CSV_SKIPPED_H

#include <stddef.h>

enum { MOST_SKIPPED = 64 };

/* In their order. When it is full, each new line takes the last place, so that totals still show.
 */
struct skipped {
    size_t count, unlisted;
    struct skipped_line {
        size_t line;
        const char *reason; /* a constant */
    } lines[MOST_SKIPPED];
};

/* A line may be added again, as looking ahead meets it early. */
void skipped_add(struct skipped *skipped, size_t line, const char *reason);

#endif
