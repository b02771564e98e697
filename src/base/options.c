#include "base/options.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

static const char OWN[] = "own";

/* Reads "1,2,3" and returns the count, or 0 if it is anything else. */
static size_t read_any_list(const char *text, double *numbers, size_t room, bool finite) {
    for (size_t count = 0;; text++) {
        double number = 0;
        if (!bregman_read_limit(&text, &number) || (finite && isinf(number)))
            return 0;
        if (count < room)
            numbers[count] = number;
        count++;
        if (*text != ',')
            return *text == '\0' ? count : 0;
    }
}

static size_t read_list(const char *text, double *numbers, size_t room) {
    return read_any_list(text, numbers, room, true);
}

/* Whether `value` fits the first alternative in `form`, such as "box:LO,HI" or "N". One that ends
 * in "..." takes any count of numbers, and the ends of a range, LO and HI, may be infinite. */
static bool fits(const char *form, size_t place, const char *value, struct choice *choice) {
    *choice = (struct choice){.place = place};
    double *numbers = choice->numbers;
    const bool any_count = form[strcspn(form, " ") - 1] == '.';
    if (form[0] >= 'A' && form[0] <= 'Z' && any_count)
        return read_list(value, NULL, 0) > 0;
    if (form[0] >= 'A' && form[0] <= 'Z')
        return read_list(value, numbers, 1) == 1 && numbers[0] >= 0 && numbers[0] <= 1e15 &&
               numbers[0] == floor(numbers[0]);
    const size_t length = strcspn(form, ": ");
    if (strncmp(form, value, length) != 0 || value[length] != (form[length] == ':' ? ':' : '\0'))
        return false;
    memcpy(choice->name, form, length);
    size_t wanted = 1;
    for (const char *at = form; *at && *at != ' '; at++)
        wanted += *at == ',';
    if (form[length] != ':')
        return true;
    const bool range = strncmp(form + length, ":LO", 3) == 0;
    const size_t count = read_any_list(value + length + 1, numbers, 3, !range);
    return any_count ? count > 0 : count == wanted;
}

static bool read_choice(const char *accepts, const char *value, struct choice *choice) {
    size_t place = 0;
    for (const char *form = accepts; form; form = strchr(form, '|'), place++) {
        form += strspn(form, "| ");
        if (fits(form, place, value, choice))
            return true;
    }
    return fits(OWN, place, value, choice);
}

static bool is_valid(const struct option_spec *spec, const char *value) {
    struct choice choice;
    if (spec->type == OPTION_FLAG)
        return strcmp(value, "yes") == 0 || strcmp(value, "no") == 0;
    if (spec->type == OPTION_CHOICE || spec->type == OPTION_PART)
        return read_choice(spec->shown.accepts, value, &choice) &&
               (strcmp(value, OWN) != 0 || spec->type == OPTION_PART);
    return spec->type == OPTION_NUMBERS ? read_list(value, NULL, 0) > 0 : value[0] != '\0';
}

/* Compares numbers by value, so that "ball:1" is "ball:1.0", and names by their folded form. */
bool bregman_options_agree(const struct option_spec *spec, const char *a, const char *b,
                           struct arena *arena) {
    if (spec->type == OPTION_TEXT) {
        a = bregman_fold(arena, a, strlen(a));
        b = bregman_fold(arena, b, strlen(b));
        return a && b && strcmp(a, b) == 0;
    }
    for (;; a++, b++) {
        const size_t length = strcspn(a, ":,");
        double x = 0, y = 0;
        if (length == strcspn(b, ":,") && strncmp(a, b, length) == 0) {
            a += length;
            b += length;
        } else if (!bregman_read_limit(&a, &x) || !bregman_read_limit(&b, &y) || x != y) {
            return false;
        }
        if (*a == '\0' || *b == '\0')
            return *a == *b;
    }
}

/* The option's place in the table; the closing entry's if there is no such option. */
static size_t place_of(const struct options *options, const char *name, size_t length) {
    size_t place = 0;
    for (const char *known = NULL; (known = options->specs[place].shown.name); place++)
        if (strncmp(known, name, length) == 0 && known[length] == '\0')
            break;
    return place;
}

static const char *text_at(const struct options *options, size_t place) {
    return options->values[place] ? options->values[place] : options->specs[place].shown.preset;
}

static bregman_status store(struct options *options, size_t place, const char *value,
                            bregman_error *error) {
    const char *copy = value ? bregman_copy_text(options->arena, value) : NULL;
    if (value && !copy)
        return OUT_OF_MEMORY(error);
    options->values[place] = copy;
    return BREGMAN_OK;
}

static const char *wanted_by(const struct option_spec *spec) {
    const char *accepts = spec->shown.accepts;
    if (spec->type == OPTION_FLAG)
        return "yes or no";
    return spec->type == OPTION_CHOICE && strlen(accepts) == 1 ? "a whole number from 0 to 1e15"
                                                               : accepts;
}

static bregman_status apply_one(struct options *options, const char *given, bregman_error *error) {
    const size_t length = strcspn(given, "="), place = place_of(options, given, length);
    const struct option_spec *spec = &options->specs[place];
    const char *name = spec->shown.name, *value = given + length + (given[length] == '=');
    if (!name)
        return FAIL(error, BREGMAN_BAD_OPTION, "there is no option --%.*s", (int)length, given);
    if (!is_valid(spec, value))
        return FAIL(error, BREGMAN_BAD_OPTION, "--%s takes %s, not '%.80s'", name, wanted_by(spec),
                    value);
    options->given[place] = true;
    const char *saved = text_at(options, place);
    if (!options->loaded || spec->life != OPTION_FIXED)
        return store(options, place, value, error);
    if (saved && bregman_options_agree(spec, saved, value, options->arena))
        return BREGMAN_OK;
    if (options->arena->failed)
        return OUT_OF_MEMORY(error);
    return FAIL(error, BREGMAN_BAD_OPTION,
                "--%s %.80s contradicts the saved state, which has %.80s: leave the option out, or "
                "start afresh",
                name, value, saved ? saved : "none");
}

bregman_status bregman_options_apply(struct options *options, const char *const *given,
                                     bregman_error *error) {
    for (; given && *given; given++)
        TRY(apply_one(options, *given, error));
    return BREGMAN_OK;
}

bregman_status bregman_options_settle(struct options *options, const char *name, const char *value,
                                      bregman_error *error) {
    return store(options, place_of(options, name, strlen(name)), value, error);
}

bregman_status bregman_options_own(struct options *options, const char *name, bool supplied,
                                   bregman_error *error) {
    const size_t place = place_of(options, name, strlen(name));
    const char *value = options->loaded ? text_at(options, place) : options->values[place];
    const bool own = value && strcmp(value, OWN) == 0;
    if (own && !supplied)
        return FAIL(error, BREGMAN_BAD_OPTION,
                    "this model has a program's own %s: give it again, in Python as a keyword of "
                    "load, or in C as a callback",
                    name);
    if (supplied && value && !own)
        return FAIL(error, BREGMAN_BAD_OPTION, "--%s is %s, so no callback can supply it", name,
                    value);
    return supplied ? store(options, place, OWN, error) : BREGMAN_OK;
}

bool bregman_options_given(const struct options *options, const char *name) {
    return options->given[place_of(options, name, strlen(name))];
}

const char *bregman_options_text(const struct options *options, const char *name) {
    return text_at(options, place_of(options, name, strlen(name)));
}

struct choice bregman_options_choice(const struct options *options, const char *name) {
    const size_t place = place_of(options, name, strlen(name));
    struct choice choice = {0};
    if (text_at(options, place))
        read_choice(options->specs[place].shown.accepts, text_at(options, place), &choice);
    return choice;
}

bool bregman_options_is(const struct options *options, const char *name, const char *value) {
    const char *text = bregman_options_text(options, name);
    return text && strcmp(text, value) == 0;
}

size_t bregman_options_count(const struct options *options, const char *name, size_t otherwise) {
    if (!bregman_options_text(options, name))
        return otherwise;
    return (size_t)bregman_options_choice(options, name).numbers[0];
}

bregman_status bregman_options_limit(const struct options *options, const char *name, size_t most,
                                     bregman_error *error) {
    const size_t count = bregman_options_count(options, name, 1);
    if (count == 0 || count > most)
        return FAIL(error, BREGMAN_BAD_OPTION, "--%s must lie between 1 and %zu", name, most);
    return BREGMAN_OK;
}

double bregman_options_number(const struct options *options, const char *name, double otherwise) {
    const char *text = bregman_options_text(options, name);
    double number = otherwise;
    return text && read_list(text, &number, 1) > 1 ? NAN : number;
}

size_t bregman_options_numbers(const struct options *options, const char *name, double *numbers) {
    const char *text = bregman_options_text(options, name);
    if (text && strchr(text, ':'))
        text = strchr(text, ':') + 1;
    return text ? read_any_list(text, numbers, numbers ? (size_t)-1 : 0, false) : 0;
}

/* Presets are written out too, so that a later change of default leaves saved states alone. */
static void write_options(const struct options *options, struct archive *archive) {
    for (size_t place = 0; options->specs[place].shown.name; place++) {
        const char *name = options->specs[place].shown.name, *value = text_at(options, place);
        if (value && options->specs[place].life != OPTION_UNSAVED) {
            bregman_archive_text(archive, &name);
            bregman_archive_text(archive, &value);
        }
    }
    bregman_archive_text(archive, &(const char *){NULL});
}

static void read_options(struct options *options, struct archive *archive) {
    options->loaded = true;
    for (const char *name = NULL; bregman_archive_text(archive, &name), name;) {
        const size_t place = place_of(options, name, strlen(name));
        const char **value = &options->values[place];
        bregman_archive_text(archive, value);
        if (!options->specs[place].shown.name || !*value ||
            !is_valid(&options->specs[place], *value))
            archive->damaged = true;
    }
}

void bregman_options_archive(struct options *options, struct archive *archive) {
    if (archive->source)
        read_options(options, archive);
    else
        write_options(options, archive);
}
