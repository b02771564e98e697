/* Matches a LIBSVM file's indices to the columns of the matrix that a model learned from. Files
 * count from 0 or from 1, and programs that load one as a matrix shift it without a word. */
#ifndef BREGMAN_CLI_COMMANDS_NUMBERING_H
#define BREGMAN_CLI_COMMANDS_NUMBERING_H

#include "io/vw/example_text.h"
#include "run.h"

/* All zeros takes each index as it is. */
struct numbering {
    size_t width;    /* of the matrix, while the file's numbering is in doubt; else 0 */
    bool needs_zero; /* the model has met column 0, so a file without it may be shifted */
    bool from_one;
};

bool numbering_start(struct numbering *numbering, const struct run *run);
/* Renames the batch's features, or looks among them for what settles the doubt. */
bool numbering_apply(struct numbering *numbering, const struct example_batch *batch,
                     const char *file, problem *failure);
/* At the end of a file that had rows. */
bool numbering_finish(const struct numbering *numbering, const char *file, problem *failure);

#endif
