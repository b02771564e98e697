/* A table's columns as a bandit's context: numbers stay numbers, and text is a category. */
#ifndef BREGMAN_MODELS_BANDIT_CONTEXT_H
#define BREGMAN_MODELS_BANDIT_CONTEXT_H

#include "models/bandit/cells.h"

/* The first table with any context settles the columns, and every later one needs them all. */
struct context {
    struct names names;
    size_t *uses; /* a bregman_use for each: ANY until a value has come, then NUMBERS or LABEL */
    struct patterns categorical;
    bool keeps_case; /* of categories, as a state of version 1 does */
};

bregman_use bregman_context_use(const struct context *context, const char *folded);
void bregman_archive_context(struct archive *archive, struct context *context);

struct context_column {
    const struct bound_column *cells;
    uint64_t space; /* its key */
    bool is_category, keeps_case;
    char digits[WRITTEN_NUMBER_SIZE];
};

struct context_reader {
    size_t count, rows;
    struct context_column *columns;
    const double **numbers; /* of each; NULL for a category, or a column that is empty */
    bregman_feature *features;
};

/* Takes the columns that have no other role. Those that hold dates, and any that the first table
 * lacked, are left out. */
bregman_status bregman_open_context(struct context *context, const struct binding *binding,
                                    struct context_reader *reader, struct arena *lasting,
                                    struct arena *passing, bregman_error *error);
/* Gives the request the row's context, which lasts until the next row is read. */
void bregman_read_context(const struct context_reader *reader, size_t row,
                          bregman_request *request);

#endif
