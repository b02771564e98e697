/* Tables from any program that speaks the Arrow C stream interface, such as DuckDB or polars. */
#ifndef BREGMAN_ARROW_H
#define BREGMAN_ARROW_H

#include <bregman/bregman.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Arrow's specification fixes these structs and their guards, so other headers may have them. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};
#endif

typedef struct bregman_arrow bregman_arrow;

/* How many seconds the clocks of a zone such as "Europe/Oslo" are ahead of UTC, `second` seconds
 * after 1970 began. It stops the call by returning non-zero. UTC and fixed offsets need none. */
typedef int (*bregman_zones)(void *user, const char *zone, int64_t second, int *ahead);

/* Takes over the stream, even if it fails. Unless it holds structs, it is one nameless column. */
BREGMAN_API bregman_status bregman_arrow_open(struct ArrowArrayStream *stream, bregman_zones zones,
                                              void *user, bregman_arrow **reader,
                                              bregman_error *error);
BREGMAN_API void bregman_arrow_close(bregman_arrow *reader);

/* The next `rows` rows, however the stream was cut; fewer only at its end. The table lasts until
 * the next batch, and its columns have names but no cells until they are converted. If the stream
 * fails, the status is BREGMAN_IO, and the reader can only be closed. */
BREGMAN_API bregman_status bregman_arrow_next(bregman_arrow *reader, size_t rows,
                                              bregman_table *table, bregman_error *error);

/* Fills in a column of that table, for a use such as bregman_column_use gives. Times become ISO
 * 8601 in their own zone, and dictionaries are categories. As labels or text, truth values are True
 * and False, integers keep every digit, and structs and lists of them are JSON. Other types are
 * BREGMAN_UNSUPPORTED. */
BREGMAN_API bregman_status bregman_arrow_convert(bregman_arrow *reader, size_t column,
                                                 bregman_use use, bregman_error *error);

/* Arrow's format string for a column's values, behind any dictionary or runs. */
BREGMAN_API const char *bregman_arrow_format(const bregman_arrow *reader, size_t column);

#ifdef __cplusplus
}
#endif

#endif
