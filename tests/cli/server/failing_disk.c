/* Preloaded into a server: while the file that FAILING_DISK names exists, every sync fails. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int sync_unless_failing(int file) {
    const char *sign = getenv("FAILING_DISK");
    if (!sign || access(sign, F_OK) != 0)
        return (int)syscall(SYS_fsync, file);
    errno = EIO;
    return -1;
}

int fsync(int fd) {
    return sync_unless_failing(fd);
}

int fdatasync(int fildes) {
    return sync_unless_failing(fildes);
}
