#include "problem.h"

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
