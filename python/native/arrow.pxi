# Columns as the library converts them: those of an Arrow stream, and lists of text.


@cython.final
cdef class Arrow:
    cdef bregman_arrow *handle
    cdef bregman_table table
    cdef bregman_error error
    cdef object stopped_by
    cdef bint ended

    def __cinit__(self, capsule):
        stream = <ArrowArrayStream *>PyCapsule_GetPointer(capsule, "arrow_array_stream")
        cdef bregman_status status
        with nogil:  # the stream may wait for threads that run Python
            status = bregman_arrow_open(stream, on_zone, <void *>self, &self.handle, &self.error)
        self.check(status)

    def __dealloc__(self):
        with nogil:
            bregman_arrow_close(self.handle)

    cdef int check(self, bregman_status status) except -1:
        if status != BREGMAN_OK:
            raise self.stopped_by or exception_for(status, errno, python_text(self.error.message))
        return 0

    def next(self, size_t rows):
        cdef bregman_status status = BREGMAN_OK
        if self.ended:
            raise RuntimeError("the stream has ended")
        with nogil:
            status = bregman_arrow_next(self.handle, rows, &self.table, &self.error)
        self.ended = status != BREGMAN_OK or self.table.rows < rows
        self.check(status)
        return self.table.rows

    def header(self):
        return [(python_text(self.table.columns[i].name),
                 python_text(bregman_arrow_format(self.handle, i)))
                for i in range(self.table.width)]

    def cells(self, size_t index, bregman_use use, Model model=None):
        cdef bregman_status status
        if model is not None:
            bregman_arrow_read_as(self.handle, strings_of(model).reading)
        if index >= self.table.width:
            raise IndexError(f"the stream has no column {index}")
        with nogil:
            status = bregman_arrow_convert(self.handle, index, use, &self.error)
        self.check(status)
        column = &self.table.columns[index]
        if column.text or not self.ended:
            return python_cells(column, self.table.rows)
        # No batch will take this one's place, so its numbers need no copy.
        where = {"shape": (self.table.rows,), "typestr": "f8", "version": 3,
                 "data": (<size_t>column.numbers, True)}
        return np.asarray(SimpleNamespace(__array_interface__=where, owner=self))


cdef int on_zone(void *user, const char *zone, int64_t second, int *ahead) noexcept with gil:
    try:
        local = datetime.fromtimestamp(second, ZoneInfo(python_text(zone)))
        ahead[0] = int(local.utcoffset().total_seconds())
    except BaseException as exception:
        (<Arrow>user).stopped_by = exception
        return 1
    return 0
