/* --help, made from the tables that also check the options. The manual page is made from this. */
#include "arguments.h"

#include <string.h>

enum { MARGIN = 26, WIDTH = 80 };

/* Returns the column that it has reached. */
static int print_wrapped(FILE *stream, const char *text, int column, int margin) {
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column > margin && column + 1 + length > WIDTH)
            column = fprintf(stream, "\n%*s", margin, "") - 1;
        column += fprintf(stream, "%s%.*s", column > margin ? " " : "", length, text);
        text += length + strspn(text + length, " ");
    }
    return column;
}

static void print_option(FILE *stream, const bregman_option *option) {
    int column = fprintf(stream, "  ");
    if (short_name(option->name))
        column += fprintf(stream, "-%c, ", short_name(option->name));
    column +=
        fprintf(stream, "--%s%s%s", option->name, option->accepts[0] ? " " : "", option->accepts);
    if (column + 2 > MARGIN)
        column = fprintf(stream, "\n") - 1;
    fprintf(stream, "%*s", MARGIN - column, "");
    column = print_wrapped(stream, option->help, MARGIN, MARGIN);
    if (option->preset && option->accepts[0]) {
        char preset[64];
        snprintf(preset, sizeof preset, "(default: %s)", option->preset);
        print_wrapped(stream, preset, column, MARGIN);
    }
    fputc('\n', stream);
}

void print_command_help(FILE *stream, const struct command *command) {
    fprintf(stream, "Usage: bregman %s [OPTION]... %s\n\n", command->name, command->operands);
    print_wrapped(stream, command->about, 0, 0);
    fputs("\n\nOptions:\n", stream);
    for (size_t i = 0; bregman_option_at(command->kind, i); i++)
        if (shows_option(command, bregman_option_at(command->kind, i)->name))
            print_option(stream, bregman_option_at(command->kind, i));
    if (command->kind)
        fputs("\nFiles and output:\n", stream);
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++) {
        bregman_option option = FLAGS[flag];
        if (flag == FLAG_OUTPUT && command->output_help)
            option.help = command->output_help;
        if (command->flags & ONLY(flag))
            print_option(stream, &option);
    }
    fprintf(stream, "\nExample:\n  %s\n", command->example);
}
