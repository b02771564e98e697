#include "exchange.h"

#include <stdlib.h>
#include <string.h>

/* Refusing before a body is read costs the connection, and some clients then miss the reply. So
 * one of up to this size is read, and dropped. */
enum { MOST_BYTES_DROPPED = 4 * 1024 * 1024 };
/* What a byte of a sound request can take once it is parsed. */
enum { PARSED_BYTES = 25 };

struct exchange {
    struct call call; /* first, so that a call leads back here */
    struct MHD_Connection *connection;
    char allowed[32];
    size_t length; /* of the body, if a header has said */
    size_t room, dropped;
    size_t charged; /* its part of the front's bytes_in_hand */
    bool is_dispatched;
    LIST_ENTRY(exchange) link;
};

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool fits(struct call *call, size_t size) {
    const char *takes = call->route->takes;
    const size_t most =
        takes && strcmp(takes, MODEL_TYPE) == 0 ? MOST_MODEL_BYTES : MOST_JSON_BYTES;
    return size <= most || refuse(call, 413, "the body may have at most %zu bytes", most);
}

/* Returns whether to read the body. */
static bool begin(const struct front *front, struct exchange *exchange, const char *method,
                  const char *path) {
    struct MHD_Connection *connection = exchange->connection;
    struct call *call = &exchange->call;
    const char *forwarded = header(connection, "X-Forwarded-For");
    const struct headers headers = {header(connection, "Host"), header(connection, "Authorization"),
                                    header(connection, "Content-Type"),
                                    forwarded ? forwarded : header(connection, "Forwarded")};
    const char *length = header(connection, "Content-Length");
    const size_t size = exchange->length = length ? strtoull(length, NULL, 10) : 0;
    const bool is_found =
        find_route(call, method, path, exchange->allowed, sizeof exchange->allowed);
    if (admit(front->access, &headers, call) && is_found && fits(call, size))
        return true;
    return size <= MOST_BYTES_DROPPED && !header(connection, "Expect");
}

static bool charge(struct front *front, struct exchange *exchange, size_t bytes) {
    if (front->bytes_in_hand + bytes > MOST_BYTES_IN_HAND)
        return refuse(&exchange->call, 503, "too many large bodies are arriving: try again");
    front->bytes_in_hand += bytes;
    exchange->charged += bytes;
    return true;
}

static bool make_room(struct front *front, struct exchange *exchange, size_t size) {
    if (size <= exchange->room)
        return true;
    const size_t room = size <= exchange->length ? exchange->length : size + size / 2;
    if (!charge(front, exchange, room - exchange->room))
        return false;
    char *body = realloc(exchange->call.body, room);
    if (!body)
        return refuse(&exchange->call, 503, "out of memory");
    exchange->call.body = body;
    exchange->room = room;
    return true;
}

/* Returns whether to go on. No reply can be sent in the middle of a body. */
static bool receive(struct front *front, struct exchange *exchange, const char *bytes,
                    size_t size) {
    struct call *call = &exchange->call;
    if (!call->reply.status && fits(call, call->size + size) &&
        make_room(front, exchange, call->size + size)) {
        memcpy(call->body + call->size, bytes, size);
        call->size += size;
        return true;
    }
    exchange->dropped += size;
    return exchange->dropped <= MOST_BYTES_DROPPED;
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
    return (!route->check || charge(front, exchange, PARSED_BYTES * call->size)) &&
           check_call(call);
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

static enum MHD_Result send_reply(const struct front *front, const struct exchange *exchange) {
    const struct reply *reply = &exchange->call.reply;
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
enum MHD_Result on_request(void *closure, struct MHD_Connection *connection, const char *path,
                           const char *method, const char *version, const char *bytes, size_t *size,
                           void **slot) {
    (void)version;
    struct front *front = closure;
    struct exchange *exchange = *slot;
    if (!exchange) {
        *slot = exchange = calloc(1, sizeof *exchange);
        if (!exchange)
            return MHD_NO;
        LIST_INSERT_HEAD(&front->exchanges, exchange, link);
        exchange->connection = connection;
        return begin(front, exchange, method, path) ? MHD_YES : send_reply(front, exchange);
    }
    if (*size > 0) {
        const bool goes_on = receive(front, exchange, bytes, *size);
        *size = 0;
        return goes_on ? MHD_YES : MHD_NO;
    }
    if (exchange->is_dispatched || !prepare(front, exchange))
        return send_reply(front, exchange);
    exchange->is_dispatched = true;
    front->suspended++;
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
    front->bytes_in_hand -= exchange->charged;
    free_call(&exchange->call);
    free(exchange);
    *slot = NULL;
}

/* libmicrohttpd misses the end of a stream that comes together with its last bytes, and would keep
 * the request until the connection had been silent for too long. */
static bool is_cut_short(const struct exchange *exchange) {
    const int socket =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
            ->connect_fd;
    return !exchange->is_dispatched && recv(socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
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
