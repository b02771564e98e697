/* The default rule's state and theorems; mix.c has the symbols. For any data, the regret against
 * the k-th of the eight scores is at most
 *
 *     √((V_k + M)·Φ) + Σ h·(g₀ − g)·(p̂ − p_k)
 *
 * as ML-Poly keeps Σ max(R_k, 0)²/(V_k + M) below Φ; g₀ is the gradient at the true label and g at
 * the limited one. The safeguard is the k that carries this on to fixed models: against each of
 * them, its own regret grows as √t (Orabona, Crammer and Cesa-Bianchi 2015). On a given run,
 * regret.c finds far tighter figures than that theorem's. */
#include "learners/linear/mix.h"

#include "base/error.h"

#include <stdlib.h>

const char *const bregman_score_names[EIGHT] = {"rate_0.25", "rate_1",   "rate_4",  "rate_16",
                                                "rate_64",   "rate_256", "average", "guard"};

void bregman_mix_start_epoch(struct learner *learner) {
    struct mix *mix = learner->state;
    mix->epoch = (struct epoch){.labels.exposure = 1,
                                .kappa = 1,
                                .unit = is_squared(&learner->plan.loss) ? 0.5 : 1,
                                .aggregation.shares.of[STEADY] = 1};
    mix->allowances = mix->regrets;
    mix->centred_count = 0;
    bregman_store_wipe(&learner->store);
    bregman_tangents_restart(learner);
}

static bregman_status open_mix(struct learner *learner, bregman_error *error) {
    const struct learner_plan *plan = &learner->plan;
    if (plan->set.name[0] || plan->step.name[0])
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "--rule auto finds its own steps, and has no --%s: leave it out, or use "
                    "--rule ogd or adagrad",
                    plan->set.name[0] ? "set" : "step");
    bregman_mix_start_epoch(learner);
    return BREGMAN_OK;
}

static void close_mix(struct learner *learner) {
    free(((struct mix *)learner->state)->centred);
}

static size_t extra_slots(const struct learner *learner) {
    return ((const struct mix *)learner->state)->centred_count;
}

bool bregman_mix_reserve(struct learner *learner, size_t slots) {
    struct mix *mix = learner->state;
    if (mix->centred_count + slots <= mix->centred_room)
        return true;
    const size_t room = 2 * (mix->centred_count + slots);
    uint32_t *longer = realloc(mix->centred, room * sizeof *longer);
    if (longer) {
        mix->centred = longer;
        mix->centred_room = room;
    }
    return longer;
}

static void archive_mix(struct learner *learner, struct archive *archive) {
    struct mix *mix = learner->state;
    size_t count = mix->centred_count;
    const size_t cut = offsetof(struct epoch, aggregation);
    double unused[2];
    bregman_archive_words(archive, &mix->epoch, cut / sizeof(double));
    if (is_version_1(archive))
        bregman_archive_numbers(archive, unused, 2); /* sums for the safeguard's bound */
    bregman_archive_words(archive, (char *)&mix->epoch + cut,
                          (sizeof mix->epoch - cut) / sizeof(double));
    bregman_archive_numbers(archive, mix->regrets.of, EIGHT);
    bregman_archive_numbers(archive, mix->allowances.of, EIGHT);
    bregman_archive_count(archive, &count);
    archive->damaged = archive->damaged || !(mix->epoch.rows >= 0);
    if (archive->source && bregman_archive_holds(archive, count) &&
        !bregman_mix_reserve(learner, count))
        archive->damaged = archive->arena->failed = true;
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        size_t slot = archive->source ? 0 : mix->centred[i];
        bregman_archive_count(archive, &slot);
        archive->damaged = archive->damaged || slot >= learner->store.slots;
        if (archive->source)
            mix->centred[mix->centred_count++] = (uint32_t)slot;
    }
}

/* A class to come starts as unlikely as the last one was. Its safeguard starts at 0, as the theorem
 * has every coordinate do. */
static void start_score(struct learner *learner) {
    const struct store *store = &learner->store;
    for (size_t i = 0; i < store->count; i++)
        memcpy(piece_of(store, store->tenants[i].slot, learner->scores - 1),
               piece_of(store, store->tenants[i].slot, learner->scores - 2),
               SAFEGUARD * sizeof(float));
}

static double range_of(const struct learner *learner, uint32_t slot) {
    return widened(((const struct head *)head_of(&learner->store, slot))->scale);
}

static double centre_of(const struct learner *learner, uint32_t slot) {
    return ((const struct head *)head_of(&learner->store, slot))->centre;
}

static double saved_weight(const struct learner *learner, uint32_t slot, size_t score) {
    const struct piece *piece = piece_of(&learner->store, slot, score);
    const double scale = range_of(learner, slot);
    return scale > 0 ? piece->of[saved_learner(learner->state)] / scale : 0;
}

static double safeguard_slope(const struct learner *learner, uint32_t slot, size_t score) {
    const struct head *head = head_of(&learner->store, slot);
    const struct piece *piece = piece_of(&learner->store, slot, score);
    return piece->of[SAFEGUARD] * widened(head->largest);
}

struct rates_regret bregman_mix_regret(const struct learner *learner) {
    const struct mix *mix = learner->state;
    const struct aggregation *aggregation = &mix->epoch.aggregation;
    size_t best = 0;
    for (size_t k = 1; k < EIGHT; k++)
        best = mix->regrets.of[k] > mix->regrets.of[best] ? k : best;
    return (struct rates_regret){
        mix->regrets.of[best],
        sqrt((aggregation->squares.of[best] + aggregation->floor) * aggregation->potential) +
            mix->allowances.of[best]};
}

const struct rule bregman_mix_rule = {
    .name = "auto",
    .state_size = sizeof(struct mix),
    .open = open_mix,
    .close = close_mix,
    .archive = archive_mix,
    .extra_slots = extra_slots,
    .reserve = bregman_mix_reserve,
    .score = bregman_mix_score,
    .learn = bregman_mix_learn,
    .start_score = start_score,
    .weight = saved_weight,
    .range = range_of,
    .centre = centre_of,
    .offset = offset_of,
    .shared_slope = safeguard_slope,
    .merge = bregman_mix_merge,
};
