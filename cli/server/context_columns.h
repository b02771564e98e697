/* Where an export puts each key of a context. The common keys get columns, and whatever no column
 * can hold goes into one cell of JSON, so that a table is never much larger than its values. */
#ifndef BREGMAN_CLI_SERVER_CONTEXT_COLUMNS_H
#define BREGMAN_CLI_SERVER_CONTEXT_COLUMNS_H

#include "json.h"

#include <stdbool.h>

#define REST_COLUMN "context"

/* All zeros has counted nothing. Each function is false if memory has run out. */
struct context_columns {
    json_t *numbers; /* of the keys, by their digits */
    struct key *keys;
    size_t key_count, room, rows;
    const char **names; /* of the columns, once chosen; the rest's is the last */
    size_t width;
    bool has_rest;
};

/* Count every context, then choose. */
bool count_context(struct context_columns *columns, json_t *context);
/* Call it before the choice, for a name that another column has. */
void withhold_column(struct context_columns *columns, const char *name);
bool choose_columns(struct context_columns *columns);
/* Fills cells that are empty: NULL and NaN. Their text is the context's, but for the rest's, which
 * is also left in *rest_text to be freed. */
bool fill_context(const struct context_columns *columns, json_t *context, const char **texts,
                  double *numbers, char **rest_text);
void free_context_columns(struct context_columns *columns);

#endif
