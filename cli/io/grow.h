/* Arrays from malloc that grow as they are filled. */
#ifndef BREGMAN_CLI_IO_GROW_H
#define BREGMAN_CLI_IO_GROW_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* `array` points to a pointer of any type. Both leave it alone if memory has run out. */
static inline bool resize(void *array, size_t count, size_t size) {
    void *items = NULL;
    memcpy(&items, array, sizeof items);
    return (items = realloc(items, count * size)) && memcpy(array, &items, sizeof items);
}

/* Makes sure of `count` places, and then of half as many again if it must grow. */
static inline bool grow(void *array, size_t *room, size_t count, size_t size) {
    if (count <= *room)
        return true;
    if (!resize(array, count + count / 2, size))
        return false;
    *room = count + count / 2;
    return true;
}

#endif
