/* Reading the columns that a job is given, and building those that it gives back. */
#ifndef BREGMAN_TABLE_TABLES_H
#define BREGMAN_TABLE_TABLES_H

#include "base/names.h"
#include "core/regret_check.h"
#include "table/times.h"

#include <string.h>

/* The first row with a value, or BREGMAN_NOWHERE if the column is empty. */
size_t bregman_first_value(const bregman_column *column, size_t rows);

static inline bool has_header(const bregman_table *table) {
    return table->width > 0 && table->columns[0].name;
}

/* An unnamed first column. pandas calls it "Unnamed: 0", then "Unnamed: 0.1", when it reads a file
 * and saves it again, and may put a new one in front. In Arrow, it gives its index the last name.
 */
static inline bool is_row_label(const char *folded, size_t index) {
    return (index == 0 && !folded[0]) || strncmp(folded, "unnamed: 0", strlen("unnamed: 0")) == 0 ||
           strcmp(folded, "__index_level_0__") == 0;
}

/* A table that is being filled. If memory runs out, the arena remembers. */
struct table_maker {
    struct arena *arena;
    size_t rows, width, room;
    bregman_column *columns;
};

static inline struct table_maker start_table(struct arena *arena, size_t rows) {
    return (struct table_maker){arena, .rows = rows};
}

void bregman_add_column(struct table_maker *maker, bregman_column column);
double *bregman_add_number_column(struct table_maker *maker, const char *name);
const char **bregman_add_text_column(struct table_maker *maker, const char *name);
/* Adds a column of numbers for each name, after `prefix`. Its row t is result[i · rows + t]. */
double *bregman_add_columns(struct table_maker *maker, const char *prefix, const char *const *names,
                            size_t count);

static inline bregman_table made_table(const struct table_maker *maker, size_t rows) {
    return (bregman_table){rows, maker->width, maker->columns};
}

/* The columns with which every trace begins. */
enum { TRACE_COLUMNS = 5 };
double *bregman_add_trace_columns(struct table_maker *maker);
void bregman_fill_trace_row(double *columns, size_t rows, size_t row, size_t round,
                            const bregman_guarantee *guarantee, enum promise promise);

#endif
