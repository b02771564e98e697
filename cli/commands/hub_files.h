/* The files of a forecast hub, for `combine`. */
#ifndef BREGMAN_CLI_COMMANDS_HUB_FILES_H
#define BREGMAN_CLI_COMMANDS_HUB_FILES_H

#include "run.h"

bool is_folder(const char *path);

/* Hands the model every folder and file that the run names, with one open at a time. `first` is
 * NULL, or the rows that the run's only reader has given of the first. No reader is left open. */
bool gather_hub(struct run *run, const bregman_table *first);

#endif
