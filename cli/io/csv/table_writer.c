#include "table_writer.h"

#include "io/plain_number.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* Spreadsheets run a cell that begins with one of these, unless it is just a signed number. */
static bool could_be_formula(const char *text) {
    text += strspn(text, " \t\r\n");
    if (*text == '\0' || !strchr("=+-@", *text))
        return false;
    const char *number = *text == '+' ? text + 1 : text;
    double ignored = 0;
    return !plain_number_read(number, strlen(number), &ignored);
}

/* Gathers cells, as a call of fwrite for each would cost half as much as its digits. */
typedef struct {
    FILE *stream;
    size_t used;
    char bytes[32 * 1024];
} sheet;

static void pass_on(sheet *out) {
    fwrite(out->bytes, 1, out->used, out->stream);
    out->used = 0;
}

static char *room_for(sheet *out, size_t size) {
    if (out->used + size > sizeof out->bytes)
        pass_on(out);
    return out->bytes + out->used;
}

static void put(sheet *out, char letter) {
    *room_for(out, 1) = letter;
    out->used++;
}

/* C0, DEL and C1, which a terminal would obey. Returns the letter's length, or 0 for any other. */
static size_t control_length(const unsigned char *text) {
    if (text[0] == 0xC2)
        return text[1] >= 0x80 && text[1] < 0xA0 ? 2 : 0;
    return (text[0] < ' ' && text[0] != '\t' && text[0] != '\n') || text[0] == 0x7F;
}

/* Semicolons and tabs are quoted too, as some spreadsheets split at them unasked. */
static void put_text(sheet *out, const char *text, bool alone) {
    /* Most readers would skip an empty line. */
    const bool quoted = *text ? strpbrk(text, ",;\t\"\r\n") != NULL : alone;
    if (quoted)
        put(out, '"');
    if (could_be_formula(text))
        put(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            put(out, '"');
        const size_t control = control_length((const unsigned char *)text);
        if (control > 0 && isatty(fileno(out->stream))) {
            text += control - 1;
            char *room = room_for(out, sizeof "\\x1b");
            out->used += (size_t)snprintf(room, sizeof "\\x1b", "\\x%02x", (unsigned char)*text);
        } else {
            put(out, *text);
        }
    }
    if (quoted)
        put(out, '"');
}

static void put_cell(sheet *out, const bregman_column *column, size_t row, bool alone) {
    if (column->text || isnan(column->numbers[row])) {
        put_text(out, column->text && column->text[row] ? column->text[row] : "", alone);
        return;
    }
    char *digits = room_for(out, PLAIN_NUMBER_SIZE);
    out->used += plain_number_write(column->numbers[row], digits);
}

void table_write_header(FILE *stream, const bregman_table *table) {
    sheet out = {.stream = stream};
    for (size_t i = 0; i < table->width && table->columns[0].name; i++) {
        put_text(&out, table->columns[i].name, table->width == 1);
        put(&out, i + 1 < table->width ? ',' : '\n');
    }
    pass_on(&out);
}

void table_write_rows(FILE *stream, const bregman_table *table) {
    sheet out; /* not zeroed, as a table may be one short row */
    out.stream = stream;
    out.used = 0;
    for (size_t row = 0; row < table->rows; row++)
        for (size_t i = 0; i < table->width; i++) {
            put_cell(&out, &table->columns[i], row, table->width == 1);
            put(&out, i + 1 < table->width ? ',' : '\n');
        }
    pass_on(&out);
}
