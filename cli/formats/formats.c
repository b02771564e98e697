#include "formats.h"

line_reader *formats_convert(line_reader *lines, const char *path, const table_options *options,
                             problem *failure) {
    lines = lines ? convert_binary(lines, path, options, failure) : NULL;
    return lines ? convert_json_lines(lines, options, failure) : NULL;
}
