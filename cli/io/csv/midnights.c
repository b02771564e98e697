#include "midnights.h"

#include <bregman/host.h>

enum { DATE_LENGTH = 10 };

static bool is_midnight(const char *text) {
    static const char *const clocks[] = {" 00:00:00", "T00:00:00", "T00:00:00.000", NULL};
    const span whole = span_of(text);
    return whole.length > DATE_LENGTH && span_is_any_of(span_after(whole, DATE_LENGTH), clocks) &&
           bregman_is_time(text);
}

void drop_midnights(struct batch *batch, bool *has_clock) {
    for (size_t i = 0; i < batch->width; i++) {
        const char **text = batch->columns[i].text;
        for (size_t row = 0; text && row < batch->rows && !has_clock[i]; row++)
            has_clock[i] = text[row] && !is_midnight(text[row]);
        for (size_t row = 0; text && row < batch->rows && !has_clock[i]; row++)
            if (text[row])
                ((char *)text[row])[DATE_LENGTH] = '\0'; /* the batch's own copy */
    }
}
