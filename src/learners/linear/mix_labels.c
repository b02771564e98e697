/* What keeps one wild label from spoiling the default rule. mix.c has the symbols. */
#include "learners/linear/mix.h"

#include <stdlib.h>

/* Once labels have varied, a miss counts as at most four times the worst before it. */
double bregman_mix_limit_label(struct learner *learner, double score, struct lesson lesson) {
    struct epoch *epoch = &((struct mix *)learner->state)->epoch;
    struct label_scales *labels = &epoch->labels;
    const struct loss *loss = &learner->plan.loss;
    const double expected = is_count(loss) ? exp(fmin(score, LARGEST_EXPONENT)) : score;
    const double limit = 4 * labels->worst_miss, share = lesson.weight / epoch->mass;
    double label = lesson.label, miss = label - expected;
    if (labels->low < labels->high && limit > 0 && fabs(miss) > limit) {
        miss = copysign(limit, miss);
        label = expected + miss;
    }
    if (scores_like_labels(loss) && !is_squared(loss) && miss != 0 && labels->worst_miss == 0)
        epoch->unit = miss_per_slope(loss, label, fabs(miss));
    if (is_count(loss))
        labels->exposure += (exp(lesson.initial) - labels->exposure) * share;
    labels->mean += (label - labels->mean) * share;
    labels->mean_miss += (fabs(miss) - labels->mean_miss) * share;
    labels->worst_miss = larger(labels->worst_miss, fabs(miss));
    labels->low = label < labels->low ? label : labels->low;
    labels->high = larger(labels->high, label);
    if (epoch->rows <= EARLY_LABELS)
        epoch->early[(size_t)epoch->rows - 1] = label;
    return label;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool bregman_mix_began_wildly(const struct learner *learner) {
    const struct epoch *epoch = &((const struct mix *)learner->state)->epoch;
    if (!is_quantity(&learner->plan.loss) || epoch->rows < 4 || epoch->rows > EARLY_LABELS ||
        learner->rounds > 2 * EARLY_LABELS || learner->merged)
        return false;
    const size_t count = (size_t)epoch->rows;
    double distances[EARLY_LABELS];
    copy_vector(count, distances, epoch->early);
    qsort(distances, count, sizeof *distances, ascending);
    const double median = distances[count / 2];
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(distances[i] - median);
    qsort(distances, count, sizeof *distances, ascending);
    const double usual = distances[2 * count / 3] > 0 ? distances[2 * count / 3] : fabs(median);
    return usual > 0 && distances[count - 1] > 32 * usual;
}
