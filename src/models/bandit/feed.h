/* Playing a table: table_rounds.c reads its rounds, and log_writer.c writes down the decisions. */
#ifndef BREGMAN_MODELS_BANDIT_FEED_H
#define BREGMAN_MODELS_BANDIT_FEED_H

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

/* The log of a played table, in the form that `learn` and `evaluate` read. */
struct log_writer {
    struct table_maker maker;
    const char **ids, **offers, **arms; /* `ids` is NULL if the table has its own */
    char *id_text;
    double *rounds, *probabilities, *values, *least; /* so is `rounds`, if it has times */
};

/* If memory runs out, the arena remembers. */
void bregman_start_log(struct log_writer *log, const struct table_reading *reading, bool losses,
                       struct arena *arena);
/* Writes down the bandit's latest decision, which chose the arm at `place` in the request. */
void bregman_log_round(struct log_writer *log, size_t row, const struct bandit *bandit,
                       const bregman_request *request, size_t place, double value);

#endif
