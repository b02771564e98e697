#include "spool.h"

#include "io/grow.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BATCH_BYTES = 256 * 1024 };

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool cannot_spool(problem *failure) {
    return complain(failure, EXIT_BAD_INPUT,
                    "cannot keep the rows in %s: %s; set TMPDIR to a folder with room for them",
                    temporary_folder(), strerror(errno));
}

bool spool_open(struct spool *spool, problem *failure) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bregman-XXXXXX", temporary_folder());
    const int file = mkstemp(path);
    if (file < 0)
        return cannot_spool(failure);
    unlink(path);
    spool->stream = fdopen(file, "w");
    if (!spool->stream)
        close(file);
    return spool->stream || out_of_memory(failure);
}

void spool_close(struct spool *spool) {
    if (spool->stream)
        fclose(spool->stream);
    free(spool->ends);
    *spool = (struct spool){0};
}

bool spool_end_record(struct spool *spool, problem *failure) {
    if (!grow(&spool->ends, &spool->room, spool->count + 1, sizeof *spool->ends))
        return out_of_memory(failure);
    spool->ends[spool->count++] = (size_t)ftello(spool->stream);
    return !ferror(spool->stream) || cannot_spool(failure);
}

bool spool_read(struct spool *spool, size_t index, struct example_batch *batch, problem *failure) {
    const size_t start = index > 0 ? spool->ends[index - 1] : 0, size = spool->ends[index] - start;
    char *record = examples_extend(batch, size);
    if (!record)
        return out_of_memory(failure);
    return (fflush(spool->stream) == 0 &&
            pread(fileno(spool->stream), record, size, (off_t)start) == (ssize_t)size) ||
           cannot_spool(failure);
}

/* ---- Examples: a heading, the label and the tag, then each feature's numbers and names ---- */

struct heading {
    size_t count, line;
    double label, weight, initial;
};

struct numbers {
    double value;
    uint64_t key;
};

/* A byte says whether the text follows. */
static void put_text(FILE *stream, const char *text) {
    putc(text != NULL, stream);
    if (text)
        fwrite(text, 1, strlen(text) + 1, stream);
}

static const char *take_text(const char **at) {
    const char *text = *(*at)++ ? *at : NULL;
    *at += text ? strlen(text) + 1 : 0;
    return text;
}

bool spool_add_example(struct spool *spool, const bregman_example *example, const bregman_row *row,
                       size_t line, problem *failure) {
    const struct heading heading = {row->count, line, example->label, example->weight,
                                    example->initial};
    fwrite(&heading, sizeof heading, 1, spool->stream);
    put_text(spool->stream, example->label_text);
    put_text(spool->stream, example->tag);
    for (size_t i = 0; i < row->count; i++) {
        const bregman_name *name = &row->names[i];
        fwrite(&(struct numbers){row->values[i], row->keys[i]}, sizeof(struct numbers), 1,
               spool->stream);
        put_text(spool->stream, i > 0 && name->space == name[-1].space ? NULL : name->space);
        put_text(spool->stream, name->name);
    }
    return spool_end_record(spool, failure);
}

bool spool_read_examples(struct spool *spool, const size_t *order, size_t count,
                         struct example_batch *batch, problem *failure) {
    for (batch->size = batch->line_count = 0;
         batch->line_count < count && batch->size < BATCH_BYTES;)
        if (!spool_read(spool, order[batch->line_count++], batch, failure))
            return false;
    if (!examples_reserve(batch, batch->size / sizeof(struct numbers)))
        return out_of_memory(failure);
    const char *at = batch->text;
    const struct entries entries = batch->entries;
    size_t next = 0;
    for (batch->count = 0; batch->count < batch->line_count; batch->count++) {
        struct heading heading;
        memcpy(&heading, at, sizeof heading);
        at += sizeof heading;
        const char *label = take_text(&at), *tag = take_text(&at), *space = NULL;
        batch->lines[batch->count] = heading.line;
        batch->examples[batch->count] =
            (bregman_example){.label = heading.label, label, heading.weight, heading.initial, tag};
        batch->rows[batch->count] = row_among(&entries, next, next + heading.count);
        for (size_t i = 0; i < heading.count; i++) {
            struct numbers numbers;
            memcpy(&numbers, at, sizeof numbers);
            at += sizeof numbers;
            const char *new_space = take_text(&at);
            space = new_space ? new_space : space;
            entries.names[next] = (bregman_name){space, take_text(&at)};
            entries.values[next] = numbers.value;
            entries.keys[next++] = numbers.key;
        }
    }
    return true;
}
