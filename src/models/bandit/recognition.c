/* A run that is found proves itself. A label or a context does not: ids start again at 1, and
 * visitors return. But a fresh row's arm is drawn anew, with the logged probability p. So a key
 * that comes with its old draw is worth −log₂ p bits of trust, and one that comes with another draw
 * shows that this file reuses keys.
 *
 * A run is a rolling hash of the draws, which spans 64 bits of surprise. On the rows that pass as
 * new, a bet is placed that a known key has its old draw. It is fair if they are new, so a large
 * wealth shows learned rows shuffled among them, and withholds the estimate. */
#include "models/bandit/recognition.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>

/* In bits. */
enum { LEAST_TRUST = -20, PROOF = 20, MOST_TRUST = 30, CONTRADICTION = 10, CERTAINTY = 32 };
/* After an anchor, the rows of so many strides are taken for those that were thinned around it. */
enum { STRIDES_PRESUMED = 32 };

static uint64_t key_in(uint64_t mark) {
    return mark >> KEY_SHIFT;
}

/* Merges from the back, so that a log which comes in many files is sorted only once. */
static void merge_into(struct mark_list *list, uint64_t *added, size_t count) {
    qsort(added, count, sizeof *added, bregman_compare_marks);
    size_t old = list->count;
    list->count += count;
    for (uint64_t *end = list->marks + list->count; count > 0;)
        *--end = old > 0 && list->marks[old - 1] > added[count - 1] ? list->marks[--old]
                                                                    : added[--count];
    list->repeats = list->twins = 0;
    for (size_t i = 1, equals = 0; i < list->count; i++) {
        list->repeats += key_in(list->marks[i]) == key_in(list->marks[i - 1]);
        equals = list->marks[i] >> 1 == list->marks[i - 1] >> 1 ? equals + 1 : 0;
        list->twins += equals == 1 ? 2 : equals > 1;
    }
}

static bool list_rows(struct recognition *recognition, bool with_awaited) {
    const struct provenance *provenance = recognition->provenance;
    const size_t first = bregman_kept_among(provenance, recognition->rows);
    const size_t end = bregman_kept_among(provenance, provenance->through);
    const size_t anchors = bregman_kept_among(provenance, provenance->thinned);
    if (first >= end)
        return true;
    for (struct mark_list *list = recognition->lists; list < recognition->lists + MARK_KINDS;
         list++) {
        uint64_t *more = realloc(list->marks, (list->count + end - first) * sizeof *more);
        if (!more)
            return false;
        list->marks = more;
    }
    uint64_t *added = malloc((end - first) * sizeof *added);
    if (!added)
        return false;
    for (size_t kind = 0; kind < MARK_KINDS; kind++) {
        size_t count = 0;
        for (size_t i = first; i < end; i++)
            if (provenance->kept[i][kind] &&
                (with_awaited || !(provenance->kept[i][BY_RUN] & MARK_FLAG)))
                added[count++] = (provenance->kept[i][kind] & ~(uint64_t)MARK_FLAG) | (i < anchors);
        merge_into(&recognition->lists[kind], added, count);
    }
    free(added);
    recognition->rows = provenance->through;
    return true;
}

bregman_status bregman_begin_recognition(struct recognition *recognition,
                                         const struct provenance *provenance, bool with_awaited,
                                         bregman_error *error) {
    if (recognition->revisions != provenance->revisions) { /* the lists are made anew */
        for (size_t kind = 0; kind < MARK_KINDS; kind++)
            recognition->lists[kind].count = 0;
        recognition->rows = 0;
        recognition->revisions = provenance->revisions;
    }
    recognition->provenance = provenance;
    recognition->stride = (size_t)1 << provenance->stride_bits;
    recognition->labels = (enum label_kind)provenance->labels;
    recognition->evidence = recognition->ahead = (struct evidence){0};
    if (list_rows(recognition, with_awaited))
        return BREGMAN_OK;
    recognition->provenance = NULL;
    return OUT_OF_MEMORY(error);
}

void bregman_end_recognition(struct recognition *recognition) {
    for (size_t kind = 0; kind < MARK_KINDS; kind++)
        free(recognition->lists[kind].marks);
}

/* Some neighbours in a list. */
struct stretch {
    const uint64_t *marks;
    size_t count;
};

static size_t count_below(struct stretch in, uint64_t bound, unsigned shift) {
    size_t low = 0;
    for (size_t high = in.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (in.marks[middle] >> shift < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The marks that equal this one but for their last `shift` bits. */
static struct stretch alike(struct stretch in, uint64_t mark, unsigned shift) {
    const size_t first = count_below(in, mark >> shift, shift);
    if (first >= in.count || in.marks[first] >> shift != mark >> shift)
        return (struct stretch){0};
    in = (struct stretch){in.marks + first, in.count - first};
    return (struct stretch){in.marks, count_below(in, (mark >> shift) + 1, shift)};
}

static struct stretch all_of(const struct mark_list *list) {
    return (struct stretch){list->marks, list->count};
}

/* What a list has of a label or a context: its key, with its draw too, and with its value too. */
struct finding {
    struct stretch key, draw, whole;
};

static struct finding find(const struct mark_list *list, uint64_t mark) {
    struct finding found = {.key =
                                mark ? alike(all_of(list), mark, KEY_SHIFT) : (struct stretch){0}};
    found.draw = alike(found.key, mark, DRAW_SHIFT);
    found.whole = alike(found.draw, mark, 1);
    if (found.whole.count == 0) /* the policy's own decisions have no value */
        found.whole = alike(found.draw, mark & ~(uint64_t)VALUE_MASK, 1);
    return found;
}

/* A key that was kept several times matches more easily, so only a draw that it had once counts. */
static void weigh_trust(struct evidence *evidence, enum mark_kind kind, struct finding found,
                        double probability) {
    double change = 0;
    if (found.key.count > 0 && found.whole.count == 0)
        change = -CONTRADICTION;
    else if (found.whole.count == 1)
        change =
            found.key.count == 1 || found.draw.count == found.key.count ? -log2(probability) : 1;
    evidence->trust[kind] = fmin(fmax(evidence->trust[kind] + change, LEAST_TRUST), MOST_TRUST);
    if (evidence->presumed_by == kind && evidence->trust[kind] < 0 && change < 0)
        evidence->presumed = 0;
}

/* A quarter of the wealth, on a weight whose mean is at most 1 on fresh rows. The bet starts anew
 * whenever it has lost. */
static void bet_on_leak(struct evidence *evidence, double *bits, double weight) {
    *bits = fmax(*bits + log2(0.75 + fmin(weight, 100) / 4), 0);
    evidence->mingled |= *bits >= CERTAINTY;
}

/* A bet that a key which had one draw has it again. */
static void weigh_suspicion(struct evidence *evidence, enum mark_kind kind, struct finding found,
                            double probability) {
    const struct stretch key = found.key;
    if (key.count == 0 || key.marks[0] >> DRAW_SHIFT != key.marks[key.count - 1] >> DRAW_SHIFT)
        return;
    bet_on_leak(evidence, &evidence->suspicion[kind], found.draw.count > 0 ? 1 / probability : 0);
}

/* A bet that a row equals a kept one. A fresh row does so about as often as a kept one equals
 * another (Good 1953), give or take the sample and some drift. */
static void weigh_familiarity(struct evidence *evidence, const struct mark_list *list,
                              struct finding found) {
    const double count = (double)list->count;
    const double chance = fmin((double)list->twins / count + 0.02 + 1 / sqrt(count), 1);
    bet_on_leak(evidence, &evidence->familiarity, found.whole.count > 0 ? 1 / chance : 0);
}

/* Whether keys of this kind seldom repeat, so that one needs no proof to be believed. */
static bool are_distinct(const struct mark_list *list, bool are_ids) {
    return (are_ids || list->count >= 100) && list->repeats <= list->count / 50;
}

static bool is_believed(const struct evidence *evidence, enum mark_kind kind, struct finding found,
                        bool distinct) {
    return found.whole.count > 0 &&
           evidence->trust[kind] >= (distinct && found.key.count == 1 ? 0 : PROOF);
}

static struct stretch find_run(const struct recognition *recognition, struct evidence *evidence,
                               const struct fingerprint *print) {
    evidence->surprise += print->surprise;
    evidence->bits += fmax(-log2(print->chance), 0.125);
    evidence->draws = extended_run(evidence->draws, print->draw, print->surprise);
    evidence->wholes = extended_run(evidence->wholes, print->whole, print->surprise);
    if (evidence->bits < CERTAINTY) /* two honest logs can begin with the same few rows */
        return (struct stretch){0};
    const struct stretch runs = all_of(&recognition->lists[BY_RUN]);
    const struct stretch found = alike(runs, evidence->wholes << 1, 1);
    return found.count > 0 ? found : alike(runs, evidence->draws << 1, 1);
}

static bool has_anchor(struct stretch found) {
    return found.count > 0 && found.marks[found.count - 1] & MARK_FLAG;
}

/* Fills in, for each kind, the marks that show the row to be known. */
static void find_marks(const struct recognition *recognition, struct evidence *evidence,
                       const struct fingerprint *print, struct finding found[BY_RUN],
                       struct stretch shown[MARK_KINDS]) {
    const struct mark_list *lists = recognition->lists;
    shown[BY_RUN] = find_run(recognition, evidence, print);
    found[BY_LABEL] = find(&lists[BY_LABEL], print->marks[BY_LABEL]);
    const bool has_id = print->label_kind == GIVEN_ID;
    if (is_believed(evidence, BY_LABEL, found[BY_LABEL], are_distinct(&lists[BY_LABEL], has_id)))
        shown[BY_LABEL] = found[BY_LABEL].whole;
    weigh_trust(evidence, BY_LABEL, found[BY_LABEL], print->chance);

    /* A new label, where all the rows had one, is a new row however like an old one it is. */
    const bool labelled = print->label_kind != NO_LABEL;
    const bool labelled_alike = labelled && print->label_kind == recognition->labels;
    const bool is_new = labelled && found[BY_LABEL].key.count == 0;
    if (is_new && labelled_alike && evidence->trust[BY_LABEL] >= 0) {
        shown[BY_RUN] = (struct stretch){0};
        return;
    }
    if (labelled && evidence->trust[BY_LABEL] >= PROOF)
        return;
    const struct finding context = find(&lists[BY_CONTEXT], print->marks[BY_CONTEXT]);
    const bool unproved_will_do = !labelled || lists[BY_LABEL].count == 0;
    if (is_believed(evidence, BY_CONTEXT, context,
                    unproved_will_do && are_distinct(&lists[BY_CONTEXT], false)))
        shown[BY_CONTEXT] = context.whole;
    if (print->has_context) { /* else the key holds the draw, and the two are bound to agree */
        found[BY_CONTEXT] = context;
        weigh_trust(evidence, BY_CONTEXT, context, print->chance);
    }
}

bool bregman_recognise(const struct recognition *recognition, struct evidence *evidence,
                       const struct fingerprint *print) {
    if (!knows_rows(recognition))
        return false;
    struct finding found[BY_RUN] = {0};
    struct stretch shown[MARK_KINDS] = {0};
    find_marks(recognition, evidence, print, found, shown);
    bool known = evidence->rows++ < evidence->lead || evidence->presumed > 0;
    evidence->presumed -= evidence->presumed > 0;
    if (shown[BY_RUN].count > 0) {
        /* The rows are in their old order, so the run alone will tell where they end. */
        evidence->trust[BY_CONTEXT] = fmin(evidence->trust[BY_CONTEXT], 0);
        evidence->presumed = 0;
        /* It could hardly have been found sooner, so the rows that it spans are known too. */
        if (evidence->surprise - print->surprise < 64 && evidence->lead < evidence->rows)
            evidence->lead = evidence->rows;
    }
    bool marked = false, anchored = false;
    for (enum mark_kind kind = 0; kind < MARK_KINDS; kind++) {
        marked |= shown[kind].count > 0;
        if (has_anchor(shown[kind])) {
            anchored = true;
            evidence->presumed = STRIDES_PRESUMED * recognition->stride;
            evidence->presumed_by = kind;
        }
    }
    evidence->returns += anchored && evidence->past_anchors;
    evidence->past_anchors = marked ? !anchored : evidence->past_anchors;
    known |= marked;
    for (enum mark_kind kind = 0; !known && kind < BY_RUN; kind++)
        weigh_suspicion(evidence, kind, found[kind], print->chance);
    const struct mark_list *contexts = &recognition->lists[BY_CONTEXT];
    if (!known && print->label_kind == NO_LABEL && print->has_context && contexts->count > 0)
        weigh_familiarity(evidence, contexts, found[BY_CONTEXT]);
    return known;
}

void bregman_preview(struct recognition *recognition, const struct fingerprint *print) {
    struct evidence *ahead = &recognition->ahead, *start = &recognition->evidence;
    if (ahead->rows >= PREVIEWED_ROWS || start->rows > 0)
        return;
    bregman_recognise(recognition, ahead, print);
    const size_t reach = STRIDES_PRESUMED * recognition->stride;
    /* An anchor speaks for the rows before it as for those after, while it stands unrefuted. */
    if (ahead->presumed == reach && ahead->rows <= reach && start->presumed == 0) {
        start->presumed = reach;
        start->presumed_by = ahead->presumed_by;
    } else if (start->presumed_by != BY_RUN && ahead->trust[start->presumed_by] < 0) {
        start->presumed = 0;
    }
    start->lead = ahead->lead;
    memcpy(start->trust, ahead->trust, sizeof start->trust);
}
