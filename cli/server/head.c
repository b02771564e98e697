#include "head.h"

#include <stdlib.h>
#include <strings.h>

struct reading {
    struct head *head;
    span length, coding, connection;
    const char *doubled, *spaced; /* a header's name, if one is at fault */
};

static bool begins_with(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool is_from_proxy(const char *name) {
    static const char *const starts[] = {
        "Forwarded", "Via",         "X-Forwarded",    "X-Original-",
        "X-Real-IP", "X-Client-IP", "True-Client-IP", "CF-Connecting-IP",
        "X-Envoy-"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
        if (begins_with(name, starts[i]))
            return true;
    return false;
}

/* libmicrohttpd leaves the blanks after a value. */
static enum MHD_Result read_header(void *closure, enum MHD_ValueKind kind, const char *name,
                                   const char *text) {
    (void)kind;
    struct reading *reading = closure;
    struct head *head = reading->head;
    span value = span_of(text ? text : "");
    while (value.length > 0 && strchr(" \t", value.text[value.length - 1]))
        value.length--;
    const struct {
        const char *name;
        span *value;
    } singles[] = {{"Host", &head->host},
                   {"Content-Type", &head->content_type},
                   {"Content-Length", &reading->length},
                   {"Transfer-Encoding", &reading->coding},
                   {"Origin", &head->origin},
                   {"Sec-Fetch-Site", &head->fetch_site},
                   {"Authorization", &head->authorization}};
    for (size_t i = 0; i < sizeof singles / sizeof *singles; i++) {
        span *known = singles[i].value;
        if (strcasecmp(name, singles[i].name) != 0)
            continue;
        if (known->text && (known == &head->host || known->length != value.length ||
                            memcmp(known->text, value.text, value.length) != 0))
            reading->doubled = singles[i].name;
        *known = value;
        return MHD_YES;
    }
    if (strcasecmp(name, "Connection") == 0)
        reading->connection = value;
    if (strpbrk(name, " \t"))
        reading->spaced = name;
    head->expects |= strcasecmp(name, "Expect") == 0;
    head->shows_proxy |= is_from_proxy(name);
    return MHD_YES;
}

/* A target in absolute form names the host, whatever the header says. */
static void read_target(struct head *head, const char *target) {
    head->path = target;
    if (!begins_with(target, "http://") && !begins_with(target, "https://"))
        return;
    const char *authority = strchr(target, '/') + 2;
    head->host = (span){authority, strcspn(authority, "/")};
    head->path = authority[head->host.length] ? authority + head->host.length : "/";
}

bool read_head(struct head *head, struct MHD_Connection *connection, const char *target,
               const char *version, struct call *call) {
    struct reading reading = {.head = head};
    *head = (struct head){0};
    MHD_get_connection_values(connection, MHD_HEADER_KIND, read_header, &reading);
    const bool is_old = strcmp(version, MHD_HTTP_VERSION_1_0) == 0, has_host = head->host.text;
    head->length = reading.length.text ? strtoull(reading.length.text, NULL, 10) : 0;
    /* A bare proxy_pass of nginx adds no header. But it asks HTTP/1.0 to close, which is needless.
     */
    head->shows_proxy |= is_old && reading.connection.text &&
                         span_is_any_of(reading.connection, (const char *const[]){"close", NULL});
    read_target(head, target);
    if (reading.doubled)
        return refuse(call, 400, "the header %s is given twice", reading.doubled);
    if (reading.spaced)
        return refuse(call, 400, "the header's name '%.100s' holds a blank", reading.spaced);
    /* With any other coding, libmicrohttpd would wait for the stream's end. */
    if (reading.coding.text &&
        (reading.length.text || strcasecmp(reading.coding.text, "chunked") != 0))
        return refuse(call, 400, "send either Content-Length or Transfer-Encoding: chunked");
    return has_host || is_old || refuse(call, 400, "HTTP/1.1 needs the header Host");
}
