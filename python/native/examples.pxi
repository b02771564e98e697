# Batches of rows for a linear model. Each kind hands them over a few at a time, without the GIL.

cdef enum:
    BATCH_ROWS = 256
    BATCH_FEATURES = 4096  # few enough to stay in the cache until they are learned
    MOST_NOTED_COLUMNS = 1 << 26  # past this, most columns are never used

cdef extern from * nogil:
    "#define prefetch(address) __builtin_prefetch((const void *)(address))"
    void prefetch(size_t)

cdef bregman_example UNLABELLED = bregman_example(NULL, 0, NAN, NULL, 1, 0, NULL)


cdef class Examples:
    """Rows that are all in memory."""

    cdef readonly size_t count
    cdef Pool pool
    cdef bregman_example *all
    cdef Table table  # that they were made from, if any
    cdef bregman_row *rows  # NULL if the examples have their own features

    def __cinit__(self):
        self.pool = Pool()

    cdef int make_room(self, size_t count) except -1:
        self.all = <bregman_example *>self.pool.allocate(count, sizeof(bregman_example))
        self.count = count
        return 0

    cdef size_t take(self, size_t start, bregman_example *batch,
                     const bregman_row **rows) noexcept nogil:
        """Gives the rows from `start` on, and returns how many: 0 if that row is damaged."""
        cdef size_t count = min(<size_t>BATCH_ROWS, self.count - start)
        memcpy(batch, self.all + start, count * sizeof(bregman_example))
        rows[0] = self.rows + start if self.rows else NULL
        return count


cdef inline bregman_example unlabelled(const bregman_feature *first, size_t count) noexcept nogil:
    return bregman_example(first, count, NAN, NULL, 1, 0, NULL)


def dict_examples(Model model not None, list rows not None, bregman_action action):
    """Use it within `with model`."""
    cdef Examples examples = Examples()
    cdef Features features = Features(model)
    cdef size_t start = 0
    examples.make_room(len(rows))
    examples.pool.kept.append(features)
    features.rows, features.action = rows, action
    for i in range(examples.count):
        features.next_row = i + 1
        features.add_dict(rows[i])
        examples.all[i].count = features.count
    for i in range(examples.count):
        examples.all[i] = unlabelled(features.items + start, examples.all[i].count - start)
        start += examples.all[i].count
    return examples


cdef inline size_t whole_at(const Py_buffer *view, size_t i) noexcept nogil:
    return (<int32_t *>view.buf)[i] if view.itemsize == 4 else (<int64_t *>view.buf)[i]


cdef inline bint copy_columns(const Py_buffer *view, size_t first, size_t count, size_t width,
                              size_t *columns) noexcept nogil:
    """False if one is out of range, and so has a sign bit here or when taken from the last."""
    cdef const int32_t *narrow = <int32_t *>view.buf + first
    cdef const int64_t *wide = <int64_t *>view.buf + first
    cdef size_t signs = 0
    cdef uint32_t narrow_signs = 0, last = min(width, <size_t>1 << 31) - 1
    if view.itemsize == 4:
        for i in range(count):
            columns[i] = <uint32_t>narrow[i]
            narrow_signs |= <uint32_t>narrow[i] | (last - <uint32_t>narrow[i])
    else:
        for i in range(count):
            columns[i] = wide[i]
            signs |= <size_t>wide[i] | (width - 1 - <size_t>wide[i])
    return not (signs >> 63 or narrow_signs >> 31)


@cython.final
cdef class Matrix(Examples):
    """A dense or CSR matrix. Doubles that are side by side are read where they lie."""

    cdef Py_buffer *values
    cdef Py_buffer *indices  # NULL if dense
    cdef Py_buffer *starts
    cdef Py_buffer *order  # NULL to take the rows as they are
    cdef size_t width, room
    cdef size_t *columns
    cdef double *copies
    cdef uint32_t *slots

    def __cinit__(self, Model model not None, matrix, order):
        self.count, self.width = matrix.shape
        if isinstance(matrix, np.ndarray):
            self.values = self.pool.view(matrix, 2)
            self.count, self.width = self.values.shape[0], self.values.shape[1]
            self.room = BATCH_FEATURES + self.width
        else:
            self.values = self.pool.view(np.ascontiguousarray(matrix.data), 1)
            self.indices = self.wholes(matrix.indices, self.values.shape[0])
            self.starts = self.wholes(matrix.indptr, self.count + 1)
            self.room = BATCH_FEATURES + np.diff(matrix.indptr).max(initial=0).item()
        if not (has_format(self.values, b"d") or has_format(self.values, b"f")):
            raise TypeError("a matrix holds aligned float64 or float32")
        if order is not None:
            self.order = self.wholes(order, self.count)
        self.rows = <bregman_row *>self.pool.allocate(BATCH_ROWS, sizeof(bregman_row))
        self.copies = <double *>self.pool.allocate(self.room, sizeof(double))
        if self.indices:
            self.columns = <size_t *>self.pool.allocate(self.room, sizeof(size_t))
        if self.width <= MOST_NOTED_COLUMNS:
            self.slots = model.last_row.slots_for(self.width)
            self.pool.kept.append(model.last_row.noted)

    cdef Py_buffer *wholes(self, array, size_t count) except NULL:
        if array.dtype not in (np.int32, np.int64) or array.shape != (count,):
            raise ValueError("the matrix is damaged: its indices do not fit its shape")
        return self.pool.view(np.ascontiguousarray(array), 1)

    cdef size_t take(self, size_t start, bregman_example *batch,
                     const bregman_row **rows) noexcept nogil:
        cdef size_t count = 0, used = 0, row, first = 0, end = self.width
        cdef size_t most = min(<size_t>BATCH_ROWS, self.count - start)
        cdef size_t copied = 0  # the entries before this one have their columns in place
        cdef const char *place
        cdef const size_t *columns = NULL
        while count < most and used < BATCH_FEATURES:
            row = whole_at(self.order, start + count) if self.order else start + count
            if row >= self.count:
                break
            if not self.indices:
                place = <char *>self.values.buf + <Py_ssize_t>row * self.values.strides[0]
            else:
                first, end = whole_at(self.starts, row), whole_at(self.starts, row + 1)
                if (first > end or end > <size_t>self.values.shape[0]
                        or end - first > self.room - used):
                    break
                if self.order or end > copied:
                    copied = self.copy_ahead(first, end, used)
                    if copied < end:
                        break
                place = <char *>self.values.buf + first * self.values.itemsize
                columns = self.columns + used
            self.rows[count] = bregman_row(end - first, self.doubles(place, end - first, used), NULL,
                                           NULL, columns, self.slots)
            batch[count] = UNLABELLED
            count += 1
            used += end - first
        rows[0] = self.rows
        return count

    cdef inline size_t copy_ahead(self, size_t first, size_t end, size_t used) noexcept nogil:
        """The columns of a row and, in one long loop, of those that follow. Returns their end."""
        cdef size_t ahead = min(<size_t>self.values.shape[0] - first, self.room - used)
        cdef size_t count = end - first if self.order else max(end - first, min(ahead, 1024))
        cdef size_t size = self.indices.itemsize
        for line in range(0, 0 if self.order else count * size, 64):
            prefetch(<size_t>self.indices.buf + (first + count) * size + line)
        if copy_columns(self.indices, first, count, self.width, self.columns + used):
            return first + count
        return end if copy_columns(self.indices, first, end - first, self.width,
                                   self.columns + used) else first

    cdef inline const double *doubles(self, const char *place, size_t count,
                                      size_t used) noexcept nogil:
        cdef Py_ssize_t size = self.values.itemsize
        cdef Py_ssize_t stride = size if self.indices else self.values.strides[1]
        cdef double *copies = self.copies + used
        if size == stride == sizeof(double):
            return <const double *>place
        for i in range(count):
            copies[i] = (<double *>place)[0] if size == 8 else (<float *>place)[0]
            place += stride
        return copies
