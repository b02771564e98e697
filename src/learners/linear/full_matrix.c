#include "learners/linear/mix.h"

enum { CLOSELY_WATCHED = 4096 };

/* Evidence is in usual losses: for normal noise, it is twice the logarithm of a likelihood ratio.
 * Its cap is all that a solution can give back after a change. */
static const double ENOUGH_EVIDENCE = 48, MOST_EVIDENCE = 96, MOST_A_ROW = 8, HANDICAP = 0.02;
static const double FAR_APART = 0.1;    /* of the loss */
static const double WILD_MISS = 16;     /* usual misses */
static const double LIVE_REACH = 4;     /* ranges from the centre */
static const double LIKELY_EFFECT = 32; /* over a range, in the label's standard deviations */

/* ---- Scores. Huge weights may cancel, so a row with a gap or a wild value gets none: NaN ---- */

static double score_within(const struct full_matrix *full, const double *values, double reach) {
    double score = full->standing.level;
    bool known = full->columns > 0;
    for (size_t i = FIRST_FEATURE_COLUMN + 1; i < full->columns; i++) {
        const double distance = values[i] - full->centres[i];
        score += full->weights[i] * distance;
        known &= fabs(distance) <= reach * full->ranges[i];
    }
    return known ? score : NAN;
}

/* Holds a score near the labels that were fitted, or near the descents' own. */
static double near_labels(const struct standing *standing, double score, double theirs) {
    const double low = smaller(standing->low, theirs), high = larger(standing->high, theirs);
    return smaller(larger(score, low - (high - low) / 4), high + (high - low) / 4);
}

/* As the descents' saved model does, it extrapolates along common features with light tails. */
static bool may_extrapolate(const struct learner *learner, const double *values) {
    const struct least_squares *squares = learner->squares;
    for (size_t i = FIRST_FEATURE_COLUMN + 1; i < squares->full.columns; i++) {
        const struct head head = any_head(learner, (uint32_t)squares->slots[i]);
        if (fabs(values[i] - head.centre) > widened(head.scale) &&
            (!(head.largest & CENTRED) || head.squares * HEAVY_TAIL * HEAVY_TAIL < head.seen))
            return false;
    }
    return true;
}

void bregman_full_matrix_score(const struct learner *learner, struct bregman_scratch *scratch,
                               bregman_weights weights) {
    const bool live = weights == BREGMAN_LIVE_WEIGHTS;
    if (!full_matrix_is_saved(learner) || (live && learner->squares->full.standing.leads == 0))
        return;
    const struct full_matrix *full = &learner->squares->full;
    double values[FACTOR_WIDTH] = {0};
    for (size_t i = 0; i < scratch->row.count; i++)
        values[bregman_column_of(learner->squares, scratch->row.slots[i])] = scratch->row.values[i];
    const double score = score_within(full, values, live ? LIVE_REACH : WILD_DISTANCE);
    if (isfinite(score) && (live || may_extrapolate(learner, values)))
        scratch->scores[0] = live ? near_labels(&full->standing, score, scratch->scores[0]) : score;
}

/* ---- A round ---- */

static void weigh_evidence(struct standing *standing, double gain) {
    const double evidence = standing->evidence + smaller(gain / standing->usual_loss, MOST_A_ROW);
    standing->evidence = smaller(larger(evidence - HANDICAP, 0), MOST_EVIDENCE);
    standing->gain += gain; /* which remembers the rare great misses that the evidence forgets */
    standing->leads =
        standing->gain > 0 && standing->evidence > (standing->leads != 0 ? 0 : ENOUGH_EVIDENCE);
}

/* Every bound on the descents' regret holds for the other score too, with the difference added. */
static void predict_instead(struct learner *learner, double score, struct feedback feedback) {
    struct bregman_scratch *work = &learner->work;
    struct mix *mix = learner->state;
    const double loss = (score - feedback.label) * (score - feedback.label);
    const double excess = feedback.weight * (loss - work->loss);
    learner->tangents.height += excess;
    for (size_t k = 0; k < BASE_LEARNERS; k++) {
        mix->regrets.of[k] += excess;
        mix->allowances.of[k] += excess;
    }
    work->scores[0] = score;
    work->loss = loss;
}

/* Most tables never need the solution, and pay for it on one row in eight. */
static bool is_watching(const struct learner *learner) {
    return (learner->rounds < CLOSELY_WATCHED || learner->rounds / 8 % 8 == 0 ||
            full_matrix_is_saved(learner)) &&
           learner->rule == &bregman_mix_rule && learner->plan.recipe.bias;
}

bool bregman_full_matrix_play(struct learner *learner, const double *values,
                              struct feedback feedback) {
    if (!is_watching(learner))
        return false;
    struct full_matrix *full = &learner->squares->full;
    struct standing *standing = &full->standing;
    const double y = feedback.label, h = feedback.weight;
    const double miss = fabs(learner->work.scores[0] - y);
    const double raw = score_within(full, values, LIVE_REACH);
    const double limit = standing->usual_miss > 0 ? WILD_MISS * standing->usual_miss : INFINITY;
    const double tolerance = larger(limit, standing->tolerance);
    if (isfinite(raw)) {
        const double score = near_labels(standing, raw, learner->work.scores[0]);
        if (standing->leads != 0)
            predict_instead(learner, score, feedback);
        if (standing->usual_loss > 0 && smaller(miss, fabs(score - y)) <= tolerance)
            weigh_evidence(standing, h * (miss * miss - (score - y) * (score - y)));
    }
    /* The first forecast is made with no idea of the labels. */
    const double rate = learner->rounds > 0 ? 1 / smaller((double)learner->rounds, 32) : 0;
    const double limited = smaller(miss, limit);
    standing->usual_miss += rate * (limited - standing->usual_miss);
    standing->usual_loss += rate * (h * limited * limited - standing->usual_loss);

    const bool novel = learner->squares->columns > full->columns;
    if (learner->rounds < FIRST_ROUND) /* among these, a lone odd row cannot be read off the sums */
        return false;
    const double surprise = novel ? miss : fabs(raw - y);
    if (surprise > tolerance) /* what recurs is not wild: it may be a rare category's effect */
        standing->tolerance = 4 * tolerance;
    if (learner->work.row.has_gaps || !(surprise <= tolerance))
        return false;
    const bool has_range = standing->rows > 0 || full->columns > 0;
    standing->low = has_range ? smaller(standing->low, y) : y;
    standing->high = has_range ? larger(standing->high, y) : y;
    standing->rows++;
    standing->mass += h;
    return true;
}

/* ---- Solving ---- */

/* `apart` is what the descents' saved weights have over the solution's. Noise alone parts the two,
 * and flatters the fit, by about one row's loss a column. */
static void settle_tie(struct least_squares *squares, const double *apart) {
    struct standing *standing = &squares->full.standing;
    const struct factor *factor = &squares->fitted.factor;
    const double chance = 2 * (double)squares->columns / standing->rows;
    double issued = 0;
    for (size_t i = 0; i < squares->columns; i++)
        issued += factor->pivots[i] * factor->upper[i][MISS_COLUMN] * factor->upper[i][MISS_COLUMN];
    standing->is_saved = bregman_spread_of_score(squares, apart) > (FAR_APART + chance) * issued &&
                         factor->pivots[LABEL_COLUMN] * (1 + chance) < (1 + HANDICAP) * issued;
}

static void solve(struct learner *learner) {
    struct least_squares *squares = learner->squares;
    struct full_matrix *full = &squares->full;
    bregman_learner_settle(learner);
    full->columns = squares->columns;
    for (size_t i = FIRST_FEATURE_COLUMN + 1; i < full->columns; i++) {
        full->centres[i] = learner->rule->centre(learner, (uint32_t)squares->slots[i]);
        full->ranges[i] = learner->rule->range(learner, (uint32_t)squares->slots[i]);
    }
    bregman_solve_ridge(learner, LIKELY_EFFECT);
    /* Only the descents know a feature that comes with gaps, as a missing number's flag does. */
    double apart[FACTOR_WIDTH] = {0};
    for (size_t i = FIRST_FEATURE_COLUMN + 1; i < full->columns; i++) {
        if (!(full->ranges[i] > 0))
            continue;
        const double weight =
            any_weight(learner, (uint32_t)squares->slots[i], 0, saved_learner(learner->state)) /
            full->ranges[i];
        if (!bregman_is_fitted(squares, i)) {
            full->standing.level += (weight - full->weights[i]) * full->centres[i];
            full->weights[i] = weight;
        }
        apart[i] = weight - full->weights[i];
    }
    settle_tie(squares, apart);
    if (first_not_finite(full->columns, full->weights) != BREGMAN_NOWHERE ||
        !isfinite(full->standing.level))
        *full = (struct full_matrix){.standing.started = full->standing.started};
    full->standing.solved = (double)learner->rounds;
}

/* A solution that does not lead may rest on rows that were wild, or are out of date. So it starts
 * again each time that the rows have grown fourfold. */
void bregman_full_matrix_solve_if_due(struct learner *learner) {
    struct standing *standing = &learner->squares->full.standing;
    const double rounds = (double)learner->rounds;
    if (rounds < standing->solved * (1 + 1.0 / 16) + FIRST_ROUND)
        return;
    if (standing->rows > 2 * (double)learner->squares->columns)
        solve(learner);
    standing->solved = rounds;
    standing->tolerance *= 0.9;
    if (rounds < 4 * standing->started + 4 * (double)learner->squares->columns + 4 * FIRST_ROUND)
        return;
    standing->started = rounds;
    if (!full_matrix_is_saved(learner) &&
        (standing->gain < 0 || standing->evidence < ENOUGH_EVIDENCE / 2)) {
        bregman_retire_fitted_rows(learner);
        standing->rows = standing->mass = standing->gain = 0;
    }
}

/* ---- The state ---- */

/* The sums add up exactly. Their solution leads if it did in shards that hold half of the rows. */
bool bregman_full_matrix_merge(struct learner *merged, const struct shard *shards, size_t count,
                               struct arena *arena) {
    size_t led = 0;
    for (size_t s = 0; s < count; s++) {
        if (!shards[s].learner->squares)
            return true;
        led += full_matrix_is_saved(shards[s].learner) ? shards[s].learner->rounds : 0;
    }
    if (led == 0 || merged->store.count - 1 > MOST_FITTED)
        return true;
    struct standing all = {.low = INFINITY, .high = -INFINITY};
    for (size_t s = 0; s < count; s++) {
        const struct standing *its = &shards[s].learner->squares->full.standing;
        if (!bregman_add_fitted_rows(merged, &shards[s], arena))
            return false;
        all.rows += its->rows;
        all.mass += its->mass;
        all.gain += its->gain;
        all.tolerance = larger(all.tolerance, its->tolerance);
        all.usual_miss += its->usual_miss / (double)count;
        all.usual_loss += its->usual_loss / (double)count;
        all.low = smaller(all.low, its->low);
        all.high = larger(all.high, its->high);
    }
    all.leads = 2 * led >= merged->rounds;
    all.evidence = all.leads * ENOUGH_EVIDENCE;
    all.started = (double)merged->rounds;
    merged->squares->full.standing = all;
    solve(merged);
    return true;
}

void bregman_full_matrix_archive(struct full_matrix *full, size_t columns,
                                 struct archive *archive) {
    bregman_archive_words(archive, &full->standing, sizeof full->standing / sizeof(double));
    bregman_archive_count(archive, &full->columns);
    archive->damaged = archive->damaged || full->columns > columns;
    for (size_t i = FIRST_FEATURE_COLUMN + 1; i < full->columns && !archive->damaged; i++) {
        archive_number(archive, &full->weights[i]);
        archive_number(archive, &full->centres[i]);
        archive_number(archive, &full->ranges[i]);
    }
}
