/* The two kinds of table that a bandit plays, each read a round at a time. */
#ifndef BREGMAN_MODELS_BANDIT_FEED_H
#define BREGMAN_MODELS_BANDIT_FEED_H

#include "models/bandit/bandit.h"

enum { NUMBERED_CLASSES = 128 };

struct table_reading {
    const bregman_table *table;
    const bregman_column *id, *time; /* or NULL */
    bool *free_columns;              /* those with no such role, and not ignored */

    size_t arm_count, *arm_columns; /* if each column is an arm */
    bregman_arm *arms, *offered;

    size_t target; /* if the arms are classes */
    struct context_reader context;
    const char *new_class; /* of the round that was read last, or NULL */
    char digits[WRITTEN_NUMBER_SIZE];
    size_t places[NUMBERED_CLASSES]; /* of the classes 0, 1, … in the offer, from 1; 0 until met */

    bregman_request request; /* the round that was read last */
    double *values;          /* of its arms */
};

/* Each column of numbers is an arm. An empty cell is an arm that the round does not offer. */
bregman_status bregman_lay_out_arms(bregman_model *model, struct table_reading *reading,
                                    bregman_error *error);
bregman_status bregman_read_arms(bregman_model *model, struct table_reading *reading, size_t row,
                                 bregman_error *error);

/* The arms are the classes in one column, and the others are context. Only the right class pays. */
bregman_status bregman_lay_out_classes(bregman_model *model, struct table_reading *reading,
                                       bregman_error *error);
bregman_status bregman_read_classes(bregman_model *model, struct table_reading *reading, size_t row,
                                    bregman_error *error);
/* A class that is new becomes an arm after its round, as offering it before would give it away. */
bregman_status bregman_admit_class(struct bandit_job *job, const char *label, bregman_error *error);

#endif
