/* A sum whose terms can be taken back. Terms are added only to others of about their size, so an
 * absurd one leaves no rounding behind. All zeros is a start. */
#ifndef BREGMAN_STATS_UNDOABLE_SUM_H
#define BREGMAN_STATS_UNDOABLE_SUM_H

#include <stdint.h>
#include <string.h>

enum { SIZE_BITS = 7 }; /* the first of a term's exponent, which choose its bin */

struct undoable_sum {
    struct size_bin {
        double sum;
        size_t terms;
    } bins[1 << SIZE_BITS];
};

static inline struct size_bin *bin_for(struct undoable_sum *sum, double term) {
    uint64_t bits = 0;
    memcpy(&bits, &term, sizeof bits);
    return &sum->bins[bits << 1 >> (64 - SIZE_BITS)];
}

static inline void add_term(struct undoable_sum *sum, double term) {
    struct size_bin *bin = bin_for(sum, term);
    bin->sum += term;
    bin->terms++;
}

/* Returns the new sum. */
static inline double replace_term(struct undoable_sum *sum, double before, double after) {
    struct size_bin *bin = bin_for(sum, before);
    bin->sum = --bin->terms > 0 ? bin->sum - before : 0;
    add_term(sum, after);
    double total = 0;
    for (size_t i = 0; i < 1 << SIZE_BITS; i++)
        total += sum->bins[i].sum;
    return total;
}

#endif
