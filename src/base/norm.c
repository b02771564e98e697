/* The length of a vector whose squares may lie beyond the range of doubles. */
#include "base/kernels.h"

double bregman_norm(size_t dim, const double *x, struct extent extent) {
    const double largest = largest_size(extent);
    if (largest == 0 || (largest > 1e-100 && largest < 1e100))
        return sqrt(extent.squares);
    double squares = 0;
    for (size_t i = 0; i < dim; i++)
        squares += (x[i] / largest) * (x[i] / largest);
    return largest * sqrt(squares);
}
