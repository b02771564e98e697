#include "learners/linear/tangents.h"

#include "learners/linear/learner.h"

#include <stdlib.h>

/* ---- The sums ---- */

static bool is_summed_here(const struct learner *learner, size_t slot) {
    const struct linear_rule *rule = learner->rule;
    return !rule->slope || (rule->slope_unit && slot < learner->store.first_shared);
}

/* Copies only what is in use, so pages that were never touched stay so. */
bool bregman_tangents_reserve(struct learner *learner) {
    struct tangents *tangents = &learner->tangents;
    const struct store *store = &learner->store;
    const size_t slots = is_summed_here(learner, store->slots - 1) ? store->slots
                         : is_summed_here(learner, BIAS_SLOT)      ? store->first_shared + 1
                                                                   : 1;
    const size_t width = store->pieces > 1 ? padded(store->pieces) : 1;
    if (tangents->slots == slots && tangents->width == width)
        return true;
    double *slopes = calloc(2 * slots * width, sizeof *slopes);
    if (!slopes)
        return false;
    double *gaps = slopes + slots * width;
    for (size_t i = 0; i < store->count; i++) {
        const size_t slot = store->tenants[i].slot, from = slot * tangents->width;
        if (slot < tangents->slots)
            copy_vector(tangents->width, slopes + slot * width, tangents->slopes + from);
        if (slot < tangents->slots && tangents->has_gaps)
            copy_vector(tangents->width, gaps + slot * width, tangents->gaps + from);
    }
    free(tangents->slopes);
    *tangents = (struct tangents){
        tangents->height,  tangents->mass, tangents->rounding, slopes, gaps, slots, width,
        tangents->has_gaps};
    return true;
}

void bregman_tangents_restart(struct learner *learner) {
    struct tangents *tangents = &learner->tangents;
    tangents->height = learner->total_loss;
    tangents->rounding = 0;
    tangents->has_gaps = false;
    memset(tangents->slopes, 0, 2 * tangents->slots * tangents->width * sizeof(double));
}

void bregman_tangents_add(struct learner *learner, double weight) {
    struct tangents *tangents = &learner->tangents;
    const struct bregman_scratch *work = &learner->work;
    tangents->mass += weight;
    tangents->height += work->height;
    if (is_summed_here(learner, BIAS_SLOT))
        learner->kernels->add_slopes(learner);
}

void bregman_tangents_archive(struct learner *learner, struct archive *archive) {
    struct tangents *tangents = &learner->tangents;
    const struct store *store = &learner->store;
    if (archive->source && !bregman_tangents_reserve(learner)) {
        archive->damaged = archive->arena->failed = true;
        return;
    }
    if (is_version_1(archive)) {
        tangents->height = learner->rounds > 0 ? NAN : 0;
        return;
    }
    archive_number(archive, &tangents->height);
    archive_number(archive, &tangents->mass);
    archive_number(archive, &tangents->rounding);
    bregman_archive_flag(archive, &tangents->has_gaps);
    for (size_t i = 0; i < store->count; i++) {
        const size_t slot = store->tenants[i].slot, at = slot * tangents->width;
        if (is_summed_here(learner, slot))
            bregman_archive_numbers(archive, tangents->slopes + at, learner->scores);
        if (is_summed_here(learner, slot) && tangents->has_gaps)
            bregman_archive_numbers(archive, tangents->gaps + at, learner->scores);
    }
}

/* ---- The bounds ---- */

static double slope_of(const struct learner *learner, uint32_t slot, size_t score) {
    return is_summed_here(learner, slot)
               ? learner->tangents.slopes[slot * learner->tangents.width + score]
               : learner->rule->slope(learner, slot, score);
}

/* What a model pays for a unit of the tangents' rounding. The sums that are floats share that
 * unit, so the dearest sets their price. Each sum in doubles may lose 2⁻²⁹ as much, and as much
 * again when its centre is taken off, which shows only where a feature is huge beside its range. */
struct price {
    double of_floats, of_doubles;
};

static void add_to_price(struct price *price, const struct learner *learner, uint32_t slot,
                         double weight) {
    if (!learner->rule->slope_unit)
        return;
    const double effect = fabs(weight) * learner->rule->slope_unit(learner, slot);
    if (is_summed_here(learner, slot))
        price->of_doubles += 0x1p-28 * effect;
    else
        price->of_floats = larger(price->of_floats, effect);
}

static double allowance(const struct learner *learner, struct price price) {
    return (price.of_floats + price.of_doubles) * learner->tangents.rounding;
}

double bregman_bound_at(const struct learner *learner, const double *u) {
    double bound = learner->tangents.height;
    struct price price = {0};
    for (size_t i = 0; i < learner->store.count; i++) {
        const uint32_t slot = learner->store.tenants[i].slot;
        for (size_t score = 0; score < learner->scores; score++, u++) {
            bound -= *u * slope_of(learner, slot, score);
            add_to_price(&price, learner, slot, *u);
        }
    }
    return bound + allowance(learner, price);
}

double bregman_box_centre(const struct learner *learner, uint32_t slot) {
    return learner->rule->centre ? learner->rule->centre(learner, slot) : 0;
}

double bregman_box_level(const struct learner *learner, size_t score) {
    return (learner->rule->offset ? learner->rule->offset(learner) : 0) +
           learner->rule->weight(learner, BIAS_SLOT, score);
}

double bregman_box_radius(const struct learner *learner, const struct box *box, uint32_t slot,
                          size_t score) {
    const double range = learner->rule->range(learner, slot);
    return larger(BOX_FACTOR * fabs(learner->rule->weight(learner, slot, score)),
                  range > 0 ? box->least_effect / range : 0);
}

/* A change of score that matters: a usual miss, or 1 where scores are logarithms or margins. */
static double unit_of_score(const struct learner *learner) {
    const struct loss *loss = &learner->plan.loss;
    const double mean_loss = learner->total_loss / learner->tangents.mass;
    return is_squared(loss) ? sqrt(mean_loss) : scores_like_labels(loss) ? mean_loss : 1;
}

/* A feature that the rule has slighted still gets the mean effect, and its share of a unit. Without
 * centres, the level has to make up for changes in the weights, so it needs more room. */
struct box bregman_choose_box(const struct learner *learner) {
    const struct store *store = &learner->store;
    const double unit = unit_of_score(learner);
    double sum = 0, level_radius = learner->plan.recipe.bias ? unit : 0;
    for (size_t i = 1; i < store->count; i++) {
        const uint32_t slot = slot_in_turn(store, i);
        const double range = learner->rule->range(learner, slot);
        for (size_t score = 0; score < learner->scores; score++)
            sum += fabs(learner->rule->weight(learner, slot, score)) * range;
    }
    for (size_t score = 0; !learner->rule->centre && score < learner->scores; score++)
        level_radius = fmax(level_radius, fabs(bregman_box_level(learner, score)));
    return (struct box){(unit + sum / (double)learner->scores) / fmax((double)store->count - 1, 1),
                        level_radius};
}

/* |Σ g·(x − centre)| */
static double centred_slope(const struct learner *learner, uint32_t slot, size_t score) {
    const struct tangents *tangents = &learner->tangents;
    const double gaps =
        is_summed_here(learner, slot) ? tangents->gaps[slot * tangents->width + score] : 0;
    return fabs(slope_of(learner, slot, score) -
                bregman_box_centre(learner, slot) * (slope_of(learner, BIAS_SLOT, score) - gaps));
}

double bregman_bound_in_box(const struct learner *learner) {
    const struct store *store = &learner->store;
    const struct box box = bregman_choose_box(learner);
    double bound = learner->tangents.height;
    struct price price = {0};
    for (size_t score = 0; score < learner->scores; score++) {
        const double all = slope_of(learner, BIAS_SLOT, score);
        bound += box.level_radius * fabs(all) - bregman_box_level(learner, score) * all;
    }
    for (size_t i = 1; i < store->count; i++) {
        const uint32_t slot = slot_in_turn(store, i);
        for (size_t score = 0; score < learner->scores; score++) {
            const double radius = bregman_box_radius(learner, &box, slot, score);
            bound += radius * centred_slope(learner, slot, score);
            add_to_price(&price, learner, slot, radius);
        }
    }
    return bound + allowance(learner, price);
}
