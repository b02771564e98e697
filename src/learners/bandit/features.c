/* A number in a column is held within its fence, standardised by its running mean and deviation,
 * and clipped to ±5. Any other feature is divided by its size, so that an absent one stays 0.
 *
 * A wild value of either kind may be a slip, a code for "unknown", or true. So it counts as
 * missing, and becomes a category, whose meaning the model can learn. */
#include "learners/bandit/features.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

static const uint64_t WILD_KEYS = 0xBF58476D1CE4E5B9;

bool bregman_has_features(const bregman_request *request) {
    bool any = request->feature_count > 0;
    for (size_t i = 0; !any && request->arms && i < request->arm_count; i++)
        any = request->arms[i].feature_count > 0;
    return any;
}

static bool make_room(struct encoder *encoder, const bregman_request *request) {
    size_t terms = 1 + MOST_DENSE_COLUMNS + request->feature_count;
    for (size_t i = 0; i < request->arm_count; i++)
        terms += 1 + request->arms[i].feature_count;
    if (terms <= encoder->term_room && request->arm_count <= encoder->arm_room)
        return true;
    struct arena *scratch = &encoder->scratch;
    bregman_arena_clear(scratch);
    encoder->context.items = bregman_allocate(scratch, 2 * terms, sizeof(struct term));
    encoder->merged = bregman_allocate(scratch, 2 * terms, sizeof(struct term));
    encoder->columns_read = new_vector(scratch, MOST_DENSE_COLUMNS);
    encoder->marks = bregman_allocate(scratch, 8 * terms, sizeof(size_t));
    encoder->arms = bregman_allocate(scratch, 2 * request->arm_count, sizeof(struct terms));
    encoder->term_room = scratch->failed ? 0 : 2 * terms;
    encoder->arm_room = 2 * request->arm_count;
    return !scratch->failed;
}

/* Adds up the features that share a key, in `merged`. */
static size_t merge(struct encoder *encoder, const bregman_feature *features, size_t count) {
    size_t mask = 1, distinct = 0;
    while (mask < 2 * count - (count > 0))
        mask = 2 * mask + 1;
    memset(encoder->marks, 0, (mask + 1) * sizeof *encoder->marks);
    for (const bregman_feature *feature = features; count-- > 0; feature++) {
        const uint64_t key = term_key(feature, encoder->keeps_case);
        size_t at = (size_t)(key >> 1) & mask;
        while (encoder->marks[at] && encoder->merged[encoder->marks[at] - 1].key != key)
            at = (at + 1) & mask;
        if (!encoder->marks[at]) {
            encoder->merged[distinct] = (struct term){key, 0};
            encoder->marks[at] = ++distinct;
        }
        encoder->merged[encoder->marks[at] - 1].value += feature->value;
    }
    return distinct;
}

static void add_wild(struct terms *terms, uint64_t key, uint64_t kind) {
    terms->items[terms->count++] = (struct term){(key + kind) * WILD_KEYS, 1};
}

/* Returns false if the value was wild, and has been given a term of its own. */
static bool tame(struct encoder *encoder, size_t column, double *value, bool adapt) {
    const uint64_t kind = bregman_tame(&encoder->columns, column, value, adapt);
    if (kind)
        add_wild(&encoder->context, encoder->columns.keys[column], kind);
    return !kind;
}

static void add_standardised(struct encoder *encoder, size_t column, double value, bool adapt) {
    const struct moments all = encoder->columns.moments;
    double padded[TILE] = {value};
    if (!tame(encoder, column, padded, adapt))
        return;
    encoder->kernels->standardise(
        1, padded, (struct moments){all.count + column, all.mean + column, all.squares + column},
        adapt);
    encoder->context.items[encoder->context.count++] =
        (struct term){encoder->columns.keys[column], padded[0]};
}

static void add_scaled(struct encoder *encoder, struct terms *terms, struct term term, bool adapt) {
    const double size = fabs(term.value);
    if (!(size > 0))
        return;
    const struct sizing found =
        bregman_size_up(&encoder->sizes, hashed_row(term.key), size, adapt, &encoder->arena);
    if (found.wild_kind)
        add_wild(terms, term.key, found.wild_kind - (term.value < 0));
    else
        terms->items[terms->count++] =
            (struct term){term.key, copysign(fmin(found.ratio, LARGEST_TERM), term.value)};
}

/* A dense model learns faster, but each arm has its own, and its cost is the square of its width.
 */
static void choose_dense_columns(struct encoder *encoder, const bregman_request *request,
                                 size_t distinct) {
    size_t columns = 0;
    for (size_t i = 0; i < distinct; i++)
        columns += encoder->merged[i].key & 1;
    const bregman_request arms_alone = {.arm_count = request->arm_count, .arms = request->arms};
    const bool dense = columns <= MOST_DENSE_COLUMNS && (columns > 0 || distinct == 0) &&
                       !bregman_has_features(&arms_alone);
    encoder->dense = dense ? 1 + columns : 0;
    encoder->started = true;
}

/* The usual context, the dense columns in order and no more, has nothing to merge or look up. */
static bool read_usual_context(struct encoder *encoder, const bregman_request *request) {
    const size_t count = request->feature_count;
    if (count + 1 != encoder->dense || count > encoder->columns.known.count)
        return false;
    const bregman_feature *features = request->context;
    const uint64_t *keys = encoder->columns.keys;
    const bool alike = encoder->kernels->read_values(count, features, keys, encoder->columns_read);
    for (size_t i = 0; !alike && i < count; i++) /* they may have come without keys */
        if (term_key(&features[i], encoder->keeps_case) != keys[i])
            return false;
    encoder->context.count = encoder->dense;
    return true;
}

static void read_any_context(struct encoder *encoder, const bregman_request *request, bool adapt) {
    struct terms *terms = &encoder->context;
    const size_t distinct = merge(encoder, request->context, request->feature_count);
    if (!encoder->started)
        choose_dense_columns(encoder, request, distinct);
    terms->count = encoder->dense > 0 ? encoder->dense : 1;
    for (size_t column = 0; column + 1 < encoder->dense; column++)
        encoder->columns_read[column] = NAN;
    for (size_t i = 0, likely = 0; i < distinct; i++) {
        const struct term term = encoder->merged[i];
        const size_t column = term.key & 1 ? bregman_find_column(&encoder->columns, term.key,
                                                                 likely++, adapt, &encoder->arena)
                                           : BREGMAN_NOWHERE;
        if (column == BREGMAN_NOWHERE)
            add_scaled(encoder, terms, term, adapt);
        else if (column + 1 < encoder->dense)
            encoder->columns_read[column] = term.value;
        else
            add_standardised(encoder, column, term.value, adapt);
    }
}

static bool encode_context(struct encoder *encoder, const bregman_request *request, bool adapt) {
    struct columns *columns = &encoder->columns;
    columns->clock += adapt;
    if (!read_usual_context(encoder, request))
        read_any_context(encoder, request, adapt);
    const size_t count = encoder->dense > 0 ? encoder->dense - 1 : 0;
    if (encoder->arena.failed || count > columns->known.count)
        return false;
    double *values = encoder->columns_read;
    size_t *stopped = encoder->marks;
    const size_t stops =
        encoder->kernels->filter_outliers(count, values, columns->gates, columns->clock, stopped);
    for (size_t i = 0; i < stops; i++)
        tame(encoder, stopped[i], &values[stopped[i]], adapt);
    encoder->kernels->standardise(count, values, columns->moments, adapt);
    encoder->context.items[0] = bias_term();
    encoder->kernels->join_terms(count, columns->keys, values, encoder->context.items + 1);
    return true;
}

bregman_status bregman_encode(struct encoder *encoder, const bregman_request *request,
                              const size_t *offered, bool adapt, bregman_error *error) {
    encoder->arena.failed = false;
    if (!make_room(encoder, request) || !encode_context(encoder, request, adapt))
        return OUT_OF_MEMORY(error);
    struct term *next = encoder->context.items + encoder->context.count;
    for (size_t i = 0, count = request->arm_count; i < count; i++) {
        const bregman_arm *arm = &request->arms[i];
        struct terms *terms = &encoder->arms[i];
        *terms = (struct terms){1, next};
        *next = name_term(offered[i]);
        const size_t distinct =
            arm->feature_count > 0 ? merge(encoder, arm->features, arm->feature_count) : 0;
        for (size_t j = 0; j < distinct; j++)
            add_scaled(encoder, terms, encoder->merged[j], adapt);
        next += terms->count;
    }
    return encoder->arena.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}

void bregman_archive_encoder(struct archive *archive, struct encoder *encoder) {
    bregman_archive_flag(archive, &encoder->started);
    bregman_archive_count(archive, &encoder->dense);
    bregman_archive_columns(archive, &encoder->columns, &encoder->arena);
    archive->damaged = archive->damaged || encoder->dense > 1 + MOST_DENSE_COLUMNS ||
                       encoder->dense > 1 + encoder->columns.known.count;
    bregman_archive_sizes(archive, &encoder->sizes, &encoder->arena);
}

void bregman_close_encoder(struct encoder *encoder) {
    bregman_arena_clear(&encoder->arena);
    bregman_arena_clear(&encoder->scratch);
}
