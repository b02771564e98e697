/* The rows that a policy has decided or learned, so that it never learns one twice and is never
 * judged on one. recognition.h finds them again in a log. */
#ifndef BREGMAN_MODELS_BANDIT_PROVENANCE_H
#define BREGMAN_MODELS_BANDIT_PROVENANCE_H

#include "base/archive.h"

#include <bregman/bandit.h>

/* A row leaves three marks, as a log may keep any one of these: its id or time; its context; and
 * the run of draws that ends in it. 0 is no mark. */
enum mark_kind { BY_LABEL, BY_CONTEXT, BY_RUN, MARK_KINDS };

/* The first two kinds have these fields, from the top: a hash of the label or context, its key; one
 * of the arm and probability; one of the value, or 0; and a flag. A run has the flag too. */
enum { KEY_SHIFT = 16, DRAW_SHIFT = 6, VALUE_MASK = 0x3E, MARK_FLAG = 1 };

enum label_kind { NO_LABEL, GIVEN_ID, GIVEN_TIME, OTHER_LABEL };

struct fingerprint {
    enum label_kind label_kind;
    uint64_t marks[BY_RUN];
    bool has_context;     /* if not, the mark of that kind stands on the probability */
    uint64_t draw, whole; /* a run's terms: for a decision, and for a row with its value */
    /* Of the draw. One draw fills a slate, so its later slots prove nothing more, and have 1. */
    double chance;
    unsigned surprise; /* −log₂ of that, rounded */
};

/* The value is NaN for a decision that has just been made. */
struct fingerprint bregman_fingerprint(const bregman_event *event, bool keeps_case);

/* A rolling hash that forgets a term after 64 bits of surprise. A fresh log has so many draws in
 * common with another only by a chance of about 2⁻⁶⁴. */
static inline uint64_t extended_run(uint64_t run, uint64_t term, unsigned surprise) {
    return (run << surprise) + term;
}

/* How many rows keep their marks: 1.5 MiB of them, or 24 MiB. */
enum { FEW_ROWS_KEPT = 1 << 16, MANY_ROWS_KEPT = 1 << 20 };

/* All zeros is a policy that has met nothing. */
struct provenance {
    /* Of the first `thinned` rows every 2^stride_bits-th is kept, as an anchor; the others all are.
     * A run's flag says that the row's reward has not been learned. */
    uint64_t (*kept)[MARK_KINDS];
    size_t room, rows, thinned, stride_bits;
    size_t through; /* the rows up to the last one that was learned */
    size_t labels;  /* an enum label_kind: OTHER_LABEL unless all the rows had one kind */
    uint64_t run;
    size_t revisions; /* counts the changes to rows already kept; it is not saved */

    /* What version 1 knew: marks of the labelled rows of logs, sorted; and whether that is all. */
    uint64_t *inherited;
    size_t inherited_count;
    bool incomplete;
};

/* How many of the first `rows` rows are kept, which is also the place of the next one. */
size_t bregman_kept_among(const struct provenance *provenance, size_t rows);

/* Makes room, so that the call below cannot fail for any slot of a slate. */
bregman_status bregman_provenance_reserve(struct provenance *provenance, bregman_error *error);
/* A row with a value counts as learned. Older rows are thinned to keep at most `most`. */
void bregman_provenance_add(struct provenance *provenance, const bregman_event *event,
                            const struct fingerprint *print, size_t most);
/* Says that a reward has been learned, for the decision that `later` rows have followed. */
void bregman_provenance_learned(struct provenance *provenance, size_t later);

bool bregman_is_inherited(const struct provenance *provenance, const bregman_event *event);

/* `decisions` counts all the policy's, and `logged` those that came from logs. False if memory has
 * run out. */
bool bregman_archive_provenance(struct archive *archive, struct provenance *provenance,
                                size_t decisions, size_t logged);
void bregman_provenance_free(struct provenance *provenance);

/* For qsort. */
int bregman_compare_marks(const void *a, const void *b);

#endif
