/* Short ways to make, question and compare models of kind "play". Options are written on one line,
 * as in "dim=2 set=ball:1". Any error that the caller is not handed fails the test. */
#ifndef ENGINE_MODEL_H
#define ENGINE_MODEL_H

#include "check.h"

#include <bregman/bregman.h>

/* NaN stands for a missing figure. */
struct figures {
    double regret, linearized_regret, bound, worst_case_bound, comparator_gap;
};

/* A copy of a model's saved state. */
struct snapshot {
    size_t size;
    unsigned char bytes[16384];
};

bregman_status try_create(const char *options, const bregman_callbacks *callbacks,
                          bregman_model **model, bregman_error *error);
bregman_status try_restore(const void *bytes, size_t size, const char *options,
                           const bregman_callbacks *callbacks, bregman_model **model,
                           bregman_error *error);

bregman_model *create(const char *options, const bregman_callbacks *callbacks);
void update(bregman_model *model, size_t rounds, const double *rows, double *decisions);
/* Also checks that just the missing figures have a reason. `best_fixed` may be NULL; it is filled
 * with NaN if there is no comparator. */
struct figures certify(bregman_model *model, double *best_fixed);
double summary_number(bregman_model *model, const char *key);

void take_snapshot(bregman_model *model, struct snapshot *snapshot);
bregman_model *restore(const struct snapshot *snapshot, const bregman_callbacks *callbacks);
bool has_state(bregman_model *model, const struct snapshot *snapshot);

#define expect_ok(status, error) check_status(status, BREGMAN_OK, error, "", __FILE__, __LINE__)
/* The message must not be empty, and must hold `words`. */
#define expect_error(status, expected, error, words)                                               \
    check_status(status, expected, error, words, __FILE__, __LINE__)
void check_status(bregman_status status, bregman_status expected, const bregman_error *error,
                  const char *words, const char *file, int line);

/* Creation must fail with BREGMAN_BAD_OPTION and a message that holds `words`. */
void expect_refusal(const char *options, const bregman_callbacks *callbacks, const char *words);
void expect_same_figures(struct figures actual, struct figures expected, double tolerance);

#endif
