/*     cb       [action ...] action:cost:probability [action ...] | features
 *
 *     cb_adf   shared | features                        optional
 *              | features                               a line for each arm
 *              0:cost:probability | features            the one that was chosen
 *                                                       an empty line ends the event
 *
 * In cb, bare actions are the others that were allowed. In cb_adf an arm is named by its place,
 * from 0, and the label's own action means nothing. */
#include "event_text.h"

#include "io/csv/number_format.h"
#include "io/grow.h"

#include <stdio.h>
#include <stdlib.h>

static const char DIGITS[] = "0123456789", BLANKS[] = " \t";

/* A word that touches the bar is a tag, unless it is plainly meant as a label. */
static const char *head_of(const bregman_example *example) {
    const char *tag = example->tag;
    if (!example->label_text || example->label_text[0] || !tag)
        return example->label_text;
    const size_t digits = strspn(tag, DIGITS);
    return strcmp(tag, "shared") == 0 || (digits > 0 && tag[digits] == ':') ? tag : "";
}

static bool is_shared(const char *head) {
    return strcspn(head, BLANKS) == strlen("shared") &&
           strncmp(head, "shared", strlen("shared")) == 0;
}

bool events_span_lines(const bregman_example *examples, size_t count) {
    for (size_t i = 0, labels = 0; i < count && labels < 2; i++) {
        const char *head = head_of(&examples[i]);
        if (head && (!head[0] || is_shared(head)))
            return true;
        if (!head && labels > 0)
            break;
        labels += head != NULL;
    }
    return false;
}

/* The keys are dropped, so that a namespace matches whatever its case, as it does in other input.
 */
static bool add_features(struct event_builder *builder, const bregman_example *example) {
    const size_t count = builder->feature_count + example->count + 1; /* so that it is never NULL */
    if (!grow(&builder->features, &builder->feature_room, count, sizeof *builder->features))
        return false;
    const char *space = NULL;
    for (size_t i = 0; i < example->count; i++) {
        const bregman_feature *feature = &example->features[i];
        if (i == 0 || feature->space != feature[-1].space)
            space = batch_copy_text(&builder->texts, span_of(feature->space));
        const char *name = batch_copy_text(&builder->texts, span_of(feature->name));
        if (!space || !name)
            return false;
        builder->features[builder->feature_count++] =
            (bregman_feature){space, name, feature->value, 0};
    }
    return true;
}

static const char *add_arm(struct event_builder *builder, span name, size_t feature_count) {
    size_t *count = &builder->event.request.arm_count;
    if (!grow(&builder->arms, &builder->arm_room, *count + 1, sizeof *builder->arms))
        return NULL;
    builder->arms[*count] =
        (bregman_arm){batch_copy_text(&builder->texts, name), feature_count, NULL};
    return builder->arms[(*count)++].name;
}

static bool refuse_word(span word, problem *failure) {
    return complain(failure, EXIT_BAD_INPUT,
                    "\"%s\" is not a label, which is action:cost:probability with a whole number "
                    "for the action, as in 2:0.5:0.25",
                    excerpt_of(word).text);
}

static bool take_label(struct event_builder *builder, span word, const char *arm, size_t line,
                       problem *failure) {
    const size_t digits = strspn(word.text, DIGITS);
    if (digits == 0 || word.text[digits] != ':')
        return refuse_word(word, failure);
    const span rest = span_after(word, digits + 1);
    const size_t cost = strcspn(rest.text, ":");
    bregman_event *event = &builder->event;
    if (cost >= rest.length ||
        number_read((span){rest.text, cost}, '.', &event->value) != NUMBER_OK ||
        number_read(span_after(rest, cost + 1), '.', &event->probability) != NUMBER_OK ||
        span_has(word, ','))
        return refuse_word(word, failure);
    if (event->arm)
        return complain(failure, EXIT_BAD_INPUT, "this is a second label for one decision; %s",
                        builder->multiline ? "put an empty line between cb_adf events or, if this "
                                             "is cb text, remove the lines without a label"
                                           : "keep that of the chosen action alone");
    event->arm = arm;
    builder->line = line;
    return true;
}

static void finish(struct event_builder *builder) {
    bregman_request *request = &builder->event.request;
    builder->unlabelled += builder->lines > 0 && !builder->event.arm;
    builder->complete = builder->event.arm != NULL;
    builder->lines = 0;
    request->context = builder->features;
    request->arms = builder->arms;
    for (size_t i = 0, used = request->feature_count; i < request->arm_count; i++) {
        builder->arms[i].features = builder->features + used;
        used += builder->arms[i].feature_count;
    }
}

static bool take_whole_event(struct event_builder *builder, const char *head, size_t line,
                             problem *failure) {
    bregman_request *request = &builder->event.request;
    request->feature_count = builder->feature_count;
    while (*head) {
        const span word = {head, strcspn(head, BLANKS)};
        span action = {head, strspn(head, DIGITS)};
        const bool bare = action.length == word.length;
        while (action.length > 1 && action.text[0] == '0')
            action = span_after(action, 1);
        const char *arm = add_arm(builder, action, 0);
        if (!arm)
            return out_of_memory(failure);
        if (!bare && !take_label(builder, word, arm, line, failure))
            return false;
        head += word.length + strspn(head + word.length, BLANKS);
    }
    if (request->arm_count == 1) /* a label alone does not say which others were allowed */
        request->arm_count = 0;
    finish(builder);
    return true;
}

static bool take_part_of_event(struct event_builder *builder, const char *head, size_t features,
                               size_t line, problem *failure) {
    if (is_shared(head)) {
        builder->event.request.feature_count = features;
        return builder->lines == 1 ||
               complain(failure, EXIT_BAD_INPUT,
                        "a shared line must begin its event; put an empty line between events");
    }
    char place_text[24];
    snprintf(place_text, sizeof place_text, "%zu", builder->event.request.arm_count);
    const char *arm = add_arm(builder, span_of(place_text), features);
    if (!arm)
        return out_of_memory(failure);
    return !head[0] || take_label(builder, span_of(head), arm, line, failure);
}

bool events_take(struct event_builder *builder, const bregman_example *example, size_t line,
                 problem *failure) {
    if (builder->lines == 0) {
        builder->event = (bregman_event){.is_cost = true};
        builder->feature_count = 0;
        builder->complete = false;
        batch_clear(&builder->texts);
    }
    const char *head = example ? head_of(example) : NULL;
    if (!head) {
        finish(builder);
        return true;
    }
    builder->lines++;
    if (!add_features(builder, example))
        return out_of_memory(failure);
    return builder->multiline ? take_part_of_event(builder, head, example->count, line, failure)
                              : take_whole_event(builder, head, line, failure);
}

void events_free(struct event_builder *builder) {
    free(builder->features);
    free(builder->arms);
    batch_free(&builder->texts);
}
