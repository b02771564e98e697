/* The default rule, which needs no learning rate because it runs six at once. ML-Poly (Gaillard,
 * Stoltz and van Erven 2014) mixes the scores of eight base learners:
 *
 *   - six gradient descents, with *rates* η from ¼ to 256, on features that are scaled as they
 * come;
 *   - their running *average*, which is the model that is saved;
 *   - the *safeguard*, which is follow-the-regularised-leader on the raw values (Orabona, Crammer
 *     and Cesa-Bianchi 2015), and is there for its theorem.
 *
 * A row has features x, a label y and a weight h; t is the sum of the weights. For each feature, n
 * is the weight of the rows that held it, μ its centre, s its scale and S = max |x|. A round is:
 *
 *   1. Scale.     z = (x − μ)/max(s, |x − μ|),   and then n, μ, s, S and G = Σ h·z² move on.
 *   2. Score.     p = offset + Σ v·z,   but for the safeguard
 *                 p = origin − Σ θ·x/(S·λ),   λ = √(κ(κ + n/16))/U.
 *   3. Mix.       p̂ = Σ π_k·p_k is the prediction.
 *   4. Descend.   With the loss's gradient g and curvature c at a rate's own score,
 *                 v −= a·z·e·g/(1 + e·c·Σ a·z²),   a = √n/G,   e = h·η·unit·√(rows/N),
 *                 where N = Σ h·a·z²·√n. The divisor keeps a step from overshooting. The average
 *                 moves towards the rates, and with g at p̂ the safeguard adds θ += h·g·x/S.
 *   5. Reweigh.   ML-Poly learns π from the gains h·g·(p̂ − p_k).
 *
 * Nothing depends on the scale of a feature, a label or the weights. A round costs time in
 * proportion to the row's features and the centred ones. tests/learners/linear/test_slow_default.py
 * is these steps in NumPy. The fast form works on a register of features at a time:
 *
 *   - mix_heads.h is step 1, in doubles, and mix_features.h is steps 2 and 4, in floats;
 *   - mix_kernels.c is the round, with the work on the eight scores;
 *   - where crosses are many they get one weight each (mix_thinning.c and mix_thin.h).
 *
 * mix_scales.c chooses the centred features and limits wild labels; mix_merge.c joins shards.
 * full_matrix.h takes over where these descents stall. */
#include "learners/linear/mix.h"

#include "core/certificate.h"
#include "core/regret_check.h"

DECLARE_VARIANTS(const struct mix_kernels, bregman_mix_kernels);

/* ---- A round ---- */

static void settle(struct learner *learner) {
    if (mix_of(learner)->panel.held > 0)
        mix_of(learner)->kernels->settle(learner);
}

static void start_epoch(struct learner *learner) {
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

static void score_row(const struct learner *learner, struct bregman_scratch *scratch,
                      bregman_weights weights, double initial) {
    mix_of(learner)->kernels->score(learner, scratch, weights, initial);
}

static inline void play_round(struct learner *learner, struct feedback feedback) {
    struct mix *mix = learner->state;
    mix->epoch.mass += feedback.weight;
    if (mix->least_seen <= mix->epoch.mass / 4 && bregman_mix_may_drop(learner)) {
        settle(learner);
        bregman_mix_drop_rare(learner);
    }
    mix->kernels->play_round(learner, feedback.label, feedback.weight, feedback.initial);
}

/* Scoring may have added some. */
static void remove_absent(struct sparse_row *row) {
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        row->slots[count] = row->slots[i];
        row->values[count] = row->values[i];
        count +=
            row->slots[i] != IDLE_SLOT && (row->values[i] != 0 || row_holds(row, row->slots[i]));
    }
    row->count = count;
    row->unheld = row->zeroed = 0; /* they have moved */
}

/* The first row sets the origins. It is then played like any other, but what counts is the
 * forecast that was made before it was seen. */
static __attribute__((cold)) void play_first_round(struct learner *learner,
                                                   struct feedback feedback) {
    struct mix *mix = learner->state;
    struct epoch *epoch = &mix->epoch;
    struct bregman_scratch *work = &learner->work;
    struct sparse_row *row = &work->row;
    settle(learner);
    score_row(learner, work, BREGMAN_LIVE_WEIGHTS, feedback.initial);
    const double forecast = work->scores[0];
    const double loss =
        bregman_loss_at(learner, learner->scores, work->scores, feedback.label, NULL);
    remove_absent(row);

    start_epoch(learner);
    for (size_t i = 1; learner->plan.recipe.bias && i < row->count; i++)
        if (!is_thin(&learner->store, row->slots[i]))
            bregman_mix_centre(learner, row->slots[i]);
    if (is_quantity(&learner->plan.loss))
        epoch->labels.mean = epoch->labels.low = epoch->labels.high = feedback.label;
    if (is_count(&learner->plan.loss)) {
        epoch->labels.exposure = exp(feedback.initial);
        epoch->unit = 1 / poisson_level(epoch);
    }
    epoch->origin = offset_of(learner);
    epoch->kappa = feedback.weight * larger((double)row->count, 1);
    play_round(learner, feedback);
    work->height += feedback.weight * (loss - work->loss);
    work->scores[0] = forecast;
    work->loss = loss;
}

static bregman_status learn(struct learner *learner, double label, double weight, double initial,
                            bregman_error *error) {
    const struct feedback feedback = {label, weight, initial};
    (void)error;
    struct mix *mix = learner->state;
    mix->follows_tails = false;
    if (mix->epoch.rows == 0 ||
        (mix->epoch.rows <= EARLY_LABELS && bregman_mix_began_wildly(learner)))
        play_first_round(learner, feedback);
    else
        play_round(learner, feedback);
    if (learner->store.shared_taken > MOST_FULL_SHARED && !learner->store.thin.start &&
        derives_features(&learner->plan.recipe))
        bregman_mix_thin_out(learner); /* without the memory, the next row tries again */
    return BREGMAN_OK;
}

/* ---- The state ---- */

static bregman_status open_mix(struct learner *learner, bregman_error *error) {
    (void)error;
    mix_of(learner)->kernels = CHOOSE_VARIANT(learner->plan.kernels, bregman_mix_kernels);
    learner->plan.recipe.cross_thin = learner->kernels->cross_thin;
    start_epoch(learner);
    return BREGMAN_OK;
}

static void close_mix(struct learner *learner) {
    bregman_arena_clear(&mix_of(learner)->panel.arena);
}

static size_t extra_slots(const struct learner *learner) {
    return mix_of(learner)->centred_count;
}

static bool enlarge_panel(struct learner *learner, size_t room) {
    struct panel *old = &mix_of(learner)->panel;
    struct panel panel = {.room = room, .score_room = learner->store.pieces};
    panel.heads = bregman_allocate(&panel.arena, room, sizeof(struct head));
    panel.pieces = bregman_allocate(&panel.arena, room * panel.score_room, sizeof(struct piece));
    panel.notes = bregman_allocate(&panel.arena, room, NOTE_SIZE);
    panel.steps = bregman_allocate(&panel.arena, 2 * WIDEST_GROUP, sizeof(float));
    panel.shares = panel.steps ? panel.steps + WIDEST_GROUP : NULL;
    panel.thin_steps = bregman_allocate(&panel.arena, panel.score_room + 1, THIN_PIECE);
    panel.slots = bregman_allocate(&panel.arena, room, sizeof *panel.slots);
    panel.values = new_vector(&panel.arena, room);
    const bool failed = panel.arena.failed;
    settle(learner);
    bregman_arena_clear(failed ? &panel.arena : &old->arena);
    if (!failed)
        *old = panel;
    return !failed;
}

/* A dense row may be spread over twice its length. */
static bool reserve(struct learner *learner, size_t slots) {
    const struct store *store = &learner->store;
    const struct mix *mix = learner->state;
    const size_t full = store->thin.start ? store->first_shared : store->slots;
    const size_t most = lesser_size(2 * slots + mix->centred_count, full) + 2 * WIDEST_GROUP;
    if ((most > mix->panel.room || store->pieces > mix->panel.score_room) &&
        !enlarge_panel(learner, (most + most / 4 + WIDEST_GROUP) / WIDEST_GROUP * WIDEST_GROUP))
        return false;
    return reserve_centred(learner, slots);
}

static void archive_mix(struct learner *learner, struct archive *archive) {
    struct mix *mix = learner->state;
    size_t count = mix->centred_count;
    const size_t cut = offsetof(struct epoch, aggregation);
    double unused[2];
    bregman_archive_words(archive, &mix->epoch, cut / sizeof(double));
    if (is_version_1(archive)) {
        bregman_archive_numbers(archive, unused, 2); /* sums for the safeguard's bound */
        mix->follows_tails = true;
    } else {
        bregman_archive_flag(archive, &mix->follows_tails);
    }
    bregman_archive_words(archive, (char *)&mix->epoch + cut,
                          (sizeof mix->epoch - cut) / sizeof(double));
    bregman_archive_numbers(archive, mix->regrets.of, BASE_LEARNERS);
    bregman_archive_numbers(archive, mix->allowances.of, BASE_LEARNERS);
    bregman_archive_count(archive, &count);
    archive->damaged = archive->damaged || !(mix->epoch.rows >= 0);
    if (archive->source && bregman_archive_holds(archive, count) &&
        !reserve_centred(learner, count))
        archive->damaged = archive->arena->failed = true;
    for (size_t i = 0; i < count && !archive->damaged; i++) {
        size_t slot = archive->source ? 0 : mix->centred[i];
        bregman_archive_count(archive, &slot);
        archive->damaged = archive->damaged || slot >= learner->store.slots ||
                           is_thin(&learner->store, (uint32_t)slot);
        if (archive->source)
            mix->centred[mix->centred_count++] = (uint32_t)slot;
    }
}

/* A class to come starts as unlikely as the last one was. Its safeguard starts at 0, as the theorem
 * has every coordinate do. */
static void start_score(struct learner *learner) {
    const struct store *store = &learner->store;
    const size_t last = learner->scores - 1;
    for (size_t i = 0; i < store->count; i++) {
        const uint32_t slot = store->tenants[i].slot;
        const struct records *records = records_for(store, slot);
        memcpy(piece_in(records, slot, last), piece_in(records, slot, last - 1),
               records->layout.piece - sizeof(float)); /* θ comes last */
    }
}

static double range_of(const struct learner *learner, uint32_t slot) {
    return widened(any_head(learner, slot).scale);
}

static double largest_of(const struct learner *learner, uint32_t slot) {
    return widened(any_head(learner, slot).largest);
}

static double centre_of(const struct learner *learner, uint32_t slot) {
    return any_head(learner, slot).centre;
}

static double saved_weight(const struct learner *learner, uint32_t slot, size_t score) {
    if (full_matrix_is_saved(learner))
        return learner->squares->full.weights[bregman_column_of(learner->squares, slot)];
    const double scale = range_of(learner, slot);
    return scale > 0 ? any_weight(learner, slot, score, saved_learner(learner->state)) / scale : 0;
}

static double safeguard_slope(const struct learner *learner, uint32_t slot, size_t score) {
    return any_weight(learner, slot, score, SAFEGUARD) * largest_of(learner, slot);
}

/* For any data, the regret against the k-th base learner is at most
 *
 *     √((V_k + M)·Φ) + Σ h·(g₀ − g)·(p̂ − p_k)
 *
 * as ML-Poly keeps Σ max(R_k, 0)²/(V_k + M) below Φ; g₀ is the gradient at the true label and g at
 * the limited one. Losses of classes at the eight scores are floats, so the bound also allows for
 * the last digits of the regret. The safeguard is the k that carries this on to fixed models,
 * against each of which its own regret grows as √t. On a given run, regret.c finds far tighter
 * figures. */
bregman_guarantee bregman_against_rates(const struct learner *learner) {
    bregman_guarantee guarantee = {0};
    set_all_figures(&guarantee, missing_figure("it has no learning rates to compare"));
    if (learner->rule != &bregman_mix_rule || learner->merged)
        return guarantee;
    const struct mix *mix = learner->state;
    const struct aggregation *poly = &mix->epoch.aggregation;
    size_t best = 0;
    for (size_t k = 1; k < BASE_LEARNERS; k++)
        best = mix->regrets.of[k] > mix->regrets.of[best] ? k : best;
    guarantee.regret = figure(mix->regrets.of[best]);
    const bool in_floats = !is_quantity(&learner->plan.loss);
    const double rounding = in_floats ? 0x1p-20 * (learner->total_loss + mix->epoch.mass) : 0;
    guarantee.bound =
        figure(rounding + sqrt((poly->squares.of[best] + poly->floor) * poly->potential) +
               mix->allowances.of[best]);
    bregman_check_regret(&guarantee, ON_EVERY_RUN);
    guarantee.regret.value += learner->excess;
    guarantee.bound.value += learner->excess;
    return guarantee;
}

const struct linear_rule bregman_mix_rule = {
    .state_size = sizeof(struct mix),
    .open = open_mix,
    .close = close_mix,
    .archive = archive_mix,
    .extra_slots = extra_slots,
    .reserve = reserve,
    .score = score_row,
    .learn = learn,
    .settle = settle,
    .start_score = start_score,
    .weight = saved_weight,
    .range = range_of,
    .centre = centre_of,
    .offset = offset_of,
    .slope_unit = largest_of,
    .slope = safeguard_slope,
    .merge = bregman_mix_merge,
};
