/* The reader's byte stream needs zlib and zstd, which installing the package must not. This stands
 * in for it with libc alone, and leaves decompressing to Python. */
#include "reader.h"

#include "io/csv/amount.h"
#include "io/csv/number_format.h"
#include "io/csv/totals.h"
#include "io/stream/byte_stream.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __APPLE__
#include <xlocale.h>
#endif

/* ---- byte_stream.h ---- */

byte_stream *bytes_open(const char *path, problem *failure) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        complain(failure, EXIT_BAD_INPUT, "cannot open it: %s", strerror(errno));
    return (byte_stream *)file;
}

void bytes_close(byte_stream *stream) {
    if (stream)
        (void)fclose((FILE *)stream);
}

bool bytes_read(void *source, char *buffer, size_t capacity, size_t *count, problem *failure) {
    *count = fread(buffer, 1, capacity, source);
    return !ferror(source) ||
           complain(failure, EXIT_BAD_INPUT, "cannot read it: %s", strerror(errno));
}

double bytes_progress(const byte_stream *stream, const char **compression) {
    (void)stream;
    *compression = NULL;
    return NAN;
}

/* ---- Reading ---- */

bool read_amount(const char *text, double *number, const char **unit) {
    const locale_t plain =
        strpbrk(text, "0123456789-") ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : 0;
    if (!plain)
        return false;
    const locale_t usual = uselocale(plain);
    amount dressed = {0};
    const bool found = amount_read(span_of(text), &dressed) &&
                       (number_read(span_of(dressed.number), '.', number) == NUMBER_OK ||
                        number_read(span_of(dressed.number), ',', number) == NUMBER_OK);
    *unit = dressed.unit;
    uselocale(usual);
    freelocale(plain);
    return found;
}

int ends_with_total(const bregman_table *table, const char *label) {
    struct batch batch = {table->width, table->rows,
                          .columns = calloc(table->width, sizeof *batch.columns)};
    struct totals totals = {.label = label};
    int found = -1;
    if (batch.columns && totals_create(&totals, table->width)) {
        for (size_t i = 0; i < table->width; i++) {
            const bregman_column *given = &table->columns[i];
            batch.columns[i] = (struct column){given->text ? COLUMN_TEXT : COLUMN_NUMBERS,
                                               .numbers = (double *)given->numbers,
                                               .text = (const char **)given->text};
        }
        found = totals_end_batch(&totals, &batch);
    }
    totals_free(&totals);
    free(batch.columns);
    return found;
}

table_reader *read_whole_table(const char *path, const table_options *options, bregman_table *table,
                               problem *failure) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* as the command's is */
    if (!plain) {
        out_of_memory(failure);
        return NULL;
    }
    const locale_t usual = uselocale(plain);
    table_reader *reader = table_open(path, options, failure);
    if (reader && !table_read(reader, true, table, failure)) {
        table_close(reader);
        reader = NULL;
    }
    uselocale(usual);
    freelocale(plain);
    return reader;
}
