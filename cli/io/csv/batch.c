#include "batch.h"

#include "io/grow.h"
#include "io/plain_number.h"
#include "io/unicode.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK_SIZE = 64 * 1024 };

struct text_block {
    struct text_block *previous;
    size_t size, used; /* the second is set once it is not the newest */
    char bytes[];
};

bool batch_create(struct batch *batch, size_t width) {
    batch->columns = calloc(width, sizeof *batch->columns);
    batch->views = calloc(width, sizeof *batch->views);
    if (!batch->columns || !batch->views)
        return false;
    batch->width = width;
    return batch_grow(batch);
}

static void free_blocks(struct text_block *block) {
    while (block) {
        struct text_block *previous = block->previous;
        free(block);
        block = previous;
    }
}

void batch_free(struct batch *batch) {
    for (size_t i = 0; i < batch->width; i++) {
        free(batch->columns[i].numbers);
        free(batch->columns[i].text);
    }
    free_blocks(batch->blocks);
    free(batch->columns);
    free(batch->views);
    free(batch->lines);
}

void batch_clear(struct batch *batch) {
    batch->rows = batch->text_bytes = 0;
    if (!batch->blocks)
        return;
    free_blocks(batch->blocks->previous);
    batch->blocks->previous = NULL;
    batch->next = batch->blocks->bytes;
    batch->room = batch->blocks->size;
}

bool batch_grow(struct batch *batch) {
    const size_t capacity = batch->capacity > 0 ? 2 * batch->capacity : 1;
    if (!resize(&batch->lines, capacity, sizeof *batch->lines))
        return false;
    for (struct column *column = batch->columns; column < batch->columns + batch->width; column++)
        if (column->text ? !resize(&column->text, capacity, sizeof *column->text)
                         : !resize(&column->numbers, capacity, sizeof *column->numbers))
            return false;
    batch->capacity = capacity;
    return true;
}

bool batch_add_block(struct batch *batch, size_t least) {
    const size_t size = least > BLOCK_SIZE ? least : BLOCK_SIZE;
    struct text_block *block = malloc(sizeof *block + size);
    if (!block)
        return false;
    if (batch->blocks)
        batch->blocks->used = batch->blocks->size - batch->room;
    block->previous = batch->blocks;
    block->size = batch->room = size;
    batch->blocks = block;
    batch->next = block->bytes;
    return true;
}

bool batch_set_type(struct batch *batch, struct column *column, column_type type) {
    column->type = type;
    if (type == COLUMN_OPEN || type == COLUMN_NUMBERS)
        return true;
    column->text = calloc(batch->capacity, sizeof *column->text);
    if (!column->text)
        return false;
    for (size_t row = 0; row < batch->rows; row++) {
        if (isnan(column->numbers[row]))
            continue;
        char *text = batch_allocate_text(batch, PLAIN_NUMBER_SIZE);
        if (!text)
            return false;
        memset(text, 0, PLAIN_NUMBER_SIZE); /* batch_normalise reads the whole block */
        plain_number_write(column->numbers[row], text);
        column->text[row] = text;
    }
    free(column->numbers);
    column->numbers = NULL;
    return true;
}

bool batch_follow(struct batch *batch, const struct batch *previous) {
    batch_clear(batch);
    batch->reading = previous->reading;
    if (batch->width < previous->width && !batch_create(batch, previous->width))
        return false;
    for (size_t i = 0; i < batch->width; i++) {
        struct column *column = &batch->columns[i], next = previous->columns[i];
        if (next.text && !column->text && !batch_set_type(batch, column, COLUMN_TEXT))
            return false;
        next.numbers = column->numbers;
        next.text = column->text;
        *column = next;
    }
    return true;
}

static bool normalise_text(struct batch *batch, const char **text, text_normaliser *normalise) {
    if (!*text || !unicode_may_change(span_of(*text)))
        return true;
    char *normal = normalise(span_of(*text));
    const char *copy =
        !normal || strcmp(normal, *text) == 0 ? *text : batch_copy_text(batch, span_of(normal));
    *text = copy ? copy : *text;
    const bool done = normal && copy;
    free(normal);
    return done;
}

bool batch_normalise(struct batch *batch, text_normaliser *normalise) {
    bool may_change = false; /* one look at all the text is far quicker than one at each cell */
    for (const struct text_block *block = batch->blocks; block && !may_change;
         block = block->previous)
        may_change = unicode_may_change(
            (span){block->bytes, block == batch->blocks ? block->size - batch->room : block->used});
    for (size_t i = 0; may_change && i < batch->width; i++) {
        struct column *column = &batch->columns[i];
        if (batch->rows == 0 && !normalise_text(batch, &column->name, normalise))
            return false;
        for (size_t row = 0; column->text && row < batch->rows; row++)
            if (!normalise_text(batch, &column->text[row], normalise))
                return false;
    }
    return true;
}

bregman_table batch_table(struct batch *batch) {
    for (size_t i = 0; i < batch->width; i++) {
        const struct column *column = &batch->columns[i];
        batch->views[i] = (bregman_column){column->name, column->numbers, column->text};
    }
    return (bregman_table){batch->rows, batch->width, batch->views};
}
