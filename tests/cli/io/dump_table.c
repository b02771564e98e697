/* Prints what the table reader makes of a file: a line of JSON for each batch, then the facts.
 *
 *     dump_table FILE [NAME=VALUE]...
 *
 * The names are the reader's options, and these:
 *
 *     uses=tnla-     a letter for each column: time, numbers, label, any, nothing
 *     mode=lines     or whole, or ahead, on a second thread; batches by default
 *     print=csv      through the table writer; or facts, for nothing else
 *     blame=ROW,COL  fail with a complaint about that cell of the first batch; -1 is nowhere */
#include "io/csv/table_reader.h"
#include "io/csv/table_writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *setting(char **arguments, const char *name) {
    const size_t length = strlen(name);
    for (; *arguments; arguments++)
        if (strncmp(*arguments, name, length) == 0 && (*arguments)[length] == '=')
            return *arguments + length + 1;
    return NULL;
}

static bool is_set(char **arguments, const char *name, const char *value) {
    const char *found = setting(arguments, name);
    return found && strcmp(found, value) == 0;
}

static bregman_use use_by_letter(void *arguments, const char *name, size_t index) {
    static const char in_enum_order[] = "antlx-";
    const char *letters = setting(arguments, "uses");
    (void)name;
    if (!letters || index >= strlen(letters))
        return BREGMAN_USE_ANY;
    return (bregman_use)(strchr(in_enum_order, letters[index]) - in_enum_order);
}

static void print_text(const char *text) {
    if (!text) {
        fputs("null", stdout);
        return;
    }
    putchar('"');
    for (; *text; text++)
        printf((unsigned char)*text < ' ' || strchr("\"\\", *text) ? "\\u%04x" : "%c", *text);
    putchar('"');
}

static void print_number(double number) {
    if (isnan(number))
        fputs("null", stdout);
    else
        printf("%.16e", number);
}

static void print_batch(const bregman_table *table) {
    putchar('[');
    for (size_t i = 0; i < table->width; i++) {
        const bregman_column *column = &table->columns[i];
        printf("%s{\"name\":", i ? "," : "");
        print_text(column->name);
        printf(",\"type\":\"%s\",\"cells\":[", column->numbers ? "numbers" : "text");
        for (size_t row = 0; row < table->rows; row++) {
            fputs(row ? "," : "", stdout);
            if (column->numbers)
                print_number(column->numbers[row]);
            else
                print_text(column->text[row]);
        }
        fputs("]}", stdout);
    }
    puts("]");
}

static void print_facts(const table_facts *facts) {
    printf("{\"separator\":\"\\u%04x\",\"decimal\":\"%c\",\"header_line\":%zu,\"rows\":%zu,"
           "\"missing\":%zu,\"compression\":",
           facts->separator, facts->decimal, facts->header_line, facts->rows, facts->missing);
    print_text(facts->compression);
    fputs(",\"skipped\":{", stdout);
    for (size_t i = 0; i < facts->skipped.count; i++)
        printf("%s\"%zu\":\"%s\"", i ? "," : "", facts->skipped.lines[i].line,
               facts->skipped.lines[i].reason);
    fputs("},\"date_order\":", stdout);
    print_text(facts->date_order);
    fputs(",\"progress\":", stdout);
    print_number(facts->progress);
    puts("}");
}

static bool blame(const table_reader *reader, const char *cell, problem *failure) {
    char *comma = NULL;
    const size_t row = (size_t)strtol(cell, &comma, 10);
    const size_t column = (size_t)strtol(comma + 1, NULL, 10);
    return table_complain(reader, row, column, EXIT_BAD_INPUT, "blamed", failure);
}

static bool dump(table_reader *reader, char **arguments, problem *failure) {
    const bool csv = is_set(arguments, "print", "csv"), json = !setting(arguments, "print");
    const char *blamed = setting(arguments, "blame");
    bregman_table table = {0};
    for (bool first = true; first || table.rows > 0; first = false) {
        if (!table_read(reader, is_set(arguments, "mode", "whole"), &table, failure))
            return false;
        if (blamed)
            return blame(reader, blamed, failure);
        if (csv && first)
            table_write_header(stdout, &table);
        if (csv)
            table_write_rows(stdout, &table);
        if (json)
            print_batch(&table);
        fflush(stdout);
    }
    if (!csv)
        print_facts(table_describe(reader));
    return true;
}

int main(int count, char **arguments) {
    if (count < 2)
        return EXIT_BAD_USAGE;
    const table_options options = {
        .separator = setting(arguments, "separator"),
        .decimal = setting(arguments, "decimal"),
        .date_format = setting(arguments, "date_format"),
        .header = setting(arguments, "header"),
        .encoding = setting(arguments, "encoding"),
        .line_by_line = is_set(arguments, "mode", "lines"),
        .read_ahead = is_set(arguments, "mode", "ahead"),
        .use = use_by_letter,
        .context = arguments,
    };
    problem failure = {0};
    table_reader *reader = table_check_options(&options, &failure)
                               ? table_open(arguments[1], &options, &failure)
                               : NULL;
    const bool ok = reader && dump(reader, arguments, &failure);
    table_close(reader);
    if (ok)
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", failure.message);
    return failure.exit_status;
}
