#include "learners/experts/kernels.h"

#include "learners/online/ml_poly.h"

INLINE lanes unless_within(lanes x, double distance) {
    const lanes size = (lanes)((lane_bits)x << 1 >> 1);
    return choose((lane_mask)(size > distance), x, all_lanes(0));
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

static void overlay(size_t dim, const double *x, double *onto) {
    EACH_REGISTER(dim, {
        const lanes value = load_or_absent(x + i, live);
        store(onto + i, choose(is_present(value), value, load(onto + i, LANES)));
    });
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
    .overlay = overlay,
    .add_deviations = add_deviations,
    .add_regrets = add_regrets,
    .weigh_regrets = weigh_regrets,
    .potential_rise = potential_rise,
    .add_outer = add_outer,
    .stream_poly = stream_poly,
};
