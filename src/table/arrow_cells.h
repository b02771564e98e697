/* One value of an Arrow array, as a number or as the text that a file would hold. */
#ifndef BREGMAN_TABLE_ARROW_CELLS_H
#define BREGMAN_TABLE_ARROW_CELLS_H

#include "base/arena.h"

#include <bregman/arrow.h>

enum arrow_kind {
    ARROW_OTHER,
    ARROW_TRUTH,
    ARROW_WHOLE,
    ARROW_REAL,
    ARROW_DECIMAL,
    ARROW_STRING,
    ARROW_TIME,
    ARROW_STRUCT,
    ARROW_LIST
};

struct arrow_cell {
    const struct ArrowSchema *type;
    const struct ArrowArray *array; /* NULL if the value is missing */
    int64_t at;                     /* in the array's buffers, so its offset is included */
};

struct arrow_writer {
    struct arena *arena; /* which remembers if memory runs out */
    char *bytes;
    size_t size, room;
    bool truth_in_words;
    bregman_zones zones;
    void *user;
};

/* These three look behind dictionaries and runs. */
const struct ArrowSchema *bregman_arrow_values(const struct ArrowSchema *type);
enum arrow_kind bregman_arrow_kind(const struct ArrowSchema *type);
struct arrow_cell bregman_arrow_cell(const struct ArrowSchema *type, const struct ArrowArray *array,
                                     int64_t row);

/* Of a truth value, a whole number or a real one. */
double bregman_arrow_number(const struct arrow_cell *cell);

/* Adds the cell's text, which is empty if it is missing, and a NUL. */
bregman_status bregman_arrow_write(struct arrow_writer *out, struct arrow_cell cell,
                                   bregman_error *error);

static inline struct arrow_cell arrow_field(struct arrow_cell row, size_t i) {
    return row.array ? bregman_arrow_cell(row.type->children[i], row.array->children[i], row.at)
                     : row;
}

#endif
