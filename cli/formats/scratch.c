#include "scratch.h"

#include "io/stream/spool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool refuse(problem *failure) {
    return complain(
        failure, EXIT_BAD_INPUT,
        "cannot use a temporary file: %s; set TMPDIR to a folder with room for the table",
        strerror(errno));
}

FILE *scratch_open(problem *failure) {
    struct spool spool = {0};
    return spool_open(&spool, failure) ? spool.stream : NULL;
}

bool scratch_rewind(FILE *file, problem *failure) {
    return (fseek(file, 0, SEEK_SET) == 0 && !ferror(file)) || refuse(failure);
}

/* The stream is open only for writing, but its descriptor for both. */
bool scratch_read(void *file, char *buffer, size_t capacity, size_t *count, problem *failure) {
    const ssize_t result = read(fileno(file), buffer, capacity);
    *count = result > 0 ? (size_t)result : 0;
    return result >= 0 || refuse(failure);
}

void scratch_close(void *file) {
    if (file)
        fclose(file);
}
