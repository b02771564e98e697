#include "learners/experts/base_learners.h"

#include "learners/experts/outlier_filter.h"

static size_t pair_count(bool local) {
    return local ? LOCAL_MEMORIES : SHARED_MEMORIES;
}

/* A memory of n updates keeps 1 − 1/n of what it knows at each. */
static double keep_of(const struct panel *panel, size_t pair) {
    static const double shared[] = {1 - 1.0 / 4, 1 - 1.0 / 16, 1 - 1.0 / 64, 1};
    static const double local[SHARED_MEMORIES] = {1 - 1.0 / 16, 1};
    return panel->local ? local[pair] : shared[pair];
}

/* The pair's least squares; its ML-Poly is the next. */
static size_t candidate_of(const struct panel *panel, size_t pair) {
    return (panel->local ? FIRST_LOCAL : 1) + 2 * pair;
}

static double *move_vector(double **memory, size_t room, const double *old, size_t count) {
    double *vector = *memory;
    if (count > 0)
        copy_vector(count, vector, old);
    *memory += room;
    return vector;
}

/* There can be a panel for each hour of each series, so each takes just one block of memory. */
static bool widen(struct panel *panel, size_t room, struct arena *arena) {
    const size_t known = panel->experts, vectors = panel->fits ? 4 + room : 2;
    double *memory = new_vector(arena, pair_count(panel->local) * vectors * room);
    for (size_t i = 0; memory && i < pair_count(panel->local); i++) {
        struct least_squares *fit = &panel->pairs[i].fit;
        struct poly *poly = &panel->pairs[i].poly;
        poly->regrets = move_vector(&memory, room, poly->regrets, known);
        poly->squares = move_vector(&memory, room, poly->squares, known);
        if (!panel->fits)
            continue;
        fit->cross = move_vector(&memory, room, fit->cross, known);
        fit->weights = move_vector(&memory, room, fit->weights, known);
        for (size_t k = 0; k < known; k++)
            copy_vector(known, memory + k * room, fit->matrix + k * fit->stride);
        fit->matrix = move_vector(&memory, room * room, NULL, 0);
        fit->stride = room;
    }
    panel->room = memory ? room : panel->room;
    return memory != NULL;
}

bool bregman_panel_reserve(struct panel **panel, size_t experts, size_t room, bool local, bool fits,
                           struct arena *arena) {
    if (!*panel) {
        *panel = bregman_allocate(
            arena, 1, sizeof **panel + pair_count(local) * sizeof(struct candidate_pair));
        if (!*panel)
            return false;
        (*panel)->local = local;
        (*panel)->fits = true;
    }
    (*panel)->fits = (*panel)->fits && fits;
    if (experts > (*panel)->room && !widen(*panel, room, arena))
        return false;
    (*panel)->experts = experts;
    return true;
}

void bregman_panel_expect(const struct panel *panel) {
    enum { LINE = 8, MOST = 1024 }; /* numbers: in a line of the cache, and worth asking for */
    for (size_t i = 0; i < pair_count(panel->local); i++) {
        const size_t used = (panel->fits ? 4 + panel->experts : 2) * panel->room;
        for (size_t k = 0; k < used && k < MOST; k += LINE)
            __builtin_prefetch(panel->pairs[i].poly.regrets + k, 1, 2);
    }
}

void bregman_panel_forecast(struct mixer *mixer, struct panel *panel, struct forecast *row,
                            const struct roster *roster, struct active_set *solver) {
    const double *x = roster->x;
    for (size_t i = 0; i < pair_count(panel->local); i++) {
        struct candidate_pair *pair = &panel->pairs[i];
        double *candidates = row->candidates + candidate_of(panel, i);
        if (panel->fits) {
            bregman_least_squares_solve(mixer, &pair->fit, roster, solver);
            candidates[0] = mixer->loops->mix(mixer->experts, pair->fit.weights, x).first;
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

void bregman_panel_explain(struct mixer *mixer, const struct panel *panel, const double *x,
                           const double *shares, double *weights) {
    for (size_t i = 0; i < pair_count(panel->local); i++) {
        const size_t candidate = candidate_of(panel, i);
        if (panel->fits)
            add_share(mixer, x, shares[candidate], panel->pairs[i].fit.weights, weights);
        poly_forecast(mixer, &panel->pairs[i].poly, x);
        add_share(mixer, x, shares[candidate + 1], mixer->weights, weights);
    }
}

/* Solving leaves more error than rounding does, so ties are wider here. */
struct lesson bregman_candidate_lesson(const struct mixer *mixer, const struct forecast *row,
                                       const double *x, double value) {
    const double outcome = tame_outcome(row);
    return (struct lesson){x,
                           value,
                           value - outcome,
                           loss_slope(&mixer->plan.loss, value, outcome),
                           rounding_of(row) + 1e-9 * (row->most - row->least),
                           larger(row->most - value, value - row->least)};
}

static void teach_fit(struct mixer *mixer, struct least_squares *fit, size_t candidate, double keep,
                      struct forecast *const *rows, size_t count) {
    const bool squared = strcmp(mixer->plan.loss.kind->name, "squared") == 0;
    double lessons = 0, misses = 0;
    for (size_t i = 0; i < count; i++) {
        const struct lesson lesson =
            bregman_candidate_lesson(mixer, rows[i], NULL, rows[i]->candidates[candidate]);
        lessons += teaches(&lesson);
        misses += teaches(&lesson) ? fabs(lesson.miss) : 0;
    }
    if (lessons == 0)
        return;
    bregman_least_squares_count(fit, lessons, misses, keep);
    for (size_t i = 0; i < count; i++) {
        const struct lesson lesson = bregman_candidate_lesson(
            mixer, rows[i], inputs_of(mixer, rows[i]), rows[i]->candidates[candidate]);
        if (teaches(&lesson)) {
            bregman_least_squares_learn(mixer, fit, &lesson, squared ? 1 : fabs(lesson.slope),
                                        keep);
            keep = 1;
        }
    }
}

static void teach_poly(struct mixer *mixer, struct poly *poly, size_t candidate, double keep,
                       struct forecast *const *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct lesson lesson = bregman_candidate_lesson(
            mixer, rows[i], inputs_of(mixer, rows[i]), rows[i]->candidates[candidate]);
        if (teaches(&lesson)) {
            poly_learn(mixer, poly, &lesson, keep);
            keep = 1;
        }
    }
}

void bregman_panel_learn(struct mixer *mixer, struct panel *panel, struct forecast *const *rows,
                         size_t count) {
    for (size_t i = 0; i < pair_count(panel->local); i++) {
        const size_t candidate = candidate_of(panel, i);
        if (panel->fits)
            teach_fit(mixer, &panel->pairs[i].fit, candidate, keep_of(panel, i), rows, count);
        teach_poly(mixer, &panel->pairs[i].poly, candidate + 1, keep_of(panel, i), rows, count);
    }
}

void bregman_panel_archive(struct panel **panel, const struct mixer *mixer, bool local,
                           struct archive *archive) {
    size_t experts = *panel ? (*panel)->experts : 0;
    bool fits = *panel && (*panel)->fits;
    bregman_archive_count(archive, &experts);
    bregman_archive_flag(archive, &fits);
    if (experts > mixer->experts ||
        !bregman_archive_holds(archive, fits ? experts * experts : experts))
        archive->damaged = true;
    if (experts == 0 || archive->damaged)
        return;
    if (!bregman_panel_reserve(panel, experts, padded(experts), local, fits, mixer->arena)) {
        archive->damaged = true;
        return;
    }
    for (size_t i = 0; i < pair_count(local); i++) {
        poly_archive(&(*panel)->pairs[i].poly, experts, archive);
        if (fits)
            bregman_least_squares_archive(&(*panel)->pairs[i].fit, experts, archive);
    }
}
