#include "hub_files.h"

#include "io/stream/byte_stream.h"
#include "output_names.h"

#include <bregman/host.h>

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

struct walk {
    struct run *run;
    table_facts *facts; /* of the folder or file that was named */
    const char *model;  /* whose folder is being read */
    size_t files;
};

typedef bool visitor(struct walk *walk, const char *path, const char *name);

bool is_folder(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool take(struct run *run, const bregman_table *table, const char *model,
                 const table_reader *reader) {
    return succeeded(run, bregman_take_submission(run->model, table, model, &run->error), reader);
}

/* Reads on to the end of the run's only reader, and closes it. */
static bool take_rest(struct walk *walk, const char *model, const bregman_table *first) {
    struct run *run = walk->run;
    table_reader *reader = run->readers[0];
    bregman_table table = first ? *first : (bregman_table){0};
    bool taken = first || read_rows(run, reader, false, &table);
    while (taken && table.rows > 0)
        taken = take(run, &table, model, reader) && read_rows(run, reader, false, &table);
    table_facts facts = *table_describe(reader);
    if (walk->model) {
        walk->facts->rows += facts.rows;
    } else {
        facts.missing = 0; /* task ids are empty by design */
        *walk->facts = facts;
    }
    show_progress(&run->progress, walk->facts->rows, NAN);
    bregman_name_cells(run->model, NULL, NULL);
    run->latest = NULL;
    table_close(run->readers[--run->reader_count]);
    return taken;
}

/* ---- Folders ---- */

static int by_bytes(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static int is_shown(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_name[0] != '_';
}

static bool join(struct walk *walk, const char *folder, const char *name, char path[PATH_MAX]) {
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    return snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX ||
           complain(walk->run->failure, EXIT_BAD_INPUT, "a path in %.200s is too long", folder);
}

static bool visit_all(struct walk *walk, const char *folder, visitor *visit) {
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_shown, by_bytes);
    bool done = count >= 0 || complain(walk->run->failure, EXIT_BAD_INPUT, "cannot read %s: %s",
                                       folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        done = done && join(walk, folder, entries[i]->d_name, path) &&
               visit(walk, path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return done;
}

/* Arrow's files count too, so that they are refused rather than passed over. */
static bool is_submission(const char *name) {
    static const char *const endings[] = {".csv", ".parquet", ".pqt", ".arrow"};
    span stem = span_of(name);
    take_compressed_ending(&stem);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        const size_t length = strlen(endings[i]);
        if (stem.length > length &&
            strncasecmp(stem.text + stem.length - length, endings[i], length) == 0)
            return !strstr(name, "metadata");
    }
    return false;
}

static bool visit_file(struct walk *walk, const char *path, const char *name) {
    if (!is_submission(name))
        return true;
    walk->files++;
    if (!bregman_wants_model(walk->run->model, walk->model))
        return take(walk->run, &(bregman_table){0}, walk->model, NULL);
    return check_not_an_output(walk->run->arguments, path, walk->run->failure) &&
           open_input(walk->run, path, false) && take_rest(walk, walk->model, NULL);
}

static bool visit_model(struct walk *walk, const char *path, const char *name) {
    static const char *const others[] = {"target-data", "auxiliary-data", "model-metadata"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strcmp(name, others[i]) == 0)
            return true;
    walk->model = name;
    return !is_folder(path) || visit_all(walk, path, visit_file);
}

static bool take_folder(struct walk *walk, const char *folder) {
    char inner[PATH_MAX];
    *walk->facts = (table_facts){folder, "a hub", .separator = ',', .header_line = 1};
    return join(walk, folder, "model-output", inner) &&
           visit_all(walk, is_folder(inner) ? inner : folder, visit_model) &&
           (walk->files > 0 ||
            complain(walk->run->failure, EXIT_BAD_INPUT,
                     "%s is a folder, but no hub: that has a folder of CSV or Parquet files for "
                     "each model. Name the files to read instead",
                     folder));
}

/* ---- Files ---- */

/* The MODEL of ROUND-MODEL.csv, or NULL. */
static const char *model_of(const char *path, char model[NAME_MAX + 1]) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]-?*.*", name, 0) != 0)
        return NULL;
    name += strlen("2024-03-09-");
    snprintf(model, NAME_MAX + 1, "%.*s", (int)strcspn(name, "."), name);
    return model;
}

bool gather_hub(struct run *run, const bregman_table *first) {
    if (!take(run, &(bregman_table){0}, NULL, NULL)) /* which tells the model what is coming */
        return false;
    for (size_t i = 0; i < run->arguments->file_count; i++, first = NULL) {
        const char *path = run->arguments->files[i];
        char model[NAME_MAX + 1];
        struct walk walk = {run, &run->facts[run->fact_count++], NULL, 0};
        if (is_folder(path) ? !take_folder(&walk, path)
                            : !(first || open_input(run, path, false)) ||
                                  !take_rest(&walk, model_of(path, model), first))
            return false;
        run->facts[i].name = path;
    }
    return true;
}
