/* The open connections, and how long each may keep the server waiting. No newcomer is turned away:
 * when there are too many, one that is not being served is cut. */
#ifndef BREGMAN_CLI_SERVER_CONNECTIONS_H
#define BREGMAN_CLI_SERVER_CONNECTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

enum { SWEEP_SECONDS = 1 }; /* between two looks at the deadlines */

struct connection {
    int socket;
    double deadline; /* by the monotonic clock; infinity while the server is to act */
    bool is_known;   /* it has been admitted to a route that is not public */
    bool is_cut;
    TAILQ_ENTRY(connection) link;
};

struct connections {
    TAILQ_HEAD(, connection) all; /* those not cut, the oldest first */
    size_t count, strangers, most;
    double next_sweep;
};

void start_connections(struct connections *connections, size_t most);
/* NULL, with the socket shut, if memory has run out. */
struct connection *add_connection(struct connections *connections, int socket);
void remove_connection(struct connections *connections, struct connection *connection);
void know_connection(struct connections *connections, struct connection *connection);

/* Starts the time for the client's next step: to send headers or a body, or to take so many bytes.
 */
void await_client(struct connection *connection, size_t bytes);
/* Bytes of a body earn time, but none can be saved up. */
void note_progress(struct connection *connection, size_t bytes);
void stop_waiting(struct connection *connection);

/* Cuts those that are overdue or too many. All that arrived before `heard_at` has been read. */
void cut_connections(struct connections *connections, double heard_at);

#endif
