# A file, as the command reads it.

from libc.string cimport strdup

cdef extern from "reader.h" nogil:
    ctypedef struct table_reader
    ctypedef struct span:
        const char *text
        size_t length
    ctypedef struct table_options:
        bregman_reading reading
        char *(*normalise)(span) noexcept
        bregman_use (*use)(void *, const char *, size_t) noexcept
        void *context
    ctypedef struct problem:
        char message[2048]
    table_reader *read_whole_table(const char *, const table_options *, bregman_table *, problem *)
    const char *table_unit(const table_reader *, size_t)
    void table_close(table_reader *)
    int c_ends_with_total "ends_with_total"(const bregman_table *, const char *)


cdef bregman_use on_column(void *context, const char *name, size_t index) noexcept with gil:
    """The context is a list: the function, and then any exceptions that it has raised."""
    try:
        return <bregman_use><int>(<list>context)[0](python_text(name), index)
    except BaseException as exception:
        (<list>context).append(exception)
        return BREGMAN_USE_ANY


cdef char *on_text(span text) noexcept with gil:
    """In place of utf8proc."""
    cdef bytes normal = normal_text(text.text[:text.length].decode()).encode()
    return strdup(normal)


@cython.final
@cython.internal
cdef class Reader:
    """It owns the text of the columns."""

    cdef table_reader *handle

    def __dealloc__(self):
        table_close(self.handle)


def read_table(bytes path not None, use, Model model not None):
    cdef const char *c_path = c_path_of(path)
    cdef list context = [use]
    cdef table_options options
    cdef Reader reader = Reader()
    cdef bregman_table table
    cdef problem failure
    memset(&options, 0, sizeof(options))
    options.use, options.context = on_column, <void *>context
    options.reading = strings_of(model).reading[0]
    if not options.reading.as_written:
        options.normalise = on_text
    with nogil:
        reader.handle = read_whole_table(c_path, &options, &table, &failure)
    if len(context) > 1:
        raise context[1]
    if not reader.handle:
        raise ValueError(python_text(failure.message))
    columns = []
    for i in range(table.width):
        if table.columns[i].text:
            cells = text_at(<const char **>table.columns[i].text, table.rows, reader)
        else:
            cells = python_array(table.columns[i].numbers, table.rows)
        unit = python_text(table_unit(reader.handle, i))
        columns.append((python_text(table.columns[i].name), cells, unit))
    return columns


def ends_with_total(Table table not None, label):
    if table.table.rows == 0 or table.table.width == 0:
        return False
    cdef int found = c_ends_with_total(&table.table, c_text(label))
    if found < 0:
        raise MemoryError
    return bool(found)
