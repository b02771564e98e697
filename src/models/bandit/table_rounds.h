/* The two kinds of table that a bandit plays, each read a round at a time. */
#ifndef BREGMAN_MODELS_BANDIT_TABLE_ROUNDS_H
#define BREGMAN_MODELS_BANDIT_TABLE_ROUNDS_H

#include "models/bandit/bandit.h"

enum { NUMBERED_CLASSES = 128 };

enum { TABLE_TARGET, TABLE_ID, TABLE_TIME, TABLE_ROUND, TABLE_REST }; /* the columns' roles */

struct table_reading {
    struct binding binding;
    bregman_arm *arms, *offered; /* if each column is an arm */

    struct context_reader context; /* if the arms are classes */
    const char *new_class;         /* of the round that was read last, or NULL */
    char digits[WRITTEN_NUMBER_SIZE];
    size_t places[NUMBERED_CLASSES]; /* of the classes 0, 1, … in the offer, from 1; 0 until met */

    bregman_request request; /* the round that was read last */
    double *values;          /* of its arms */
};

bregman_status bregman_lay_out_table(bregman_model *model, const bregman_table *table,
                                     struct table_reading *reading, bregman_error *error);
bregman_status bregman_read_round(struct bandit_job *job, struct table_reading *reading, size_t row,
                                  bregman_error *error);
/* A class that is new becomes an arm after its round, as offering it before would give it away. */
bregman_status bregman_admit_class(struct bandit_job *job, const char *label, bregman_error *error);

#endif
