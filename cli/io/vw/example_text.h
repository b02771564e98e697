/* Turns lines of VW or LIBSVM text into the library's examples. It touches nothing but the batch
 * that it is given, so batches can be parsed on several threads at once. */
#ifndef BREGMAN_CLI_IO_VW_EXAMPLE_TEXT_H
#define BREGMAN_CLI_IO_VW_EXAMPLE_TEXT_H

#include "io/csv/batch.h"
#include "io/problem.h"

#include <bregman/rows.h>

typedef enum { FORMAT_TABLE, FORMAT_VW, FORMAT_LIBSVM } text_format;

typedef struct {
    text_format format;
    /* For VW text whose labels have a grammar of their own, as bandits' do. `label_text` is then
     * all that precedes the tag, "" if nothing does; an empty line is an example without it. Such
     * examples also have their features spelt out. */
    bool raw_labels;
} example_grammar;

enum { LARGE_TEXT = 1 << 19 };

/* The features of many rows, one after another. */
struct entries {
    double *values;
    uint64_t *keys;
    bregman_name *names;
};

static inline bregman_row row_among(const struct entries *entries, size_t first, size_t end) {
    return (bregman_row){end - first, entries->values + first, entries->keys + first,
                         .names = entries->names + first};
}

/* Start it zeroed, and use it again and again. Names in the examples point into the text. */
struct example_batch {
    char *text; /* whole lines, each ending in \n, and room for a STRETCH more */
    size_t size, capacity;
    size_t first_line, line_count;

    bregman_example *examples;
    bregman_row *rows;   /* their features, which lie in `entries` */
    size_t *lines;       /* of each example */
    const char **starts; /* of those lines */
    size_t count, room;
    struct entries entries;
    size_t entry_room;
    bregman_feature *features;
    size_t feature_room;
    struct batch made_names; /* for features that have none in the text */

    const char *compression; /* these two as the byte stream had them after this text */
    double progress;
};

/* Room for `size` more bytes of text; and for an example for each line, and that many features.
 * NULL or false if memory has run out. */
char *examples_extend(struct example_batch *batch, size_t size);
bool examples_reserve(struct example_batch *batch, size_t features);

/* Parses the batch's text, which it changes. */
bool examples_parse(struct example_batch *batch, example_grammar grammar, const char *file,
                    problem *failure);
void examples_free(void *slot); /* a batch, as the read-ahead holds it */

#endif
