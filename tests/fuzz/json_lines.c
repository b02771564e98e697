#include "target.h"

static const struct invocation CHOICES[] = {{&learn_command, "--target y -b 8 -o -"},
                                            {&combine_command, "-o - --json"},
                                            {&bandit_learn_command, "--json"}};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_on_file(CHOICES, sizeof CHOICES / sizeof *CHOICES, data, size);
    return 0;
}
