/* Plays an Arrow stream, here written by hand; DuckDB or polars would export one.
 * It prints:
 *
 *     next -0.25
 */
#include <bregman/arrow.h>
#include <stdio.h>

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}
static void release_array(struct ArrowArray *array) {
    array->release = NULL;
}
static void release_stream(struct ArrowArrayStream *stream) {
    stream->release = NULL;
}
static const char *last_error(struct ArrowArrayStream *stream) {
    return (void)stream, NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    *out = (struct ArrowSchema){.format = "i", .release = release_schema}; /* one column of int32 */
    return (void)stream, 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    *out = (struct ArrowArray){.length = 3, .n_buffers = 2, .buffers = stream->private_data};
    out->release = stream->private_data ? release_array : NULL; /* NULL ends the stream */
    stream->private_data = NULL;
    return 0;
}

static bregman_status feed(bregman_model *model, bregman_arrow *reader, bregman_error *error) {
    bregman_table table;
    bregman_status status;
    while (!(status = bregman_arrow_next(reader, 4096, &table, error)) && table.rows > 0) {
        for (size_t i = 0; !status && i < table.width; i++) {
            const bregman_use use = bregman_column_use(model, table.columns[i].name, i);
            status = bregman_arrow_convert(reader, i, use, error);
        }
        if (status || (status = bregman_feed(model, &table, NULL, NULL, error)))
            break;
    }
    return status;
}

int main(void) {
    const void *buffers[] = {NULL, (const int32_t[]){1, 1, -1}};
    struct ArrowArrayStream stream = {get_schema, get_next, last_error, release_stream, buffers};
    const char *options[] = {"set=box:-1,1", "step=constant:0.25", NULL};
    bregman_arrow *reader;
    bregman_model *model;
    bregman_error error;
    if (bregman_arrow_open(&stream, NULL, NULL, &reader, &error) ||
        bregman_create("play", options, NULL, &model, &error) || feed(model, reader, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("next %g\n", bregman_decision(model)[0]);
    bregman_arrow_close(reader);
    bregman_destroy(model);
}
