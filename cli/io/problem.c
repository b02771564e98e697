#include "problem.h"

#include "span.h"

#include <stdarg.h>
#include <stdio.h>

bool complain(problem *failure, int exit_status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    failure->exit_status = exit_status;
    return false;
}

bool out_of_memory(problem *failure) {
    return complain(failure, EXIT_BAD_INPUT, "out of memory");
}

bool locate(problem *failure, place where) {
    char line[32] = "", column[32] = "", name[sizeof(excerpt) + 4] = "";
    if (where.line)
        snprintf(line, sizeof line, ", line %zu", where.line);
    if (where.column)
        snprintf(column, sizeof column, ", column %zu", where.column);
    if (where.column_name && *where.column_name)
        snprintf(name, sizeof name, " (%s)", excerpt_of(span_of(where.column_name)).text);

    char cause[sizeof failure->message];
    memcpy(cause, failure->message, sizeof cause);
    return complain(failure, failure->exit_status, "%s%s%s%s: %s", where.file, line, column, name,
                    cause);
}

bool complain_at(problem *failure, place where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    failure->exit_status = EXIT_BAD_INPUT;
    return locate(failure, where);
}
