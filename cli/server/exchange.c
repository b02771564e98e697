#include "exchange.h"

#include <stdlib.h>
#include <string.h>

/* Refusing before a body is read costs the connection, and some clients then miss the reply. So
 * one of up to this size is read, and dropped; so is the rest of one that was begun. */
enum { MOST_BYTES_DROPPED = 4 * 1024 * 1024 };
/* What a byte of a sound request can take once it is parsed. */
enum { PARSED_BYTES = 25 };

struct exchange {
    struct call call; /* first, so that a call leads back here */
    struct MHD_Connection *connection;
    struct connection *client;
    char allowed[32];
    size_t length; /* of the body, if a header has said */
    size_t room, received, most_received;
    size_t parsed_bytes; /* its part of the front's */
    bool is_dispatched;
    LIST_ENTRY(exchange) link;
};

void on_connection(void *closure, struct MHD_Connection *connection, void **slot,
                   enum MHD_ConnectionNotificationCode code) {
    struct front *front = closure;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *slot = add_connection(
            &front->connections,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
        front->vitals->connections++;
    } else {
        remove_connection(&front->connections, *slot);
        front->vitals->connections--;
    }
}

static size_t most_bytes(const struct route *route) {
    return route->takes && route->is_bulky ? MOST_MODEL_BYTES : MOST_JSON_BYTES;
}

static bool fits(struct call *call, size_t size) {
    const size_t most = most_bytes(call->route);
    return size <= most || refuse(call, 413, "the body may have at most %zu bytes", most);
}

/* Returns whether to read the body. */
static bool begin(struct front *front, struct exchange *exchange, const char *method,
                  const char *target, const char *version) {
    struct call *call = &exchange->call;
    struct head head;
    if (!read_head(&head, exchange->connection, target, version, call))
        return false;
    await_client(exchange->client, 0);
    exchange->length = head.length;
    exchange->most_received = MOST_BYTES_DROPPED;
    const bool is_found =
        find_route(call, method, head.path, exchange->allowed, sizeof exchange->allowed);
    if (!admit(front->access, &head, call) || !is_found || !fits(call, head.length))
        return head.length <= MOST_BYTES_DROPPED && !head.expects;
    if (!call->route->is_public)
        know_connection(&front->connections, exchange->client);
    exchange->most_received += most_bytes(call->route);
    return true;
}

/* A body takes memory as it comes, and not as its header promises. */
static bool make_room(struct front *front, struct exchange *exchange, size_t size) {
    struct call *call = &exchange->call;
    if (call->route->is_bulky && !hold_bulk(front->vitals, call, size))
        return false;
    if (size <= exchange->room)
        return true;
    const size_t ample = size + size / 2;
    const size_t room =
        size <= exchange->length && exchange->length < ample ? exchange->length : ample;
    char *body = realloc(call->body, room);
    if (!body)
        return refuse(call, 503, "out of memory");
    call->body = body;
    exchange->room = room;
    return true;
}

static void release_request(struct front *front, struct exchange *exchange) {
    forget_request(&exchange->call);
    front->parsed_bytes -= exchange->parsed_bytes;
    exchange->parsed_bytes = 0;
    if (exchange->call.reply.size <= MOST_JSON_BYTES)
        release_bulk(front->vitals, &exchange->call);
}

/* Returns whether to go on. No reply can be sent in the middle of a body. */
static bool receive(struct front *front, struct exchange *exchange, const char *bytes,
                    size_t size) {
    struct call *call = &exchange->call;
    note_progress(exchange->client, size);
    exchange->received += size;
    if (!call->reply.status && fits(call, exchange->received) &&
        make_room(front, exchange, exchange->received)) {
        memcpy(call->body + call->size, bytes, size);
        call->size += size;
        return true;
    }
    release_request(front, exchange);
    return exchange->received <= exchange->most_received;
}

/* A small body is always parsed, as there is at most one for each connection. */
static bool may_parse(struct front *front, struct exchange *exchange) {
    const size_t size = exchange->call.size;
    if (size <= SMALL_BYTES)
        return true;
    if (front->parsed_bytes + PARSED_BYTES * size > MOST_PARSED_BYTES)
        return refuse(&exchange->call, 503, "too many large bodies are waiting: try again");
    front->parsed_bytes += exchange->parsed_bytes = PARSED_BYTES * size;
    return true;
}

static void report_health(const struct front *front, struct call *call) {
    if (front->is_stopping)
        refuse(call, 503, "the server is stopping");
    else if (front->vitals->is_failing)
        refuse(call, 503, "the database cannot be written");
    else
        reply_text(call, 200, JSON_TYPE, strdup("{\"status\":\"ok\"}"));
}

/* Returns whether the call needs the worker. If not, it has its reply. */
static bool prepare(struct front *front, struct exchange *exchange) {
    struct call *call = &exchange->call;
    const struct route *route = call->route;
    const unsigned status = call->reply.status;
    /* The dashboard holds no data, and is what asks a browser's user for the token. */
    if (route && route->file && (status == 0 || status == 401)) {
        reply_text(call, status ? status : 200, route->file_type, strdup(route->file));
        return false;
    }
    if (!route || status)
        return false;
    if (!route->change && !route->show) {
        report_health(front, call);
        return false;
    }
    if (front->is_overdue)
        return refuse(call, 503, "the server is stopping");
    return (!route->check || may_parse(front, exchange)) && check_call(call);
}

static bool add_headers(struct MHD_Response *response, const struct front *front,
                        const struct exchange *exchange) {
    const struct reply *reply = &exchange->call.reply;
    const struct route *route = exchange->call.route;
    const struct {
        bool is_wanted;
        const char *name, *value;
    } headers[] = {
        {true, "Content-Type", reply->type},
        {true, "X-Content-Type-Options", "nosniff"},
        {!route || !route->change, "Cache-Control", "no-store"},
        {route && route->file, "Content-Security-Policy",
         "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
         "frame-ancestors 'none'"},
        {reply->status == 401, "WWW-Authenticate", "Bearer"},
        {reply->status == 405, "Allow", exchange->allowed},
        {reply->status == 503, "Retry-After", "1"},
        {front->is_stopping, "Connection", "close"},
    };
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        if (headers[i].is_wanted &&
            MHD_add_response_header(response, headers[i].name, headers[i].value) != MHD_YES)
            return false;
    return true;
}

static enum MHD_Result send_reply(struct front *front, struct exchange *exchange) {
    const struct reply *reply = &exchange->call.reply;
    const struct route *route = exchange->call.route;
    if (reply->status == 503 && route && route->change == reward)
        front->vitals->has_refused_reward = true;
    release_request(front, exchange);
    await_client(exchange->client, reply->size);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(reply->size, reply->bytes, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    front->vitals->replies[reply->status]++;
    const enum MHD_Result result =
        add_headers(response, front, exchange)
            ? MHD_queue_response(exchange->connection, reply->status, response)
            : MHD_NO;
    MHD_destroy_response(response);
    return result;
}

/* Called for the headers, for each piece of the body, at its end, and once more if resumed. */
enum MHD_Result on_request(void *closure, struct MHD_Connection *connection, const char *target,
                           const char *method, const char *version, const char *bytes, size_t *size,
                           void **slot) {
    struct front *front = closure;
    struct exchange *exchange = *slot;
    if (!exchange) {
        struct connection *client =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        *slot = exchange = client && !client->is_cut ? calloc(1, sizeof *exchange) : NULL;
        if (!exchange)
            return MHD_NO;
        LIST_INSERT_HEAD(&front->exchanges, exchange, link);
        exchange->connection = connection;
        exchange->client = client;
        return begin(front, exchange, method, target, version) ? MHD_YES
                                                               : send_reply(front, exchange);
    }
    if (exchange->client->is_cut) /* no reply could be sent */
        return MHD_NO;
    if (*size > 0) {
        const bool goes_on = receive(front, exchange, bytes, *size);
        *size = 0;
        return goes_on ? MHD_YES : MHD_NO;
    }
    if (exchange->is_dispatched || !prepare(front, exchange))
        return send_reply(front, exchange);
    exchange->is_dispatched = true;
    front->suspended++;
    stop_waiting(exchange->client);
    MHD_suspend_connection(connection);
    give_call(front->worker, &exchange->call);
    return MHD_YES;
}

void on_completion(void *closure, struct MHD_Connection *connection, void **slot,
                   enum MHD_RequestTerminationCode how) {
    (void)connection, (void)how;
    struct front *front = closure;
    struct exchange *exchange = *slot;
    if (!exchange)
        return;
    LIST_REMOVE(exchange, link);
    await_client(exchange->client, 0);
    release_request(front, exchange);
    release_bulk(front->vitals, &exchange->call);
    free_call(&exchange->call);
    free(exchange);
    *slot = NULL;
}

/* libmicrohttpd misses the end of a stream that comes together with its last bytes, and would keep
 * the request until the connection had been silent for too long. */
static bool is_cut_short(const struct exchange *exchange) {
    return !exchange->is_dispatched &&
           recv(exchange->client->socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

size_t count_in_hand(const struct front *front) {
    size_t count = 0;
    for (const struct exchange *each = LIST_FIRST(&front->exchanges); each;
         each = LIST_NEXT(each, link))
        count += !is_cut_short(each);
    return count;
}

void resume_calls(struct front *front, struct call *calls) {
    for (struct call *call = calls; call; call = call->next) {
        MHD_resume_connection(((struct exchange *)call)->connection);
        front->suspended--;
    }
}
