/* Binary formats, each known by its first bytes and turned into text by a program. The file is that
 * program's standard input, so nothing that a user has written is in its arguments. */
#include "child.h"
#include "formats.h"
#include "scratch.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

static const char PARQUET_QUERY[] =
    "SET autoinstall_known_extensions = false;"
    "SET autoload_known_extensions = false;"
    /* More threads, or the cache, would keep rows in memory for as long as we are the slower. */
    "SET threads = 1; SET enable_external_file_cache = false; SET temp_directory = '';"
    "CREATE VIEW input AS FROM read_parquet('/dev/stdin', hive_partitioning = false);"
    "CREATE TABLE fields AS SELECT column_name AS name, column_type AS type FROM (DESCRIBE input);"
    /* Parquet's times are in UTC, but their days are those of the zone in Arrow's schema. */
    "SET VARIABLE zone = (SELECT coalesce(min(word), 'UTC') FROM ("
    "  SELECT unnest(regexp_extract_all(from_base64(decode(value))::VARCHAR,"
    "                                   '\\\\x00([\\w/+:-]+)\\\\x00', 1)) AS word"
    "  FROM parquet_kv_metadata('/dev/stdin') WHERE key = 'ARROW:schema')"
    "  WHERE word != 'UTC' AND word NOT IN (SELECT name FROM fields) AND"
    "    (word SIMILAR TO '[+-]\\d\\d:\\d\\d' OR word IN (SELECT name FROM pg_timezone_names())));"
    "SET TimeZone = regexp_replace(getvariable('zone'), '^[+-]', 'GMT\\0');"
    /* An index that has no name goes first, where pandas puts it in CSV. */
    "SET VARIABLE rows = (SELECT if(bool_or(name = '" UNNAMED_INDEX "'),"
    "  'SELECT " UNNAMED_INDEX ", * EXCLUDE " UNNAMED_INDEX " FROM input', 'FROM input')"
    "  FROM fields);"
    /* Nested values are read as those of JSON Lines are. */
    "SET VARIABLE format = (SELECT if(bool_or(type SIMILAR TO '(STRUCT|MAP).*|.*\\]'), 'json',"
    "  'csv') FROM fields);"
    /* The writer of JSON spells a double exactly too, and far sooner, but is dear to plan. */
    "SET VARIABLE rows = (SELECT if(getvariable('format') = 'json' OR count(*) < 10000, '',"
    "  'SELECT if(typeof(COLUMNS(*)) = ''DOUBLE'', to_json(COLUMNS(*))::TEXT, COLUMNS(*)::TEXT)')"
    "  || ' FROM (' || getvariable('rows') || ')' FROM input);"
    "COPY (FROM query(getvariable('rows'))) TO '/dev/stdout' (FORMAT getvariable('format'));";

static const char DATE_FORMAT[] = DATE_MARK "%Y-%m-%d %H:%M:%S.%f";

static const struct converter {
    const char *magic;
    struct program program;
    struct origin origin;
} CONVERTERS[] = {
    {"PAR1\x15",
     {(const char *const[]){"duckdb", "-init", "/dev/null", "-batch", "-bail", "-csv", "-c",
                            PARQUET_QUERY, NULL},
      "Parquet", "duckdb-cli"},
     {"Parquet", .has_records = true}},
    {"PK\x03\x04",
     {(const char *const[]){"xlsx2csv", "/dev/stdin", "--all", "--include-hidden-rows",
                            "--sheetdelimiter", "x1", "--dateformat", DATE_FORMAT, "--timeformat",
                            "%H:%M:%S", "--ignore-formats", "float", "percentage", NULL},
      "a workbook (.xlsx)", "xlsx2csv"},
     {"a workbook", .has_records = false}}};

/* Both formats have their index at the end, so what is piped or compressed is copied first. */
static bool copy_bytes(struct chunk *bytes, FILE *copy, problem *failure) {
    while (chunk_length(bytes) > 0) {
        fwrite(bytes->bytes + bytes->start, 1, chunk_length(bytes), copy);
        bytes->start = bytes->end;
        if (!chunk_refill(bytes, failure))
            return false;
    }
    return scratch_rewind(copy, failure);
}

static void *start(const struct program *program, line_reader *lines, const char *path,
                   problem *failure) {
    const char *compression = NULL;
    const bool is_file = !isnan(lines_progress(lines, &compression)) && strcmp(path, "-") != 0;
    const int file = is_file && !compression ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    FILE *copy = file < 0 ? scratch_open(failure) : NULL;
    void *child = NULL;
    if (file >= 0 || (copy && copy_bytes(lines_bytes(lines), copy, failure)))
        child = child_start(program, file >= 0 ? file : fileno(copy), lines_name(lines), failure);
    if (file >= 0)
        close(file);
    scratch_close(copy);
    return child;
}

line_reader *convert_binary(line_reader *lines, const char *path, const table_options *options,
                            problem *failure) {
    const char *name = lines_name(lines);
    char magic[MAGIC_SIZE];
    const bool readable = chunk_peek(lines_bytes(lines), magic, failure);
    const struct converter *found = NULL;
    for (size_t i = 0; readable && i < sizeof CONVERTERS / sizeof *CONVERTERS; i++)
        if (memcmp(magic, CONVERTERS[i].magic, strlen(CONVERTERS[i].magic)) == 0)
            found = &CONVERTERS[i];
    if (readable && !found)
        return lines;
    void *child = found ? start(&found->program, lines, path, failure) : NULL;
    lines_close(lines);
    if (!child) {
        locate(failure, (place){.file = name, .line = !readable});
        return NULL;
    }
    lines = lines_from(name, found->origin, (struct text_source){child, child_read, child_close},
                       failure);
    return lines && !found->origin.has_records ? choose_sheet(lines, options->sheet, failure)
                                               : lines;
}
