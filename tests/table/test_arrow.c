/* A stream written by hand, whose every part is on the heap so that the sanitizers watch it. */
#include "harness/check.h"

#include <bregman/arrow.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t allocations, failing_allocation;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size) {
    return ++allocations == failing_allocation ? NULL : __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier)

enum { ROWS = 4, MOST_BUFFERS = 4 };

struct buffer {
    const void *bytes;
    size_t size;
};
#define OF(type, ...)                                                                              \
    { (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) }
#define CHARS(text)                                                                                \
    { text, sizeof(text) - 1 }
#define THIRD_IS_NULL OF(uint8_t, 0x0B)

struct sample {
    const char *format;
    struct buffer buffers[MOST_BUFFERS];
    const char *text[ROWS]; /* what it must give */
    const struct sample *dictionary, *children[2];
};

static const struct sample WORDS = {"u",
                                    {THIRD_IS_NULL, OF(int32_t, 0, 2, 5, 5, 8), CHARS("NAa\"b007")},
                                    .text = {"NA", "a\"b", NULL, "007"}};
static const struct sample ENDS = {"s", .buffers = {{0}, OF(int16_t, 2, 3, 4, 9)}};
static const struct sample REALS = {"g",
                                    {{0}, OF(double, 3, 1.0 / 3, NAN, 2e15)},
                                    .text = {"3", "0.3333333333333333", NULL, "2000000000000000"}};
static const struct sample IDS = {"l",
                                  {THIRD_IS_NULL, OF(int64_t, 5, -7, 0, 1000000000000000001)},
                                  .text = {"5", "-7", NULL, "1000000000000000001"}};
static const struct sample LISTS = {
    "+l", {THIRD_IS_NULL, OF(int32_t, 0, 2, 2, 2, 3)}, .children = {&IDS}};
static const struct sample ZONED = {"tsm:Some/Where",
                                    {THIRD_IS_NULL, OF(int64_t, -1, 0, INT64_MAX, 1500)},
                                    .text = {"1969-12-31T22:59:59.999000-01:00",
                                             "1970-01-01T02:00:00+02:00", NULL,
                                             "1970-01-01T02:00:01.500000+02:00"}};

static const struct sample *const SAMPLES[] = {
    &WORDS,
    &REALS,
    &IDS,
    &ZONED,
    &(const struct sample){"n", .text = {NULL}},
    &(const struct sample){
        "b", {THIRD_IS_NULL, OF(uint8_t, 9)}, .text = {"True", "False", NULL, "True"}},
    &(const struct sample){
        "c", {{0}, OF(int8_t, -128, 127, 0, 1)}, .text = {"-128", "127", "0", "1"}},
    &(const struct sample){"L",
                           {{0}, OF(uint64_t, UINT64_MAX, 0, 1, 2)},
                           .text = {"18446744073709551615", "0", "1", "2"}},
    &(const struct sample){"e",
                           {{0}, OF(uint16_t, 0x3E00, 0xFBFF, 0x7E00, 0x0200)},
                           .text = {"1.5", "-65504", NULL, "3.0517578125e-05"}},
    &(const struct sample){
        "d:9,3,32", {{0}, OF(int32_t, 1500, -5, 0, 20000)}, .text = {"1.5", "-0.005", "0", "20"}},
    &(const struct sample){
        "d:5,-2,64", {{0}, OF(int64_t, 15, -5, 0, 10)}, .text = {"1500", "-500", "0", "1000"}},
    &(const struct sample){"d:38,0",
                           {{0}, OF(int64_t, 0, 1, 0, -1, -1, -1, 0, INT64_MIN)},
                           .text = {"18446744073709551616", "-18446744073709551616", "-1",
                                    "-170141183460469231731687303715884105728"}},
    &(const struct sample){"tdD",
                           {{0}, OF(int32_t, -1, 0, 19782, -719162)},
                           .text = {"1969-12-31", "1970-01-01", "2024-02-29", "0001-01-01"}},
    &(const struct sample){"tsn:",
                           {{0}, OF(int64_t, 1, 1000000, 60000000000, -1000)},
                           .text = {"1970-01-01T00:00:00.000000001", "1970-01-01T00:00:00.001",
                                    "1970-01-01T00:01", "1969-12-31T23:59:59.999999"}},
    &(const struct sample){"tss:-03:30",
                           {OF(uint8_t, 1), OF(int64_t, 0, 0, 0, 0)},
                           .text = {"1969-12-31T20:30:00-03:30"}},
    &(const struct sample){
        "vu",
        {{0},
         OF(int32_t, 1, 'a', 0, 0, 13, 0, 0, 2, 0, 0, 0, 0, 2, 'c' << 8 | 'b', 0, 0),
         CHARS("..thirteen long"),
         OF(int64_t, 15)},
        .text = {"a", "thirteen long", NULL, "bc"}},
    &(const struct sample){"C",
                           {OF(uint8_t, 0x0E), OF(uint8_t, 200, 3, 2, 1)},
                           {NULL, "007", NULL, "a\"b"},
                           .dictionary = &WORDS},
    &(const struct sample){"+r", .text = {"5", "5", "-7", NULL}, .children = {&ENDS, &IDS}},
    &(const struct sample){
        "+w:1",
        .text = {"[{\"+l\":[5,-7]}]", "[{\"+l\":[]}]", "[{\"+l\":null}]", "[{\"+l\":[null]}]"},
        .children = {&(const struct sample){"+s", .children = {&LISTS}}}},
    &(const struct sample){"+s",
                           {OF(uint8_t, 0x06)},
                           {NULL, "{\"u\":\"a\\u0022b\",\"l\":-7}", "{\"u\":null,\"l\":null}"},
                           .children = {&WORDS, &IDS}},
};

enum { SAMPLE_COUNT = sizeof SAMPLES / sizeof(void *) };

/* ---- The producer ---- */

static void *copy_of(const void *bytes, size_t size) {
    return size ? memcpy(malloc(size), bytes, size) : NULL;
}

static long alive; /* schemas, arrays and streams that have not been released */

#define RELEASE(part)                                                                              \
    for (int64_t i = 0; i < (part)->n_children; i++)                                               \
        (part)->children[i]->release((part)->children[i]), free((part)->children[i]);              \
    if ((part)->dictionary)                                                                        \
        (part)->dictionary->release((part)->dictionary), free((part)->dictionary);                 \
    free((part)->children), (part)->release = NULL, alive--

static void release_schema(struct ArrowSchema *schema) {
    RELEASE(schema);
}

static void release_array(struct ArrowArray *array) {
    for (size_t i = 0; i < MOST_BUFFERS; i++)
        free((void *)array->buffers[i]);
    free(array->buffers);
    RELEASE(array);
}

static void make_schema(const struct sample *sample, struct ArrowSchema *out) {
    alive++;
    *out = (struct ArrowSchema){sample->format, sample->format,
                                .children = malloc(2 * sizeof(void *)), .release = release_schema};
    for (size_t i = 0; i < 2 && sample->children[i]; i++, out->n_children++)
        make_schema(sample->children[i], out->children[i] = malloc(sizeof *out));
    if (sample->dictionary)
        make_schema(sample->dictionary, out->dictionary = malloc(sizeof *out));
}

static void make_array(const struct sample *sample, struct ArrowArray *out) {
    alive++;
    *out = (struct ArrowArray){ROWS, sample->buffers[0].size ? -1 : 0,
                               .buffers = malloc(MOST_BUFFERS * sizeof(void *)),
                               .children = malloc(2 * sizeof(void *)), .release = release_array};
    for (size_t i = 0; i < MOST_BUFFERS; i++)
        out->buffers[i] = copy_of(sample->buffers[i].bytes, sample->buffers[i].size);
    for (size_t i = 0; i < 2 && sample->children[i]; i++, out->n_children++)
        make_array(sample->children[i], out->children[i] = malloc(sizeof *out));
    if (sample->dictionary)
        make_array(sample->dictionary, out->dictionary = malloc(sizeof *out));
}

/* A table of one column, in chunks of `cut` rows with an empty one before each. */
static struct producer {
    struct sample table;
    int64_t cut, sent, calls, failing_call;
} producer;

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    (void)stream;
    if (++producer.calls == producer.failing_call)
        return EPIPE;
    make_schema(&producer.table, out);
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    (void)stream;
    if (++producer.calls == producer.failing_call)
        return EPIPE;
    out->release = NULL;
    const int64_t left = ROWS - producer.sent;
    if (left == 0)
        return 0;
    make_array(&producer.table, out);
    out->length = producer.calls % 2 == 0 ? 0 : producer.cut < left ? producer.cut : left;
    out->offset = producer.sent / 2; /* a slice may lie in the table and in its column */
    out->children[0]->offset = producer.sent - out->offset;
    producer.sent += out->length;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return producer.calls == 1 ? NULL : "the disk is gone";
}

static void release_stream(struct ArrowArrayStream *stream) {
    stream->release = NULL;
    alive--;
}

static struct ArrowArrayStream stream_of(const struct sample *sample, int64_t cut) {
    alive++;
    producer =
        (struct producer){{"+s", .children = {sample}}, cut, .failing_call = producer.failing_call};
    return (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, NULL};
}

static int zones(void *user, const char *zone, int64_t second, int *ahead) {
    assert_string_equal(zone, "Some/Where");
    *ahead = second < 0 ? -3600 : 7200;
    return user != NULL;
}

/* ---- The tests ---- */

static bregman_error error;

static bregman_status read_as_text(const struct sample *sample, int64_t cut, size_t rows) {
    struct ArrowArrayStream stream = stream_of(sample, cut);
    bregman_arrow *reader = NULL;
    bregman_table table = {.rows = rows};
    size_t seen = 0;
    bregman_status status = bregman_arrow_open(&stream, zones, NULL, &reader, &error);
    while (!status && table.rows == rows) {
        status = bregman_arrow_next(reader, rows, &table, &error);
        status = status ? status : bregman_arrow_convert(reader, 0, BREGMAN_USE_TEXT, &error);
        for (size_t row = 0; !status && row < table.rows; row++, seen++) {
            const char *found = table.columns[0].text[row], *wanted = sample->text[seen];
            expect(found && wanted ? strcmp(found, wanted) == 0 : found == wanted, "row %zu is %s",
                   seen, found ? found : "missing");
        }
    }
    const int cause = errno;
    bregman_arrow_close(reader);
    expect(status || seen == ROWS, "%zu rows came", seen);
    expect(alive == 0 && !stream.release, "%ld parts are not released", alive);
    expect(status != BREGMAN_IO || cause == EPIPE, "errno is %d", cause);
    return status;
}

static void every_type_gives_its_text_however_it_is_cut(void **state) {
    (void)state;
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        for (int64_t cut = 1; cut <= ROWS; cut++)
            for (size_t rows = 1; rows <= ROWS + 1; rows++) {
                describe_case("%s in chunks of %d, read by %zu", SAMPLES[i]->format, (int)cut,
                              rows);
                expect(read_as_text(SAMPLES[i], cut, rows) == BREGMAN_OK, "%s", error.message);
            }
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        allocations = 0;
        assert_int_equal(read_as_text(SAMPLES[i], 1, 3), BREGMAN_OK);
        assert_true(allocations > 5);
        for (failing_allocation = allocations; failing_allocation > 0; failing_allocation--) {
            describe_case("%s, allocation %zu", SAMPLES[i]->format, failing_allocation);
            allocations = 0;
            expect(read_as_text(SAMPLES[i], 1, 3) == BREGMAN_NO_MEMORY, "it went unnoticed");
        }
    }
}

static void each_call_of_the_stream_may_fail(void **state) {
    (void)state;
    assert_int_equal(read_as_text(&WORDS, 1, 3), BREGMAN_OK);
    for (int64_t call = producer.calls; call > 0; call--) {
        producer.failing_call = call;
        assert_int_equal(read_as_text(&WORDS, 1, 3), BREGMAN_IO);
        assert_non_null(strstr(error.message, call == 1 ? "no reason" : "the disk is gone"));
    }
    producer.failing_call = 0;
}

static bregman_arrow *first_rows(const struct sample *sample, size_t rows, bregman_zones known,
                                 void *user, bregman_table *table) {
    struct ArrowArrayStream stream = stream_of(sample, ROWS);
    bregman_arrow *reader = NULL, *again = NULL;
    assert_int_equal(bregman_arrow_open(&stream, known, user, &reader, NULL), BREGMAN_OK);
    assert_int_equal(bregman_arrow_open(&stream, known, user, &again, NULL), BREGMAN_BAD_DATA);
    assert_int_equal(bregman_arrow_next(reader, rows, table, NULL), BREGMAN_OK);
    return reader;
}

static void labels_are_numbers_while_those_are_exact(void **state) {
    (void)state;
    bregman_table table;
    bregman_arrow *reader = first_rows(&IDS, 3, NULL, NULL, &table);
    assert_int_equal(bregman_arrow_convert(reader, 0, BREGMAN_USE_LABEL, NULL), BREGMAN_OK);
    expect_near(table.columns[0].numbers[1], -7, 0);
    expect_same(table.columns[0].numbers[2], NAN, 0);
    assert_int_equal(bregman_arrow_next(reader, 3, &table, NULL), BREGMAN_OK);
    assert_int_equal(bregman_arrow_convert(reader, 0, BREGMAN_USE_LABEL, NULL), BREGMAN_OK);
    assert_string_equal(table.columns[0].text[0], "1000000000000000001");
    bregman_arrow_close(reader);
}

static void text_keeps_the_type_of_its_first_values(void **state) {
    (void)state;
    bregman_table table;
    bregman_arrow *reader = first_rows(&WORDS, 2, NULL, NULL, &table);
    assert_int_equal(bregman_arrow_convert(reader, 0, BREGMAN_USE_ANY, NULL), BREGMAN_OK);
    assert_null(table.columns[0].text[0]);
    assert_int_equal(bregman_arrow_next(reader, 2, &table, NULL), BREGMAN_OK);
    assert_int_equal(bregman_arrow_convert(reader, 0, BREGMAN_USE_ANY, NULL), BREGMAN_OK);
    assert_string_equal(table.columns[0].text[1], "007");
    assert_int_equal(bregman_arrow_convert(reader, 0, BREGMAN_USE_NUMBERS, NULL), BREGMAN_OK);
    expect_near(table.columns[0].numbers[1], 7, 0);
    bregman_arrow_close(reader);
}

static void doubles_are_read_where_they_lie(void **state) {
    (void)state;
    bregman_table table;
    bregman_arrow *reader = first_rows(&REALS, 1, NULL, NULL, &table);
    assert_int_equal(bregman_arrow_next(reader, 1, &table, NULL), BREGMAN_OK);
    allocations = 0;
    assert_int_equal(bregman_arrow_convert(reader, 0, BREGMAN_USE_ANY, NULL), BREGMAN_OK);
    assert_int_equal(allocations, 0);
    expect_near(table.columns[0].numbers[0], 1.0 / 3, 0);
    bregman_arrow_close(reader); /* with rows still unread */
    assert_int_equal(alive, 0);
}

static void bad_columns_are_refused_unless_they_are_not_read(void **state) {
    (void)state;
    const struct sample nested = {"+s", .children = {&(const struct sample){.format = "z"}}};
    const struct {
        const struct sample *sample;
        bregman_zones zones;
        bregman_use use;
        bregman_status status;
        const char *words;
    } cases[] = {
        {&LISTS, NULL, BREGMAN_USE_TEXT, BREGMAN_UNSUPPORTED, "'+l'"},
        {&nested, NULL, BREGMAN_USE_TEXT, BREGMAN_UNSUPPORTED, "'+s'"},
        {SAMPLES[SAMPLE_COUNT - 1], NULL, BREGMAN_USE_ANY, BREGMAN_UNSUPPORTED, "'+s'"},
        {&ZONED, NULL, BREGMAN_USE_TIME, BREGMAN_UNSUPPORTED, "Some/Where"},
        {&ZONED, zones, BREGMAN_USE_TIME, BREGMAN_STOPPED, "zones"},
        {&WORDS, NULL, BREGMAN_USE_NUMBERS, BREGMAN_BAD_DATA, "row 1 holds 'a\"b'"},
        {&(const struct sample){"tss:", .buffers = {{0}, OF(int64_t, 0, INT64_MIN)}}, NULL,
         BREGMAN_USE_TIME, BREGMAN_BAD_DATA, "years"},
        {&(const struct sample){"U", .buffers = {{0}, OF(int64_t, 0, 3), CHARS("a\0b")}}, NULL,
         BREGMAN_USE_ANY, BREGMAN_BAD_DATA, "NUL"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        bregman_table table;
        bregman_arrow *reader = first_rows(cases[i].sample, ROWS, cases[i].zones, &table, &table);
        assert_int_equal(bregman_arrow_convert(reader, 0, cases[i].use, &error), cases[i].status);
        expect(error.column == 0 && strstr(error.message, cases[i].words), "%s", error.message);
        assert_int_equal(bregman_arrow_convert(reader, 0, BREGMAN_USE_NOTHING, NULL), BREGMAN_OK);
        assert_non_null(table.columns[0].numbers);
        bregman_arrow_close(reader);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_gives_its_text_however_it_is_cut),
        cmocka_unit_test(each_allocation_may_fail),
        cmocka_unit_test(each_call_of_the_stream_may_fail),
        cmocka_unit_test(labels_are_numbers_while_those_are_exact),
        cmocka_unit_test(text_keeps_the_type_of_its_first_values),
        cmocka_unit_test(doubles_are_read_where_they_lie),
        cmocka_unit_test(bad_columns_are_refused_unless_they_are_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
