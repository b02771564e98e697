#include "connections.h"

#include "quotas.h"
#include "stopwatch.h"

#include <math.h>
#include <stdlib.h>
#include <sys/socket.h>

void start_connections(struct connections *connections, size_t most) {
    *connections = (struct connections){.most = most};
    TAILQ_INIT(&connections->all);
}

struct connection *add_connection(struct connections *connections, int socket) {
    struct connection *connection = malloc(sizeof *connection);
    if (!connection) {
        shutdown(socket, SHUT_RDWR);
        return NULL;
    }
    *connection = (struct connection){.socket = socket};
    await_client(connection, 0);
    TAILQ_INSERT_TAIL(&connections->all, connection, link);
    connections->count++;
    connections->strangers++;
    return connection;
}

static void strike_off(struct connections *connections, struct connection *connection) {
    TAILQ_REMOVE(&connections->all, connection, link);
    connections->count--;
    connections->strangers -= !connection->is_known;
}

void remove_connection(struct connections *connections, struct connection *connection) {
    if (connection && !connection->is_cut)
        strike_off(connections, connection);
    free(connection);
}

void know_connection(struct connections *connections, struct connection *connection) {
    connections->strangers -= !connection->is_known && !connection->is_cut;
    connection->is_known = true;
}

void await_client(struct connection *connection, size_t bytes) {
    connection->deadline = monotonic_seconds() + IDLE_SECONDS + (double)bytes / SLOWEST_RATE;
}

void note_progress(struct connection *connection, size_t bytes) {
    connection->deadline = fmin(connection->deadline + (double)bytes / SLOWEST_RATE,
                                monotonic_seconds() + IDLE_SECONDS);
}

void stop_waiting(struct connection *connection) {
    connection->deadline = INFINITY;
}

/* libmicrohttpd then finds the socket at its end, and closes it. */
static void cut(struct connections *connections, struct connection *connection) {
    shutdown(connection->socket, SHUT_RDWR);
    strike_off(connections, connection);
    connection->is_cut = true;
}

/* Strangers go first, but keep a quarter of the places, as every newcomer is one until it is heard.
 * They go by age, which a request that needs no token cannot renew. */
static struct connection *least_deserving(const struct connections *connections) {
    const bool wants_stranger = connections->strangers > connections->most / 4;
    struct connection *worst = NULL, *each = NULL;
    TAILQ_FOREACH(each, &connections->all, link) {
        if (wants_stranger && !each->is_known)
            return each;
        if (each->is_known && each->deadline < (worst ? worst->deadline : INFINITY))
            worst = each;
    }
    return worst;
}

void cut_connections(struct connections *connections, double heard_at) {
    if (heard_at >= connections->next_sweep) {
        connections->next_sweep = heard_at + SWEEP_SECONDS;
        for (struct connection *each = TAILQ_FIRST(&connections->all), *next; each; each = next) {
            next = TAILQ_NEXT(each, link);
            if (each->deadline < heard_at)
                cut(connections, each);
        }
    }
    for (struct connection *worst;
         connections->count > connections->most && (worst = least_deserving(connections));)
        cut(connections, worst);
}
