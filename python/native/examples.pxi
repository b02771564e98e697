# Batches of rows for a linear model. Each kind hands them over a few at a time, without the GIL.

cdef enum:
    BATCH_ROWS = 256
    BATCH_FEATURES = 4096  # few enough to stay in the cache until they are learned
    NAME_SIZE = 24


cdef class Examples:
    """Rows that are all in memory."""

    cdef readonly size_t count
    cdef Pool pool
    cdef bregman_example *all

    def __cinit__(self):
        self.pool = Pool()

    cdef int make_room(self, size_t count) except -1:
        self.all = <bregman_example *>self.pool.allocate(count, sizeof(bregman_example))
        self.count = count
        return 0

    cdef size_t take(self, size_t start, bregman_example *batch) noexcept nogil:
        """Fills in the rows from `start` on, and returns how many: 0 if that row is damaged."""
        cdef size_t count = min(<size_t>BATCH_ROWS, self.count - start)
        memcpy(batch, self.all + start, count * sizeof(bregman_example))
        return count


cdef inline bregman_example unlabelled(const bregman_feature *first, size_t count) noexcept nogil:
    return bregman_example(first, count, NAN, NULL, 1, 0, NULL)


def dict_examples(Model model not None, list rows not None):
    """Use it within `with model`."""
    cdef Examples examples = Examples()
    cdef Features features = Features(model)
    cdef size_t start = 0
    examples.make_room(len(rows))
    examples.pool.kept.append(features)
    features.rows = rows
    for i in range(examples.count):
        features.next_row = i + 1
        features.add_row(rows[i], NULL, DEFAULT_SPACE)
        examples.all[i].count = features.count
    for i in range(examples.count):
        examples.all[i] = unlabelled(features.items + start, examples.all[i].count - start)
        start += examples.all[i].count
    return examples


cdef inline uint64_t name_column(char *name, size_t column) noexcept nogil:
    """Writes the column's number, and returns its key."""
    cdef size_t length = 1, rest = column
    while rest >= 10:
        length, rest = length + 1, rest // 10
    name[length] = 0
    for i in range(length):
        name[length - 1 - i] = c"0" + column % 10
        column //= 10
    return bregman_feature_key(DEFAULT_SPACE, name, length)


cdef inline size_t whole_at(const Py_buffer *view, size_t i) noexcept nogil:
    return (<int32_t *>view.buf)[i] if view.itemsize == 4 else (<int64_t *>view.buf)[i]


cdef inline double number_at(const char *place, Py_ssize_t size) noexcept nogil:
    return (<double *>place)[0] if size == 8 else (<float *>place)[0]


@cython.final
cdef class Matrix(Examples):
    """A dense or CSR matrix, read where it lies. Column 7 is the feature "7"."""

    cdef Py_buffer *values
    cdef Py_buffer *columns  # NULL if dense
    cdef Py_buffer *starts
    cdef Py_buffer *order  # NULL to take the rows as they are
    cdef size_t width, room
    cdef bregman_feature *features
    cdef char *names  # NAME_SIZE apart, and away from the keys, as only a new feature's is read
    cdef uint64_t *keys
    cdef bint names_by_column  # or else by feature, as most columns are never used

    def __cinit__(self, matrix, order):
        self.count, self.width = matrix.shape
        if isinstance(matrix, np.ndarray):
            self.values = self.pool.view(matrix, 2)
            self.count, self.width = self.values.shape[0], self.values.shape[1]
            self.room = BATCH_FEATURES + self.width
        else:
            self.values = self.pool.view(np.ascontiguousarray(matrix.data), 1)
            self.columns = self.wholes(matrix.indices, self.values.shape[0])
            self.starts = self.wholes(matrix.indptr, self.count + 1)
            self.room = BATCH_FEATURES + np.diff(matrix.indptr).max(initial=0).item()
        if not (has_format(self.values, b"d") or has_format(self.values, b"f")):
            raise TypeError("a matrix holds aligned float64 or float32")
        if order is not None:
            self.order = self.wholes(order, self.count)
        self.features = <bregman_feature *>self.pool.allocate(self.room, sizeof(bregman_feature))
        self.names_by_column = not self.columns or self.width <= min(1 << 16, matrix.data.size)
        cdef size_t named = self.width if self.names_by_column else self.room
        self.names = <char *>self.pool.allocate(named, NAME_SIZE)
        self.keys = <uint64_t *>self.pool.allocate(named, sizeof(uint64_t))
        for column in range(self.width if self.names_by_column else 0):
            self.keys[column] = name_column(self.names + column * NAME_SIZE, column)

    cdef Py_buffer *wholes(self, array, size_t count) except NULL:
        if array.dtype not in (np.int32, np.int64) or array.shape != (count,):
            raise ValueError("the matrix is damaged: its indices do not fit its shape")
        return self.pool.view(np.ascontiguousarray(array), 1)

    cdef size_t take(self, size_t start, bregman_example *batch) noexcept nogil:
        cdef size_t count = 0, used = 0, row, end
        while count < BATCH_ROWS and start + count < self.count and used < BATCH_FEATURES:
            row = whole_at(self.order, start + count) if self.order else start + count
            if row >= self.count:
                break
            end = self.add_sparse(row, used) if self.columns else self.add_dense(row, used)
            if end == BREGMAN_NOWHERE:
                break
            batch[count] = unlabelled(self.features + used, end - used)
            count += 1
            used = end
        return count

    # These copy fields to locals, which the compiler would read again after each feature.

    cdef inline size_t add_dense(self, size_t row, size_t used) noexcept nogil:
        cdef const char *place = <char *>self.values.buf + <Py_ssize_t>row * self.values.strides[0]
        cdef Py_ssize_t size = self.values.itemsize, stride = self.values.strides[1]
        cdef double value
        features, names, keys = self.features, self.names, self.keys
        for column in range(self.width):
            value = number_at(place, size)
            features[used] = bregman_feature(NULL, names + column * NAME_SIZE, value, keys[column])
            used += value != 0
            place += stride
        return used

    cdef inline size_t add_sparse(self, size_t row, size_t used) noexcept nogil:
        cdef size_t first = whole_at(self.starts, row), end = whole_at(self.starts, row + 1)
        cdef Py_buffer values = self.values[0], columns = self.columns[0]
        cdef size_t column, at, width = self.width
        cdef bint by_column = self.names_by_column
        features, names, keys = self.features, self.names, self.keys
        if first > end or end > <size_t>values.shape[0] or end - first > self.room - used:
            return BREGMAN_NOWHERE
        for i in range(first, end):
            column = whole_at(&columns, i)
            if column >= width:
                return BREGMAN_NOWHERE
            at = column if by_column else used
            if not by_column:
                keys[at] = name_column(names + at * NAME_SIZE, column)
            features[used] = bregman_feature(
                NULL, names + at * NAME_SIZE,
                number_at(<char *>values.buf + i * values.itemsize, values.itemsize), keys[at])
            used += 1
        return used
