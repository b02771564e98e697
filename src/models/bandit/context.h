/* A table's columns as a bandit's context.
 *
 * A row becomes the request that a live caller would make: a number stays one, and text is a
 * category. The bandit then expands any request, live or not, by the kinds of the columns that it
 * has learned from. So a policy reads a context alike in its log and in service. */
#ifndef BREGMAN_MODELS_BANDIT_CONTEXT_H
#define BREGMAN_MODELS_BANDIT_CONTEXT_H

#include "models/bandit/cells.h"
#include "table/cell_features.h"
#include "table/codes.h"

struct known_column {
    enum feature_kind kind;
    bool filled;  /* it has had a value */
    bool present; /* in the request at hand */
    uint64_t key; /* of its namespace */
};

/* The first table with any context settles the columns, and every later one needs them all. */
struct context {
    struct names names;
    struct known_column *columns;
    struct dictionary places; /* by bregman_space_key */
    struct kind_rules rules;
    struct codes codes;
    bool keeps_case;     /* of categories, as a state of version 1 does */
    bool is_full;        /* every column has had a value, and gives one feature */
    const bool *chooses; /* whether its bandit has begun to choose by context; or NULL */
    struct cell_features features;
};

/* Replaces the request's context by its features, which last until the next call. */
bregman_status bregman_expand_context(struct context *context, bregman_request *request,
                                      bool learns, bregman_error *error);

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

/* Takes the columns that have no other role. Any that the first table lacked is left out. */
bregman_status bregman_open_context(struct context *context, const struct binding *binding,
                                    struct context_reader *reader, struct arena *lasting,
                                    struct arena *passing, bregman_error *error);
/* Gives the request the row's context, which lasts until the next row is read. */
void bregman_read_context(const struct context_reader *reader, size_t row,
                          bregman_request *request);

#endif
