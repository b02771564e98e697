#include "target.h"

static const struct invocation CHOICES[] = {
    {&play_command, "-o - --json"},
    {&combine_command, "-o - --report /dev/null --save /dev/null"},
    {&portfolio_command, "--prices -o -"},
    {&learn_command, "--format csv --target y -b 8 -o -"},
    {&bandit_play_command, "--rewards -o -"},
    {&bandit_evaluate_command, "--policy uniform --control a --json"},
    {&combine_command, "--long model,value --block day --encoding windows-1252 --json"},
    {&bandit_learn_command, "--format csv --json"}};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_on_file(CHOICES, sizeof CHOICES / sizeof *CHOICES, data, size);
    return 0;
}
