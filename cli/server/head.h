/* A request's line and headers, as RFC 9110 and 9112 read them. */
#ifndef BREGMAN_CLI_SERVER_HEAD_H
#define BREGMAN_CLI_SERVER_HEAD_H

#include "call.h"
#include "io/span.h"

#include <microhttpd.h>

/* Its text is the connection's. A header that the request lacks has NULL for its text. */
struct head {
    const char *path;
    span host, authorization, content_type;
    span origin, fetch_site; /* what a browser says of the page that asks */
    size_t length;           /* of the body, if a header has said */
    bool expects;            /* the client waits to be asked for the body */
    bool shows_proxy;
};

/* Refuses the call if the head is malformed. */
bool read_head(struct head *head, struct MHD_Connection *connection, const char *target,
               const char *version, struct call *call);

#endif
