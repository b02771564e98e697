/* What went wrong, worded for the person at the terminal. */
#ifndef BREGMAN_CLI_IO_PROBLEM_H
#define BREGMAN_CLI_IO_PROBLEM_H

#include <stdbool.h>
#include <stddef.h>

enum { EXIT_BAD_INPUT = 1, EXIT_BAD_USAGE = 2 };

typedef struct {
    int exit_status;
    char message[2048];
} problem;

/* Fills in the problem and returns false, so that a caller can return the call. */
bool complain(problem *failure, int exit_status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool out_of_memory(problem *failure);

typedef struct {
    const char *file;
    size_t line, column;     /* from 1, or 0 to leave it out */
    const char *column_name; /* may be NULL or empty */
} place;

/* Both return false. The message becomes "FILE, line 3, column 2 (name): cause", so that the code
 * that finds a cause need not know where. */
bool locate(problem *failure, place where);
bool complain_at(problem *failure, place where, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
