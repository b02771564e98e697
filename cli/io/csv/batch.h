/* The converted rows that wait to be handed over, column by column. */
#ifndef BREGMAN_CLI_IO_CSV_BATCH_H
#define BREGMAN_CLI_IO_CSV_BATCH_H

#include "io/span.h"

#include <bregman/host.h>

typedef enum {
    COLUMN_OPEN, /* no value has come yet */
    COLUMN_NUMBERS,
    COLUMN_TIMES,
    COLUMN_TEXT,
    COLUMN_UNUSED
} column_type;

/* Open columns and numbers have the first array, and the others the second. */
struct column {
    column_type type;
    bregman_use use;
    double *numbers;
    const char **text;
    const char *unit;       /* that every number has, or NULL */
    bool plain;             /* it has had a number, without a unit and not as a label */
    bool counts_gaps;       /* its empty cells are values that are missing */
    bool was_sought;        /* the reader has looked ahead for its type */
    bool may_be_categories; /* --categorical could name it */
    const char *name;       /* NULL without a header */
};

struct batch {
    size_t width, rows, capacity;
    struct column *columns;
    size_t *lines;             /* where each row begins */
    struct text_block *blocks; /* the strings that text cells point to */
    char *next;                /* the free part of the newest block */
    size_t room, text_bytes;
    bregman_column *views;
    const bregman_reading *reading; /* which cells are missing */
};

/* Functions that return false or NULL have run out of memory. A batch starts zeroed. */
bool batch_create(struct batch *batch, size_t width);
void batch_free(struct batch *batch);
void batch_clear(struct batch *batch);

/* Doubles the room for rows. */
bool batch_grow(struct batch *batch);

bool batch_add_block(struct batch *batch, size_t least);

/* Room for a string, which stays in place until the batch is cleared. */
static inline char *batch_allocate_text(struct batch *batch, size_t size) {
    if (size > batch->room && !batch_add_block(batch, size))
        return NULL;
    batch->room -= size;
    batch->text_bytes += size;
    return (batch->next += size) - size;
}

static inline const char *batch_copy_text(struct batch *batch, span text) {
    char *copy = batch_allocate_text(batch, text.length + 1);
    if (copy)
        copy[text.length] = '\0';
    return copy ? memcpy(copy, text.text, text.length) : NULL;
}

/* Types a column that is open or holds numbers. If it turns to text, so do the rows so far. */
bool batch_set_type(struct batch *batch, struct column *column, column_type type);

/* Empties the batch, and gives it the columns of the one before, which may be itself. */
bool batch_follow(struct batch *batch, const struct batch *previous);

/* Gives a string to be freed, or NULL if memory has run out, as unicode_normalise does. */
typedef char *text_normaliser(span text);
/* Rewrites the cells of text that it changes or, in a batch without rows, the names. */
bool batch_normalise(struct batch *batch, text_normaliser *normalise);

bregman_table batch_table(struct batch *batch);

#endif
