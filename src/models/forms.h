/* How a model's cells are written: its marks for a missing cell, and its columns' units. */
#ifndef BREGMAN_MODELS_FORMS_H
#define BREGMAN_MODELS_FORMS_H

#include "base/dictionary.h"
#include "base/options.h"

#include <bregman/host.h>

/* The option of every job that reads tables. */
extern const struct option_spec bregman_missing_option;

/* All zeros is that of a new model. */
struct forms {
    bregman_reading reading;
    struct dictionary columns; /* folded names, of those that have held numbers */
    const char **units;        /* of each; "" for plain numbers */
    size_t unit_room;
    bool has_units;
    bool was_plain; /* it was saved without units, and so without its columns */
};

/* Adds the marks of --missing as it stands, and makes the option list them all. It is called before
 * and after the caller's options are applied, so that those add to a saved state's. */
bregman_status bregman_take_marks(struct forms *forms, struct options *options,
                                  bregman_error *error);
/* "" for plain numbers, and NULL for a column that has held none. */
const char *bregman_unit_of(const struct forms *forms, const char *folded);
void bregman_archive_forms(struct forms *forms, struct archive *archive);
/* For a model that is merged from shards, which must agree. */
bregman_status bregman_join_forms(bregman_model *merged, const bregman_model *shard,
                                  bregman_error *error);

#endif
