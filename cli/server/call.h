/* One request to the service, and its reply. Nothing here knows of sockets. */
#ifndef BREGMAN_CLI_SERVER_CALL_H
#define BREGMAN_CLI_SERVER_CALL_H

#include "json.h"
#include "offer.h"

struct service;

enum { LONGEST_EXPERIMENT_NAME = 64 };

struct reply {
    unsigned status; /* 0 until there is one */
    const char *type;
    char *bytes; /* from malloc; NULL if memory ran out */
    size_t size;
};

struct call {
    const struct route *route;
    char experiment[LONGEST_EXPERIMENT_NAME + 1];
    char *body;
    size_t size;
    json_t *json;       /* the body, if the route takes JSON */
    struct offer offer; /* if it asks for a decision */
    struct reply reply;
    size_t bulk;  /* its part of the vitals' */
    bool is_held; /* its reply must wait: give it to the next batch again */
    struct call *next;
};

/* Exactly one of `change`, `show` and `file` is set, or none for the health check. */
struct route {
    const char *method, *path; /* a * stands for an experiment's name */
    const char *takes;         /* the body's content type, or NULL for no body */
    bool is_public;            /* it needs no token, as it tells nothing */
    bool is_bulky;             /* its body or its reply is a model */
    bool counts_refusals;
    bool (*check)(struct call *call);                           /* on the HTTP thread */
    void (*change)(struct service *service, struct call *call); /* within a transaction */
    void (*show)(struct service *service, struct call *call);   /* after it */
    const char *file, *file_type;
};

#define JSON_TYPE "application/json"
#define MODEL_TYPE "application/octet-stream"

/* Finds call->route and call->experiment, or refuses. `allowed` receives the path's methods. */
bool find_route(struct call *call, const char *method, const char *path, char *allowed,
                size_t size);

/* Runs the route's check. Returns whether the service must see the call, if only to count it. */
bool check_call(struct call *call);

/* Each replaces any earlier reply, and takes over its last pointer. */
void reply_with(struct call *call, unsigned status, const char *type, char *bytes, size_t size);
void reply_text(struct call *call, unsigned status, const char *type, char *text);
void reply_json(struct call *call, unsigned status, json_t *json);
/* Replies {"error": …} and returns false, so that a caller can return the call. */
bool refuse(struct call *call, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Frees all but the reply. */
void forget_request(struct call *call);
void free_call(struct call *call);

#endif
