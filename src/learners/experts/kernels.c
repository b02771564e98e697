#include "learners/experts/kernels.h"

#include "base/median.h"
#include "learners/online/ml_poly.h"

INLINE lanes sizes_of(lanes x) {
    return (lanes)((lane_bits)x << 1 >> 1);
}

INLINE lanes unless_within(lanes x, double distance) {
    return choose((lane_mask)(sizes_of(x) > distance), x, all_lanes(0));
}

INLINE lanes deviations(const struct expert_feedback *feedback, size_t i, size_t live) {
    return unless_within(load_or_absent(feedback->x + i, live) - feedback->forecast, feedback->tie);
}

/* What fades for ever would end among the subnormal numbers, which are slow. */
INLINE lanes faded(const double *values, double keep) {
    return keep == 1   ? load(values, LANES)
           : keep == 0 ? all_lanes(0)
                       : unless_within(keep * load(values, LANES), 1e-300);
}

static struct row_stats row_stats(size_t dim, const double *x) {
    lanes least = all_lanes(INFINITY), most = -least, sum = {0}, count = {0};
    EACH_REGISTER(dim, {
        const lanes value = load_or_absent(x + i, live);
        least = lesser(value, least); /* NaN gives the second */
        most = greater(value, most);
        sum += choose(is_present(value), value, all_lanes(0));
        count += choose(is_present(value), all_lanes(1), all_lanes(0));
    });
    return (struct row_stats){least_of(least), most_of(most), sum_of(sum), sum_of(count)};
}

static struct pair mix(size_t dim, const double *w, const double *x) {
    lanes sum = {0}, mass = {0};
    EACH_REGISTER(dim, {
        const lanes value = load_or_absent(x + i, live), weight = load(w + i, live);
        sum += choose(is_present(value), weight * value, all_lanes(0));
        mass += choose(is_present(value), weight, all_lanes(0));
    });
    return (struct pair){sum_of(sum), sum_of(mass)};
}

static struct middle select_middle(size_t dim, const double *x, double *spare) {
    size_t count = 0;
    for (size_t k = 0; k < dim; k++) {
        spare[count] = x[k];
        count += !isnan(x[k]);
    }
    const size_t rank = count / 2;
    const double upper = bregman_select_rank(spare, count, rank);
    const double before = row_stats(rank, spare).most;
    return count % 2 == 0
               ? (struct middle){before, upper, before, upper}
               : (struct middle){upper, upper, before, row_stats(rank, spare + rank + 1).least};
}

/* For a few, counting how many lie below each is faster than selecting, as it has no branches. */
static struct middle middle(size_t dim, const double *x, double *spare) {
    if (dim > 6 * LANES)
        return select_middle(dim, x, spare);
    int64_t count = 0;
    for (size_t k = 0; k < dim; k++)
        count += !isnan(x[k]);
    const int64_t rank = count / 2;
    lanes before = all_lanes(-INFINITY), upper = before, after = before;
    EACH_REGISTER(dim, {
        const lanes value = load_or_absent(x + i, live);
        lane_mask below = {0};
        for (size_t k = 0; k < dim; k++)
            below -= (lane_mask)(x[k] < value);
        before = choose((lane_mask)(below < rank), greater(value, before), before);
        upper = choose((lane_mask)(below <= rank), greater(value, upper), upper);
        after = choose((lane_mask)(below <= rank + 1), greater(value, after), after);
    });
    const double low = most_of(before), high = most_of(upper);
    return count % 2 == 0 ? (struct middle){low, high, low, high}
                          : (struct middle){high, high, low, count > 1 ? most_of(after) : INFINITY};
}

static void overlay(size_t dim, const double *x, double *onto) {
    EACH_REGISTER(dim, {
        const lanes value = load_or_absent(x + i, live);
        store(onto + i, choose(is_present(value), value, load(onto + i, LANES)));
    });
}

static void clip_around(size_t dim, const double *x, double middle, const double *ages,
                        const double *paces, double *out) {
    lanes sum = {0}, count = {0};
    EACH_REGISTER(dim, {
        const lanes distance = sizes_of(load_or_absent(x + i, live) - middle);
        sum += choose(is_present(distance), distance, all_lanes(0));
        count += choose(is_present(distance), all_lanes(1), all_lanes(0));
    });
    const double unit = sum_of(sum) / sum_of(count);
    EACH_REGISTER(dim, {
        const lanes reach = unit * load(ages + i, LANES) * load(paces + i, LANES);
        store(out + i, lesser(middle + reach, greater(middle - reach, load(x + i, live))));
    });
}

static double count_round(size_t dim, const double *x, double round, double *last_rounds,
                          double *ages) {
    lanes youngest = all_lanes(INFINITY);
    EACH_REGISTER(dim, {
        const lanes last = load(last_rounds + i, LANES);
        const lane_mask present = is_present(load_or_absent(x + i, live));
        const lane_mask older = present & (lane_mask)(last < round);
        store(last_rounds + i, choose(older, all_lanes(round), last));
        const lanes age = add_to(ages + i, choose(older, all_lanes(1), all_lanes(0)));
        youngest = choose(present, lesser(age, youngest), youngest);
    });
    return least_of(youngest);
}

static void add_deviations(size_t dim, const struct expert_feedback *given, double keep,
                           double factor, double *out) {
    const struct expert_feedback feedback = *given;
    EACH_REGISTER(
        dim, { store(out + i, faded(out + i, keep) + factor * deviations(&feedback, i, live)); });
}

static void add_regrets(size_t dim, const struct expert_feedback *given, double keep,
                        double *regrets, double *squares) {
    const struct expert_feedback feedback = *given;
    EACH_REGISTER(dim, {
        const struct poly_sums kept = {faded(regrets + i, keep), faded(squares + i, keep)};
        poly_update(kept, -feedback.slope * deviations(&feedback, i, live), regrets + i,
                    squares + i);
    });
}

static struct pair weigh_regrets(size_t dim, const double *regrets, const double *squares,
                                 double largest, double floor, const double *x, double *w) {
    lanes sum = {0}, mass = {0};
    EACH_REGISTER(dim, {
        const lanes value = load_or_absent(x + i, live), zero = {0};
        const struct poly_sums sums = poly_sums_at(regrets + i, squares + i);
        const lanes weight = choose(is_present(value), poly_weights(sums, largest, floor), zero);
        store(w + i, weight);
        sum += weight * choose(is_present(value), value, zero);
        mass += weight;
    });
    return (struct pair){sum_of(sum), sum_of(mass)};
}

static double potential_rise(size_t dim, const double *regrets, const double *squares,
                             double largest, const double *r) {
    lanes sum = {0};
    EACH_REGISTER(dim, {
        const lanes gain = load_own(r + i, live);
        const struct poly_sums sums = poly_sums_at(regrets + i, squares + i);
        const lanes before = greater(sums.regrets - gain, all_lanes(0));
        sum += poly_scaled(sums, largest, gain * (gain + 2 * before));
    });
    return sum_of(sum);
}

static void add_outer(size_t dim, const double *d, double keep, double factor, size_t stride,
                      double *matrix) {
    for (size_t k = 0; k < dim; k++) {
        double *row = matrix + k * stride;
        const double scale = factor * d[k];
        if (keep != 1)
            EACH_REGISTER(dim,
                          { store(row + i, faded(row + i, keep) + scale * load(d + i, live)); });
        else if (scale != 0)
            EACH_REGISTER(dim, { add_to(row + i, scale * load(d + i, live)); });
    }
}

__attribute__((flatten)) static size_t stream_poly(size_t dim, const struct poly_run *run,
                                                   size_t rows, const double *x,
                                                   const double *outcomes, double *forecasts) {
    double *regrets = run->poly->regrets, *squares = run->poly->squares, *spare = run->spare;
    double largest = run->poly->largest, potential = *run->potential;
    size_t t = 0;
    for (; t < rows && largest >= POLY_LEAST_SQUARE; t++, x += dim) {
        const struct row_stats row = row_stats(dim, x);
        const double size = larger(row.most, -row.least);
        if (!(row.count == (double)dim && size <= LARGEST_VALUE &&
              fabs(outcomes[t]) <= LARGEST_VALUE))
            break;
        const struct pair sums =
            weigh_regrets(dim, regrets, squares, largest, poly_floor(largest), x, spare);
        const double f = forecasts[t] = within(
            sums.second > 0 ? sums.first / sums.second : row.sum / row.count, row.least, row.most);
        const double miss = f - outcomes[t];
        const struct expert_feedback feedback = {
            x, f, miss, 2 * miss, ROUNDING * size, larger(row.most - f, f - row.least)};
        if (!is_informative(&feedback))
            continue;
        add_regrets(dim, &feedback, 1, regrets, squares);
        largest = larger(largest, (feedback.slope * feedback.farthest) *
                                      (feedback.slope * feedback.farthest));
        add_deviations(dim, &feedback, 0, -feedback.slope, spare);
        potential += potential_rise(dim, regrets, squares, largest, spare);
        EACH_REGISTER(dim, { add_to(run->regrets + i, load(spare + i, LANES)); });
    }
    run->poly->largest = largest;
    *run->potential = potential;
    return t;
}

const struct expert_kernels VARIANT(bregman_expert_kernels) = {
    .row_stats = row_stats,
    .mix = mix,
    .middle = middle,
    .overlay = overlay,
    .clip_around = clip_around,
    .count_round = count_round,
    .add_deviations = add_deviations,
    .add_regrets = add_regrets,
    .weigh_regrets = weigh_regrets,
    .potential_rise = potential_rise,
    .add_outer = add_outer,
    .stream_poly = stream_poly,
};
