/* Wakes the thread that speaks HTTP, from another thread or a signal handler. */
#ifndef BREGMAN_CLI_SERVER_BELL_H
#define BREGMAN_CLI_SERVER_BELL_H

/* Returns a descriptor for select, readable from a ring until the next hush; or -1, with errno. */
int open_bell(void);
void ring_bell(void);
void hush_bell(void);

#endif
