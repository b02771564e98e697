/* Tukey's fences, three interquartile ranges beyond the quartiles of a small sample. The gaps in
 * the sampling grow, so that the sample spans the last two fifths of the values and costs very
 * little.
 *
 * It takes a quarter of the sample to push a fence out, and all but two of it to bring one in. So a
 * lasting change is followed either way, but a fence does not swing between two kinds of value. */
#include "learners/bandit/fence.h"

#include <math.h>

enum { BETWEEN_LOOKS = 8, MOST_OUTLIERS = 2, VARIOUS = 12 };
static const double REACH = 3, GROWTH = 1.0 / 64;
static const double SLACK = 50; /* how many times wider than its sample a fence may be */
static const double WILD = 1;   /* in widths of the fence, beyond it */

static size_t sample_size(const struct fence *fence) {
    return fence->taken < FENCE_SAMPLE ? fence->taken : FENCE_SAMPLE;
}

/* Returns how many values there are. Where they are various, one that repeats counts once: it may
 * be a code for "unknown". */
static size_t sort_sample(const struct fence *fence, double *sorted) {
    const size_t count = sample_size(fence);
    size_t distinct = 0, kept = 1;
    for (size_t i = 0; i < count; i++) {
        size_t place = i;
        for (; place > 0 && sorted[place - 1] > fence->sample[i]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = fence->sample[i];
        distinct += place == 0 || sorted[place - 1] != sorted[place];
    }
    if (distinct < VARIOUS)
        return count;
    for (size_t i = 1; i < count; i++)
        if (sorted[i] != sorted[kept - 1])
            sorted[kept++] = sorted[i];
    return kept;
}

static void push_out(struct fence *fence, double lower, double upper, bool afresh) {
    const double low = lower - REACH * (upper - lower), high = upper + REACH * (upper - lower);
    fence->low = afresh ? low : fmin(fence->low, low);
    fence->high = afresh ? high : fmax(fence->high, high);
}

/* Returns whether the fence has closed in. */
static bool look(struct fence *fence, enum measure measure) {
    double sorted[FENCE_SAMPLE] = {0};
    const size_t top = sort_sample(fence, sorted) - 1, quarter = top / 4;
    const size_t outliers = quarter < MOST_OUTLIERS ? quarter : MOST_OUTLIERS;
    const double bulk = sorted[top - outliers] - (measure == BY_SIZE ? 0 : sorted[outliers]);
    const bool closes_in = fence->high - fence->low > SLACK * bulk;
    push_out(fence, measure == BY_SIZE ? 0 : sorted[quarter], sorted[top - quarter],
             closes_in || top == 0);
    return closes_in;
}

/* A spread is sampled only where it changes, so that a column of mostly zeros shows the rest. */
static bool sample(struct fence *fence, double value, double now, enum measure measure) {
    if (now < fence->due || (measure == BY_SPREAD && fence->taken > 0 && value == fence->last))
        return false;
    if (fence->taken == 0)
        fence->born = now;
    /* Even gaps could keep step with a cycle in the values, such as that of the arms. */
    const double jitter = 0.5 + (double)(fence->taken * 5 % 13) / 12;
    fence->due = now + jitter * GROWTH * (now - fence->born);
    fence->sample[fence->taken++ % FENCE_SAMPLE] = fence->last = value;
    const bool may_move = fence->taken % BETWEEN_LOOKS == 1 || within_fence(fence, value) != value;
    return may_move && look(fence, measure);
}

/* The first few values of a sparse column say little of how far the others may lie. */
uint64_t bregman_wild_kind(const struct fence *fence, double value, enum measure measure) {
    const bool knows = measure == BY_SIZE ? fence->taken > 0 : fence->taken >= FENCE_SAMPLE;
    const double beyond = value - within_fence(fence, value);
    if (!knows || !(fabs(beyond) > WILD * (fence->high - fence->low)))
        return 0;
    return 2 * (uint64_t)(ilogb(beyond) + 2048) + (beyond > 0);
}

/* When most values are wild the units have changed, and there is no need to wait for the sample.
 * Each such move needs twice the evidence, in case the feature goes to and fro. */
bool bregman_fence_watch(struct fence *fence, double value, double now, enum measure measure) {
    if (bregman_wild_kind(fence, value, measure)) {
        if (value == fence->last_wild) /* a code, however common */
            return false;
        fence->unrest++;
        fence->last_wild = value;
    } else if (fence->unrest > 0) {
        fence->unrest--;
    }
    const bool moves = fence->unrest >> fence->moves >= FENCE_SAMPLE;
    if (moves)
        *fence = (struct fence){.moves = fence->moves + 1};
    return sample(fence, value, now, measure) || moves;
}

double bregman_largest_within(const struct fence *fence) {
    double largest = 0;
    for (size_t i = 0; i < sample_size(fence); i++)
        if (fence->sample[i] <= fence->high)
            largest = fmax(largest, fence->sample[i]);
    return largest;
}

struct fence bregman_fence_around(double lower, double upper) {
    struct fence fence = {.taken = lower < upper ? BETWEEN_LOOKS : 1};
    for (size_t i = 0; i < fence.taken; i++)
        fence.sample[i] = fence.last = i % 2 ? upper : lower;
    push_out(&fence, lower, upper, true);
    return fence;
}

void bregman_archive_fence(struct archive *archive, struct fence *fence) {
    double *numbers[] = {&fence->low, &fence->high, &fence->born,
                         &fence->due, &fence->last, &fence->last_wild};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        archive_number(archive, numbers[i]);
    bregman_archive_count(archive, &fence->unrest);
    bregman_archive_count(archive, &fence->moves);
    bregman_archive_count(archive, &fence->taken);
    archive->damaged = archive->damaged || fence->moves > 58 || fence->taken > SIZE_MAX / 2;
    bregman_archive_numbers(archive, fence->sample, sample_size(fence));
}
