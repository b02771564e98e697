#include "dialect.h"

#include "io/stream/text_stream.h"

#include <ctype.h>

typedef struct {
    const char *name;
    int value;
} choice;

static const choice separators[] = {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'},
                                    {"\\t", '\t'},  {"space", ' '},     {0}};
static const choice decimals[] = {{".", '.'}, {"point", '.'}, {",", ','}, {"comma", ','}, {0}};
static const choice headers[] = {{"yes", HEADER_YES}, {"no", HEADER_NO}, {0}};

/* 0 if nothing was typed, or something that is not among the choices. */
static int choose(const char *typed, const choice *choices) {
    while (choices->name && !(typed && strcmp(typed, choices->name) == 0))
        choices++;
    return choices->value;
}

static bool refuse(const char *option, const char *typed, const char *wanted, problem *failure) {
    return complain(failure, EXIT_BAD_USAGE, "--%s: \"%s\" is not %s", option,
                    excerpt_of(span_of(typed)).text, wanted);
}

bool can_separate(char letter) {
    return letter == '\t' || letter == ' ' ||
           (ispunct((unsigned char)letter) && !strchr("\".+-", letter));
}

bool dialect_from_options(const table_options *options, struct dialect *dialect, problem *failure) {
    const char *separator = options->separator;
    *dialect = (struct dialect){.date_format = options->date_format,
                                .line_by_line = options->line_by_line};
    dialect->separator = (char)choose(separator, separators);
    if (separator && can_separate(separator[0]) && separator[1] == '\0')
        dialect->separator = separator[0];
    dialect->decimal = (char)choose(options->decimal, decimals);
    dialect->header = (header_choice)choose(options->header, headers);

    if (separator && !dialect->separator)
        return refuse("separator", separator, "comma, semicolon, tab, space or a mark such as |",
                      failure);
    if (options->decimal && !dialect->decimal)
        return refuse("decimal", options->decimal, "point or comma", failure);
    if (options->header && !dialect->header)
        return refuse("header", options->header, "yes or no", failure);
    if (options->date_format && !date_format_is_usable(options->date_format))
        return refuse(
            "date-format", options->date_format,
            "a strptime format with year and month, such as %d/%m/%Y, and neither %s nor %Z",
            failure);
    return !options->encoding || text_check_encoding(options->encoding, failure);
}
