/* The reply to POST /decide, which the log keeps too. */
#ifndef BREGMAN_CLI_SERVER_ANSWER_H
#define BREGMAN_CLI_SERVER_ANSWER_H

#include <bregman/bandit.h>

enum { UUID_SIZE = 37 };

/* A UUID of version 7. It begins with the time, so the index of ids grows at one end. */
void make_id(double time, char id[UUID_SIZE]);

/* JSON from malloc, or NULL. No name may hold a control character. */
char *answer_text(const char *id, const bregman_request *request, const bregman_choice *choice);

#endif
