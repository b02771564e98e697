/* The sentence with which each command's report opens. It says bad news as plainly as good. */
#ifndef BREGMAN_CLI_REPORT_HEADLINES_H
#define BREGMAN_CLI_REPORT_HEADLINES_H

#include <bregman/bregman.h>

#include <stdio.h>

void play_verdict(FILE *stream, const bregman_value *summary);
void combine_verdict(FILE *stream, const bregman_value *summary);
void portfolio_verdict(FILE *stream, const bregman_value *summary);
void learn_verdict(FILE *stream, const bregman_value *summary);
void bandit_verdict(FILE *stream, const bregman_value *summary);
void policy_verdict(FILE *stream, const bregman_value *summary);
void simulate_verdict(FILE *stream, const bregman_value *summary);

#endif
