/* Predicts with visits.model, as docs/learn.md saves it, and teaches it one more row.
 * It prints:
 *
 *     11.22 visits
 */
#include <bregman/linear.h>

#include <stdio.h>

int main(void) {
    bregman_model *model = NULL;
    bregman_scratch *scratch = bregman_scratch_create();
    bregman_prediction prediction;
    bregman_error error = {.message = "out of memory"};
    const bregman_feature person[] = {{"health", "poor", 1, 0},  {"deductible", "no", 1, 0},
                                      {"diseases", "", 30, 0},   {"limitation", "", 1, 0},
                                      {"incentive", "", 400, 0}, {"coinsurance", "", 0, 0}};
    const bregman_example example = {.features = person, .count = 6, .label = 12, .weight = 1};

    const bool failed = !scratch ||
                        bregman_load("visits.model", "learn", NULL, NULL, &model, &error) ||
                        bregman_linear_predict(model, &example, BREGMAN_SAVED_WEIGHTS, scratch,
                                               &prediction, &error) ||
                        bregman_linear_learn(model, &example, NULL, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    else
        printf("%.2f visits\n", prediction.value);
    bregman_scratch_destroy(scratch);
    bregman_destroy(model);
    return failed;
}
