/* The body of POST /decide, as the library takes it. */
#ifndef BREGMAN_CLI_SERVER_OFFER_H
#define BREGMAN_CLI_SERVER_OFFER_H

#include <bregman/host.h>

#include <jansson.h>

struct call;

/* Its text belongs to the JSON that it was read from. All zeros is an empty offer. */
struct offer {
    bregman_request request;
    bregman_layout layout; /* with the slots that can be filled, or 0 if it asks for no slate */
    const char *unit;      /* or NULL */
    bregman_arm *arms;
    bregman_feature *features;
    bregman_feature_store *nested;
};

bool check_offer(struct call *call);
/* Reads a body that has passed that check; free the offer either way. BREGMAN_BAD_DATA, with its
 * message in `fault` unless that is NULL, is for nested features. */
bregman_status read_offer(struct offer *offer, json_t *body, bregman_error *fault);
void free_offer(struct offer *offer);

/* Whether these features are a list, or have an object or a list among them. */
bool are_nested(json_t *features);
/* A feature's value as text. NULL for a number, and for null and "", which are missing. */
const char *category_of(const json_t *value);

#endif
