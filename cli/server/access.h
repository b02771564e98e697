/* Who can reach the server: its address, its token, and the checks on each request. */
#ifndef BREGMAN_CLI_SERVER_ACCESS_H
#define BREGMAN_CLI_SERVER_ACCESS_H

#include "head.h"
#include "io/problem.h"

#include <sys/socket.h>

enum { LONGEST_TOKEN = 1024, URL_SIZE = 100 };

struct access {
    const char *listen; /* as it was written */
    struct sockaddr_storage address;
    socklen_t address_size;
    char token[LONGEST_TOKEN + 1]; /* "" if there is none */
};

/* Refuses an address beyond loopback unless there is a token. `token_file` may be NULL. */
bool read_access(struct access *access, const char *listen, const char *token_file,
                 problem *failure);
/* A listening socket, or -1. */
int open_socket(const struct access *access, char url[URL_SIZE], problem *failure);

/* Refuses the call unless it may be served. call->route is NULL for an unknown path. */
bool admit(const struct access *access, const struct head *head, struct call *call);

#endif
