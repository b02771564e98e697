/* The passes that `learn` and `predict` make over their input. */
#ifndef BREGMAN_CLI_COMMANDS_PASSES_H
#define BREGMAN_CLI_COMMANDS_PASSES_H

#include "io/stream/spool.h"
#include "source.h"

struct passes {
    struct run *run;
    bregman_action action; /* of the pass that is under way */
    bool may_shuffle;      /* no option says what the order means */
    bool rereadable;       /* every input is a file, so it may be read ahead */
    struct replay *pipes;  /* else one for each input, if they may be wanted again */
    bool scanned;          /* every label has been looked at */
    bool wants_scan;       /* the pass stopped, to start again after a scan */
    size_t rows;           /* in this pass so far */

    /* The columns of -o, as its header has them. */
    bregman_column *columns;
    size_t width;
    bool dropped_column;

    struct spool examples; /* all of them, if they are to be shuffled or the input is a pipe */
};

bool learn_in_passes(struct run *run);
bool predict_in_passes(struct run *run);

/* ---- passes_spooled.c ---- */

/* Learns the spooled examples, in shuffled order or not. Results keep the input's order. */
bool learn_from_spool(struct passes *passes, bregman_action action, size_t pass, bool shuffled);

#endif
