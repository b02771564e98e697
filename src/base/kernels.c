/* Compiled once for each instruction set, as is every file whose name ends in kernels.c. */
#include "base/kernels.h"

#include "base/exponential.h"

#include <math.h>

static struct extent extent(size_t dim, const double *x) {
    return extent_of(dim, x);
}

static double dot(size_t dim, const double *x, double offset, const double *y) {
    lanes sum[2] = {{0}};
    EACH_REGISTER(dim, { sum[turn] += (load(x + i, live) - offset) * load(y + i, live); });
    return sum_of(sum[0] + sum[1]);
}

static struct products products(size_t dim, const double *x, const double *y) {
    struct product_lanes sums[2] = {0};
    EACH_REGISTER(dim, { multiply_into(&sums[turn], load(x + i, live), load(y + i, live)); });
    return products_of(sums);
}

static void add(size_t dim, const double *x, double factor, const double *y, double offset,
                double *out) {
    EACH_REGISTER(dim,
                  { store(out + i, load(x + i, live) + factor * (load(y + i, live) - offset)); });
}

static double move(size_t dim, const struct move *how, double *out) {
    const struct move m = *how;
    lanes most = all_lanes(-INFINITY), poison[2] = {{0}};
    EACH_REGISTER(dim, {
        const lanes base =
            m.keep * load(m.point + i, live) + (1 - m.keep) * load(m.anchor + i, live);
        const lanes moved = base - m.step * (load(m.direction + i, live) - m.offset);
        store(out + i, moved);
        most = greater(most, only(live, moved, -INFINITY));
        poison[turn] += only(live, moved - moved, 0); /* NaN, unless `moved` is finite */
    });
    return most_of(most) + sum_of(poison[0] + poison[1]);
}

static void clip(size_t dim, double *x, double factor, struct pair shift, double low, double high) {
    EACH_REGISTER(dim, {
        const lanes value = factor * (load(x + i, live) - shift.first) - shift.second;
        store(x + i, lesser(greater(value, all_lanes(low)), all_lanes(high)));
    });
}

static struct pair above(size_t dim, const double *x, double shift, double level) {
    lanes sum[2] = {{0}}, count[2] = {{0}};
    EACH_REGISTER(dim, {
        const lanes value = only(live, load(x + i, live) - shift, -INFINITY);
        const lane_mask is_above = (lane_mask)(value > level);
        sum[turn] += choose(is_above, value, all_lanes(0));
        count[turn] += choose(is_above, all_lanes(1), all_lanes(0));
    });
    return (struct pair){sum_of(sum[0] + sum[1]), sum_of(count[0] + count[1])};
}

static double exponentiate(size_t dim, const double *x, double shift, double *out) {
    lanes sum = {0};
    EACH_REGISTER(dim, {
        const lanes value = exponential(only(live, load(x + i, live) - shift, -INFINITY)).value;
        store(out + i, value);
        sum += value;
    });
    return sum_of(sum);
}

static struct tilt tilt(size_t dim, const double *w, const double *z, double offset, double step) {
    lanes mean = {0}, sum = {0}, sum_less_one = {0};
    EACH_REGISTER(dim, {
        const lanes weight = load(w + i, live), y = only(live, load(z + i, live) - offset, 0);
        const struct exponential factor = exponential(-step * y);
        mean += weight * y;
        sum += weight * factor.value;
        sum_less_one += weight * factor.less_one;
    });
    return (struct tilt){sum_of(mean), sum_of(sum), sum_of(sum_less_one)};
}

static struct pair record(size_t dim, const double *z, double offset, const double *w,
                          double centre, const struct running_sums *sums) {
    double *gradients = sums->gradients, *decisions = sums->decisions;
    lanes loss[2] = {{0}}, centred[2] = {{0}};
    EACH_REGISTER(dim, {
        const lanes y = only(live, load(z + i, live) - offset, 0), decision = load(w + i, live);
        store(gradients + i, load(gradients + i, live) + y);
        store(decisions + i, load(decisions + i, live) + decision);
        loss[turn] += y * decision;
        centred[turn] += y * (decision - centre);
    });
    return (struct pair){sum_of(loss[0] + loss[1]), sum_of(centred[0] + centred[1])};
}

static struct pair drift(size_t dim, const double *from, const double *to, double weight,
                         const double *w, double centre, double *sum) {
    lanes along[2] = {{0}}, squares[2] = {{0}};
    EACH_REGISTER(dim, {
        const lanes change = load(to + i, live) - load(from + i, live);
        store(sum + i, load(sum + i, live) + weight * change);
        along[turn] += change * (load(w + i, live) - centre);
        squares[turn] += change * change;
    });
    return (struct pair){sum_of(along[0] + along[1]), sum_of(squares[0] + squares[1])};
}

const struct kernels VARIANT(bregman_kernels) = {
    .name = VARIANT_NAME,
    .lanes = LANES,
    .extent = extent,
    .dot = dot,
    .products = products,
    .add = add,
    .move = move,
    .clip = clip,
    .above = above,
    .exponentiate = exponentiate,
    .tilt = tilt,
    .record = record,
    .drift = drift,
};
