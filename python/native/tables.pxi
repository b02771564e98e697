# Tables go in, and tables and summaries come out.


@cython.final
cdef class Text:
    """A column of text that stays in C, as making Python's strings would cost more than learning."""

    cdef const char **cells
    cdef Py_ssize_t count
    cdef Pool pool

    def __len__(self):
        return self.count

    def __getitem__(self, rows):
        if isinstance(rows, slice) and rows.step is None:
            start, stop, _ = rows.indices(self.count)
            return text_at(self.cells + <Py_ssize_t>start, max(stop - start, 0), self)
        cdef Text part = text_at(NULL, len(rows), self)
        part.cells = <const char **>part.pool.allocate(part.count, sizeof(char *))
        cdef Py_buffer *places = part.pool.view(np.ascontiguousarray(rows, np.int64), 1)
        for i in range(min(part.count, places.shape[0])):
            if whole_at(places, i) >= <size_t>self.count:
                raise IndexError(f"the column has only {self.count} rows")
            part.cells[i] = self.cells[whole_at(places, i)]
        return part

    def tolist(self):
        return [python_text(self.cells[row]) for row in range(self.count)]


cdef Text text_at(const char **cells, Py_ssize_t count, owner):
    cdef Text text = Text()
    text.cells, text.count, text.pool = cells, count, Pool()
    text.pool.kept.append(owner)
    return text


def coded_cells(list words not None, codes):
    """The word that each code stands for. The first is None, for the code -1."""
    cdef Text text = text_at(NULL, len(words), None)
    text.cells = text.pool.texts(words)
    return text[codes.astype(np.int64) + 1]


@cython.final
cdef class Table:
    cdef bregman_table table
    cdef Pool pool
    cdef readonly tuple names

    def __cinit__(self, names, columns, size_t rows):
        cdef size_t width = len(columns)
        self.pool = Pool()
        self.names = (None,) * width if names is None else tuple(names)
        cdef bregman_column *made = <bregman_column *>self.pool.allocate(width, sizeof(made[0]))
        for i in range(width):
            made[i].name = c_text(self.names[i])
            if isinstance(columns[i], Text):
                self.pool.kept.append(column := columns[i])
                if len(column) != rows:
                    raise ValueError(f"expected {rows} cells in a column, not {len(column)}")
                made[i].text = (<Text?>column).cells
            elif isinstance(columns[i], list):
                cells = tuple(columns[i])
                if len(cells) != rows:
                    raise ValueError(f"expected {rows} cells in a column, not {len(cells)}")
                made[i].text = self.pool.texts(cells)
            else:
                made[i].numbers = self.pool.doubles(columns[i], rows)
        self.table = bregman_table(rows, width, made)


cdef object python_cells(const bregman_column *column, size_t rows):
    if column.text:
        return [python_text(column.text[row]) for row in range(rows)]
    return python_array(column.numbers, rows)


cdef list python_columns(const bregman_table *table):
    return [(python_text(table.columns[i].name), python_cells(&table.columns[i], table.rows))
            for i in range(table.width)]


class PutOff:
    """Holds the place of a summary's value, and gives it when called."""


class PutOffCall(partial, PutOff):
    pass


class PutOffVector(np.ndarray, PutOff):
    """An array, as polars and pyarrow read a dict's values without asking the dict."""

    def __call__(self):
        """As in any summary, what is not finite is None, and −0 is 0."""
        numbers = np.asarray(self)
        return np.where(np.isfinite(numbers), numbers + 0.0, None).tolist()


cdef object python_value(const bregman_value *value, make_object, Model model, dict notes):
    """What a brief summary has packed becomes a PutOff.

    `notes` has what has been worked out from each note, which several values share.
    """
    if value.type == BREGMAN_COUNT:
        return value.count
    if value.type == BREGMAN_NUMBER:
        return value.number
    if value.type == BREGMAN_TEXT:
        return python_text(value.text)
    if value.text and value.type == BREGMAN_LIST:
        return python_array(<const double *>value.text, value.count).view(PutOffVector)
    if value.text:
        note = value.text[: value.count * sizeof(double)]
        return PutOffCall(model.finish, make_object, notes, note, python_text(value.key))
    if value.type != BREGMAN_LIST and value.type != BREGMAN_OBJECT:
        return None
    items = [python_value(&value.items[i], make_object, model, notes) for i in range(value.count)]
    if value.type == BREGMAN_LIST:
        return items
    return make_object(zip([python_text(value.items[i].key) for i in range(value.count)], items))


def options_of(kind):
    cdef const bregman_option *option
    options = []
    while (option := bregman_option_at(c_text(kind), len(options))) != NULL:
        options.append((python_text(option.name), python_text(option.accepts),
                        python_text(option.preset), python_text(option.help)))
    return options
