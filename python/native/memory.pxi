# Python's arrays and strings as C's, and back.

cdef object new_array = np.empty
cdef object array_type = np.ndarray
cdef object double_type = np.dtype(np.float64)


@cython.final
@cython.internal
cdef class Pool:
    """Keeps memory, buffers and strings alive for as long as C holds pointers into them."""

    cdef list kept

    def __cinit__(self):
        self.kept = []

    cdef void *allocate(self, size_t count, size_t size) except NULL:
        cdef Block block = Block.__new__(Block)
        block.bytes = calloc(count + 1, size)
        if not block.bytes:
            raise MemoryError
        self.kept.append(block)
        return block.bytes

    cdef Py_buffer *view(self, array, int ndim, int flags=0) except NULL:
        cdef Block block = Block.__new__(Block)
        PyObject_GetBuffer(array, &block.view, PyBUF_STRIDES | PyBUF_FORMAT | flags)
        block.viewing = True
        self.kept.append(block)
        if block.view.ndim != ndim:
            raise ValueError(f"expected {ndim} dimension(s), not the shape {np.shape(array)}")
        return &block.view

    cdef double *doubles(self, array, size_t count, int flags=0) except? NULL:
        cdef Py_buffer *view = self.view(array, 1, flags)
        if not is_doubles(view) or <size_t>view.shape[0] != count:
            raise ValueError(f"expected {count} numbers in a row, not the shape {np.shape(array)}")
        return <double *>view.buf

    cdef const char **texts(self, strings) except NULL:
        """A list that ends with NULL. None and "" are NULL too."""
        cdef tuple fixed = tuple(strings)  # another thread could change a list
        cdef const char **texts = <const char **>self.allocate(len(fixed), sizeof(char *))
        self.kept.append(fixed)
        for i, string in enumerate(fixed):
            texts[i] = c_text(string) if string else NULL
        return texts


@cython.final
@cython.internal
cdef class Block:
    cdef void *bytes
    cdef Py_buffer view
    cdef bint viewing

    def __dealloc__(self):
        free(self.bytes)
        if self.viewing:
            PyBuffer_Release(&self.view)


cdef inline bint has_format(Py_buffer *view, char code) noexcept:
    """The library runs on little-endian machines only."""
    cdef const char *format = view.format + (view.format[0] == c"<")
    return format[0] == code and format[1] == 0 and <size_t>view.buf % view.itemsize == 0


cdef inline bint is_doubles(Py_buffer *view) noexcept:
    return has_format(view, b"d") and PyBuffer_IsContiguous(view, b"C")


cdef const char *c_text(string) except? NULL:
    """Borrows the string's UTF-8. None is NULL."""
    cdef Py_ssize_t size = 0
    if string is None:
        return NULL
    if not isinstance(string, str):
        raise TypeError(f"expected text, not {type(string).__name__}")
    return sized_text(string, &size)


cdef inline const char *sized_text(string, Py_ssize_t *size) except NULL:
    cdef const char *text = PyUnicode_AsUTF8AndSize(string, size)
    if strlen(text) != <size_t>size[0]:
        raise ValueError(f"the text {string!r:.80} holds a NUL character: remove it")
    return text


cdef object python_text(const char *text):
    # A message may have been cut in the middle of a character.
    return text.decode("utf-8", "replace") if text else None


cdef object python_array(const double *numbers, size_t count):
    cdef Py_buffer view
    array = new_array(count)
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    memcpy(view.buf, numbers, count * sizeof(double))
    PyBuffer_Release(&view)
    return array


cdef inline bint is_ready(values) except -1:
    """Whether the library can read it as it is. NumPy takes a microsecond to tell."""
    cdef Py_buffer view
    if type(values) is not array_type or values.dtype is not double_type:
        return False
    PyObject_GetBuffer(values, &view, PyBUF_STRIDES | PyBUF_FORMAT)
    cdef bint ready = is_doubles(&view)
    PyBuffer_Release(&view)
    return ready


def as_doubles(values):
    if is_ready(values):
        return values
    array = np.asarray(values)
    if array.dtype.kind not in "biufO" or (
        array.dtype.kind == "O" and any(isinstance(cell, (str, bytes)) for cell in array.flat)
    ):
        raise TypeError(f"expected real numbers, not {values!r:.80}")
    if np.ma.isMaskedArray(values):
        array = values.astype(np.float64).filled(np.nan)
    return np.require(array, np.float64, "CA")
