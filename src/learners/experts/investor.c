#include "learners/experts/investor.h"

#include "base/error.h"
#include "core/certificate.h"

enum { MOST_FOR_NEWTON = 2000, MANY_HELD = 128 };
enum { MOST_IN_CACHE = 300, LONGEST_BACKLOG = 16 }; /* assets, and rounds */
static const double STEEPEST = 1e6;                 /* the gradient at ruin would be infinite */

static const double JUMP = 4; /* a price's factor in one round, up or down */
static const double RARE_JUMPS = 2, RARE_SHARE = 0.01; /* one wrong price makes two */

static double growth_of(size_t assets, const double *shares, const double *relatives) {
    double growth = 0, invested = 0;
    for (size_t i = 0; i < assets; i++) {
        growth += shares[i] > 0 ? shares[i] * relatives[i] : 0;
        invested += shares[i];
    }
    return invested > 0 ? growth : 1;
}

/* ---- A's rows. Once they outgrow the cache, each takes its gradients only when it is needed ----
 */

static void update_row(void *owner, size_t k) {
    struct investor *investor = owner;
    const size_t assets = investor->assets, stride = padded(assets);
    double *row = investor->curvature + k * stride;
    for (; investor->added[k] < investor->backlog_count; investor->added[k]++) {
        const double *z = investor->backlog + investor->added[k] * stride;
        investor->kernels->add(assets, row, z[k], z, 0, row);
    }
}

static void clear_backlog(struct investor *investor) {
    for (size_t k = 0; investor->backlog && k < investor->assets; k++) {
        update_row(investor, k);
        investor->added[k] = 0;
    }
    investor->backlog_count = 0;
}

static void add_curvature(struct investor *investor, const double *z) {
    const size_t assets = investor->assets, stride = padded(assets);
    if (investor->backlog_count == LONGEST_BACKLOG)
        clear_backlog(investor);
    if (investor->backlog)
        copy_vector(assets, investor->backlog + investor->backlog_count++ * stride, z);
    else
        LOOPS_OF(investor->kernels)->add_outer(assets, z, 1, 1, stride, investor->curvature);
}

/* ---- Strategies: each turns the last round into the shares that it now wants ---- */

/* A never forgets, so one wrong price would fix that asset's share for good. While an asset's jumps
 * are rare, they count as no change. Returns the gradient to learn from. */
static const double *filtered_gradient(struct investor *investor, const double *relatives) {
    const size_t assets = investor->assets;
    double *x = investor->spare;
    bool any = false;
    for (size_t k = 0; k < assets; k++) {
        const bool jumped = relatives[k] > JUMP || relatives[k] < 1 / JUMP;
        investor->jumps[k] += jumped;
        const bool wild =
            jumped && investor->jumps[k] <= RARE_JUMPS + RARE_SHARE * investor->appearances[k];
        x[k] = wild ? 1 : relatives[k];
        any = any || wild;
    }
    if (!any)
        return investor->gradient;
    const double growth = growth_of(assets, investor->held, x);
    for (size_t k = 0; k < assets; k++)
        x[k] = isnan(x[k]) ? -1 : x[k] > 0 ? -fmin(x[k] / growth, STEEPEST) : 0;
    return x;
}

static size_t count_held(const struct investor *investor, const double *w) {
    return (size_t)investor->kernels->above(investor->assets, w, 0, 0).second;
}

/* to = P(−(A − I) from − c), a step of projected gradient descent. Returns how far that is. */
static double descend(struct investor *investor, const double *from, double *to) {
    const struct kernels *kernels = investor->kernels;
    const size_t assets = investor->assets;
    for (size_t k = 0; k < assets; k++)
        to[k] = -smaller(investor->solver.linear[k], 1e100);
    for (size_t k = 0; k < assets; k++)
        if (from[k] > 0) {
            update_row(investor, k);
            kernels->add(assets, to, -from[k], investor->curvature + k * padded(assets), 0, to);
        }
    project(&investor->simplex, (struct point){to, to});
    return sqrt(2 * bregman_divergence(&investor->simplex, from, (struct point){to, to}));
}

/* Active sets cost the cube of the assets held. Many are held only at first, or while prices hardly
 * move. A is then nearly I on the simplex, so each step of descent gains several digits. Returns
 * whether that has found the minimum; if not, it may have left a guess that holds fewer. */
static bool settle_by_descent(struct investor *investor) {
    const size_t assets = investor->assets, held = count_held(investor, investor->wanted);
    if (held < MANY_HELD)
        return false;
    const double rounding = 1e-15 * (investor->rounds + 1) * (double)held;
    const double *w = investor->wanted;
    double move = INFINITY;
    for (size_t step = 0; move > rounding; step++) {
        const double last = move;
        move = descend(investor, w, investor->iterates[step % 2]);
        w = investor->iterates[step % 2];
        if (!(move < last / 4))
            break;
    }
    if (move <= rounding || 2 * count_held(investor, w) < held)
        copy_vector(assets, investor->wanted, w);
    return move <= rounding;
}

/* Agarwal, Hazan, Kale and Schapire 2006: minimise ½ wᵀAw + δ(1 + 1/β)⟨Z, w⟩, where A = I + Σ z zᵀ,
 * with their δ = 1/8 and β = 1. An asset that has yet to appear has no say. */
static void newton_step(struct investor *investor, const double *relatives) {
    const size_t assets = investor->assets, stride = padded(assets);
    const double *z = filtered_gradient(investor, relatives);
    add_curvature(investor, z);
    bool any = false;
    for (size_t k = 0; k < assets; k++) {
        const bool appeared = investor->appearances[k] > 0;
        investor->filtered_total[k] += z[k];
        investor->solver.linear[k] = appeared ? investor->filtered_total[k] / 4 : INFINITY;
        any = any || appeared;
    }
    investor->solver.update_row = investor->backlog ? update_row : NULL;
    investor->solver.owner = investor;
    if (any && !settle_by_descent(investor))
        bregman_minimize_on_simplex(
            investor->kernels, &investor->solver,
            &(struct quadratic_form){assets, stride, investor->curvature, 1}, investor->wanted);
}

/* Helmbold, Schapire, Singer and Warmuth 1998: the engine, with entropy and a constant step. */
static bregman_status exponentiated_gradient(struct investor *investor, bregman_error *error) {
    TRY(bregman_descend(&investor->descent, 1, investor->gradient, NULL, error));
    copy_vector(investor->assets, investor->wanted, investor->descent.now.w);
    return BREGMAN_OK;
}

static void drift(struct investor *investor) {
    const double growth =
        investor->kernels->dot(investor->assets, investor->wanted, 0, investor->filled);
    for (size_t i = 0; growth > 0 && i < investor->assets; i++)
        investor->wanted[i] *= investor->filled[i] / growth;
}

bregman_status bregman_investor_init(struct investor *investor, enum strategy strategy, double step,
                                     size_t assets, double fee, const struct kernels *kernels,
                                     struct arena *arena, bregman_error *error) {
    *investor = (struct investor){strategy, kernels, assets, fee, .account = {.wealth = 1}};
    double **vectors[] = {&investor->account.drifted, &investor->wanted,   &investor->held,
                          &investor->filled,          &investor->gradient, &investor->total,
                          &investor->appearances,     &investor->spare};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        *vectors[i] = new_vector(arena, assets);
    if (strategy == ONLINE_NEWTON_STEP) {
        if (assets > MOST_FOR_NEWTON)
            return FAIL(error, BREGMAN_BAD_OPTION,
                        "--rule ons takes at most %d assets: use --rule eg:0.05", MOST_FOR_NEWTON);
        investor->curvature = new_vector(arena, assets * padded(assets));
        investor->filtered_total = new_vector(arena, assets);
        investor->jumps = new_vector(arena, assets);
        investor->added = bregman_allocate(arena, assets, sizeof *investor->added);
        if (assets > MOST_IN_CACHE)
            investor->backlog = new_vector(arena, LONGEST_BACKLOG * padded(assets));
        bregman_reserve_active_set(&investor->solver, assets, arena);
        for (size_t i = 0; i < 2; i++)
            investor->iterates[i] = new_vector(arena, assets);
        const struct geometry_plan simplex = euclidean_simplex(assets, kernels);
        TRY(bregman_geometry_init(&investor->simplex, &simplex, arena, error));
    }
    if (arena->failed)
        return OUT_OF_MEMORY(error);
    for (size_t i = 0; i < assets; i++)
        investor->wanted[i] = 1 / (double)assets;
    const struct descent_plan plan = {
        {assets, {.kind = &bregman_simplex}, &bregman_entropy, kernels, NULL},
        .step = {STEP_CONSTANT, step}};
    return strategy == EXPONENTIATED_GRADIENT
               ? bregman_descent_init(&investor->descent, &plan, arena, error)
               : BREGMAN_OK;
}

/* ---- A round ---- */

double bregman_trade(struct account *account, size_t assets, const double *shares,
                     const double *relatives, double fee) {
    const double growth = growth_of(assets, shares, relatives);
    double turnover = 0;
    for (size_t i = 0; i < assets; i++) {
        turnover += fabs(shares[i] - account->drifted[i]);
        account->drifted[i] = shares[i] > 0 && growth > 0 ? shares[i] * relatives[i] / growth : 0;
    }
    const double log_growth = log(growth);
    account->traded = turnover;
    account->growth = (1 - fee * turnover) * growth;
    account->wealth *= account->growth;
    account->log_wealth += log_growth + (fee > 0 ? log1p(-fee * turnover) : 0);
    account->log_before_fees += log_growth;
    return growth;
}

void bregman_choose_holdings(struct investor *investor, const double *relatives) {
    double mass = 0, present = 0;
    for (size_t i = 0; i < investor->assets; i++) {
        mass += isnan(relatives[i]) ? 0 : investor->wanted[i];
        present += !isnan(relatives[i]);
    }
    for (size_t i = 0; i < investor->assets; i++)
        investor->held[i] = isnan(relatives[i]) ? 0
                            : mass > 1e-200     ? investor->wanted[i] / mass
                                                : 1 / present;
}

bregman_status bregman_investor_play(struct investor *investor, const double *relatives,
                                     bregman_error *error) {
    const size_t assets = investor->assets;
    bregman_choose_holdings(investor, relatives);
    const double growth = growth_of(assets, investor->held, relatives);
    for (size_t i = 0; i < assets; i++) {
        investor->filled[i] = isnan(relatives[i]) ? growth : relatives[i];
        investor->appearances[i] += !isnan(relatives[i]);
    }
    const double least = investor->kernels->extent(assets, investor->filled).most / STEEPEST;
    investor->near_ruin = investor->near_ruin || growth <= least;
    if (least > 0) {
        for (size_t i = 0; i < assets; i++)
            investor->gradient[i] = -investor->filled[i] / fmax(growth, least);
        if (investor->strategy == ONLINE_NEWTON_STEP)
            newton_step(investor, relatives);
        else if (investor->strategy == EXPONENTIATED_GRADIENT)
            TRY(exponentiated_gradient(investor, error));
        else if (investor->strategy == BUY_AND_HOLD)
            drift(investor);
        investor->kernels->add(assets, investor->total, 1, investor->gradient, 0, investor->total);
        investor->rounds++;
    }
    bregman_trade(&investor->account, assets, investor->held, relatives, investor->fee);
    return BREGMAN_OK;
}

bregman_status bregman_investor_certify(struct investor *investor, bregman_guarantee *guarantee,
                                        bregman_error *error) {
    if (investor->near_ruin) {
        set_all_figures(guarantee,
                        missing_figure("one round lost all, or nearly all, of the wealth"));
        return BREGMAN_OK;
    }
    if (investor->strategy == EXPONENTIATED_GRADIENT)
        return bregman_certify(&investor->descent, investor->spare, guarantee, error);
    set_all_figures(
        guarantee,
        missing_figure(investor->strategy == ONLINE_NEWTON_STEP
                           ? "the constants that work in practice lie outside this rule's theorem"
                           : "a rule that does not learn has no bound"));
    /* Each round has ⟨z, w⟩ = −1. */
    guarantee->linearized_regret = figure(
        -investor->rounds - investor->kernels->extent(investor->assets, investor->total).least);
    return BREGMAN_OK;
}

void bregman_investor_archive(struct investor *investor, struct archive *archive) {
    const size_t assets = investor->assets;
    clear_backlog(investor);
    archive_number(archive, &investor->account.wealth);
    archive_number(archive, &investor->account.log_wealth);
    archive_number(archive, &investor->account.log_before_fees);
    archive_number(archive, &investor->rounds);
    bregman_archive_flag(archive, &investor->near_ruin);
    bregman_archive_numbers(archive, investor->account.drifted, assets);
    bregman_archive_numbers(archive, investor->wanted, assets);
    bregman_archive_numbers(archive, investor->total, assets);
    bregman_archive_numbers(archive, investor->appearances, assets);
    for (size_t i = 0; investor->curvature && i < assets; i++)
        bregman_archive_numbers(archive, investor->curvature + i * padded(assets), assets);
    if (investor->curvature && is_version_1(archive)) {
        copy_vector(assets, investor->filtered_total, investor->total);
    } else if (investor->curvature) {
        bregman_archive_numbers(archive, investor->filtered_total, assets);
        bregman_archive_numbers(archive, investor->jumps, assets);
    }
    if (investor->strategy == EXPONENTIATED_GRADIENT)
        bregman_descent_archive(&investor->descent, archive);
}
