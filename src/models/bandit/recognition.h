/* Finds the rows of a provenance again, as a log is read. */
#ifndef BREGMAN_MODELS_BANDIT_RECOGNITION_H
#define BREGMAN_MODELS_BANDIT_RECOGNITION_H

#include "models/bandit/provenance.h"

/* What one file has shown so far. All zeros is its start. The arrays are by kind of mark. */
struct evidence {
    size_t rows, surprise;
    double bits;                /* as `surprise`, but not rounded, and above 0 for every row */
    uint64_t draws, wholes;     /* the two runs */
    double trust[BY_RUN];       /* in bits: that a mark which is found is no coincidence */
    double suspicion[BY_RUN];   /* in bits: that the rows which pass as fresh are not */
    double familiarity;         /* the same, from how many are just like a kept row */
    bool mingled;               /* either has become a certainty */
    size_t presumed;            /* how many more rows lie close enough to an anchor to be known */
    enum mark_kind presumed_by; /* that anchor's */
    bool past_anchors;          /* the latest mark was that of a recent row */
    size_t returns;             /* to an anchor from there */
    size_t lead;                /* how many of the file's first rows are known */
};

/* Whether old rows are scattered through the file, so that new ones may be presumed with them. */
static inline bool is_shuffled(const struct evidence *evidence) {
    return evidence->returns >= 16;
}

/* Sorted. A mark's flag says that it is an anchor's. */
struct mark_list {
    uint64_t *marks;
    size_t count, repeats; /* the latter have the key of the one before */
    size_t twins;          /* marks that have an equal */
};

/* All zeros knows no rows. */
struct recognition {
    const struct provenance *provenance; /* NULL until a file has begun */
    struct mark_list lists[MARK_KINDS];
    size_t rows, revisions; /* the provenance's, when the lists were made */
    size_t stride;
    enum label_kind labels;
    struct evidence evidence, ahead; /* `ahead` has been through the preview */
};

/* Starts a file, in which the rows that the provenance has by now will be known. A decision that
 * awaits its reward is known only `with_awaited`, and then only if a later one has been learned. */
bregman_status bregman_begin_recognition(struct recognition *recognition,
                                         const struct provenance *provenance, bool with_awaited,
                                         bregman_error *error);
void bregman_end_recognition(struct recognition *recognition);

static inline bool knows_rows(const struct recognition *recognition) {
    return recognition->lists[BY_RUN].count > 0;
}

/* Shows the file's first rows before any is read, so that they too are judged on good evidence.
 * Rows past the limit are ignored. */
enum { PREVIEWED_ROWS = 1000 };
void bregman_preview(struct recognition *recognition, const struct fingerprint *print);

/* Whether the next row is known. `evidence` is the recognition's, or a copy to put in its place. */
bool bregman_recognise(const struct recognition *recognition, struct evidence *evidence,
                       const struct fingerprint *print);

#endif
