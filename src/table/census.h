/* What became of each column of every table in this run: its role, or why it was left out. A job
 * hands over each binding once it has changed all the roles that it is going to. */
#ifndef BREGMAN_TABLE_CENSUS_H
#define BREGMAN_TABLE_CENSUS_H

#include "base/summary.h"
#include "table/oddities.h"
#include "table/schema.h"

/* A name has both a role and a reason if one table's column was used, and another's was not. */
struct fate {
    const char *name, *role, *reason;
    struct extremes extremes;
    double far;        /* the value that was last found far, */
    const char *place; /* and where, if that is known */
};

struct census {
    struct dictionary folded;
    struct fate *fates; /* of each of those */
    size_t room;
    struct oddities oddities; /* that a job has found in its series */
    struct arena *arena;
};

bregman_status bregman_take_census(const struct schema *schema, const struct binding *binding,
                                   bregman_error *error);
/* The name of the first column that was left out for this reason, or NULL. */
const char *bregman_first_left_out(const struct census *census, const char *reason);
/* Adds the keys "roles" and "left_out". */
void bregman_add_census(struct branch *summary, const struct census *census);
/* Names the oddities, and any far cell of the other columns that are used. */
void bregman_warn_of_cells(struct branch *warnings, const struct census *census);

#endif
