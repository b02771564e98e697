/* A request's features, as keys with values of about unit size. */
#ifndef BREGMAN_LEARNERS_BANDIT_FEATURES_H
#define BREGMAN_LEARNERS_BANDIT_FEATURES_H

#include "learners/bandit/hashed.h"
#include "learners/bandit/scales.h"
#include "learners/linear/row.h"

#include <bregman/bandit.h>

enum { MOST_DENSE_COLUMNS = 256 };

/* The context's terms are 1, then the dense columns in order, then any others. An arm's are its
 * name, then its features. */
struct terms {
    size_t count;
    struct term *items;
};

/* All zeros, with its kernels, is an encoder that has seen nothing. */
struct encoder {
    const struct bandit_kernels *kernels;
    bool started;
    bool keeps_case; /* of categories, as a state of version 1 does */
    size_t
        dense; /* how many of the context's first terms are dense; settled by the first request */
    struct columns columns;
    struct sizes sizes; /* of the other features */
    struct arena arena;

    struct terms context, *arms; /* of the latest request */
    struct term *merged;
    double *columns_read; /* the dense ones */
    size_t *marks, term_room, arm_room;
    struct arena scratch;
};

bool bregman_has_features(const bregman_request *request);
/* Takes a request that has been checked, and its arms' numbers. Unless it may `adapt`, the scales
 * stay as they are. */
bregman_status bregman_encode(struct encoder *encoder, const bregman_request *request,
                              const size_t *offered, bool adapt, bregman_error *error);

void bregman_archive_encoder(struct archive *archive, struct encoder *encoder);
void bregman_close_encoder(struct encoder *encoder);

static inline bool is_numeric_column(const bregman_feature *feature) {
    return !feature->name || !feature->name[0];
}

static inline uint64_t context_key(const bregman_feature *feature, bool keeps_case) {
    static const struct recipe any_case = {.folds_spaces = true, .folds_names = true};
    return feature->key ? feature->key
           : keeps_case ? bregman_key_of(feature, true)
                        : bregman_key_under(&any_case, feature);
}

/* A key's last bit says whether it is a column's. */
static inline uint64_t term_key(const bregman_feature *feature, bool keeps_case) {
    return (context_key(feature, keeps_case) & ~UINT64_C(1)) | is_numeric_column(feature);
}

static inline struct term bias_term(void) {
    return (struct term){1, 1};
}

static inline struct term name_term(size_t arm) {
    return (struct term){(arm + 1) * 0xD6E8FEB86659FD93, 1};
}

#endif
