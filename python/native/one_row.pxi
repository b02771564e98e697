# One dict at a time: the estimators' methods for a stream. What is rare is left to their Python.

cdef struct cell:
    bregman_field field
    PyObject *key  # in the dict
    double number
    const char *text
    bint unit_checked
    char room[BREGMAN_CATEGORY_SIZE]


@cython.final
@cython.internal
cdef class Record:
    """Reads a dict as a row of the model's table, if it has the keys of one that a frame took."""

    cdef Pool pool
    cdef tuple keys, unused
    cdef cell *cells
    cdef size_t count
    cdef double *values
    cdef uint64_t *feature_keys
    cdef bregman_name *names
    cdef list kept  # the text of each category, as another thread may change the dict

    cdef Table table  # of that frame, with its columns of features pointed at the cells

    cdef bint adopt(self, Model model, dict row, Table table) except -1:
        cdef size_t count = len(row), width = len(row)
        self.pool, self.keys = Pool(), tuple(row)
        cdef bregman_field *fields = <bregman_field *>self.pool.allocate(count, sizeof(fields[0]))
        if not bregman_linear_fields(model.handle, fields, &count):
            return False
        keys = {normal_text(str(key)).strip().lower(): key for key in self.keys}
        self.cells = <cell *>self.pool.allocate(count, sizeof(cell))
        self.values = <double *>self.pool.allocate(count, sizeof(double))
        self.feature_keys = <uint64_t *>self.pool.allocate(count, sizeof(uint64_t))
        self.names = <bregman_name *>self.pool.allocate(count, sizeof(bregman_name))
        places = {name.strip().lower(): place for place, name in enumerate(table.names)}
        self.table = Table(table.names, [np.full(1, NAN)] * len(table.names), 1)
        cdef bregman_column *column
        for i in range(count):
            name = python_text(fields[i].space).strip().lower()
            if name not in keys or name not in places:
                return False
            key = keys.pop(name)
            self.cells[i].field, self.cells[i].key = fields[i], <PyObject *>key
            column = <bregman_column *>self.table.table.columns + <size_t>places[name]
            column.numbers = NULL if fields[i].is_category else &self.cells[i].number
            column.text = &self.cells[i].text if fields[i].is_category else NULL
        self.count, self.unused, self.kept = count, tuple(keys.values()), [None] * count
        return count + len(keys) == width

    cdef bint read(self, Model model, dict row) except -1:
        """Fills the cells. False if a key or a value needs a frame's care."""
        cdef Strings strings = strings_of(model)
        cdef cell *its
        cdef PyObject *value
        if len(row) != len(self.keys):
            return False
        for key in self.unused:
            if key not in row:
                return False
        for i in range(self.count):
            its = &self.cells[i]
            value = PyDict_GetItem(row, <object>its.key)
            if not value or not (self.read_category(i, strings, <object>value, &its.text)
                                 if its.field.is_category
                                 else read_number(model, its, <object>value, &its.number)):
                return False
        return strings.reading.mark_count == 0 or not self.has_marks(strings, row)

    cdef int by_table(self, Model model, bregman_action action, bregman_row *made) except -1:
        """The library watches the columns that it learns, and expands cells that are not plain."""
        cdef const bregman_example *examples = NULL
        cdef const bregman_row *rows = NULL
        model.check_table(bregman_linear_rows(model.handle, action, &self.table.table,
                                              &examples, &rows, &model.error), self.table)
        made[0] = rows[0]
        return 0

    cdef int to_predict(self, Model model, bregman_row *made) except -1:
        cdef cell *its
        cdef const char *name
        for i in range(self.count):
            its, name = &self.cells[i], self.cells[i].text
            if its.field.expands or (not name if its.field.is_category else isnan(its.number)):
                return self.by_table(model, BREGMAN_PREDICT, made)
            if its.field.is_category:
                self.feature_keys[i], self.values[i] = bregman_linear_category(
                    model.handle, &its.field, &name, its.room), 1
            else:
                self.feature_keys[i], self.values[i] = its.field.key, its.number
            self.names[i] = bregman_name(its.field.space, name)
        made[0] = bregman_row(self.count, self.values, self.feature_keys, self.names, NULL, NULL)
        return 0

    cdef bint has_marks(self, Strings strings, dict row) except -1:
        for value in row.values():
            if isinstance(value, real_types) and bregman_marks_number(strings.reading, value):
                return True
        return False

    cdef bint read_category(self, size_t i, Strings strings, value, const char **text) except -1:
        """Sets NULL for a missing cell."""
        cdef bregman_use use = BREGMAN_USE_LABEL
        cdef Py_ssize_t size = 0
        if value is None or (PyFloat_Check(value) and isnan(PyFloat_AsDouble(value))):
            text[0] = NULL
            return True
        if type(value) is not str:
            if PyFloat_Check(value) and abs(value) < 1e15 and value.is_integer():
                value = int(value)
            if isinstance(value, whole_types) or isinstance(value, np.bool_):
                value = str(value)
            elif PyFloat_Check(value) and abs(value) < 1e15:
                value = spelled(value)
            elif not (value := text_in(value)):
                text[0] = NULL
                return value is not None
        text[0] = PyUnicode_AsUTF8AndSize(value, &size)
        if size != PyUnicode_GetLength(value):
            value = normal_name(strings, value)
            text[0] = PyUnicode_AsUTF8AndSize(value, &size)
        self.kept[i] = value
        if size == 0 or strlen(text[0]) != <size_t>size:
            return False
        bregman_infer_cells(strings.reading, text, 1, &use, NULL, NULL)
        return True


cdef object real_types = (float, int, np.floating, np.integer, np.bool_)


cdef inline bint read_number(Model model, cell *its, value, double *number) except -1:
    if PyFloat_Check(value):
        number[0] = PyFloat_AsDouble(value)
    elif value is None:
        number[0] = NAN
    elif type(value) is int or isinstance(value, real_types):
        number[0] = value
    elif text_in(value) == "":  # such as pandas' NA
        number[0] = NAN
    else:
        return False
    if not its.unit_checked and not isnan(number[0]):
        its.unit_checked = bregman_check_unit(model.handle, its.field.space, 0, NULL,
                                              NULL) == BREGMAN_OK
        return its.unit_checked and abs(number[0]) < 1e30
    return not abs(number[0]) >= 1e30  # a frame names the column of one that is too large


@cython.final
cdef class Stream:
    """What these methods need of a fitted model. Its LinearModel, `linear`, has the rest."""

    cdef Model _model
    cdef public bint outdated, takes_any_dict, streaming
    cdef public object first_rows
    cdef dict _names
    cdef list _labels
    cdef dict learned  # the names of the labels that the library is known to have
    cdef object _loss
    cdef bint is_softmax, is_hinge
    cdef Record record

    def __cinit__(self, Model model not None):
        self._model, self.learned = model, {}

    @property
    def names(self):
        return self._names

    @names.setter
    def names(self, names):
        self._names, self.learned = names, {}

    @property
    def labels(self):
        return self._labels

    @labels.setter
    def labels(self, labels):
        self._labels, self.learned = labels, {}

    @property
    def loss(self):
        return self._loss

    @loss.setter
    def loss(self, loss):
        self._loss, self.is_softmax, self.is_hinge = loss, loss == "softmax", loss == "hinge"

    cdef inline object settled_name(self, label):
        """None if the model, its loss or its classes may have to change."""
        if self.outdated or self.first_rows is not None or label is None:
            return None
        cdef PyObject *found = PyDict_GetItemWithError(self.learned, label)
        if found:
            return <object>found
        return self.learned.setdefault(label, self._names[label]) if label in self._labels else None

    cdef inline bint take_plain(self, x, bregman_row *row) except -1:
        return self.takes_any_dict and self._model.last_row.read(self._model, x, row)

    cdef object take(self, linear, x, bint learning, bregman_example *example, bregman_row *row):
        """Returns what must be kept for as long as the example is used. Its features are in the
        row, unless it has its own. The caller holds the model."""
        cdef Model model = self._model
        cdef Record record = self.record
        if not self.takes_any_dict:
            x = as_dict(x)
            if record is not None and record.read(model, x):
                if learning:
                    record.by_table(model, BREGMAN_LEARN, row)
                else:
                    record.to_predict(model, row)
                return record
            model.calling = False
            try:
                made = linear._one_row(x, learning)
            finally:
                model.calling = True
            if isinstance(made, Examples):
                record, table = Record(), (<Examples>made).table
                self.record = record if record.adopt(model, x, table) else None
                row[0] = (<Examples>made).rows[0]
                return made
            if model.last_row.read(model, x, row):
                return None
        features = Features(model)
        features.action = BREGMAN_LEARN if learning else BREGMAN_PREDICT
        features.add_dict(x)
        example[0] = unlabelled(features.items, features.count)
        row.count = 0
        row.values, row.keys, row.names, row.columns, row.slots = NULL, NULL, NULL, NULL, NULL
        return features

    def learn_one(self, linear, x, label, weight):
        """The label is a quantity, or a class's name."""
        if type(label) is str:
            self.learn(linear, x, c_text(label), NAN, weight)
        else:
            self.learn(linear, x, NULL, label, weight)

    cdef int learn(self, linear, x, const char *name, double number, weight) except -1:
        cdef Model model = self._model
        cdef bregman_example example = UNLABELLED
        cdef bregman_row row
        cdef double importance = 1 if weight is None else weight
        model.begin()
        try:
            if not self.take_plain(x, &row):
                kept = self.take(linear, x, True, &example, &row)
                model.last_row.foreseen = False
            example.label = NAN if name else unmarked(strings_of(model), number)
            example.label_text, example.weight = name, importance
            model.check(bregman_linear_learn_next(model.handle, &example,
                                                  NULL if example.features else &row,
                                                  model.last_row.foreseen, &model.error))
            self.streaming = True
        finally:
            model.end()
        return 0

    cdef inline object answer(self, linear, x,
                              object (*wording)(Stream, const bregman_prediction *)):
        """Words the prediction while it holds the model, as another thread may add a class."""
        cdef Model model = self._model
        cdef bregman_example example = UNLABELLED
        cdef bregman_row row
        cdef bregman_prediction made
        model.begin()
        try:
            plain = self.take_plain(x, &row)
            if not plain:
                kept = self.take(linear, x, False, &example, &row)
            model.last_row.foreseen = plain
            model.check(bregman_linear_foresee(
                model.handle, &example, NULL if example.features else &row,
                BREGMAN_LIVE_WEIGHTS if self.streaming else BREGMAN_SAVED_WEIGHTS,
                wording != as_label, &made, &model.error))
            return wording(self, &made)
        finally:
            model.end()


cdef object as_value(Stream stream, const bregman_prediction *made):
    return made.value


cdef inline object label_at(Stream stream, size_t place):
    """Until the other of two labels has come, it is taken to be 0 or 1."""
    label = stream._labels[place]
    return place if label is None else label


cdef object as_label(Stream stream, const bregman_prediction *made):
    cdef size_t best = not stream.is_softmax and made.scores[0] > 0
    for place in range(made.classes if stream.is_softmax else 0):
        best = place if made.scores[place] > made.scores[best] else best
    return label_at(stream, best)


cdef object as_probabilities(Stream stream, const bregman_prediction *made):
    cdef size_t count = min(made.classes, <size_t>len(stream._labels))
    return {label_at(stream, place): made.probabilities[place] for place in range(count)}


# ---- The methods ----

cdef inline Stream stream_of(linear):
    return None if linear is None else <Stream?>own_attribute(linear, "_stream")


cdef object learn_quantity(self, Given given, Py_ssize_t count, PyObject *keywords):
    cdef PyObject *arguments[3]
    LEARN_QUANTITY.unpack(given, count, keywords, arguments)
    linear, y = own_attribute(self, "_linear"), <object>arguments[1]
    cdef Stream stream = stream_of(linear)
    if not (PyFloat_Check(y) and not isnan(PyFloat_AsDouble(y))) and (
            isinstance(y, str) or y != y):
        raise ValueError(f"the label must be a number, not {y!r}")
    if stream is None or stream.outdated:
        return self._learn_carefully(<object>arguments[0], y, <object>arguments[2])
    stream.learn(linear, <object>arguments[0], NULL, y, <object>arguments[2])


cdef object learn_class(self, Given given, Py_ssize_t count, PyObject *keywords):
    cdef PyObject *arguments[3]
    cdef Py_ssize_t size = 0
    LEARN_CLASS.unpack(given, count, keywords, arguments)
    linear = own_attribute(self, "_linear")
    cdef Stream stream = stream_of(linear)
    name = None if stream is None else stream.settled_name(<object>arguments[1])
    if name is None:
        return self._learn_carefully(<object>arguments[0], <object>arguments[1],
                                     <object>arguments[2])
    stream.learn(linear, <object>arguments[0], PyUnicode_AsUTF8AndSize(name, &size), NAN,
                 <object>arguments[2])


cdef object predict_quantity(self, Given given, Py_ssize_t count, PyObject *keywords):
    cdef PyObject *x
    PREDICT_QUANTITY.unpack(given, count, keywords, &x)
    linear = own_attribute(self, "_linear")
    return 0.0 if linear is None else stream_of(linear).answer(linear, <object>x, as_value)


cdef object predict_class(self, Given given, Py_ssize_t count, PyObject *keywords):
    cdef PyObject *x
    PREDICT_CLASS.unpack(given, count, keywords, &x)
    linear = own_attribute(self, "_linear")
    return None if linear is None else stream_of(linear).answer(linear, <object>x, as_label)


cdef object predict_chances(self, Given given, Py_ssize_t count, PyObject *keywords):
    cdef PyObject *x
    PREDICT_CHANCES.unpack(given, count, keywords, &x)
    linear = own_attribute(self, "_linear")
    if linear is None:
        return {}
    if stream_of(linear).is_hinge:
        raise TypeError("the hinge loss gives no probabilities: use logistic")
    return stream_of(linear).answer(linear, <object>x, as_probabilities)


class RegressorByOne:
    pass


class ClassifierByOne:
    pass


cdef Method LEARN_QUANTITY = add_method(
    RegressorByOne, "learn_one", "x, y, w=None", learn_quantity,
    "Learn from a dict of numbers and categories, with the importance `w`.")
cdef Method PREDICT_QUANTITY = add_method(
    RegressorByOne, "predict_one", "x", predict_quantity,
    "Predict one dict: after `learn_one`, as the next row of that stream. At first, 0.")
cdef Method LEARN_CLASS = add_method(
    ClassifierByOne, "learn_one", "x, y, w=None", learn_class,
    "Learn from a dict of numbers and categories, with the importance `w`.\n\n"
    "Classes may appear as they go. Labels such as 0 and 1 are taken to be the only two, unless\n"
    "a third comes within 1,000 rows.")
cdef Method PREDICT_CLASS = add_method(
    ClassifierByOne, "predict_one", "x", predict_class,
    "The likeliest class for one dict; None until something has been learned.")
cdef Method PREDICT_CHANCES = add_method(
    ClassifierByOne, "predict_proba_one", "x", predict_chances,
    "Each class's probability for one dict: after `learn_one`, as the stream's next row.")
