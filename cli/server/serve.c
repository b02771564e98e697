/* bregman bandit serve. This thread speaks HTTP; the worker decides and writes. */
#include "exchange.h"

#include "bell.h"
#include "messages.h"
#include "outputs.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/select.h>

enum { QUIET_MILLISECONDS = 100 }; /* a stopping server that hears nothing for so long is done */
/* Spare connections are those that have come before others could be cut for them. */
enum { OWN_FILES = 24, SPARE_CONNECTIONS = 24 };

static enum MHD_Result on_arrival(void *closure, const struct sockaddr *address, socklen_t size) {
    (void)address, (void)size;
    const struct front *front = closure;
    return front->is_stopping ? MHD_NO : MHD_YES;
}

/* %00 would cut a path short and %2F would part it, and no name may hold either. */
static size_t unescape(void *closure, struct MHD_Connection *connection, char *path) {
    (void)closure, (void)connection;
    const bool is_plain = !strstr(path, "%00") && !strstr(path, "%2F") && !strstr(path, "%2f");
    return is_plain ? MHD_http_unescape(path) : strlen(path);
}

static struct MHD_Daemon *start_daemon(struct front *front, int listener) {
    return MHD_start_daemon(
        MHD_USE_AUTO | MHD_ALLOW_SUSPEND_RESUME, 0, on_arrival, front, on_request, front,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)front->connections.most + SPARE_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED, on_completion, front,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, front, MHD_OPTION_UNESCAPE_CALLBACK, unescape,
        NULL, MHD_OPTION_END);
}

static int longest_wait(const struct front *front) {
    if (!front->is_stopping)
        return 1000 * SWEEP_SECONDS;
    return front->connections.count > 0 || count_in_hand(front) > 0 ? QUIET_MILLISECONDS : 0;
}

static int milliseconds_to_wait(struct MHD_Daemon *daemon, int most) {
    MHD_UNSIGNED_LONG_LONG wanted = 0;
    return MHD_get_timeout(daemon, &wanted) == MHD_YES && wanted < (unsigned)most ? (int)wanted
                                                                                  : most;
}

/* Returns as select does. Where there is epoll, one descriptor stands for all the sockets. */
static int await_sockets(struct MHD_Daemon *daemon, int bell, int milliseconds, bool *has_rung) {
    fd_set readable, writable, failed;
    FD_ZERO(&readable);
    FD_ZERO(&writable);
    FD_ZERO(&failed);
    FD_SET(bell, &readable);
    int last = bell;
    MHD_get_fdset(daemon, &readable, &writable, &failed, &last);
    struct timeval wait = {milliseconds / 1000, (suseconds_t)(milliseconds % 1000) * 1000};
    const int ready = select(last + 1, &readable, &writable, &failed, &wait);
    *has_rung = ready > 0 && FD_ISSET(bell, &readable);
    return ready;
}

static atomic_bool is_told_to_stop;

/* Ends with no connection suspended, as stopping the daemon demands. */
static void serve_until_stopped(struct MHD_Daemon *daemon, struct front *front, int bell) {
    double deadline = INFINITY;
    for (bool is_done = false, has_rung = false; !is_done;) {
        const int most = longest_wait(front), wait = milliseconds_to_wait(daemon, most);
        const bool was_quiet =
            await_sockets(daemon, bell, wait, &has_rung) == 0 && wait == most && front->is_stopping;
        if (has_rung)
            resume_calls(front, take_answered(front->worker));
        const double heard_at = monotonic_seconds();
        MHD_run(daemon);
        cut_connections(&front->connections, heard_at);
        if (is_told_to_stop && !front->is_stopping) {
            front->is_stopping = true;
            front->vitals->is_stopping = true;
            deadline = monotonic_seconds() + PARTING_SECONDS;
        }
        front->is_overdue = front->is_stopping && monotonic_seconds() > deadline;
        is_done = (was_quiet && count_in_hand(front) == 0) ||
                  (front->is_overdue && front->suspended == 0);
    }
    const size_t left = count_in_hand(front);
    if (left > 0)
        print_line(stderr, "bregman: gave up on %zu request%s after %d s", left, plural(left),
                   PARTING_SECONDS);
}

static void tell_to_stop(int number) {
    (void)number;
    is_told_to_stop = true;
    ring_bell();
}

static void catch_signals(void) {
    struct sigaction stop = {.sa_handler = tell_to_stop, .sa_flags = SA_RESTART};
    sigemptyset(&stop.sa_mask);
    sigaddset(&stop.sa_mask, SIGTERM);
    sigaddset(&stop.sa_mask, SIGINT);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    pthread_sigmask(SIG_UNBLOCK, &stop.sa_mask, NULL); /* the parent may have blocked them */
}

/* Returns how many there are descriptors for. Without epoll, each must fit in select's set. */
static size_t allow_for_connections(void) {
    enum { OTHERS = OWN_FILES + SPARE_CONNECTIONS };
    const bool has_epoll = MHD_is_feature_supported(MHD_FEATURE_EPOLL) == MHD_YES;
    const rlim_t wanted = has_epoll ? MOST_CONNECTIONS + OTHERS : FD_SETSIZE;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= wanted)
        return wanted - OTHERS;
    files.rlim_cur = files.rlim_max < wanted ? files.rlim_max : wanted;
    setrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur > OTHERS ? files.rlim_cur - OTHERS : 1;
}

static bool listen_and_serve(const struct access *access, struct service *service, bool quiet,
                             problem *failure) {
    char url[URL_SIZE];
    const int listener = open_socket(access, url, failure);
    if (listener < 0)
        return false;
    struct worker worker;
    struct front front = {.access = access, .vitals = &service->vitals, .worker = &worker};
    start_connections(&front.connections, allow_for_connections());
    struct MHD_Daemon *daemon = start_daemon(&front, listener);
    const int bell = daemon ? open_bell() : -1; /* last, so if it fits in select's set, all do */
    if (bell < 0) {
        complain(failure, EXIT_BAD_INPUT, "cannot start the server: %s", strerror(errno));
        if (daemon)
            MHD_stop_daemon(daemon);
        return false;
    }
    catch_signals();
    const size_t count = service->count;
    const bool started = start_worker(&worker, service, failure);
    if (started && !quiet) {
        print_line(stdout, "Listening on %s with %zu experiment%s in %s%s.", url, count,
                   plural(count), service->store.path,
                   access->token[0] ? "; requests need the token" : "");
        fflush(stdout);
    }
    if (started) {
        serve_until_stopped(daemon, &front, bell);
        stop_worker(&worker);
    }
    MHD_stop_daemon(daemon);
    return started;
}

static bool serve(const struct arguments *arguments, problem *failure) {
    const char *const *flags = arguments->flags;
    const char *listen = flags[FLAG_LISTEN] ? flags[FLAG_LISTEN] : FLAGS[FLAG_LISTEN].preset;
    struct access access;
    if (!read_access(&access, listen, flags[FLAG_TOKEN_FILE], failure))
        return false;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a file that grows too large is then an ordinary write error */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* counting takes a lock for each allocation */
    const uint64_t seed = flags[FLAG_SEED] ? strtoull(flags[FLAG_SEED], NULL, 10) : 0;
    struct service service = {0};
    const bool served = open_service(&service, flags[FLAG_DB], seed, failure) &&
                        listen_and_serve(&access, &service, flags[FLAG_QUIET] != NULL, failure);
    close_service(&service);
    return served;
}

const struct command bandit_serve_command = {
    .name = "bandit serve",
    .operands = "--db FILE",
    .purpose = "make decisions over HTTP, and keep each one on disk",
    .about = "Serves bandits over HTTP. It answers a decision or a reward only once that is on "
             "disk, and makes the file if there is none. / is a dashboard, and /openapi.json "
             "describes the rest. An address beyond loopback needs a token, from --token-file or "
             "the variable BREGMAN_TOKEN. SIGTERM or Ctrl-C finishes the requests in hand.",
    .example = "bregman bandit serve --db decisions.db",
    .flags = ONLY(FLAG_DB) | ONLY(FLAG_LISTEN) | ONLY(FLAG_TOKEN_FILE) | ONLY(FLAG_SEED) |
             ONLY(FLAG_QUIET) | ONLY(FLAG_HELP),
    .needed = ONLY(FLAG_DB),
    .act = serve,
};
