/* The features of a linear model's examples as parallel arrays, which is how the learner reads
 * them. A reader that writes this form saves the model a copy, and a matrix is read where it lies.
 *
 * UNSTABLE, as <bregman/host.h> is. */
#ifndef BREGMAN_ROWS_H
#define BREGMAN_ROWS_H

#include <bregman/linear.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char *space, *name; /* NULL is "" */
} bregman_name;

/* Each array has `count` entries, and rows may share any of them. */
typedef struct {
    size_t count;
    const double *values;

    const uint64_t *keys;      /* bregman_feature_key's; NULL for a row of a matrix */
    const bregman_name *names; /* read only for new features, crosses, n-grams and errors */

    /* For a matrix, whose column 7 is the feature "7"; a dense row needs no `columns`. `slots` is
     * the model's note of where each column's weights lie: it starts as zeros, has a place for
     * every column, and serves one model for good. Without it, every entry's name is hashed. */
    const size_t *columns;
    uint32_t *slots;
} bregman_row;

/* The i-th feature of a row that has keys. */
static inline bregman_feature bregman_feature_at(const bregman_row *row, size_t i) {
    const bregman_feature feature = {row->names[i].space, row->names[i].name, row->values[i],
                                     row->keys[i]};
    return feature;
}

/* Gives the example such a row's features, which it writes at `next`. Returns their end. */
static inline bregman_feature *bregman_spell_out(const bregman_row *row, bregman_example *example,
                                                 bregman_feature *next) {
    example->features = next;
    example->count = row->count;
    for (size_t i = 0; i < row->count; i++)
        *next++ = bregman_feature_at(row, i);
    return next;
}

/* As bregman_linear_feed, but each example's features are those of its row. */
BREGMAN_API bregman_status bregman_linear_feed_rows(bregman_model *model, bregman_action action,
                                                    const bregman_example *examples,
                                                    const bregman_row *rows, size_t count,
                                                    bregman_table *results, bregman_table *trace,
                                                    bregman_error *error);

/* Promises that the rows will not be shuffled, so that fewer are kept to judge their order by. */
BREGMAN_API void bregman_linear_expect_stream(bregman_model *model);

/* For a stream, whose rows are predicted and then learned. The prediction lasts until the model's
 * next call, and has only its scores unless it is `described`. `foreseen` promises that the row has
 * the features of the last one that was foreseen, which are then not looked up again. */
BREGMAN_API bregman_status bregman_linear_foresee(bregman_model *model,
                                                  const bregman_example *example,
                                                  const bregman_row *row, bregman_weights weights,
                                                  bool described, bregman_prediction *prediction,
                                                  bregman_error *error);
BREGMAN_API bregman_status bregman_linear_learn_next(bregman_model *model,
                                                     const bregman_example *example,
                                                     const bregman_row *row, bool foreseen,
                                                     bregman_error *error);

/* As bregman_linear_predict, with the features of `row`. */
BREGMAN_API bregman_status bregman_linear_predict_row(
    const bregman_model *model, const bregman_example *example, const bregman_row *row,
    bregman_weights weights, bregman_scratch *scratch, bregman_prediction *prediction,
    bregman_error *error);

/* As bregman_linear_examples, but the features are in `rows`. */
BREGMAN_API bregman_status bregman_linear_rows(bregman_model *model, bregman_action action,
                                               const bregman_table *table,
                                               const bregman_example **examples,
                                               const bregman_row **rows, bregman_error *error);

/* A column of features, for a caller that makes a row without a table. */
typedef struct {
    const char *space;
    uint64_t key;     /* a number's, or else the namespace's */
    bool is_category; /* its cells are text */
    bool expands;     /* only a table can give its features */
} bregman_field;

/* The model's columns of features, in the order of a row. *count is the room for them, and then
 * their number. False if they are more, or if one has had no value to give it a type. */
BREGMAN_API bool bregman_linear_fields(const bregman_model *model, bregman_field *fields,
                                       size_t *count);

enum { BREGMAN_CATEGORY_SIZE = 32 };

/* The key of a cell's text. *name becomes the category's name, which may lie in `room`. */
BREGMAN_API uint64_t bregman_linear_category(const bregman_model *model, const bregman_field *field,
                                             const char **name, char room[BREGMAN_CATEGORY_SIZE]);

/* For a value that has a name but no column, as in a dict. Whether a string, or a number if `text`
 * is NULL, is one feature as it stands. `within` is the key of its namespace. */
BREGMAN_API bool bregman_linear_is_plain(const bregman_model *model, const char *name,
                                         const char *text, uint64_t within);
/* The features of one that is not, or is NaN: words, the parts of a date, an id's category, or the
 * mark of a missing value. `value` has the name as its space, the string or NULL as its name, and
 * `within` as its key. A part without a name is a number. They last until the next call. */
BREGMAN_API bregman_status bregman_linear_expand(bregman_model *model, bregman_action action,
                                                 const bregman_feature *value,
                                                 const bregman_feature **parts, size_t *count,
                                                 bregman_error *error);

/* Gives a nonlinear model that has learned nothing the curves and tiles of another, if that has
 * any, in place of choosing its own. Shards that share them merge into a smaller model. */
BREGMAN_API bregman_status bregman_linear_borrow_tiles(bregman_model *model,
                                                       const bregman_model *lender,
                                                       bregman_error *error);

/* Whether the feature has a slot in use, which it may share with others. */
BREGMAN_API bool bregman_linear_may_know(const bregman_model *model, uint64_t key);

#ifdef __cplusplus
}
#endif

#endif
