/* Logistic regression by online Newton steps. The features x are all products of {1, the context}
 * with {the arm's name, its features}. With s = sigmoid(w·x), h = s(1 − s) and the covariance P,
 *
 *     u = Px;    c = 1/(1 + h x·u);    w += c (y − s) u;    P −= c h u uᵀ
 *
 * P is kept in full for each arm's products with 1 and the dense columns. All other products are
 * hashed, and keep only a precision A_j += h x_j²/2, with u_j = x_j/(A_j + ‖x‖²/4).
 *
 * When an arm's misses y − s ring its alarm, the weights stay but the model grows unsure of them.
 */
#include "learners/bandit/reward_model.h"

#include "base/error.h"
#include "learners/online/tsallis_inf.h"

DECLARE_VARIANTS(const struct bandit_kernels, bregman_bandit_kernels);

enum { DENSE_NUMBERS = 32 << 20, WIDE = 16 }; /* in all arms' weights and covariances */
static const double LEAST_CURVATURE = 0.01, SMALL_MISS = 0.1, OPTIMISM = 4;
static const double LOOSENING = 0.1, LOOSE_PRECISION = 2, STALE_WEIGHT = 1.0 / 32;

struct reward_model bregman_new_reward_model(const struct kernels *kernels) {
    return (struct reward_model){.encoder.kernels = CHOOSE_VARIANT(kernels, bregman_bandit_kernels),
                                 .generator = bregman_seed_generator(0, 0)};
}

void bregman_close_model(struct reward_model *model) {
    bregman_close_encoder(&model->encoder);
    bregman_arena_clear(&model->arena);
}

static size_t size_of(const struct reward_model *model) {
    return (model->encoder.dense + TILE - 1) / TILE * TILE;
}

/* How many of the context's terms meet this arm's name in a dense block. */
static size_t dense_terms(const struct reward_model *model, size_t arm) {
    return (arm + 1) * (1 + size_of(model)) * size_of(model) <= DENSE_NUMBERS ? model->encoder.dense
                                                                              : 0;
}

static bool has_products(const struct reward_model *model, struct case_terms terms) {
    return terms.own.count > 1 || terms.context.count > dense_terms(model, terms.arm);
}

/* A block ends with the v of the last step's P −= vvᵀ. That waits for the next step's pass over P,
 * which is too large for the nearest cache. */
static double *deferred_in(double *block, size_t size) {
    return block + size + place_in_tiles(size, 0);
}

static double *hashed_pair(const struct reward_model *model, struct term a, struct term b) {
    return model->hashed + 2 * hashed_row((a.key ^ b.key >> 1) * 0x9E3779B97F4A7C15);
}

/* Runs the statement for each hashed product, which it sees as `x` and its row, `pair`. */
#define EACH_PRODUCT(model, terms, ...)                                                            \
    for (size_t j = 0; j < (terms).own.count; j++)                                                 \
        for (size_t i = j == 0 ? dense_terms(model, (terms).arm) : 0; i < (terms).context.count;   \
             i++) {                                                                                \
            const double x = (terms).context.items[i].value * (terms).own.items[j].value;          \
            double *pair = hashed_pair(model, (terms).context.items[i], (terms).own.items[j]);     \
            (void)pair;                                                                            \
            __VA_ARGS__                                                                            \
        }

static bool make_room(struct reward_model *model, size_t arm_count) {
    if (arm_count <= model->arm_room)
        return true;
    struct arena *arena = &model->arena;
    arena->failed = false;
    struct arm_model *arms = bregman_allocate(arena, 2 * arm_count, sizeof *arms);
    const double **offered = bregman_allocate(arena, 2 * arm_count, sizeof *offered);
    double *x = new_vector(arena, 1 + MOST_DENSE_COLUMNS),
           *u = new_vector(arena, 1 + MOST_DENSE_COLUMNS);
    if (arena->failed)
        return false;
    for (size_t arm = 0; arm < 2 * arm_count; arm++)
        arms[arm] = arm < model->arm_room ? model->arms[arm] : (struct arm_model){.doubt = 1};
    model->arms = arms;
    model->offered = offered;
    model->x = x;
    model->u = u;
    model->arm_room = 2 * arm_count;
    return true;
}

static void gather_dense(struct reward_model *model, struct terms context) {
    model->encoder.kernels->take_values(model->encoder.dense, context.items, model->x);
}

bregman_status bregman_model_prepare(struct reward_model *model, const bregman_request *request,
                                     struct offer offer, size_t arm_count, bool adapt,
                                     bregman_error *error) {
    if (!make_room(model, arm_count))
        return OUT_OF_MEMORY(error);
    TRY(bregman_encode(&model->encoder, request, offer.arms, adapt, error));
    gather_dense(model, model->encoder.context);
    return BREGMAN_OK;
}

static double hashed_sum(const struct reward_model *model, struct case_terms terms) {
    double sum = 0;
    if (model->hashed)
        EACH_PRODUCT(model, terms, sum += pair[0] * x;)
    return sum;
}

static double score(const struct reward_model *model, struct case_terms terms) {
    const double *weights = model->arms[terms.arm].block;
    double sum = 0;
    model->encoder.kernels->dots(1, &weights, size_of(model), model->x, &sum);
    return 1 / (1 + exp(-sum - hashed_sum(model, terms) - terms.offset));
}

double bregman_model_score(const struct reward_model *model, size_t place, size_t arm) {
    return score(model, case_at(model, place, arm));
}

static double largest_of(size_t count, const double *sums) {
    double largest = sums[0];
    for (size_t i = 1; i < count; i++)
        largest = sums[i] > largest ? sums[i] : largest;
    return largest;
}

/* Where the best score is high, the gaps are wide, and an arm that began badly would hardly be
 * tried again. So each gains a few standard errors of its intercept, in proportion to that score.
 */
/* The rewards since the last alarm. About `awaited` of them were drawn before it rang: those show
 * little of the other arms, and at full weight would use up the exploration. */
static double lessons_of(const struct reward_model *model, size_t awaited) {
    const double since = (double)(model->rewards - model->alarmed_at);
    const double stale = model->alarms > 0 ? smaller(since, (double)awaited) : 0;
    return since - stale + STALE_WEIGHT * stale;
}

void bregman_model_weigh(struct reward_model *model, struct offer offer, size_t slots,
                         size_t awaited, double *q, double *const *scratch) {
    const struct bandit_kernels *kernels = model->encoder.kernels;
    double *sums = scratch[0];
    for (size_t i = 0; i < offer.count; i++)
        model->offered[i] = model->arms[offer.arms[i]].block;
    kernels->dots(offer.count, model->offered, size_of(model), model->x, sums);
    for (size_t i = 0; model->hashed && i < offer.count; i++)
        if (has_products(model, case_at(model, i, offer.arms[i])))
            sums[i] += hashed_sum(model, case_at(model, i, offer.arms[i]));
    for (size_t i = 0; i < offer.count; i++)
        q[i] = model->encoder.dense > 0 ? model->arms[offer.arms[i]].doubt : 0;
    const double hope = OPTIMISM / (1 + exp(-largest_of(offer.count, sums)));
    const double greed = 30 * sqrt((double)offer.count * (lessons_of(model, awaited) + 1));
    kernels->weigh_by_gaps(offer.count, sums, hope, greed, q);
    if (slots == 1)
        return;
    /* Gap weighting is the log barrier's leader, p_i = 1/(x − γ s_i), which can be capped at 1. */
    for (size_t i = 0; i < offer.count; i++)
        sums[i] *= greed / (double)slots;
    bregman_follow_leaders((struct tsallis_barrier){0, 1}, offer.count, slots, sums, 0, q,
                           scratch + 1);
    mix_evenly(offer.count, slots, q, 0.01);
}

/* The prior gives the columns together a variance of 10, and the bias 1. */
static void add_prior(const struct reward_model *model, double *block, double share) {
    const size_t dense = model->encoder.dense, size = size_of(model);
    for (size_t i = 0; i < dense; i++)
        block[size + place_in_tiles(i, i)] += share * (i == 0 ? 1 : 10 / (double)(dense - 1));
}

static void set_prior(const struct reward_model *model, double *block) {
    const size_t size = size_of(model);
    memset(block, 0, (2 * size + place_in_tiles(size, 0)) * sizeof *block);
    add_prior(model, block, 1);
}

static void apply_deferred(struct reward_model *model, double *block) {
    const size_t size = size_of(model);
    double *deferred = deferred_in(block, size);
    model->encoder.kernels->downdate_and_multiply(size, block + size, deferred, model->x, model->u);
    memset(deferred, 0, size * sizeof *deferred);
}

static bool need_block(struct reward_model *model, size_t arm) {
    if (model->arms[arm].block)
        return true;
    const size_t size = size_of(model);
    double *block = model->arms[arm].block =
        new_vector(&model->arena, 2 * size + place_in_tiles(size, 0));
    if (block)
        set_prior(model, block);
    return block != NULL;
}

void bregman_model_restart(struct reward_model *model) {
    for (struct arm_model *arm = model->arms; arm < model->arms + model->arm_room; arm++) {
        *arm = (struct arm_model){.block = arm->block, .doubt = 1};
        if (arm->block)
            set_prior(model, arm->block);
    }
    model->alarms = model->alarmed_at = 0;
    if (model->hashed)
        memset(model->hashed, 0, (2 * sizeof *model->hashed) << HASHED_BITS);
}

/* What has changed for one arm has seldom left the others alone, so all are tried afresh. */
static void loosen(struct reward_model *model) {
    for (struct arm_model *arm = model->arms; arm < model->arms + model->arm_room; arm++) {
        *arm = (struct arm_model){.block = arm->block, .doubt = 1};
        if (arm->block) {
            apply_deferred(model, arm->block);
            add_prior(model, arm->block, LOOSENING);
        }
    }
    for (size_t row = 0; model->hashed && row < (size_t)1 << HASHED_BITS; row++)
        if (model->hashed[2 * row + 1] > LOOSE_PRECISION)
            model->hashed[2 * row + 1] = LOOSE_PRECISION;
    model->alarms++;
    model->alarmed_at = model->rewards;
}

static void watch(struct reward_model *model, size_t arm, double former, double miss) {
    if (!model->is_deaf && alarm_rings(&model->arms[arm].alarm, former, miss))
        loosen(model);
}

/* The target: the reward on the span seen so far, so that its units do not matter. */
static double stretched(struct span span, double reward) {
    const double target = spread_of(span) > 0 ? (reward - span.least) / spread_of(span) : reward;
    return smaller(larger(target, 0), 1);
}

/* Gives an arm the intercept of a mean p, with the curvature of so many rewards. */
static bool set_intercept(struct reward_model *model, size_t arm, double p, double rewards) {
    const double intercept = log(p / (1 - p));
    const double curvature = rewards * fmax(p * (1 - p), LEAST_CURVATURE);
    if (dense_terms(model, arm) > 0) {
        if (!need_block(model, arm))
            return false;
        model->arms[arm].block[0] = intercept;
        model->arms[arm].block[size_of(model)] = 1 / (1 + curvature);
    } else {
        if (!bregman_need_table(&model->hashed, 2, &model->arena))
            return false;
        double *pair = hashed_pair(model, bias_term(), name_term(arm));
        pair[0] = intercept;
        pair[1] = curvature / 2;
    }
    model->arms[arm].doubt = 1 / sqrt(1 + curvature);
    return true;
}

static double stretched_total(struct span span, const struct standing *arm) {
    return arm->rewards > 0 ? arm->rewards * stretched(span, arm->total / arm->rewards) : 0;
}

/* Each arm's mean is drawn toward that of all by one success, so that it is neither 0 nor 1. */
bregman_status bregman_model_inherit(struct reward_model *model, const struct policy *policy,
                                     bregman_error *error) {
    if (model->rewards > 0 || policy->rewards == 0)
        return BREGMAN_OK;
    double total = 0.5, count = 1;
    for (size_t arm = 0; arm < policy->arm_count; arm++) {
        total += stretched_total(policy->span, &policy->arms[arm]);
        count += policy->arms[arm].rewards;
    }
    for (size_t arm = 0; arm < policy->arm_count; arm++) {
        const struct standing *own = &policy->arms[arm];
        const double p = (stretched_total(policy->span, own) + 1) / (own->rewards + count / total);
        if (own->rewards > 0 && !set_intercept(model, arm, p, own->rewards))
            return OUT_OF_MEMORY(error);
    }
    model->rewards = policy->rewards;
    model->span = policy->span;
    return BREGMAN_OK;
}

static void newton_step(struct reward_model *model, struct case_terms terms, double miss,
                        double curvature) {
    const struct bandit_kernels *kernels = model->encoder.kernels;
    struct arm_model *arm = &model->arms[terms.arm];
    const size_t size = size_of(model);
    double prior = 0, spread = 0;
    if (arm->block) {
        kernels->downdate_and_multiply(size, arm->block + size, deferred_in(arm->block, size),
                                       model->x, model->u);
        kernels->dots(1, &(const double *){model->u}, size, model->x, &spread);
    }
    EACH_PRODUCT(model, terms, prior += x * x / 4;)
    prior = larger(prior, 0.25); /* without the bias among them, ‖x‖ could be 0 */
    EACH_PRODUCT(model, terms, spread += x * x / (pair[1] + prior);)
    const double damping = 1 / (1 + curvature * larger(spread, 0));
    if (arm->block) {
        double *restrict weights = arm->block, *restrict u = model->u;
        double *restrict v = deferred_in(weights, size);
        const double root = sqrt(damping * curvature);
        for (size_t i = 0; i < size; i++) {
            weights[i] += damping * miss * u[i];
            v[i] = root * u[i];
        }
    }
    arm->doubt /= sqrt(1 + curvature * arm->doubt * arm->doubt);
    EACH_PRODUCT(model, terms, {
        const double precision = pair[1] + curvature * x * x / 2;
        pair[0] += precision > 0 ? damping * miss * x / (pair[1] + prior) : 0; /* else unsaved */
        pair[1] = precision;
    })
}

static bregman_status prepare_step(struct reward_model *model, struct case_terms terms,
                                   bregman_error *error) {
    if ((dense_terms(model, terms.arm) > 0 && !need_block(model, terms.arm)) ||
        (has_products(model, terms) && !bregman_need_table(&model->hashed, 2, &model->arena)))
        return OUT_OF_MEMORY(error);
    gather_dense(model, terms.context);
    return BREGMAN_OK;
}

bregman_status bregman_model_learn(struct reward_model *model, struct case_terms terms,
                                   double reward, bregman_error *error) {
    TRY(prepare_step(model, terms, error));
    const size_t dense = dense_terms(model, terms.arm);
    const double admitted = admit_reward(&model->span, model->rewards++, reward);
    const double predicted = score(model, terms);
    const double miss = stretched(model->span, admitted) - predicted;
    watch(model, terms.arm, 0, miss);
    /* A wide step is dear and a small miss teaches little, so only a share of those are taken, each
     * weighing that much more (Fithian and Hastie 2014). */
    const double share = dense > WIDE ? smaller(fabs(miss) / SMALL_MISS, 1) : 1;
    if (share == 1 || random_uniform(&model->generator) < share)
        newton_step(model, terms, miss / share,
                    larger(predicted * (1 - predicted) / share, LEAST_CURVATURE));
    return BREGMAN_OK;
}

/* The gradient is linear in the reward, and the case's curvature has been counted. */
bregman_status bregman_model_revise(struct reward_model *model, struct case_terms terms,
                                    double before, double after, bregman_error *error) {
    TRY(prepare_step(model, terms, error));
    const double learned = within_span(model->span, before);
    const double change = admit_reward(&model->span, model->rewards, after) - learned;
    if (change == 0)
        return BREGMAN_OK;
    const double former = stretched(model->span, learned) - score(model, terms);
    watch(model, terms.arm, former, former + change / spread_of(model->span));
    newton_step(model, terms, change / spread_of(model->span), 0);
    return BREGMAN_OK;
}

/* The weights and the lower triangle, from which a load fills in the tiles on the diagonal. */
static void archive_block(struct archive *archive, struct reward_model *model, double *block) {
    const size_t dense = model->encoder.dense, size = size_of(model);
    double *covariance = block + size;
    apply_deferred(model, block);
    bregman_archive_numbers(archive, block, dense);
    for (size_t i = 0; i < dense; i++) {
        const size_t diagonal = i - i % TILE;
        for (size_t j = 0; j <= i; j += TILE)
            bregman_archive_numbers(archive, covariance + place_in_tiles(i, j),
                                    j < diagonal ? TILE : i + 1 - j);
        for (size_t j = diagonal; archive->source && j < i; j++)
            covariance[place_in_tiles(j, i)] = covariance[place_in_tiles(i, j)];
    }
}

bregman_status bregman_archive_model(struct archive *archive, struct reward_model *model,
                                     size_t arm_count, bregman_error *error) {
    bregman_archive_encoder(archive, &model->encoder);
    if (model->encoder.arena.failed && archive->source)
        return OUT_OF_MEMORY(error);
    if (!model->encoder.started || archive->damaged)
        return BREGMAN_OK;
    bregman_archive_generator(archive, &model->generator);
    bregman_archive_count(archive, &model->rewards);
    archive_span(archive, &model->span);
    if (!is_version_1(archive)) {
        bregman_archive_count(archive, &model->alarms);
        bregman_archive_count(archive, &model->alarmed_at);
    }
    if (archive->source && !make_room(model, arm_count))
        return OUT_OF_MEMORY(error);
    for (size_t index = 0; index < arm_count; index++) {
        struct arm_model unused = {.doubt = 1};
        struct arm_model *arm = index < model->arm_room ? &model->arms[index] : &unused;
        bool learned = arm->block != NULL;
        archive_number(archive, &arm->doubt);
        if (!is_version_1(archive)) {
            archive_number(archive, &arm->alarm.above);
            archive_number(archive, &arm->alarm.below);
        }
        bregman_archive_flag(archive, &learned);
        archive->damaged = archive->damaged || (learned && dense_terms(model, index) == 0);
        if (!learned || archive->damaged)
            continue;
        if (!need_block(model, index))
            return OUT_OF_MEMORY(error);
        archive_block(archive, model, model->arms[index].block);
    }
    bregman_archive_table(archive, &model->hashed, 2, &model->arena);
    return archive->source && model->arena.failed ? OUT_OF_MEMORY(error) : BREGMAN_OK;
}
