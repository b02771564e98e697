/* Learns 100 million rows of one feature, and holds the certificate to sums in long doubles. The
 * feature is a count near 2²⁴, and its effect changes sign halfway. Prints the bound, the sum of
 * the tangents that it must cover, and the mean loss over the truth's in the last tenth. */
#include "stopwatch.h"

#include <bregman/linear.h>

#include <math.h>
#include <stdint.h>
#include <string.h>

static double uniform(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(*state >> 11) * 0x1p-53;
}

int main(int count, char **arguments) {
    const size_t rows = count > 1 ? strtoull(arguments[1], NULL, 10) : 100000000;
    const double level = 0x1p24, effect = 0.5;
    bregman_model *model = NULL;
    const char *const options[] = {"loss=logistic", NULL};
    require(bregman_create("learn", options, NULL, &model, NULL) == BREGMAN_OK, "no model");
    long double height = 0, slopes = 0, moments = 0, late_excess = 0;
    uint64_t state = 1;
    for (size_t t = 0; t < rows; t++) {
        const double x = floor(7 * uniform(&state)) - 3, best = (t < rows / 2 ? x : -x) * effect;
        const double y = uniform(&state) < 1 / (1 + exp(-best));
        const bregman_example example = {&(bregman_feature){"", "x", level + x, 0}, 1, y,
                                         .weight = 1};
        bregman_prediction made;
        require(bregman_linear_learn(model, &example, &made, NULL) == BREGMAN_OK, "not learned");
        const double p = made.scores[0], g = made.value - y;
        height += g * p;
        slopes += g;
        moments += g * x;
        if (t >= rows - rows / 10)
            late_excess += log1p(exp(p)) - log1p(exp(best)) - y * (p - best);
    }

    const bregman_value *summary = NULL;
    require(bregman_summary(model, &summary, NULL) == BREGMAN_OK, "no summary");
    const bregman_value *certificate = bregman_item(summary, "certificate");
    const bregman_value *box = bregman_item(certificate, "box");
    const bregman_value *feature = bregman_item(box, "features")->items;
    const double centre = bregman_item(feature, "centre")->number - level;
    const long double tangents =
        height - bregman_item(box, "level")->items->number * slopes +
        bregman_item(box, "level_radius")->number * fabsl(slopes) +
        bregman_item(feature, "radius")->items->number * fabsl(moments - centre * slopes);
    printf("%.9g %.9Lg %.9Lg\n", bregman_item(certificate, "bound")->number, tangents,
           late_excess * 10 / (long double)rows);
    bregman_destroy(model);
    return 0;
}
