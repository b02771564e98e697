#include "base/lanes.h"
#include "learners/online/drift.h"

static struct stride step(size_t dim, const struct gradient *gradient, double step,
                          const double *mix, const double *w, double *to) {
    const double *z = gradient->z, offset = gradient->offset;
    lanes lead[2] = {{0}}, squares[2] = {{0}}, most = all_lanes(-INFINITY);
    EACH_REGISTER(dim, {
        const lanes slope = only(live, load(z + i, live) - offset, 0), from = load_own(w + i, live);
        const lanes moved = from - step * slope;
        lead[turn] += slope * (load_own(mix + i, live) - from);
        squares[turn] += moved * moved;
        most = greater(most, only(live, moved, -INFINITY));
        store(to + i, moved);
    });
    return (struct stride){sum_of(lead[0] + lead[1]), most_of(most),
                           sum_of(squares[0] + squares[1])};
}

static struct pair land(size_t dim, const struct gradient *gradient, const double *w, double shrink,
                        double share, double *to, double *mix) {
    const double *z = gradient->z, offset = gradient->offset;
    lanes gain[2] = {{0}}, squares[2] = {{0}};
    EACH_REGISTER(dim, {
        const lanes landed = as_stored(shrink * load_own(to + i, live));
        const lanes back = load_own(w + i, live) - landed;
        gain[turn] += (load(z + i, live) - offset) * back;
        squares[turn] += back * back;
        add_to(mix + i, share * landed);
        store(to + i, landed);
    });
    return (struct pair){sum_of(gain[0] + gain[1]), sum_of(squares[0] + squares[1])};
}

const struct drift_kernels VARIANT(bregman_drift_kernels) = {step, land};
