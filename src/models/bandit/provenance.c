/* The hashes here are part of the saved format, so their values must never change. */
#include "models/bandit/provenance.h"

#include "base/checksum.h"
#include "base/error.h"
#include "learners/bandit/features.h"

#include <bregman/feature_key.h>
#include <math.h>
#include <stdlib.h>

enum { FEATURES_HASHED = 32 };

static uint64_t with_number(uint64_t hash, double number) {
    uint64_t bits = 0;
    number += 0.0; /* adding 0 turns −0 into 0 */
    memcpy(&bits, &number, sizeof bits);
    hash = (hash ^ bits ^ bits >> 32) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 32;
}

/* Without the last digits, which a spreadsheet drops: about eleven are left. */
static uint64_t with_rough_number(uint64_t hash, double number) {
    uint64_t bits = 0;
    number += 0.0;
    memcpy(&bits, &number, sizeof bits);
    return bregman_key_step(hash, (bits + (1 << 15)) >> 16);
}

static bool is_wrapping(char c) {
    return c == ' ' || c == '"' || c == '\'';
}

/* Without the outer blanks and quotation marks, which a name may lose or gain in a log. */
static uint64_t text_hash(const char *text) {
    while (is_wrapping(*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && is_wrapping(text[length - 1]))
        length--;
    return bregman_feature_key(0, text, length);
}

/* Of the first that have a value, in any order; or 0. All of a wide row would slow its round. */
static uint64_t features_hash(const bregman_feature *features, size_t count, bool keeps_case) {
    uint64_t sum = 0;
    for (size_t i = 0, taken = 0; i < count && taken < FEATURES_HASHED; i++) {
        const bregman_feature *at = &features[i];
        if (!isnan(at->value)) {
            sum += with_rough_number(context_key(at, keeps_case), at->value);
            taken++;
        }
    }
    return sum;
}

static uint64_t context_hash(const bregman_request *request, bool keeps_case) {
    uint64_t sum = features_hash(request->context, request->feature_count, keeps_case);
    for (size_t i = 0; request->feature_count == 0 && i < request->arm_count; i++)
        if (request->arms[i].feature_count > 0)
            sum += features_hash(request->arms[i].features, request->arms[i].feature_count,
                                 keeps_case);
    return sum;
}

static bool is_nearly_whole(double x) {
    return fabs(x - (double)(int64_t)(x + 0.5)) < 1e-6;
}

/* A learner's probability tells its rounds apart. One that a person chose, 0.3 or 1/7, does not. */
static bool is_telling(double probability) {
    return probability > 1e-9 && !is_nearly_whole(1e6 * probability) &&
           !is_nearly_whole(1 / probability);
}

static uint64_t mark_of(uint64_t hash, uint64_t draw) {
    const uint64_t key = bregman_key_step(hash, 1) >> KEY_SHIFT | UINT64_C(1) << 47;
    return key << KEY_SHIFT | draw >> (64 - KEY_SHIFT + DRAW_SHIFT) << DRAW_SHIFT;
}

struct fingerprint bregman_fingerprint(const bregman_event *event, bool keeps_case) {
    /* A damaged state can give any chance, and it must not become an integer. */
    const bool is_sound = event->probability >= 0 && event->probability <= 1;
    const double probability = is_sound ? event->probability : 1;
    const char *label = event->request.id ? event->request.id : event->time;
    const uint64_t arm = text_hash(event->arm), context = context_hash(&event->request, keeps_case);
    /* Three digits, as logs round them. No round number lies near an edge of this grid. */
    const uint64_t draw = bregman_key_step(arm, (uint64_t)(1000 * probability + 0.37));
    struct fingerprint print = {
        .label_kind = event->request.id ? GIVEN_ID
                      : event->time     ? GIVEN_TIME
                                        : NO_LABEL,
        .has_context = context != 0,
        .draw = draw,
        .chance = event->slot > 0 ? 1 : probability,
        .whole = with_rough_number(bregman_key_step(draw, context), event->value)};
    while (print.surprise < 16 && print.chance * (1 << print.surprise) < M_SQRT1_2)
        print.surprise++;
    if (label) /* without the value, as a late reward may change it */
        print.marks[BY_LABEL] = mark_of(text_hash(label) + event->slot, draw);
    if (context || is_telling(probability))
        print.marks[BY_CONTEXT] =
            mark_of((context ? context : with_rough_number(arm, probability)) + event->slot, draw);
    if (print.marks[BY_CONTEXT] && !isnan(event->value))
        print.marks[BY_CONTEXT] |= 2 + with_number(0, (float)event->value) % 31 * 2;
    return print;
}

static size_t anchors_among(size_t rows, size_t stride_bits) {
    return rows == 0 ? 0 : ((rows - 1) >> stride_bits) + 1;
}

size_t bregman_kept_among(const struct provenance *provenance, size_t rows) {
    const size_t old = rows < provenance->thinned ? rows : provenance->thinned;
    return anchors_among(old, provenance->stride_bits) + rows - old;
}

static bool make_room(struct provenance *provenance, size_t room) {
    void *more = realloc(provenance->kept, room * sizeof *provenance->kept);
    if (more) {
        provenance->kept = more;
        provenance->room = room;
    }
    return more != NULL;
}

bregman_status bregman_provenance_reserve(struct provenance *provenance, bregman_error *error) {
    const size_t count = bregman_kept_among(provenance, provenance->rows);
    return count + BREGMAN_MOST_SLOTS <= provenance->room ||
                   make_room(provenance, 2 * count + BREGMAN_MOST_SLOTS + 64)
               ? BREGMAN_OK
               : OUT_OF_MEMORY(error);
}

/* Keeps the latest most/2 rows, and at most most/4 anchors for those before. */
static void thin(struct provenance *provenance, size_t most) {
    const struct provenance old = *provenance;
    const size_t recent = old.rows - old.thinned < most / 2 ? old.rows - old.thinned : most / 2;
    provenance->thinned = old.rows - recent;
    while (anchors_among(provenance->thinned, provenance->stride_bits) > most / 4)
        provenance->stride_bits++;
    const size_t anchors = anchors_among(provenance->thinned, provenance->stride_bits);
    for (size_t i = 0; i < anchors; i++)
        memmove(old.kept + i, old.kept + bregman_kept_among(&old, i << provenance->stride_bits),
                sizeof *old.kept);
    memmove(old.kept + anchors, old.kept + bregman_kept_among(&old, provenance->thinned),
            recent * sizeof *old.kept);
    provenance->revisions++;
}

void bregman_provenance_add(struct provenance *provenance, const bregman_event *event,
                            const struct fingerprint *print, size_t most) {
    const bool awaited = isnan(event->value);
    if (bregman_kept_among(provenance, provenance->rows) >= most)
        thin(provenance, most);
    provenance->run =
        extended_run(provenance->run, awaited ? print->draw : print->whole, print->surprise);
    uint64_t *marks = provenance->kept[bregman_kept_among(provenance, provenance->rows)];
    marks[BY_LABEL] = print->marks[BY_LABEL];
    marks[BY_CONTEXT] = print->marks[BY_CONTEXT];
    marks[BY_RUN] = provenance->run << 1 | awaited;
    const bool alike = provenance->rows++ == 0 || provenance->labels == print->label_kind;
    provenance->labels = alike ? print->label_kind : OTHER_LABEL;
    provenance->through = awaited ? provenance->through : provenance->rows;
}

void bregman_provenance_learned(struct provenance *provenance, size_t later) {
    if (later >= provenance->rows)
        return;
    const size_t row = provenance->rows - later - 1, place = bregman_kept_among(provenance, row);
    if (place < bregman_kept_among(provenance, row + 1))
        provenance->kept[place][BY_RUN] &= ~(uint64_t)MARK_FLAG;
    provenance->through = row < provenance->through ? provenance->through : row + 1;
    provenance->revisions++;
}

int bregman_compare_marks(const void *a, const void *b) {
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

bool bregman_is_inherited(const struct provenance *provenance, const bregman_event *event) {
    const char *label = event->request.id ? event->request.id : event->time;
    if (!label || provenance->inherited_count == 0)
        return false;
    const uint64_t texts =
        bregman_xxh64(event->arm, strlen(event->arm), bregman_xxh64(label, strlen(label), 0));
    const uint64_t mark = with_number(texts, (float)event->probability);
    return bsearch(&mark, provenance->inherited, provenance->inherited_count, sizeof mark,
                   bregman_compare_marks);
}

static bool archive_inherited(struct archive *archive, struct provenance *provenance) {
    size_t count = provenance->inherited_count;
    bregman_archive_count(archive, &count);
    if (count == 0 || !bregman_archive_holds(archive, count))
        return true;
    if (archive->source && !(provenance->inherited = calloc(count, sizeof(uint64_t))))
        return false;
    bregman_archive_words(archive, provenance->inherited, count);
    provenance->inherited_count = count;
    return true;
}

/* Version 1 marked each labelled row of a log. Of other rows it had only checksums of whole files,
 * and of its own decisions nothing. */
static bool migrate(struct archive *archive, struct provenance *provenance, size_t decisions,
                    size_t logged) {
    bregman_archive_words(archive, (uint64_t[2]){0}, 2);
    if (!archive_inherited(archive, provenance))
        return false;
    if (provenance->inherited)
        qsort(provenance->inherited, provenance->inherited_count, sizeof(uint64_t),
              bregman_compare_marks);
    provenance->incomplete = decisions > logged || provenance->inherited_count < logged;
    /* Labels that came again would make most new rows pass for old ones. */
    size_t repeats = 0;
    for (size_t i = 1; provenance->inherited && i < provenance->inherited_count; i++)
        repeats += provenance->inherited[i] == provenance->inherited[i - 1];
    if (repeats > provenance->inherited_count / 50) {
        provenance->inherited_count = 0;
        provenance->incomplete = true;
    }
    return true;
}

bool bregman_archive_provenance(struct archive *archive, struct provenance *provenance,
                                size_t decisions, size_t logged) {
    if (is_version_1(archive))
        return migrate(archive, provenance, decisions, logged);
    size_t *const counts[] = {&provenance->rows, &provenance->thinned, &provenance->stride_bits,
                              &provenance->through, &provenance->labels};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        bregman_archive_count(archive, counts[i]);
    bregman_archive_word(archive, &provenance->run);
    archive->damaged = archive->damaged || provenance->rows > SIZE_MAX / 64 ||
                       provenance->thinned > provenance->rows || provenance->stride_bits > 48 ||
                       provenance->through > provenance->rows || provenance->labels > OTHER_LABEL;
    const size_t count = archive->damaged ? 0 : bregman_kept_among(provenance, provenance->rows);
    if (count > 0 && bregman_archive_holds(archive, MARK_KINDS * count)) {
        if (archive->source && !make_room(provenance, count))
            return false;
        bregman_archive_words(archive, provenance->kept, MARK_KINDS * count);
    }
    bregman_archive_flag(archive, &provenance->incomplete);
    return archive_inherited(archive, provenance);
}

void bregman_provenance_free(struct provenance *provenance) {
    free(provenance->kept);
    free(provenance->inherited);
}
