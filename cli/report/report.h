/* --report: one page that holds its own styles, scripts and data. The words are written here; the
 * charts are drawn by the scripts in report/. */
#ifndef BREGMAN_CLI_REPORT_REPORT_H
#define BREGMAN_CLI_REPORT_REPORT_H

#include "run.h"

/* The model's course as JSON, which the caller frees. */
bool take_course(struct run *run, char **course);
bool write_report(struct run *run, const bregman_value *summary, const char *course);

#endif
