/* Combines two experts' forecasts, a day at a time.
 * It prints:
 *
 *     12.00
 *     13.00
 *     12.45
 */
#include <bregman/experts.h>
#include <stdio.h>

int main(void) {
    const char *names[] = {"model", "analyst"};
    const double forecasts[][2] = {{10, 14}, {11, 15}, {12, 13}}, outcomes[] = {11, 12, 12};
    bregman_model *model;
    if (bregman_create("combine", NULL, NULL, &model, NULL))
        return 1;
    for (int day = 0; day < 3; day++) {
        double combined;
        if (bregman_forecast(model, NULL, 2, names, forecasts[day], &combined, NULL) ||
            bregman_observe(model, NULL, outcomes[day], NULL))
            return 1;
        printf("%.2f\n", combined);
    }
    bregman_destroy(model);
}
