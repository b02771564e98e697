/* Preloaded into a server: its clocks are ahead by a second for each byte in the file that
 * LEAPING_CLOCK names, and its date alone by one for each in that of LEAPING_DATE. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static time_t leap_in(const char *variable) {
    const char *sign = getenv(variable);
    struct stat file;
    return sign && stat(sign, &file) == 0 ? file.st_size : 0;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp) {
    const int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (result == 0)
        tp->tv_sec +=
            leap_in("LEAPING_CLOCK") + (clock_id == CLOCK_REALTIME ? leap_in("LEAPING_DATE") : 0);
    return result;
}
