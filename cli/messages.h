/* The parts of a summary in words that the commands share. */
#ifndef BREGMAN_CLI_MESSAGES_H
#define BREGMAN_CLI_MESSAGES_H

#include "io/csv/table_reader.h"

#include <stdio.h>

enum { MOST_SHOWN = 6 }; /* items of a list */

struct line {
    char text[4096];
};

void append(struct line *line, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The summary's count under `key`, with its noun: "1 arm", "3 arms". */
struct line counted(const bregman_value *summary, const char *key, const char *noun);
/* The first few numbers, or names, of a list. */
struct line listed(const bregman_value *list);
/* The greatest item below `last`, or of all if that is NULL: by its `key`, or if NULL by itself. */
const bregman_value *next_greatest(const bregman_value *object, const char *key,
                                   const bregman_value *last);

/* The bytes of the first letter. 0 if it is broken, as where a long name was cut short. */
size_t letter_length(const char *text);
/* Makes it valid UTF-8, with a ? for each byte of a broken letter. */
void mend_letters(char *text);
/* Prints a line in which no user's text can steer the terminal. */
void print_line(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* An indented label and its number. Prints nothing for a null. */
void print_figure(FILE *stream, const char *label, const bregman_value *number, const char *remark);
/* A label and what is `listed`. Prints nothing for a null. */
void print_numbers(FILE *stream, const char *label, const bregman_value *list);
/* A label and the greatest few numbers of an object, by name. Prints nothing for a null. */
void print_greatest(FILE *stream, const char *label, const bregman_value *object);

void describe_file(FILE *stream, const table_facts *facts);
/* Each column's role, and why any were left out, in a line each. */
void describe_columns(FILE *stream, const bregman_value *summary);
void describe_certificate(FILE *stream, const bregman_value *summary);

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static inline size_t count_of(const bregman_value *summary, const char *key) {
    return bregman_item(summary, key)->count;
}

/* The value of one of the model's options, or NULL. */
static inline const char *setting(const bregman_value *summary, const char *name) {
    return bregman_item(bregman_item(summary, "options"), name)->text;
}

#endif
