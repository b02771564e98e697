#include "arm_cells.h"

#include "io/plain_number.h"
#include "io/span.h"
#include "offer.h"

#include <bregman/host.h>

#include <math.h>
#include <stdlib.h>

/* A log's reader trims a name, and drops the apostrophe that guards a formula. */
static span as_read(const char *name) {
    const span part = span_trim(span_of(name));
    const size_t guard =
        part.length > 1 && part.text[0] == '\'' ? 1 + strspn(part.text + 1, " ") : 0;
    return guard > 0 && guard < part.length && strchr("=+-@", part.text[guard])
               ? span_after(part, guard)
               : part;
}

/* Gives an arm the name that it would be read by, or quotation marks if that is empty or taken.
 * `taken` has the names so far as its keys, and keeps the new one. */
static bool respell(bregman_arm *arm, json_t *taken) {
    const span plain = as_read(arm->name);
    if (plain.length == strlen(arm->name))
        return true;
    json_t *name = json_stringn(plain.text, plain.length);
    for (const char *inner = arm->name;
         name && (json_string_length(name) == 0 || json_object_get(taken, json_string_value(name)));
         inner = NULL) {
        json_t *quoted = json_sprintf("\"%s\"", inner ? inner : json_string_value(name));
        json_decref(name);
        name = quoted;
    }
    arm->name = json_string_value(name);
    return json_object_set_new(taken, arm->name, name) == 0;
}

static bool list_names(struct arm_cells *cells, const bregman_request *request) {
    const size_t size = bregman_list_arms(request, NULL, 0) + 1;
    cells->arms = malloc(size);
    if (cells->arms)
        bregman_list_arms(request, cells->arms, size);
    return cells->arms != NULL;
}

static bool list_features(struct arm_cells *cells, const bregman_request *request,
                          const json_t *arms) {
    json_t *by_name = NULL;
    for (size_t i = 0; i < request->arm_count; i++) {
        json_t *features = json_object_get(json_array_get(arms, i), "features");
        if (json_object_size(features) + json_array_size(features) == 0)
            continue;
        by_name = by_name ? by_name : json_object();
        if (json_object_set(by_name, request->arms[i].name, features) != 0) {
            json_decref(by_name);
            return false;
        }
    }
    return !by_name || (cells->features = json_text(by_name)) != NULL;
}

static bool list_arms(struct arm_cells *cells, struct offer *offer, const json_t *answer,
                      json_t *chances) {
    const char *chosen = json_string_value(json_object_get(answer, "arm"));
    cells->probabilities = calloc(offer->request.arm_count + 1, PLAIN_NUMBER_SIZE);
    if (!cells->probabilities || !chosen)
        return false;
    for (size_t i = 0, used = 0; i < offer->request.arm_count; i++) {
        bregman_arm *arm = &offer->arms[i];
        const double chance = json_number_value(json_object_get(chances, arm->name));
        const bool is_chosen = strcmp(arm->name, chosen) == 0;
        if (i > 0)
            cells->probabilities[used++] = '|';
        used += plain_number_write(chance, cells->probabilities + used);
        cells->least = fmin(cells->least, chance);
        if (!respell(arm, chances))
            return false;
        if (is_chosen && !cells->chosen)
            cells->chosen = strdup(arm->name);
    }
    return cells->chosen && list_names(cells, &offer->request);
}

bool make_arm_cells(struct arm_cells *cells, json_t *body, json_t *answer) {
    struct offer offer = {0};
    *cells = (struct arm_cells){.least = 1};
    const bool is_made =
        read_offer(&offer, body, NULL) == BREGMAN_OK &&
        list_arms(cells, &offer, answer, json_object_get(answer, "probabilities")) &&
        list_features(cells, &offer.request, json_object_get(body, "arms"));
    free_offer(&offer);
    return is_made;
}

void free_arm_cells(struct arm_cells *cells) {
    free(cells->chosen);
    free(cells->arms);
    free(cells->probabilities);
    free(cells->features);
}
