/* Gradient descent on the simplex: w′ = max(y − τ, 0), where y = w − η(z − min z).
 *
 * Any set of coordinates gives a lower bound on τ, namely (Σ y − 1)/count. Newton's method climbs
 * from there, as in sets/simplex.c. The support of w is so good a first set that one more pass
 * usually confirms it. As y's greatest coordinate lies in [0, 1], no digits are lost. */
#include "base/lanes.h"
#include "core/fast_paths.h"

struct support {
    lanes sum, count;
};

INLINE void admit(struct support *support, lanes y, lane_mask chosen) {
    support->sum += choose(chosen, y, all_lanes(0));
    support->count += choose(chosen, all_lanes(1), all_lanes(0));
}

INLINE double level_of(struct support support) {
    return (sum_of(support.sum) - 1) / sum_of(support.count);
}

/* Newton's method, from a level that is at most τ. A register that lies below one level lies below
 * all later ones, so each pass leaves only the others in `kept`. */
INLINE double climb(size_t dim, const double *moved, double level, double *kept) {
    for (const double *from = moved, *end = moved + dim;; from = kept) {
        struct support above = {{0}, {0}};
        double *to = kept;
        for (; from < end; from += LANES) {
            const lanes y = load(from, LANES);
            admit(&above, y, (lane_mask)(y > level));
            store(to, y);
            to += LANES * any_of((lane_mask)(y > level));
        }
        const double higher = level_of(above);
        if (!(higher > level))
            return level;
        level = higher;
        end = to;
    }
}

/* Leaves y in `moved`, and returns τ. */
INLINE double move_and_find_level(size_t dim, const double *w, const double *z, double offset,
                                  double step, double *moved, double *spare) {
    struct support guess = {{0}, {0}};
    EACH_REGISTER(dim, {
        const lanes before = load_own(w + i, live),
                    y = before - step * (load(z + i, live) - offset);
        admit(&guess, y, (lane_mask)(before > 0));
        store(moved + i, only(live, y, -INFINITY));
    });
    const double level = level_of(guess);
    lane_mask changed = {0};
    EACH_REGISTER(dim,
                  { changed |= (load(moved + i, LANES) > level) ^ (load_own(w + i, live) > 0); });
    return any_of(changed) ? climb(dim, moved, level, spare) : level;
}

size_t VARIANT(bregman_simplex_rounds)(struct descent *descent, size_t row, size_t rows,
                                       const double *gradients, double *decisions) {
    const size_t dim = descent->geometry.dim;
    const struct schedule schedule = descent->schedule;
    const struct running_sums sums = descent->sums;
    struct totals totals = descent->totals;
    double *w = descent->now.w, *moved = descent->next.w;
    for (struct extent extent = extent_of(dim, gradients + row * dim); row < rows; row++) {
        const double *z = gradients + row * dim, *upcoming = row_after(z, dim, row, rows);
        const double offset = extent.least;
        const double step = count_plain_round(&schedule, &totals, extent.squares);
        if (step == 0)
            break;
        if (decisions)
            copy_vector(dim, decisions + row * dim, w);

        extent = extent_of(dim, upcoming); /* a round early, so that it overlaps with the search */
        const double level = move_and_find_level(dim, w, z, offset, step, moved, descent->spare);
        const double lambda = totals.inverse_step;
        lanes loss = {0}, growth = {0}; /* of ‖w‖² */
        EACH_REGISTER(dim, {
            fetch_ahead(row_after(upcoming, dim, row + 1, rows) + i);
            const lanes gradient = load(z + i, live) - offset, before = load_own(w + i, live);
            const lanes after =
                lesser(greater(load(moved + i, LANES) - level, all_lanes(0)), all_lanes(1));
            struct sum_lanes sum = load_sums(sums, i);
            add_round(&sum, gradient, before, after, lambda);
            store(w + i, after);
            store_sums(sums, i, sum);
            loss += gradient * before;
            growth += (after - before) * (after + before);
        });
        totals.offsets += offset;
        totals.loss += sum_of(loss) + offset;
        totals.excess += sum_of(loss);
        totals.penalty -= lambda * sum_of(growth) / 2;
    }
    descent->totals = totals;
    return row;
}
