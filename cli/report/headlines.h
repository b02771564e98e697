/* The sentence with which each command's report opens. It says bad news as plainly as good. */
#ifndef BREGMAN_CLI_REPORT_HEADLINES_H
#define BREGMAN_CLI_REPORT_HEADLINES_H

#include <bregman/bregman.h>

#include <stdio.h>

void play_headline(FILE *stream, const bregman_value *summary);
void combine_headline(FILE *stream, const bregman_value *summary);
void portfolio_headline(FILE *stream, const bregman_value *summary);
void learn_headline(FILE *stream, const bregman_value *summary);
void bandit_headline(FILE *stream, const bregman_value *summary);
void policy_headline(FILE *stream, const bregman_value *summary);
void simulate_headline(FILE *stream, const bregman_value *summary);

#endif
