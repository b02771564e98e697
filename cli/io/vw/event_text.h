/* Gathers lines of Vowpal Wabbit's cb and cb_adf text into the library's events. */
#ifndef BREGMAN_CLI_IO_VW_EVENT_TEXT_H
#define BREGMAN_CLI_IO_VW_EVENT_TEXT_H

#include "io/csv/batch.h"
#include "io/problem.h"

#include <bregman/bandit.h>

/* Start it zeroed. */
struct event_builder {
    bool multiline; /* cb_adf */
    bool complete;  /* whether `event` is ready; the next call starts another */
    bregman_event event;
    size_t line;       /* of its label */
    size_t unlabelled; /* how many events were skipped for having none */

    size_t lines;              /* in the event so far */
    bregman_feature *features; /* the context's, then each arm's */
    bregman_arm *arms;
    size_t feature_count, feature_room, arm_room;
    struct batch texts; /* copies of the names, as an event may outlast a batch of lines */
};

/* Whether the text that begins with these lines, read with raw labels, is cb_adf. */
bool events_span_lines(const bregman_example *examples, size_t count);

/* Takes the next line, or NULL at the end. A failure is worded without its place. */
bool events_take(struct event_builder *builder, const bregman_example *example, size_t line,
                 problem *failure);
void events_free(struct event_builder *builder);

#endif
