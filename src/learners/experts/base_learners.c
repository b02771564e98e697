#include "learners/experts/base_learners.h"

#include "learners/experts/outlier_filter.h"

static size_t pair_count(bool local) {
    return local ? LOCAL_MEMORIES : SHARED_MEMORIES;
}

/* A memory of n updates keeps 1 − 1/n of what it knows at each. */
static double keep_of(const struct base_learners *base, size_t pair) {
    static const double shared[] = {1 - 1.0 / 4, 1 - 1.0 / 16, 1};
    return shared[base->local ? 1 : pair];
}

/* The pair's least squares; its ML-Poly is the next. */
static size_t candidate_of(const struct base_learners *base, size_t pair) {
    return (base->local ? FIRST_LOCAL : 1) + 2 * pair;
}

static double *move_vector(double **memory, size_t room, const double *old, size_t count) {
    double *vector = *memory;
    if (count > 0)
        copy_vector(count, vector, old);
    *memory += room;
    return vector;
}

/* There can be a group for each hour of each series, so each takes just one block of memory. */
static bool widen(struct base_learners *base, size_t room, struct arena *arena) {
    const size_t known = base->experts, vectors = base->fits ? 5 + room : 2;
    double *memory = new_vector(arena, pair_count(base->local) * vectors * room);
    for (size_t i = 0; memory && i < pair_count(base->local); i++) {
        struct least_squares *fit = &base->pairs[i].fit;
        struct poly *poly = &base->pairs[i].poly;
        poly->regrets = move_vector(&memory, room, poly->regrets, known);
        poly->squares = move_vector(&memory, room, poly->squares, known);
        if (!base->fits)
            continue;
        fit->cross = move_vector(&memory, room, fit->cross, known);
        fit->standing.weights = move_vector(&memory, room, fit->standing.weights, known);
        fit->passing.weights = move_vector(&memory, room, fit->passing.weights, known);
        for (size_t k = 0; k < known; k++)
            copy_vector(known, memory + k * room, fit->matrix + k * fit->stride);
        fit->matrix = move_vector(&memory, room * room, NULL, 0);
        fit->stride = room;
    }
    base->room = memory ? room : base->room;
    return memory != NULL;
}

bool bregman_base_reserve(struct base_learners **base, size_t experts, size_t room, bool local,
                          bool fits, struct arena *arena) {
    if (!*base) {
        *base = bregman_allocate(arena, 1,
                                 sizeof **base + pair_count(local) * sizeof(struct candidate_pair));
        if (!*base)
            return false;
        (*base)->local = local;
        (*base)->fits = true;
    }
    (*base)->fits = (*base)->fits && fits;
    if (experts > (*base)->room && !widen(*base, room, arena))
        return false;
    (*base)->experts = experts;
    return true;
}

void bregman_base_expect(const struct base_learners *base) {
    enum { LINE = 8, MOST = 1024 }; /* numbers: in a line of the cache, and worth asking for */
    for (size_t i = 0; i < pair_count(base->local); i++) {
        const size_t used = (base->fits ? 5 + base->experts : 2) * base->room;
        for (size_t k = 0; k < used && k < MOST; k += LINE)
            __builtin_prefetch(base->pairs[i].poly.regrets + k, 1, 2);
    }
}

void bregman_base_forecast(struct mixer *mixer, struct base_learners *base, struct forecast *row,
                           const struct roster *roster, struct active_set *solver) {
    const double *x = roster->x;
    for (size_t i = 0; i < pair_count(base->local); i++) {
        struct candidate_pair *pair = &base->pairs[i];
        double *candidates = row->candidates + candidate_of(base, i);
        if (base->fits) {
            const double *weights = bregman_least_squares_solve(mixer, &pair->fit, roster, solver);
            candidates[0] = mixer->loops->mix(mixer->experts, weights, x).first;
        }
        candidates[1] = poly_forecast(mixer, &pair->poly, x);
    }
}

static void add_share(const struct mixer *mixer, const double *x, double share, const double *from,
                      double *weights) {
    share /= mixer->loops->mix(mixer->experts, from, x).second;
    for (size_t k = 0; k < mixer->experts; k++)
        weights[k] += isnan(x[k]) ? 0 : share * from[k];
}

void bregman_base_explain(struct mixer *mixer, struct base_learners *base,
                          const struct roster *roster, struct active_set *solver,
                          const double *shares, double *weights) {
    const double *x = roster->x;
    for (size_t i = 0; i < pair_count(base->local); i++) {
        const size_t candidate = candidate_of(base, i);
        if (base->fits)
            add_share(mixer, x, shares[candidate],
                      bregman_least_squares_solve(mixer, &base->pairs[i].fit, roster, solver),
                      weights);
        poly_forecast(mixer, &base->pairs[i].poly, x);
        add_share(mixer, x, shares[candidate + 1], mixer->weights, weights);
    }
}

/* Solving leaves more error than rounding does, so ties are wider here. */
struct lesson bregman_lesson_of(const struct forecast *row, double factor) {
    const struct mixer *mixer = row->mixer;
    const struct row_stats leashed = mixer->loops->row_stats(row->experts, leashed_of(row));
    return (struct lesson){row,
                           &mixer->plan.loss,
                           tame_outcome(row),
                           factor,
                           rounding_of(row) + 1e-9 * (row->most - row->least),
                           leashed.least,
                           leashed.most};
}

/* One for each expert that is known now. It lasts until the next call. */
static const double *leashed_inputs(struct mixer *mixer, const struct forecast *row) {
    const double *leashed = leashed_of(row);
    if (row->experts == mixer->experts)
        return leashed;
    for (size_t k = 0; k < mixer->experts; k++)
        mixer->inputs[k] = k < row->experts ? leashed[k] : NAN;
    return mixer->inputs;
}

static struct expert_feedback feedback_for(struct mixer *mixer, const struct lesson *lesson,
                                           size_t candidate) {
    return candidate_feedback(lesson, leashed_inputs(mixer, lesson->row),
                              lesson->row->candidates[candidate]);
}

static void update_fit(struct mixer *mixer, struct least_squares *fit, size_t candidate,
                       double keep, const struct lesson *lessons, size_t count,
                       struct active_set *solver) {
    const bool squared = is_squared(&mixer->plan.loss);
    double informative = 0, misses = 0;
    for (size_t i = 0; i < count; i++) {
        const struct expert_feedback feedback =
            candidate_feedback(&lessons[i], NULL, lessons[i].row->candidates[candidate]);
        informative += is_informative(&feedback);
        misses += is_informative(&feedback) ? lessons[i].factor * fabs(feedback.miss) : 0;
    }
    if (informative == 0)
        return;
    bregman_least_squares_count(fit, informative, misses, keep);
    double fade = keep;
    for (size_t i = 0; i < count; i++) {
        const struct expert_feedback feedback = feedback_for(mixer, &lessons[i], candidate);
        const double factor = lessons[i].factor;
        if (is_informative(&feedback)) {
            bregman_least_squares_learn(mixer, fit, &feedback,
                                        squared ? 1 : fabs(feedback.slope) / factor, factor, fade);
            fade = 1;
        }
    }
    bregman_least_squares_renew(mixer, fit, leashed_inputs(mixer, lessons[count - 1].row), keep,
                                solver);
}

static void update_poly(struct mixer *mixer, struct poly *poly, size_t candidate, double keep,
                        const struct lesson *lessons, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct expert_feedback feedback = feedback_for(mixer, &lessons[i], candidate);
        if (is_informative(&feedback)) {
            poly_learn(mixer, poly, &feedback, keep);
            keep = 1;
        }
    }
}

void bregman_base_learn(struct mixer *mixer, struct base_learners *base,
                        const struct lesson *lessons, size_t count, struct active_set *solver) {
    for (size_t i = 0; i < pair_count(base->local); i++) {
        const size_t candidate = candidate_of(base, i);
        if (base->fits)
            update_fit(mixer, &base->pairs[i].fit, candidate, keep_of(base, i), lessons, count,
                       solver);
        update_poly(mixer, &base->pairs[i].poly, candidate + 1, keep_of(base, i), lessons, count);
    }
}

bool bregman_base_archive_size(struct base_learners **base, const struct mixer *mixer, bool local,
                               size_t *experts, bool *fits, struct archive *archive) {
    bregman_archive_count(archive, experts);
    bregman_archive_flag(archive, fits);
    if (*experts > mixer->experts ||
        !bregman_archive_holds(archive, *fits ? *experts * *experts : *experts))
        archive->damaged = true;
    if (*experts == 0 || archive->damaged)
        return false;
    const size_t most = *base && (*base)->experts > *experts ? (*base)->experts : *experts;
    if (!bregman_base_reserve(base, most, padded(most), local, *fits, mixer->arena))
        archive->damaged = true;
    return !archive->damaged;
}

void bregman_base_archive(struct base_learners **base, const struct mixer *mixer, bool local,
                          struct archive *archive) {
    size_t experts = *base ? (*base)->experts : 0;
    bool fits = *base && (*base)->fits;
    if (!bregman_base_archive_size(base, mixer, local, &experts, &fits, archive))
        return;
    for (size_t i = 0; i < pair_count(local); i++) {
        poly_archive(&(*base)->pairs[i].poly, experts, archive);
        if (fits)
            bregman_least_squares_archive(&(*base)->pairs[i].fit, experts, archive);
    }
}
