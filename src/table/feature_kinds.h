/* How a column of features is read, in `learn` and in a bandit's context. Its name and its first
 * values settle that, and the model keeps it. cell_features.h turns the cells into features. */
#ifndef BREGMAN_TABLE_FEATURE_KINDS_H
#define BREGMAN_TABLE_FEATURE_KINDS_H

#include "table/schema.h"
#include "table/times.h"

/* These numbers are saved. A code is a category under a name such as product_id, and a clock is a
 * time of day without a date. */
enum feature_kind { AS_UNSETTLED, AS_NUMBER, AS_CATEGORY, AS_CODE, AS_WORDS, AS_DATE, AS_CLOCK };

#define WORDS_OPTION_HELP "columns of free text, read as words (default: those that look so)"

/* What settles a new column, besides its cells. */
struct kind_rules {
    struct patterns categorical, text;
    bool is_plain; /* numbers and categories are all, and a missing cell gives no feature */
};

bool bregman_read_kind_rules(struct kind_rules *rules, const struct options *options,
                             struct arena *arena);
bregman_status bregman_check_kind_rules(const struct kind_rules *rules,
                                        const struct binding *binding, bregman_error *error);

/* By the options alone. */
enum feature_kind bregman_kind_by_options(const struct kind_rules *rules, const char *folded);
/* Settles a kind that is open, if the column has a value. */
bregman_status bregman_settle_kind(const struct kind_rules *rules, struct bound_column *column,
                                   size_t rows, enum feature_kind *kind, struct arena *arena,
                                   bregman_error *error);

bregman_use bregman_use_of_kind(enum feature_kind kind);
const char *bregman_name_of_kind(enum feature_kind kind);

/* Whether a name, as written, is one such as product_id, productId, "Store ID" or zip. */
bool bregman_names_a_code(const char *name);

/* Until its kind is settled, such a column is read as labels, so that 007 stays. */
static inline bool reads_as_code(const struct schema *schema, size_t role, const char *name) {
    return schema->has_features && role == schema->rest && bregman_names_a_code(name);
}

/* Makes numbers of its text, if they all are. */
bregman_status bregman_undo_labels(struct bound_column *column, size_t rows, struct arena *arena,
                                   bregman_error *error);

/* For a string that has no column to be judged by, as in a dict. */
enum feature_kind bregman_kind_of_string(const char *text);

/* A time in ISO 8601, or a date such as 20240309. */
bool bregman_read_date_cell(const char *text, struct moment *moment);

/* Refuses a cell of a column of dates that is none. */
bregman_status bregman_refuse_date(const struct bound_column *column, size_t row,
                                   bregman_error *error);

#endif
