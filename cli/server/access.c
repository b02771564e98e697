#include "access.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define TOKEN_VARIABLE "BREGMAN_TOKEN"

enum { HOST_SIZE = 64 };

/* ---- Addresses ---- */

/* Splits HOST:PORT or [HOST]:PORT. Returns the port, "" if there is none, or NULL. */
static const char *split_address(const char *text, char host[HOST_SIZE]) {
    const bool bracketed = text[0] == '[';
    const size_t length = strcspn(text + bracketed, bracketed ? "]" : ":");
    const char *rest = text + bracketed + length;
    if (length >= HOST_SIZE || (bracketed && *rest++ != ']') || (*rest && *rest++ != ':'))
        return NULL;
    snprintf(host, HOST_SIZE, "%.*s", (int)length, text + bracketed);
    if (strcasecmp(host, "localhost") == 0)
        snprintf(host, HOST_SIZE, "127.0.0.1");
    const size_t digits = strspn(rest, "0123456789");
    return !rest[digits] && strtoul(rest, NULL, 10) <= 65535 ? rest : NULL;
}

static bool is_loopback(const char *host) {
    struct in_addr four;
    struct in6_addr six;
    return (inet_pton(AF_INET, host, &four) == 1 && ntohl(four.s_addr) >> 24 == 127) ||
           (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

static bool read_address(struct access *access, problem *failure) {
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    char host[HOST_SIZE];
    const char *port = split_address(access->listen, host);
    if (!port || !port[0] || getaddrinfo(host, port, &hints, &found) != 0)
        return complain(failure, EXIT_BAD_USAGE,
                        "--listen takes an address and a port, such as 127.0.0.1:8080 or "
                        "[::1]:8080, not '%s'",
                        access->listen);
    access->address_size = found->ai_addrlen;
    memcpy(&access->address, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return access->token[0] || is_loopback(host) ||
           complain(failure, EXIT_BAD_USAGE,
                    "other machines could reach %s, so it needs a token: give --token-file, or "
                    "set " TOKEN_VARIABLE,
                    access->listen);
}

int open_socket(const struct access *access, char url[URL_SIZE], problem *failure) {
    const int family = access->address.ss_family;
    const int listener = socket(family, SOCK_STREAM, 0);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[HOST_SIZE], port[8];
    if (listener < 0 || fcntl(listener, F_SETFL, O_NONBLOCK) ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
        bind(listener, (const struct sockaddr *)&access->address, access->address_size) ||
        listen(listener, SOMAXCONN) || getsockname(listener, (struct sockaddr *)&bound, &size) ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV)) {
        complain(failure, EXIT_BAD_INPUT, "cannot listen on %s: %s; choose another with --listen",
                 access->listen, strerror(errno));
        if (listener >= 0)
            (void)close(listener);
        return -1;
    }
    snprintf(url, URL_SIZE, family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
    return listener;
}

/* ---- The token ---- */

static bool take_token(struct access *access, const char *text, size_t size, const char *source,
                       problem *failure) {
    const char *start = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    start += strspn(start, " \t\r\n");
    size_t length = 0;
    while (start[length] > ' ' && start[length] <= '~')
        length++;
    if (length == 0 || length > LONGEST_TOKEN ||
        start + length + strspn(start + length, " \t\r\n") != text + size)
        return complain(failure, EXIT_BAD_INPUT,
                        "%s must hold a token: one word of at most %d ASCII characters", source,
                        LONGEST_TOKEN);
    memcpy(access->token, start, length);
    return true;
}

static bool read_token_file(struct access *access, const char *path, problem *failure) {
    char text[2 * LONGEST_TOKEN] = "";
    FILE *file = fopen(path, "r");
    const size_t size = file ? fread(text, 1, sizeof text - 1, file) : 0;
    const bool is_read =
        (file && !ferror(file)) ||
        complain(failure, EXIT_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    return is_read && take_token(access, text, size, path, failure);
}

bool read_access(struct access *access, const char *listen, const char *token_file,
                 problem *failure) {
    const char *variable = getenv(TOKEN_VARIABLE);
    *access = (struct access){.listen = listen};
    if (token_file
            ? !read_token_file(access, token_file, failure)
            : variable && !take_token(access, variable, strlen(variable), TOKEN_VARIABLE, failure))
        return false;
    return read_address(access, failure);
}

/* The time that this takes does not tell how much of a guess was right. */
static bool bears_token(const char *token, span header) {
    if (header.length < strlen("Bearer ") ||
        strncasecmp(header.text, "Bearer ", strlen("Bearer ")) != 0)
        return false;
    span given = span_after(header, strlen("Bearer"));
    given = span_after(given, strspn(given.text, " "));
    const size_t length = strlen(token);
    size_t difference = length ^ given.length;
    for (size_t i = 0; i < given.length; i++)
        difference |= (unsigned char)(given.text[i] ^ token[i % length]);
    return difference == 0;
}

/* ---- Requests ---- */

static bool names_loopback(span authority) {
    char address[HOST_SIZE], host[HOST_SIZE];
    if (!authority.text || authority.length >= HOST_SIZE)
        return false;
    memcpy(address, authority.text, authority.length);
    address[authority.length] = '\0';
    return split_address(address, host) && is_loopback(host);
}

/* A page can have its own name resolve to 127.0.0.1, but its requests still bear that name. */
static bool is_local(const struct head *head, struct call *call) {
    if (!names_loopback(head->host))
        return refuse(call, 403,
                      "without a token, the Host must be localhost or a loopback address: start "
                      "the server with --token-file");
    return !head->shows_proxy ||
           refuse(call, 403, "behind a proxy the server needs a token: give it --token-file");
}

/* A browser sends these types to another site only with that site's consent, which is never given.
 */
static bool has_type(const char *header, const char *type) {
    return header && strcspn(header, "; \t") == strlen(type) &&
           strncasecmp(header, type, strlen(type)) == 0;
}

/* A second guard, as a browser would first ask for that consent. Behind a proxy, which needs a
 * token, the Host need not be the page's. */
static bool is_from_another_site(const struct access *access, const struct head *head) {
    if (head->fetch_site.text)
        return !span_is_any_of(head->fetch_site,
                               (const char *const[]){"same-origin", "none", NULL});
    const size_t scheme = strlen("http://");
    return head->origin.text && !access->token[0] &&
           (head->origin.length != scheme + head->host.length ||
            strncasecmp(head->origin.text + scheme, head->host.text, head->host.length) != 0);
}

bool admit(const struct access *access, const struct head *head, struct call *call) {
    const struct route *route = call->route;
    if (!access->token[0] && !is_local(head, call))
        return false;
    if (access->token[0] && route && !route->is_public &&
        !bears_token(access->token, head->authorization))
        return refuse(call, 401, "send the server's token, as Authorization: Bearer TOKEN");
    if (route && route->change && is_from_another_site(access, head))
        return refuse(call, 403, "a page of another site may change nothing: call from a backend");
    return !route || !route->takes || has_type(head->content_type.text, route->takes) ||
           refuse(call, 415, "send the header Content-Type: %s", route->takes);
}
