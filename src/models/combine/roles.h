/* What roles.c, which guesses the roles once, shares with columns.c, which finds
 * them in each table. */
#ifndef BREGMAN_MODELS_COMBINE_ROLES_H
#define BREGMAN_MODELS_COMBINE_ROLES_H

#include "models/combine/combine.h"
#include "table/tables.h"

enum { ROLE_SERIES = ROLE_COUNT, GUESSED_ROLES };

struct role_spec {
    const char *option, *usual[6];
    bregman_use use;
};

extern const struct role_spec bregman_roles[GUESSED_ROLES];

struct header {
    const bregman_table *table;
    const char **folded;
};

bregman_status bregman_fold_header(bregman_model *model, const bregman_table *table,
                                   struct header *header, bregman_error *error);
/* The role that an option gives this column, or GUESSED_ROLES. */
size_t bregman_given_role(const struct combine *combine, const char *folded);
bool bregman_must_hold_numbers(const struct combine *combine, const char *folded);
/* Settles the roles that are still open. */
bregman_status bregman_guess_roles(bregman_model *model, bregman_combination *combination,
                                   const struct header *headers, size_t count,
                                   bregman_error *error);

static inline bool is_among(const char *const *list, const char *folded) {
    while (*list && strcmp(*list, folded) != 0)
        list++;
    return *list != NULL;
}

static inline size_t place_of(const struct header *header, const char *folded) {
    for (size_t i = 0; folded && i < header->table->width; i++)
        if (strcmp(header->folded[i], folded) == 0)
            return i;
    return BREGMAN_NOWHERE;
}

static inline bool has_text(const bregman_table *table, size_t index) {
    return table->columns[index].text &&
           bregman_first_value(&table->columns[index], table->rows) != BREGMAN_NOWHERE;
}

#endif
