/* One HTTP request's way from its headers to its reply: libmicrohttpd's callbacks. */
#ifndef BREGMAN_CLI_SERVER_EXCHANGE_H
#define BREGMAN_CLI_SERVER_EXCHANGE_H

#include "access.h"
#include "connections.h"
#include "worker.h"

#include <microhttpd.h>
#include <sys/queue.h>

/* What the HTTP thread knows. */
struct front {
    const struct access *access;
    struct vitals *vitals;
    struct worker *worker;
    LIST_HEAD(, exchange) exchanges;
    struct connections connections;
    size_t suspended, parsed_bytes;
    bool is_stopping;
    bool is_overdue; /* it has been stopping for too long to begin any more work */
};

/* `closure` is the front. */
void on_connection(void *closure, struct MHD_Connection *connection, void **slot,
                   enum MHD_ConnectionNotificationCode code);
enum MHD_Result on_request(void *closure, struct MHD_Connection *connection, const char *target,
                           const char *method, const char *version, const char *bytes, size_t *size,
                           void **slot);
void on_completion(void *closure, struct MHD_Connection *connection, void **slot,
                   enum MHD_RequestTerminationCode how);

/* The requests that have begun, less those whose clients have left. */
size_t count_in_hand(const struct front *front);

/* Wakes the connections of the calls that the worker has answered. */
void resume_calls(struct front *front, struct call *calls);

#endif
