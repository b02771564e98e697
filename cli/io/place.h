/* Puts a place in front of a problem, so that the code that finds a cause need not know where. */
#ifndef BREGMAN_CLI_IO_PLACE_H
#define BREGMAN_CLI_IO_PLACE_H

#include "problem.h"

#include <stddef.h>

typedef struct {
    const char *file;
    size_t line, column;     /* from 1, or 0 to leave it out */
    const char *column_name; /* may be NULL or empty */
} place;

/* Both return false. The message becomes "FILE, line 3, column 2 (name): cause". */
bool locate(problem *failure, place where);
bool complain_at(problem *failure, place where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
