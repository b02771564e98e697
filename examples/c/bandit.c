/* Chooses among three headlines, and reports only the clicks.
 * It prints:
 *
 *     plain: 210
 *     question: 350
 *     numbers: 4440
 */
#include <bregman/bandit.h>
#include <stdio.h>

int main(void) {
    const bregman_arm arms[] = {{.name = "plain"}, {.name = "question"}, {.name = "numbers"}};
    const int visits_per_click[] = {25, 16, 10};
    const bregman_request request = {.arm_count = 3, .arms = arms};
    bregman_model *bandit = NULL;
    bregman_choice choice;
    bregman_error error;
    int shown[3] = {0};

    bregman_status status = bregman_create("bandit", NULL, NULL, &bandit, &error);
    for (int visit = 0; visit < 5000 && status == BREGMAN_OK; visit++) {
        status = bregman_decide(bandit, &request, &choice, &error);
        if (status == BREGMAN_OK && ++shown[choice.index] % visits_per_click[choice.index] == 0)
            status = bregman_reward(bandit, choice.id, 1, &error);
    }
    if (status != BREGMAN_OK)
        fprintf(stderr, "%s\n", error.message);
    for (int i = 0; i < 3; i++)
        printf("%s: %d\n", arms[i].name, shown[i]);
    bregman_destroy(bandit);
    return status != BREGMAN_OK;
}
