/* Calls that only a front end needs: the command, the server and the Python package.
 *
 * UNSTABLE: anything here may change or go in any release. The rules of ownership are those of
 * <bregman/bregman.h>. */
#ifndef BREGMAN_HOST_H
#define BREGMAN_HOST_H

#include <bregman/bandit.h>
#include <bregman/cells.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Any model ---- */

/* The last row of a trace: the round that further rows could still join, if there is one. */
BREGMAN_API bregman_status bregman_trace_open_round(bregman_model *model, bregman_table *trace,
                                                    bregman_error *error);

/* For a model that takes another's place, as one made from its bytes does: bregman_save then
 * watches the files that `parent` was loaded from or saved to. */
BREGMAN_API bregman_status bregman_inherit_files(bregman_model *model, const bregman_model *parent,
                                                 bregman_error *error);

/* Whether a first column of this name would be a time, a key or a label, and not data. */
BREGMAN_API bool bregman_column_has_role(const bregman_model *model, const char *name);

/* Shows the model a table's names before bregman_column_use is asked about each: a hub is known by
 * several together, and its codes of locations are text. No cell is read. */
BREGMAN_API void bregman_note_header(bregman_model *model, const bregman_table *header);

/* Says that the reader has guessed the century of some dates, as it must for 3/13/55. The model
 * then sorts only rows that are in order already, up or down. */
BREGMAN_API void bregman_note_short_years(bregman_model *model);

/* As bregman_summary, but some values may be packed: `items` is NULL, and `text` points to the
 * bytes of `count` doubles. A packed BREGMAN_LIST is those numbers. A packed BREGMAN_NULL is a
 * figure that was put off, and they are a note of the moment. */
BREGMAN_API bregman_status bregman_brief_summary(bregman_model *model,
                                                 const bregman_value **summary,
                                                 bregman_error *error);
/* From a copy of such a note: all that was put off, by key, as it stood then. The model may have
 * gone on learning. */
BREGMAN_API bregman_status bregman_finish_summary(bregman_model *model, const double *note,
                                                  size_t count, const bregman_value **values,
                                                  bregman_error *error);

/* ---- Combining ---- */

/* For tables that were the parts of one file, a call each: whether the whole file in one call might
 * have been played otherwise, as it would if its rows are out of order. */
BREGMAN_API bool bregman_combine_needs_whole_file(const bregman_model *model);

/* Whether a header, the options or the saved state have shown that the tables are a hub's. */
BREGMAN_API bool bregman_reads_hub(const bregman_model *model);

/* Keeps the forecasts of a hub's table for the next bregman_combine, which then needs no table of
 * its own. `model_id` stands in for that column, and may be NULL. A failure drops all so far. */
BREGMAN_API bregman_status bregman_take_submission(bregman_model *model, const bregman_table *table,
                                                   const char *model_id, bregman_error *error);
/* False if --experts or --ignore leave the model out, so that its files need not be read. */
BREGMAN_API bool bregman_wants_model(const bregman_model *model, const char *model_id);

/* ---- Linear models ---- */

/* Fills `order` with 0 … count − 1, shuffled as the seed and the pass decide. */
BREGMAN_API void bregman_shuffle(size_t *order, size_t count, uint64_t seed, uint64_t pass);

/* False if this run's rows so far show that no column sorts or groups the input. */
BREGMAN_API bool bregman_linear_may_be_sorted(const bregman_model *model);

/* Remembers the rows learned since the last call as one source. If the model has learned the very
 * same rows before, the summary gets a warning with this name in it. */
BREGMAN_API bregman_status bregman_linear_end_source(bregman_model *model, const char *name,
                                                     bregman_error *error);

/* The least and the greatest index among the features that the model keeps by name. False, unless
 * it has such features and all are indices, as a matrix's or a LIBSVM file's are. */
BREGMAN_API bool bregman_linear_indices(const bregman_model *model, size_t *least, size_t *most);

/* ---- A bandit's decisions that the caller keeps ---- */

/* All that the model needs to learn from one decision. A service that stores these with its log
 * holds no memory for the decisions that await a reward. */
typedef struct {
    const void *bytes;
    size_t size;
} bregman_pending_bytes;

/* As bregman_decide, but the model only counts the decision, and does not check its id. Unless
 * `floors` is NULL, arm i has a chance of at least floors[i]. */
BREGMAN_API bregman_status bregman_decide_to_bytes(bregman_model *model,
                                                   const bregman_request *request,
                                                   const double *floors, bregman_choice *choice,
                                                   bregman_pending_bytes *pending,
                                                   bregman_error *error);

/* The same for a slate. (*pending)[j] is slot j's, and is given back as if it were a decision of
 * its own. Arm i has a chance of at least min(floors[i], 1/slots) in every slot. */
BREGMAN_API bregman_status bregman_decide_slate_to_bytes(bregman_model *model,
                                                         const bregman_request *request,
                                                         bregman_layout layout,
                                                         const double *floors, bregman_slate *slate,
                                                         const bregman_pending_bytes **pending,
                                                         bregman_error *error);

/* Give each decision's bytes back once, as a copy, even for a failure. `low` and `high` are the
 * worst and the best reward; they stand for the ends of the model's own range, even if that is one
 * of losses. If a log of rewards has widened that range beyond 0 to 1, the reward is taken as it
 * is. Under the rules auto and tracking a reward may lie beyond them: it doubles the range that is
 * learned, if that is still too narrow, and is cut off there. */
BREGMAN_API bregman_status bregman_reward_bytes(bregman_model *model, bregman_pending_bytes pending,
                                                double reward, double low, double high,
                                                bregman_error *error);

/* Whether it watches for a change, as under the rule tracking or once it chooses by features.
 * Clicks that come before their failures would look like one, so give its bytes back in the order
 * of the decisions, as their windows close. */
BREGMAN_API bool bregman_hears_at_close(const bregman_model *model);
/* How many changes it has seen: the summary's `alarms`. */
BREGMAN_API size_t bregman_alarms(const bregman_model *model);

/* Under auto and tracking: a decision that has been given back has now earned `after` in all. */
BREGMAN_API bregman_status bregman_revise_bytes(bregman_model *model, bregman_pending_bytes pending,
                                                double before, double after, double low,
                                                double high, bregman_error *error);

/* ---- A bandit's nested features ---- */

typedef struct bregman_feature_store bregman_feature_store;

/* Reads an object of JSON, or a list of objects, as a log's cell is read. {"user": {"age": 31}} has
 * the feature user.age. In a list, objects and strings are named as if they stood in its place, and
 * other values by their index, as in size.0; lists of objects under the outermost keys FromUrl and
 * j add nothing to a name. The features last until *store, which starts as NULL, is freed. */
BREGMAN_API bregman_status bregman_flatten(bregman_feature_store **store, const char *json,
                                           const bregman_feature **features, size_t *count,
                                           bregman_error *error);
BREGMAN_API void bregman_free_features(bregman_feature_store *store);

/* ---- Writing a bandit's log ---- */

/* Writes the cell `arms` of a log, as snprintf would: the names joined by |, with a backslash
 * before each | or backslash within them. */
BREGMAN_API size_t bregman_list_arms(const bregman_request *request, char *buffer, size_t size);

/* The columns of a log whose cells may hold features as JSON. The list ends with NULL. */
BREGMAN_API const char *const *bregman_json_columns(void);

/* The name that a feature has in a log: `key` itself or, if the log has a column of its own by that
 * name, such as reward or cost, a constant with context_ before it. */
BREGMAN_API const char *bregman_context_name(const char *key);

/* Spaces, and so a log's columns, have one key if they differ only in case or outer blanks. */
BREGMAN_API uint64_t bregman_space_key(const char *space);

#ifdef __cplusplus
}
#endif

#endif
