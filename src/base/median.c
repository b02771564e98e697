#include "base/median.h"

#include <stdlib.h>

int bregman_compare_numbers(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Moves the values below the pivot, or with `ties` not above it, to the front, and counts them.
 * It swaps whatever the comparison says, as a branch on that would be mispredicted. */
static size_t partition(double *values, size_t count, double pivot, bool ties) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += ties ? value <= pivot : value < pivot;
    }
    return front;
}

static double middle_of_three(double a, double b, double c) {
    const double low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

double bregman_select_rank(double *values, size_t count, size_t rank) {
    for (int patience = 64; count > 1; patience--) {
        if (patience == 0) { /* the pivots have been bad, and could go on being so */
            qsort(values, count, sizeof *values, bregman_compare_numbers);
            break;
        }
        const double pivot = middle_of_three(values[0], values[count / 2], values[count - 1]);
        size_t front = partition(values, count, pivot, false);
        if (front == 0 && rank < (front = partition(values, count, pivot, true)))
            break;
        if (rank < front) {
            count = front;
        } else {
            values += front;
            count -= front;
            rank -= front;
        }
    }
    return values[rank];
}

struct pair bregman_middle_values(double *values, size_t count) {
    const double upper = bregman_select_rank(values, count, count / 2);
    double lower = count % 2 == 1 ? upper : -INFINITY;
    for (size_t i = 0; count % 2 == 0 && i < count / 2; i++)
        lower = values[i] > lower ? values[i] : lower;
    return (struct pair){lower, upper};
}
