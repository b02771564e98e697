/* The log of a played table, in the form that `learn` and `evaluate` read. */
#ifndef BREGMAN_MODELS_BANDIT_LOG_WRITER_H
#define BREGMAN_MODELS_BANDIT_LOG_WRITER_H

#include "models/bandit/agent.h"
#include "table/tables.h"

struct log_writer {
    struct table_maker maker;
    const char **ids, **offers, **arms; /* `ids` is NULL if the table has its own */
    char *id_text;
    double *rounds, *probabilities, *values, *least; /* so is `rounds`, if it has times */
};

/* `id` and `time` are the table's own columns, or NULL. If memory runs out, the arena remembers. */
void bregman_start_log(struct log_writer *log, struct arena *arena, const bregman_table *table,
                       const bregman_column *id, const bregman_column *time, bool losses);
/* Repeats a column of the table, under a name that no reader could take for one of the log's. */
void bregman_log_context(struct log_writer *log, bregman_column column);
/* Writes down the bandit's latest decision, which chose the arm at `place` in the request. */
void bregman_log_round(struct log_writer *log, size_t row, const struct bandit *bandit,
                       const bregman_request *request, size_t place, double value);

#endif
