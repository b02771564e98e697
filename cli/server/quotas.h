/* The server's limits. docs/server-reference.md and web/openapi.json state them. */
#ifndef BREGMAN_CLI_SERVER_QUOTAS_H
#define BREGMAN_CLI_SERVER_QUOTAS_H

enum {
    MOST_JSON_BYTES = 256 * 1024,
    MOST_MODEL_BYTES = 256 * 1024 * 1024, /* a learner can grow to about 180 MiB here */
    MOST_BULK = 256 * 1024 * 1024, /* of others' models and large replies, for one more to go */
    MOST_PARSED_BYTES = 320 * 1024 * 1024, /* of all JSON bodies that are not small */
    SMALL_BYTES = 4096,
    MOST_CONNECTIONS = 1000,
    IDLE_SECONDS = 15,        /* for a request's headers, and of any silence */
    SLOWEST_RATE = 64 * 1024, /* in bytes a second, of a body or a reply that takes longer */
    PARTING_SECONDS = 10,     /* how long a request may still take to arrive after SIGTERM */

    MOST_EXPERIMENTS = 1000,
    MOST_ARMS_OFFERED = 1000,
    MOST_ARMS_EVER = 10000,  /* in one experiment */
    MOST_FEATURES = 1000,    /* in a context, or of one arm */
    MOST_PRODUCTS = 1000000, /* of a context's features with the arms and theirs */
    LONGEST_NAME = 200       /* in characters: an id, a unit, an arm or a feature */
};

#define LARGEST_NUMBER 1e30

#endif
