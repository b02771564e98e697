/* Doubles to and from the plain text that programs write: exact, fast, and the same in any locale.
 */
#ifndef BREGMAN_CLI_IO_PLAIN_NUMBER_H
#define BREGMAN_CLI_IO_PLAIN_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { PLAIN_NUMBER_SIZE = 32, LONGEST_NUMBER = 512 };

/* Whether the whole text is a number such as -1.5e3, and finite as a double. */
bool plain_number_read(const char *text, size_t length, double *value);

/* Writes the fewest digits that read back exactly, and a NUL. Returns the length. */
size_t plain_number_write(double value, char text[PLAIN_NUMBER_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
