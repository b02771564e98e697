#include "bell.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/select.h>
#include <unistd.h>

enum { HEARD, RUNG };
static int ends[2] = {-1, -1}; /* of a pipe that stays open, as a signal may come at any time */

int open_bell(void) {
    if (pipe(ends) != 0 || fcntl(ends[HEARD], F_SETFL, O_NONBLOCK) != 0 ||
        fcntl(ends[RUNG], F_SETFL, O_NONBLOCK) != 0)
        return -1;
    if (ends[HEARD] < FD_SETSIZE)
        return ends[HEARD];
    errno = EMFILE;
    return -1;
}

void ring_bell(void) {
    const int cause = errno;
    (void)!write(ends[RUNG], "", 1); /* a full pipe is ringing already */
    errno = cause;
}

void hush_bell(void) {
    char rings[256];
    (void)!read(ends[HEARD], rings, sizeof rings);
}
