/* The one door by which tables enter a model.
 *
 * A job lists the roles that columns can have in a constant table, and opens a schema on it. The
 * schema tells a file's reader what type each column should have, and binds each batch once: every
 * column gets its role, its type is checked, and its times are parsed.
 *
 * A column's role is decided by the first of these that applies:
 *   1. a role's option names it, or else lists it;
 *   2. --ignore matches it;
 *   3. the model knows it as one of the rest, or the rest's option names it in full;
 *   4. it has one of the usual names of a role whose option is not set;
 *   5. it has a leading name, or is a row label, and a role takes those;
 *   6. it is one of the rest, unless their option leaves it out.
 * Its cells may then make it the time: see timeline.h.
 * A name such as `day` gives no role to a column whose values belie it: see calendar.h. */
#ifndef BREGMAN_TABLE_SCHEMA_H
#define BREGMAN_TABLE_SCHEMA_H

#include "base/dictionary.h"
#include "base/options.h"
#include "table/missing.h"
#include "table/times.h"

/* Lists of folded names, which end with NULL. A * in one matches anything. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
extern const char *const bregman_time_names[], *const bregman_leading_time_names[];

/* What an option calls a first column that has no name. */
#define UNNAMED_COLUMN "(unnamed)"

struct column_role {
    /* The option that names its column, if any. With `help`, this row declares it too: it is
     * saved with the state, and may be none. */
    bregman_option option;
    bregman_use type; /* NUMBERS is checked and TIME is parsed; the others only advise a reader */
    const char *const *usual;   /* names that give a column this role */
    const char *const *leading; /* names that do so only in front of the rest */
    /* Optional: replaces `type` where that depends on what the model has seen. */
    bregman_use (*type_of)(const void *state, const char *folded);

    /* For the census: what the role is called, if not as its option is; or else the reason that
     * its columns are left out. */
    const char *noun, *reason;

    size_t part; /* 1 or 2, if the option names a pair of columns, as --long does; it may be none */

    bool mixes_scales; /* so no value is far from the others */
    bool labels_rows;  /* its names count only for a calendar, or numbers of rows */
    bool is_list;      /* the option is a list such as a,b_*, so the role may have many columns */
    bool optional;     /* a table may lack it, even if the option names it */
    bool takes_dates, takes_clock, takes_row_labels, takes_the_rest;
};

/* A role is known by its place in the job's table. Two more places stand for having none. */
enum { MOST_ROLES = 16, IGNORED_COLUMN = MOST_ROLES, UNUSED_COLUMN };

enum row_order { ORDER_UNSTATED, ORDER_OF_FILE, ORDER_OF_TIME };

struct schema {
    const struct column_role *roles;
    size_t role_count, rest; /* `rest` is the role that takes the rest, or UNUSED_COLUMN */
    const void *state;       /* for type_of */
    struct census *census;   /* outlasts a reopening, and is shared by copies */

    /* From the options. A job may amend them, for a role that has no plain option. */
    struct patterns named[MOST_ROLES], ignored;
    bregman_reading marks;   /* cells that --missing names are bound as empty, but for keys */
    bool is_set[MOST_ROLES]; /* so usual names do not count */

    enum row_order order;
    bool has_short_years; /* a reader has guessed the century of some dates */

    /* The job sets these, if it wants them. */
    const struct names *known;    /* the rest that it has met: numbers, unless type_of differs */
    const struct dictionary *met; /* the same, folded, if options may yet leave them out */
    /* For a column that has no role, but that the job would still look at. */
    bregman_use (*type_without_role)(const void *state, const char *folded);
    bregman_use type_without_header; /* of every column, unless they are numbered */
    bool has_features;               /* the rest are features: see feature_kinds.h */
    bool numbers_columns;            /* without a header, the columns are named 1, 2, … */
};

/* Reads the options, into their arena. Call it again when one has been settled. */
bregman_status bregman_open_schema(struct schema *schema, const struct column_role *roles,
                                   size_t count, const struct options *options, const void *state,
                                   bregman_error *error);

/* By name alone. For a type, `folded` is NULL if the table has no header. */
size_t bregman_role_by_name(const struct schema *schema, const char *folded, size_t index);
bregman_use bregman_type_by_name(const struct schema *schema, const char *folded, size_t index);

enum content { HOLDS_NOTHING, HOLDS_NUMBERS, HOLDS_DATES, HOLDS_TEXT }; /* by its first value */

struct bound_column {
    const char *name, *folded; /* "" if it has none */
    size_t index, role;
    enum content content;
    size_t first; /* the first row with a value, or BREGMAN_NOWHERE */

    /* Once bound, `numbers` is set if the type is NUMBERS, even if the column came as empty text,
     * and `times` if the type is TIME. A time that came as a number is its `second`. */
    const double *numbers;
    const char *const *text;
    const struct moment *times;

    const char *remark; /* a constant for the census: why it is left out, or its role in detail */
};

/* Reasons that several jobs have. */
#define FOR_BEING_EMPTY "empty"
#define FOR_HOLDING_TEXT "text, not numbers"
#define FOR_HOLDING_DATES "dates"
#define FOR_LABELLING_ROWS "labels of rows"
#define FOR_NAMING_ROWS "ids that do not repeat"
#define FOR_HAVING_NO_NAME "without a name"
#define FOR_BEING_OUTSIDE_LONG "not named in --long"
#define FOR_COMING_LATE "unknown to the model"

static inline void leave_out(struct bound_column *column, const char *reason) {
    column->role = UNUSED_COLUMN;
    column->remark = reason;
}

static inline bool holds_text(const struct bound_column *column) {
    return column->content >= HOLDS_DATES;
}

struct binding {
    size_t rows, width;
    bool has_names; /* from a header, or by numbers_columns */
    struct names header;
    struct bound_column *columns; /* all of them, in the table's order */

    const struct bound_column *of[MOST_ROLES]; /* each role's first column, or NULL */
    const struct bound_column **rest;          /* in the table's order */
    size_t rest_count;
};

/* Folds the table's names, and refuses one that is repeated. */
bregman_status bregman_read_header(const struct schema *schema, const bregman_table *table,
                                   struct names *header, struct arena *arena, bregman_error *error);

/* bregman_find_roles, then bregman_bind_roles. The binding borrows the table's cells. */
bregman_status bregman_bind(const struct schema *schema, const bregman_table *table,
                            struct binding *binding, struct arena *arena, bregman_error *error);

/* The two halves, for a job that settles an option or changes a column's `role` between them. The
 * first sets neither `of` nor `rest`, and refuses only a repeated name. */
bregman_status bregman_find_roles(const struct schema *schema, const bregman_table *table,
                                  struct binding *binding, struct arena *arena,
                                  bregman_error *error);
bregman_status bregman_bind_roles(const struct schema *schema, struct binding *binding,
                                  struct arena *arena, bregman_error *error);

/* What an option calls a column: its folded name, or UNNAMED_COLUMN for a row label in front. */
const char *bregman_name_in_options(const char *folded, size_t index);
/* The column that an option means by this folded name, or NULL. */
const struct bound_column *bregman_column_named(const struct binding *binding, const char *folded);
/* Sets *name to what an option would call the role's column, if the table has one. Refuses a second
 * name, be it of this table or of the one that set *name before. */
bregman_status bregman_name_of_role(const struct schema *schema, const struct binding *binding,
                                    size_t role, const char **name, bregman_error *error);
/* Refuses a name in an option's list that matches no column of any of the tables: a misspelt
 * --ignore must not leave its column in. */
bregman_status bregman_check_spelling(const char *option, const struct patterns *list,
                                      const struct binding *bindings, size_t count,
                                      bregman_error *error);
/* The same, for what a role's option names. */
bregman_status bregman_check_role(const struct schema *schema, size_t role,
                                  const struct binding *bindings, size_t count,
                                  bregman_error *error);
/* Refuses a column that holds text. */
bregman_status bregman_require_numbers(const struct bound_column *column, bregman_error *error);

#endif
