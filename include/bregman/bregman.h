/* Bregman: online convex optimisation with a certificate of regret.
 *
 * Arguments are borrowed for the length of a call. Results belong to the model and last until its
 * next call. `callbacks`, `error` and every result may be NULL. The library never prints or exits
 * and has no global state, so separate models are safe on separate threads. */
#ifndef BREGMAN_BREGMAN_H
#define BREGMAN_BREGMAN_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define BREGMAN_VERSION "0.2.0"
#define BREGMAN_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum {
    BREGMAN_OK,
    BREGMAN_BAD_OPTION,  /* unknown, out of range, or at odds with another or with a saved one */
    BREGMAN_BAD_DATA,    /* a value, a shape, or a step that overflows */
    BREGMAN_BAD_MODEL,   /* a saved state that is damaged, or is not one */
    BREGMAN_UNSUPPORTED, /* this kind of model, or this processor, cannot do that */
    BREGMAN_NO_MEMORY,
    BREGMAN_IO,
    BREGMAN_STOPPED /* a callback returned non-zero */
} bregman_status;

#define BREGMAN_NOWHERE ((size_t)-1)

/* A round that fails changes nothing; a batch keeps the rounds before it. */
typedef struct {
    size_t row, column; /* from 0 within the call, or BREGMAN_NOWHERE */
    char message[512];  /* the cause and its remedy, with options spelled as the command's */
} bregman_error;

/* ---- Models ---- */

typedef struct {
    const char *name, *accepts, *preset, *help; /* `preset` is NULL if it depends on the data */
} bregman_option;

/* The options of a kind of model, such as "play" or "combine". NULL past the last. */
BREGMAN_API const bregman_option *bregman_option_at(const char *kind, size_t index);

/* A caller's own mathematics. Each function is optional, takes the place of the built-in choice,
 * and stops the call by returning non-zero. Rounds count from 1 over the model's whole life.
 * They are checked as they are used, which takes further calls. */
typedef struct {
    size_t size; /* sizeof(bregman_callbacks), so that it can grow */
    void *user;  /* handed to each function; it must outlive the model */

    /* A mirror map: R(w) and θ = ∇R(w). With `inverse`, and if R is a sum over coordinates, it
     * works on a box, a simplex and all of space; any other needs `project`. */
    int (*map)(void *user, size_t dim, const double *w, double *value, double *theta);
    int (*inverse)(void *user, size_t dim, const double *theta, double *w);

    /* A set: the w in it that minimises R(w) − ⟨θ, w⟩, and the u that minimises ⟨z, u⟩. The
     * certificate needs `extreme`. Euclidean `adaptive` and `lipschitz` need `diameter`.
     * With those two, `project` may be NULL, and the rule is then frank-wolfe. */
    int (*project)(void *user, size_t dim, const double *theta, double *w);
    int (*extreme)(void *user, size_t dim, const double *z, double *u);
    double diameter; /* Euclidean; 0 if unknown */

    /* A step sequence: positive, never growing, and the same whenever a round is asked for. */
    int (*step)(void *user, size_t round, double *step);

    /* play: the convex loss of a round at w, and a subgradient. To find the best fixed decision
     * the certificate asks for past rounds again, unless the model has loss=unknown. */
    int (*objective)(void *user, size_t round, size_t dim, const double *w, double *value,
                     double *gradient);
    /* combine: a loss that is convex in the forecast, and its slope there. */
    int (*loss)(void *user, double forecast, double outcome, double *value, double *slope);

    /* Called now and then during long calls, which it can interrupt. */
    int (*progress)(void *user, size_t done, size_t total);
} bregman_callbacks;

typedef struct bregman_model bregman_model;

/* `options` is a list such as {"dim=3", "set=ball:1", NULL}, or NULL. `callbacks` is copied. */
BREGMAN_API bregman_status bregman_create(const char *kind, const char *const *options,
                                          const bregman_callbacks *callbacks, bregman_model **model,
                                          bregman_error *error);
BREGMAN_API void bregman_destroy(bregman_model *model);
BREGMAN_API const char *bregman_kind(const bregman_model *model);
/* The value in force, whether given, saved, guessed or preset; or NULL. */
BREGMAN_API const char *bregman_option_value(const bregman_model *model, const char *name);

/* ---- The bare game: models of kind "play" ---- */

/* The coming round's decision. 0 and NULL until `dim`, `start` or a table has given the length. */
BREGMAN_API size_t bregman_dim(const bregman_model *model);
BREGMAN_API const double *bregman_decision(const bregman_model *model);

/* Plays one round for each row: a gradient, or under loss=quadratic a point. Both arrays are
 * rounds × dim, by row, and decisions[t] was made before rows[t] was seen. */
BREGMAN_API bregman_status bregman_update(bregman_model *model, size_t rounds, size_t dim,
                                          const double *rows, double *decisions,
                                          bregman_error *error);

/* Under rule=optimistic: a guess at the coming round's gradient, in place of the last gradient. It
 * changes the coming decision. The certificate holds whatever the guess. */
BREGMAN_API bregman_status bregman_hint(bregman_model *model, size_t dim, const double *hint,
                                        bregman_error *error);

/* Under loss=value: the loss at bregman_decision, which then gives the next point to try. A round
 * of rule=two-point takes two calls. */
BREGMAN_API bregman_status bregman_tell(bregman_model *model, double value, bregman_error *error);

/* Plays rounds against the `objective` callback. */
BREGMAN_API bregman_status bregman_run(bregman_model *model, size_t rounds, double *decisions,
                                       bregman_error *error);

typedef struct {
    double value;
    const char *why_missing; /* NULL, unless `value` is NaN */
} bregman_figure;

typedef struct {
    const double *point; /* the average of all decisions so far */
    size_t rounds;       /* how many that is */
    bregman_figure gap;  /* f(point) − min f is at most this */
} bregman_minimum;

/* Averaged stochastic gradient descent on the `objective` callback, for up to `max_rounds` more
 * rounds. If its gradients are `exact`, the gap is known, and the run ends once it is at most a
 * positive `tolerance`. Otherwise `tolerance` must be 0. */
BREGMAN_API bregman_status bregman_minimize(bregman_model *model, size_t max_rounds, bool exact,
                                            double tolerance, bregman_minimum *minimum,
                                            bregman_error *error);

/* ---- The certificate: any model ---- */

/* Totals over the model's whole life. To rounding, each of the first four is at most the next, and
 * no regret is ever above a bound, but for a bandit's `regret`, whose bounds hold on average. */
typedef struct {
    bregman_figure regret, linearized_regret, bound, worst_case_bound;
    bregman_figure comparator_gap; /* the true regret exceeds `regret` by at most this */
    const char *against;           /* the comparator, in words */
    const double *best_fixed;      /* the comparator, or NULL */
} bregman_guarantee;

BREGMAN_API bregman_status bregman_certificate(bregman_model *model, bregman_guarantee *guarantee,
                                               bregman_error *error);

/* ---- Tables: any model ---- */

/* A column holds numbers (NaN is missing) or UTF-8 text (NULL is missing); the other pointer is
 * NULL. A table without a header has NULL for every name; a column without a name has "". */
typedef struct {
    const char *name;
    const double *numbers;
    const char *const *text;
} bregman_column;

typedef struct {
    size_t rows, width;
    const bregman_column *columns;
} bregman_table;

/* What a model wants of a column, so that a file's reader knows how to convert it. */
typedef enum {
    BREGMAN_USE_ANY,     /* numbers if it holds numbers, else text, with dates as times */
    BREGMAN_USE_NUMBERS, /* anything else is an error */
    BREGMAN_USE_TIME,    /* numbers, or text that bregman_is_time accepts */
    BREGMAN_USE_LABEL,   /* like ANY, but never an error: text, if nothing else fits */
    BREGMAN_USE_TEXT,    /* text as written, even 007 or NA; only an empty cell is missing */
    BREGMAN_USE_NOTHING  /* its cells are never read */
} bregman_use;

BREGMAN_API bregman_use bregman_column_use(const bregman_model *model, const char *name,
                                           size_t index);

/* Whether text is a time in ISO 8601's extended form: 2024-03-09, optionally followed by T or a
 * space and 14:05, 14:05:30 or 14:05:30.25, and then by Z, +01, +0100 or +01:00; or a period:
 * 2024-03, 2024-W09, 2024-W09-6, 2024Q1, 2024-Q1. */
BREGMAN_API bool bregman_is_time(const char *text);

/* Settles the columns' roles from the first rows of a stream. A column that is empty in the
 * sample keeps a place for values to come. Without this call, the first table fed settles them. */
BREGMAN_API bregman_status bregman_guess(bregman_model *model, const bregman_table *sample,
                                         bregman_error *error);

/* Decides on each row, then learns from it. `results` is the table that -o writes, and may
 * borrow its columns. `trace` has the certificate after each round that this call completed. */
BREGMAN_API bregman_status bregman_feed(bregman_model *model, const bregman_table *table,
                                        bregman_table *results, bregman_table *trace,
                                        bregman_error *error);

/* What the command prints as JSON. */
typedef enum {
    BREGMAN_NULL,
    BREGMAN_COUNT,  /* `count` */
    BREGMAN_NUMBER, /* `number`, finite */
    BREGMAN_TEXT,   /* `text` */
    BREGMAN_LIST,   /* `count` items */
    BREGMAN_OBJECT  /* `count` items, each with a key */
} bregman_type;

typedef struct bregman_value {
    bregman_type type;
    const char *key, *text;
    double number;
    size_t count;
    const struct bregman_value *items;
} bregman_value;

BREGMAN_API bregman_status bregman_summary(bregman_model *model, const bregman_value **summary,
                                           bregman_error *error);
/* An object's item. Never NULL: a key that is absent gives a BREGMAN_NULL. */
BREGMAN_API const bregman_value *bregman_item(const bregman_value *object, const char *key);

/* For a model of kind "play": the certificate and the summary as the option against=u would give
 * them, or against=best if u is NULL. The model keeps its own comparator. */
BREGMAN_API bregman_status bregman_compare(bregman_model *model, size_t dim, const double *u,
                                           bregman_guarantee *guarantee,
                                           const bregman_value **summary, bregman_error *error);

/* ---- Saved state: any model ---- */

/* Loading needs the same callbacks again, and refuses options that contradict the saved ones.
 * `kind` is the kind of model expected, or NULL for any. */
BREGMAN_API bregman_status bregman_to_bytes(bregman_model *model, const void **bytes, size_t *size,
                                            bregman_error *error);
BREGMAN_API bregman_status bregman_from_bytes(const void *bytes, size_t size, const char *kind,
                                              const char *const *options,
                                              const bregman_callbacks *callbacks,
                                              bregman_model **model, bregman_error *error);
/* Replaces the file whole or not at all, and returns once it is on disk. So that nobody's work is
 * undone, it fails with BREGMAN_IO while another run is saving to the file (errno is EWOULDBLOCK),
 * and if this model was loaded from it or saved to it and it has changed since (EEXIST). */
BREGMAN_API bregman_status bregman_save(bregman_model *model, const char *path,
                                        bregman_error *error);
BREGMAN_API bregman_status bregman_load(const char *path, const char *kind,
                                        const char *const *options,
                                        const bregman_callbacks *callbacks, bregman_model **model,
                                        bregman_error *error);
#ifdef __cplusplus
}
#endif

#endif
