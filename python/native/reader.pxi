# A file, as the command reads it.

cdef extern from "reader.h" nogil:
    ctypedef struct table_reader
    ctypedef struct table_options:
        bregman_use (*use)(void *, const char *, size_t) noexcept
        void *context
    ctypedef struct problem:
        char message[2048]
    table_reader *read_whole_table(const char *, const table_options *, bregman_table *, problem *)
    void table_close(table_reader *)


cdef bregman_use on_column(void *context, const char *name, size_t index) noexcept with gil:
    """The context is a list: the function, and then any exceptions that it has raised."""
    try:
        return <bregman_use><int>(<list>context)[0](python_text(name), index)
    except BaseException as exception:
        (<list>context).append(exception)
        return BREGMAN_USE_ANY


@cython.final
@cython.internal
cdef class Reader:
    """It owns the text of the columns."""

    cdef table_reader *handle

    def __dealloc__(self):
        table_close(self.handle)


def read_table(bytes path not None, use):
    cdef const char *c_path = c_path_of(path)
    cdef list context = [use]
    cdef table_options options
    cdef Reader reader = Reader()
    cdef bregman_table table
    cdef problem failure
    memset(&options, 0, sizeof(options))
    options.use, options.context = on_column, <void *>context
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
        columns.append((python_text(table.columns[i].name), cells))
    return columns
