/* A decision's arms and context are learned and logged in one Unicode form, but the reply spells
 * the arms as the request did. */
#ifndef BREGMAN_CLI_SERVER_SPELLING_H
#define BREGMAN_CLI_SERVER_SPELLING_H

#include "call.h"

/* Rewrites a checked request, if any of its text changes, and checks it again. *sent is then the
 * arms as they came, for `respell_reply`; else it is NULL. False if the call has been refused. */
bool normalise_offer(struct call *call, json_t **sent);
/* Takes over `sent`. */
void respell_reply(struct call *call, json_t *sent);

#endif
