#include "learners/bandit/kernels.h"

#include "base/exponential.h"

INLINE lanes root_of(lanes x) {
    for (size_t lane = 0; lane < LANES; lane++)
        x[lane] = sqrt(x[lane]);
    return x;
}

static size_t filter_outliers(size_t count, const double *x, struct gates gates, double now,
                              size_t *stopped) {
    size_t found = 0;
    EACH_REGISTER(count, {
        const lanes value = only(live, load(x + i, LANES), NAN), last = load(gates.last + i, LANES);
        const lane_mask due = (lane_mask)(load(gates.due + i, LANES) <= now);
        const lane_mask stops = (lane_mask)(value < load(gates.low + i, LANES)) |
                                (lane_mask)(value > load(gates.high + i, LANES)) |
                                (due & ((lane_mask)(value < last) | (lane_mask)(value > last)));
        for (size_t lane = any_of(stops) ? 0 : live; lane < live; lane++)
            if (stops[lane])
                stopped[found++] = i + lane;
    });
    return found;
}

/* The columns beyond the last may be in use, so they are written back as they were. */
static void standardise(size_t count, double *x, struct moments moments, bool adapt) {
    const lanes zero = {0}, one = all_lanes(1);
    EACH_REGISTER(count, {
        const lanes value = only(live, load(x + i, LANES), NAN);
        const lane_mask present = (lane_mask)(value >= -INFINITY);
        const lanes weight = choose(present, all_lanes(adapt), zero);
        const lanes before = choose(present, value - load(moments.mean + i, LANES), zero);
        const lanes share = 1 / greater(add_to(moments.count + i, weight), one);
        const lanes step = before * weight * share, after = before - step;
        add_to(moments.mean + i, step);
        const lanes variance = add_to(moments.squares + i, weight * before * after) * share;
        const lanes z = choose((lane_mask)(variance > 0), after / root_of(variance), zero);
        store(x + i, lesser(greater(z, all_lanes(-LARGEST_TERM)), all_lanes(LARGEST_TERM)));
    });
}

INLINE double dot(size_t size, const double *a, const double *b) {
    lanes parts[4] = {{0}};
    size_t i = 0;
    for (; i + 4 * LANES <= size; i += 4 * LANES)
        for (size_t part = 0; part < 4; part++)
            parts[part] += load(a + i + part * LANES, LANES) * load(b + i + part * LANES, LANES);
    for (; i < size; i += LANES)
        parts[0] += load(a + i, LANES) * load(b + i, LANES);
    return sum_of(size < 4 * LANES ? parts[0] : (parts[0] + parts[1]) + (parts[2] + parts[3]));
}

static void dots(size_t count, const double *const *weights, size_t size, const double *x,
                 double *sums) {
    for (size_t arm = 0; arm < count; arm++)
        sums[arm] = weights[arm] ? dot(size, weights[arm], x) : 0;
}

/* Returns the best score. */
INLINE double sigmoid(size_t count, double *x) {
    lanes top = {0};
    EACH_REGISTER(count, {
        const lanes sum = load_own(x + i, live), small = exponential(lesser(sum, -sum)).value;
        const lanes score = choose((lane_mask)(sum > 0), all_lanes(1), small) / (1 + small);
        store(x + i, score);
        top = greater(top, only(live, score, 0));
    });
    return most_of(top);
}

/* Inverse gap weighting (Abe and Long 1999; Foster and Rakhlin 2020). The floor keeps the weights
 * of a log below 100 times the number of arms. */
static void weigh_by_gaps(size_t count, double *scores, double hope, double greed, double *q) {
    EACH_REGISTER(count, add_to(scores + i, hope * load_own(q + i, live)););
    const double arms = (double)count, top = sigmoid(count, scores);
    lanes given = {0};
    EACH_REGISTER(count, {
        const lanes inverse = arms + greed * (top - load(scores + i, LANES));
        const lanes chance = only(live, 1 / lesser(inverse, all_lanes(100 * arms)), 0);
        store(q + i, chance);
        given += chance;
    });
    size_t best = 0;
    while (best + 1 < count && scores[best] < top)
        best++;
    q[best] += 1 - sum_of(given);
}

/* A tile below the diagonal serves twice: as it is, and as its mirror image. The tiles on the
 * diagonal stay exactly symmetric. */
static void downdate_and_multiply(size_t size, double *restrict p, const double *restrict v,
                                  const double *restrict x, double *restrict u) {
    for (size_t top = 0; top < size; top += TILE) {
        lanes across[TILE] = {{0}};
        for (size_t left = 0; left <= top; left += TILE, p += TILE_AREA)
            for (size_t c = 0; c < TILE; c += LANES) {
                const lanes part = load(v + left + c, LANES);
                const lanes factor = left < top ? load(x + left + c, LANES) : (lanes){0};
                lanes down[2] = {left < top ? load(u + left + c, LANES) : (lanes){0}};
                for (size_t r = 0; r < TILE; r++) {
                    const lanes row = add_to(p + r * TILE + c, -v[top + r] * part);
                    across[r] += row * factor;
                    down[r % 2] += row * x[top + r];
                }
                store(u + left + c, down[0] + down[1]);
            }
        for (size_t r = 0; r < TILE; r++)
            u[top + r] += sum_of(across[r]);
    }
}

/* The compiler makes shuffles of these. */
static bool read_values(size_t count, const bregman_feature *restrict features,
                        const uint64_t *restrict keys, double *restrict x) {
    uint64_t differences = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t words[2]; /* of one type, so that one load serves both */
        memcpy(&words[0], &features[i].value, sizeof *x);
        memcpy(&words[1], &features[i].key, sizeof *keys);
        memcpy(&x[i], &words[0], sizeof *x);
        differences |= (words[1] | 1) ^ keys[i];
    }
    return differences == 0;
}

static void join_terms(size_t count, const uint64_t *restrict keys, const double *restrict x,
                       struct term *restrict terms) {
    for (size_t i = 0; i < count; i++) {
        memcpy(&terms[i].key, &keys[i], sizeof *keys);
        memcpy(&terms[i].value, &x[i], sizeof *x);
    }
}

static void take_values(size_t count, const struct term *restrict terms, double *restrict x) {
    for (size_t i = 0; i < count; i++)
        x[i] = terms[i].value;
}

const struct bandit_kernels VARIANT(bregman_bandit_kernels) = {
    filter_outliers,       standardise, dots,       weigh_by_gaps,
    downdate_and_multiply, read_values, join_terms, take_values};
