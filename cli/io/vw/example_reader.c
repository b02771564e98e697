#include "example_reader.h"

#include "io/stretch.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCH_BYTES = 32 * 1024, SAMPLE_LINES = 1000, SAMPLE_BYTES = 32 * MEBIBYTE };
enum { MOST_WORKERS = 7, USUAL_THREADS = 4, BATCHES_EACH = 4, BYTES_AHEAD = 4 * MEBIBYTE };

/* Batch number i lies at ring[i % size]. Always released ≤ claimed ≤ filled ≤ released + size. */
struct example_reader {
    line_reader *lines; /* for whichever thread is `filling` */
    example_options options;
    bool is_file; /* else only the caller reads, so that no worker is left waiting on a pipe */
    struct example_batch *ring;
    bool *parsed;
    size_t size;

    pthread_mutex_t lock; /* guards what follows, and `parsed` */
    pthread_cond_t work_came, work_done;
    size_t released, claimed, filled;
    size_t bytes; /* in the batches that are filled and not yet released */
    bool lent;    /* the caller has the first of those */
    bool filling, ended, closing;
    pthread_t workers[MOST_WORKERS];
    size_t worker_count;
};

/* ---- Filling a batch ---- */

/* Adds a line, and then the `count` whole lines that follow it. */
static bool append_lines(struct example_batch *batch, span line, span more, size_t count) {
    char *copy = examples_extend(batch, line.length + 1 + more.length);
    if (!copy)
        return out_of_memory(&batch->failure);
    memcpy(copy, line.text, line.length);
    copy[line.length] = '\n';
    memcpy(copy + line.length + 1, more.text, more.length);
    batch->line_count += 1 + count;
    return true;
}

static bool is_full(const example_reader *reader, const struct example_batch *batch) {
    if (reader->options.line_by_line)
        return batch->line_count > 0;
    const bool sampling = batch->first_line == 1 && batch->line_count < SAMPLE_LINES;
    return batch->size >= (sampling ? SAMPLE_BYTES : BATCH_BYTES);
}

/* Returns whether more may follow. */
static bool fill(const example_reader *reader, struct example_batch *batch) {
    if (batch->capacity > LARGE_TEXT)
        examples_free(batch); /* or in the end every batch would hold room for the longest line */
    batch->size = batch->line_count = 0;
    batch->first_line = lines_number(reader->lines) + 1;
    bool ended = false;
    for (bool one_by_one = reader->options.line_by_line; !ended && !is_full(reader, batch);) {
        span line;
        const read_status status = lines_next(reader->lines, &line, &batch->failure);
        size_t count = 0;
        const span more =
            status == READ_OK && !one_by_one ? lines_at_hand(reader->lines, &count) : span_of("");
        one_by_one = count == 0;
        batch->failed =
            status == READ_FAILED || (status == READ_OK && !append_lines(batch, line, more, count));
        ended = status != READ_OK || batch->failed;
    }
    if (batch->line_count > 0)
        memset(batch->text + batch->size, 0, STRETCH);
    batch->compression = bytes_compression(lines_bytes(reader->lines));
    batch->progress = bytes_progress(lines_bytes(reader->lines));
    return !ended;
}

/* ---- Sharing the work: all these are called with the lock held ---- */

static bool can_fill(const example_reader *reader) {
    return !reader->filling && !reader->ended && reader->bytes < BYTES_AHEAD &&
           reader->filled < reader->released + reader->size;
}

static void fill_next(example_reader *reader) {
    const size_t at = reader->filled % reader->size;
    reader->filling = true;
    pthread_mutex_unlock(&reader->lock);
    const bool more = fill(reader, &reader->ring[at]);
    pthread_mutex_lock(&reader->lock);
    reader->filling = reader->parsed[at] = false;
    reader->ended = !more;
    reader->bytes += reader->ring[at].size;
    reader->filled++;
    pthread_cond_signal(&reader->work_came);
}

static void parse_next(example_reader *reader) {
    const size_t at = reader->claimed++ % reader->size;
    pthread_mutex_unlock(&reader->lock);
    examples_parse(&reader->ring[at], reader->options.grammar, lines_name(reader->lines));
    pthread_mutex_lock(&reader->lock);
    reader->parsed[at] = true;
    pthread_cond_signal(&reader->work_done);
}

/* False if there is nothing to do. */
static bool do_some_work(example_reader *reader) {
    if (reader->claimed < reader->filled)
        parse_next(reader);
    else if (reader->is_file && can_fill(reader))
        fill_next(reader);
    else
        return false;
    return true;
}

static void *work(void *context) {
    example_reader *reader = context;
    pthread_mutex_lock(&reader->lock);
    while (!reader->closing)
        if (!do_some_work(reader))
            pthread_cond_wait(&reader->work_came, &reader->lock);
    pthread_mutex_unlock(&reader->lock);
    return NULL;
}

/* Waits until half the ring is free, so that workers are woken seldom. */
static void read_ahead(example_reader *reader) {
    if (2 * (reader->filled - reader->released) > reader->size)
        return;
    while (!reader->is_file && can_fill(reader))
        fill_next(reader);
    pthread_cond_signal(&reader->work_came);
}

/* ---- The caller's side ---- */

/* Releases the last batch. While the next is not ready, it helps with later ones. */
static const struct example_batch *wait_for_next(example_reader *reader) {
    pthread_mutex_lock(&reader->lock);
    if (reader->lent)
        reader->bytes -= reader->ring[reader->released++ % reader->size].size;
    read_ahead(reader);
    const size_t at = reader->released % reader->size;
    while (reader->released < reader->filled ? !reader->parsed[at] : !reader->ended)
        if (!do_some_work(reader))
            pthread_cond_wait(&reader->work_done, &reader->lock);
    reader->lent = reader->released < reader->filled;
    pthread_mutex_unlock(&reader->lock);
    return reader->lent ? &reader->ring[at] : NULL;
}

/* Signals stay with the main thread. If a thread cannot start, the others do its share. */
static void start_workers(example_reader *reader, size_t count) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (reader->worker_count < count &&
           pthread_create(&reader->workers[reader->worker_count], NULL, work, reader) == 0)
        reader->worker_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static size_t count_workers(const example_options *options) {
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    const size_t usual = cores < 1 ? 1 : cores < USUAL_THREADS ? (size_t)cores : USUAL_THREADS;
    const size_t workers = (options->threads > 0 ? options->threads : usual) - 1;
    return options->line_by_line ? 0 : workers < MOST_WORKERS ? workers : MOST_WORKERS;
}

example_reader *examples_open(line_reader *lines, const example_options *options,
                              problem *failure) {
    const size_t workers = count_workers(options), size = 1 + BATCHES_EACH * workers;
    example_reader *reader = calloc(1, sizeof *reader);
    if (reader) {
        const bool is_file = !isnan(bytes_progress(lines_bytes(lines)));
        *reader = (example_reader){lines,
                                   *options,
                                   is_file,
                                   calloc(size, sizeof *reader->ring),
                                   calloc(size, sizeof *reader->parsed),
                                   .size = size};
        pthread_mutex_init(&reader->lock, NULL);
        pthread_cond_init(&reader->work_came, NULL);
        pthread_cond_init(&reader->work_done, NULL);
    }
    if (reader && reader->ring && reader->parsed) {
        start_workers(reader, workers);
        return reader;
    }
    examples_close(reader);
    out_of_memory(failure);
    return NULL;
}

void examples_close(example_reader *reader) {
    if (!reader)
        return;
    pthread_mutex_lock(&reader->lock);
    reader->closing = true;
    pthread_cond_broadcast(&reader->work_came);
    pthread_mutex_unlock(&reader->lock);
    for (size_t i = 0; i < reader->worker_count; i++)
        pthread_join(reader->workers[i], NULL);
    pthread_cond_destroy(&reader->work_came);
    pthread_cond_destroy(&reader->work_done);
    pthread_mutex_destroy(&reader->lock);
    for (size_t i = 0; reader->ring && i < reader->size; i++)
        examples_free(&reader->ring[i]);
    free(reader->ring);
    free(reader->parsed);
    free(reader);
}

read_status examples_read(example_reader *reader, const struct example_batch **batch,
                          problem *failure) {
    do
        *batch = wait_for_next(reader);
    while (*batch && !(*batch)->failed && (*batch)->count == 0);
    if (*batch && (*batch)->failed)
        *failure = (*batch)->failure;
    return !*batch ? READ_END : (*batch)->failed ? READ_FAILED : READ_OK;
}
