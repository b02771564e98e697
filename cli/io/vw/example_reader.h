/* Reads VW or LIBSVM text in batches, which other threads read and parse ahead. */
#ifndef BREGMAN_CLI_IO_VW_EXAMPLE_READER_H
#define BREGMAN_CLI_IO_VW_EXAMPLE_READER_H

#include "example_text.h"
#include "io/stream/line_reader.h"

/* The format that `name` names: "vw", "libsvm" or "csv". False if it is none of them. */
bool format_named(span name, text_format *format);
/* By the file's name, else by its first line, which is left unread. */
bool format_detect(line_reader *lines, text_format *format, problem *failure);

typedef struct {
    example_grammar grammar;
    size_t threads;           /* in all, the caller's included; 0 to suit the machine */
    bool line_by_line;        /* hand over each line before reading the next */
    text_normaliser *compose; /* optional: puts accents in one form */
} example_options;

typedef struct example_reader example_reader;

/* Borrows the lines, which nothing else may use until it is closed. NULL on failure. */
example_reader *examples_open(line_reader *lines, const example_options *options, problem *failure);
void examples_close(example_reader *reader);

/* The next batch that has any examples, valid until the next call. Unless lines are handed over one
 * by one, the first has 1,000 lines or more, if the text has. */
read_status examples_read(example_reader *reader, const struct example_batch **batch,
                          problem *failure);

#endif
