# Dicts as features.

from json import JSONEncoder

cdef object encode_json = JSONEncoder(ensure_ascii=False, check_circular=False).encode
cdef uint64_t DEFAULT_SPACE = bregman_feature_key(0, "", 0)
cdef object whole_types = (int, np.integer)
cdef object unreal_types = (complex, np.complexfloating, np.datetime64)

# Equal dicts may list their keys in any order, and the order of a sum changes its rounding. So a
# short, flat dict is put in order of its names, with x9 before x10. A long one would cost too much.
cdef enum:
    MOST_SORTED = 32
    PLAIN_DEPTH = 8  # which also ends the walk through a list that holds itself


cdef inline uint64_t rank_of(const char *name, size_t size) noexcept:
    """Its length, and then its last seven bytes."""
    cdef uint64_t rank = 0
    for i in range(size - min(size, 7), size):
        rank = rank << 8 | <unsigned char>name[i]
    return <uint64_t>min(size, 255) << 56 | rank


cdef inline bint find_order(const uint64_t *ranks, const uint64_t *keys, size_t count,
                            unsigned char *order) noexcept:
    """Returns whether any feature has to move."""
    cdef bint moves = False
    cdef size_t at, other
    for i in range(count):
        at = i
        while at > 0:
            other = order[at - 1]
            if ranks[other] < ranks[i] or (ranks[other] == ranks[i] and keys[other] <= keys[i]):
                break
            order[at], at, moves = other, at - 1, True
        order[at] = i
    return moves


@cython.final
@cython.internal
cdef class Features:
    """A list that grows, so pointers into it hold only once it is complete."""

    cdef bregman_feature *items
    cdef size_t count, room
    cdef list kept
    cdef bregman_feature_store *nested
    cdef Strings strings
    cdef list rows  # if there are several
    cdef size_t next_row
    cdef bregman_action action

    def __cinit__(self, Model model not None):
        self.kept, self.strings, self.action = [model], strings_of(model), BREGMAN_PREDICT

    def __dealloc__(self):
        free(self.items)
        bregman_free_features(self.nested)

    cdef int add(self, const char *space, const char *name, double value, uint64_t key) except -1:
        cdef bregman_feature *larger
        if self.count == self.room:
            larger = <bregman_feature *>realloc(self.items, (2 * self.room + 30) * sizeof(larger[0]))
            if not larger:
                raise MemoryError
            self.items, self.room = larger, 2 * self.room + 30
        self.items[self.count] = bregman_feature(space, name, value, key)
        self.count += 1
        return 0

    cdef const char *name_of(self, key) except NULL:
        if type(key) is not str and not isinstance(key, str):
            if not isinstance(key, whole_types):
                raise TypeError(f"a feature's name is text or a whole number, not {key!r:.80}")
            key = str(key)
        key = normal_name(self.strings, key)
        self.kept.append(key)
        return c_text(key)

    cdef int add_dict(self, row) except -1:
        cdef size_t first = self.count, count
        cdef bregman_feature given[MOST_SORTED]
        cdef uint64_t ranks[MOST_SORTED]
        cdef uint64_t keys[MOST_SORTED]
        cdef unsigned char order[MOST_SORTED]
        self.add_row(row, NULL, DEFAULT_SPACE)
        count = self.count - first
        if count > MOST_SORTED or self.strings.keeps_order:
            return 0
        for i in range(count):
            given[i] = self.items[first + i]
            if given[i].space:
                return 0
            ranks[i], keys[i] = rank_of(given[i].name, strlen(given[i].name)), given[i].key
        for i in range(count if find_order(ranks, keys, count, order) else 0):
            self.items[first + i] = given[order[i]]
        return 0

    cdef int add_row(self, row, const char *space, uint64_t within) except -1:
        """As in a line of VW text: {"a": 2, "b": "x", "n": {"c": 1}} is `| a:2 b=x |n c`."""
        cdef const char *name
        cdef double number
        for key, value in as_dict(row).items():
            name = self.name_of(key)
            text = self.kept[-1]
            if type(value) is float or type(value) is int:
                number = unmarked(self.strings, value)
            elif isinstance(value, dict) and not space:
                self.add_row(value, name, bregman_feature_key(0, name, strlen(name)))
                continue
            elif (string := value if isinstance(value, str) else text_in(value)) is None:
                number = unmarked(self.strings, number_in(key, value))
            elif not self.strings.read(key, text, string, &number, self.rows, self.next_row):
                string = normal_name(self.strings, string)
                if not bregman_linear_is_plain(self.strings.model, name, c_text(string), within):
                    self.add_parts(text, space, bregman_feature(name, c_text(string), 1, within))
                else:
                    name = self.name_of(f"{text}={string}")
                    self.add(space, name, 1, bregman_feature_key(within, name, strlen(name)))
                continue
            if isnan(number) or not bregman_linear_is_plain(self.strings.model, name, NULL, within):
                self.add_parts(text, space, bregman_feature(name, NULL, number, within))
            else:
                self.add(space, name, number, bregman_feature_key(within, name, strlen(name)))
        return 0

    cdef int add_parts(self, key, const char *space, bregman_feature value) except -1:
        cdef const bregman_feature *parts = NULL
        cdef const char *name
        cdef size_t count = 0
        if bregman_linear_expand(self.strings.model, self.action, &value, &parts, &count, NULL):
            raise MemoryError
        for i in range(count):
            name = self.name_of(f"{key}={python_text(parts[i].name)}" if parts[i].name[0] else key)
            self.add(space, name, parts[i].value, bregman_feature_key(value.key, name, strlen(name)))
        return 0

    cdef int add_nested(self, value) except -1:
        cdef const bregman_feature *found = NULL
        cdef size_t count = 0
        cdef Model model = self.kept[0]
        if not is_plain_json(value, PLAIN_DEPTH):
            from bregman._cells import for_json
            value = for_json(value)
        text = normal_name(self.strings, encode_json(value))
        model.check(bregman_flatten(&self.nested, c_text(text), &found, &count, &model.error))
        for i in range(count):
            self.add(found[i].space, found[i].name, unmarked(self.strings, found[i].value)
                     if not found[i].name[0] else 1, 0)
        return 0

    cdef int add_columns(self, row) except -1:
        """As in a table's row, where each column is a namespace."""
        if type(row) is not dict and isinstance(row, (list, tuple)):
            return self.add_nested(row)
        for key, value in as_dict(row).items():
            if isinstance(value, str):
                self.add(self.name_of(key), self.name_of(value), 1, 0)
            elif type(value) is float or type(value) is int:
                self.add(self.name_of(key), "", unmarked(self.strings, value), 0)
            elif is_nested(value):
                self.add_nested({key: value})
            elif isinstance(value, (bool, np.bool_)) and not self.strings.reading.as_written:
                self.add(self.name_of(key), self.name_of("true" if value else "false"), 1, 0)
            else:
                self.add(self.name_of(key), "", unmarked(self.strings, number_in(key, value)), 0)
        return 0


cdef extern from "Python.h":
    double value_of_float "PyFloat_AsDouble"(PyObject *) noexcept  # which cannot fail for a float
    # For borrowed objects, whose counts Cython would change by a call each time.
    bint is_float "PyFloat_CheckExact"(PyObject *)
    bint is_str "PyUnicode_CheckExact"(PyObject *)
    bint is_int "PyLong_CheckExact"(PyObject *)
    bint is_bool "PyBool_Check"(PyObject *)


cdef struct source:
    PyObject *key
    PyObject *string  # the value, if it is one
    PyObject *name  # NULL if it is the key


@cython.final
@cython.internal
cdef class LastRow:
    """The features of a stream's latest dict.

    A row is predicted and then learned, and rows often share their keys. So a key that is the same
    object, in the same place, is not hashed again. No Python code runs here, so no other thread can
    change the dict.
    """

    cdef Pool pool
    cdef source *sources
    cdef double *values
    cdef uint64_t *keys
    cdef bregman_name *names
    cdef Strings strings
    cdef size_t count, room
    cdef bint foreseen  # whether these very features are the last that the model foresaw

    cdef bint renamed, moves  # since `order` was found; and whether it differs from the dict's
    cdef uint64_t ranks[MOST_SORTED]
    cdef unsigned char order[MOST_SORTED]
    cdef double sorted_values[MOST_SORTED]
    cdef uint64_t sorted_keys[MOST_SORTED]
    cdef bregman_name sorted_names[MOST_SORTED]

    cdef Pool noted  # holds `slots`, the model's note of a matrix's columns
    cdef uint32_t *slots
    cdef size_t width
    cdef list header  # of the last frame that had a column which the model did not know

    def __dealloc__(self):
        self.clear()

    cdef void clear(self) noexcept:
        for i in range(self.room):
            forget(&self.sources[i])
        free(self.sources)
        self.sources, self.room, self.foreseen = NULL, 0, False

    cdef int make_room(self, size_t room) except -1:
        self.clear()
        self.pool = Pool()
        self.values = <double *>self.pool.allocate(room, sizeof(double))
        self.keys = <uint64_t *>self.pool.allocate(room, sizeof(uint64_t))
        self.names = <bregman_name *>self.pool.allocate(room, sizeof(bregman_name))
        self.sources = <source *>calloc(room, sizeof(source))
        if not self.sources:
            raise MemoryError
        self.room = room
        return 0

    cdef uint32_t *slots_for(self, size_t width) except NULL:
        cdef Pool pool
        if not self.slots or width > self.width:
            pool = Pool()
            self.slots = <uint32_t *>pool.allocate(width, sizeof(uint32_t))
            self.noted, self.width = pool, width
        return self.slots

    cdef inline void set_name(self, size_t i, source made, const char *text, size_t size,
                              uint64_t key) noexcept:
        Py_XINCREF(made.key)
        if made.name:
            Py_XINCREF(made.string)
            Py_XINCREF(made.name)
        forget(&self.sources[i])
        self.sources[i], self.foreseen = made, False
        self.names[i].name = text
        self.keys[i] = key
        self.renamed = True
        if i < MOST_SORTED:
            self.ranks[i] = rank_of(text, size)

    cdef bint rename(self, size_t i, key, PyObject *string, Strings strings) except -1:
        """False if the value is not one plain feature."""
        cdef Py_ssize_t size = 0
        cdef double number = 1
        name = normal_name(strings, key) if type(key) is str else str(key)
        if string and not strings.read(key, name, <object>string, &number):
            category = normal_name(strings, <object>string)
            if not bregman_linear_is_plain(strings.model, c_text(name), c_text(category),
                                           DEFAULT_SPACE):
                return False
            name, number = f"{name}={category}", 1
        elif isnan(number) or not bregman_linear_is_plain(strings.model, c_text(name), NULL,
                                                          DEFAULT_SPACE):
            return False
        cdef const char *text = sized_text(name, &size)
        self.set_name(i, source(<PyObject *>key, string, <PyObject *>name), text, size,
                      bregman_feature_key(DEFAULT_SPACE, text, size))
        if string:
            self.values[i] = number
        return True

    cdef inline void set_value(self, size_t i, double value) noexcept:
        self.foreseen &= self.values[i] == value
        self.values[i] = value

    cdef bint read_entry(self, Model model, size_t i, PyObject *key, PyObject *value) except -1:
        cdef PyObject *string = value if is_str(value) else NULL
        if self.sources[i].string and self.sources[i].string != value:
            forget(&self.sources[i])  # before its value is written over
            self.sources[i] = source(NULL, NULL, NULL)
        if is_int(value) or is_bool(value):
            self.set_value(i, PyLong_AsDouble(<object>value))
        elif not string:
            if not PyFloat_Check(<object>value) or isnan(value_of_float(value)):
                return False
            self.set_value(i, value_of_float(value))
        if self.sources[i].key == key and self.sources[i].string == string:
            return True
        if not string and self.take_plain_key(model, i, key):
            return True
        if not (is_str(key) or is_int(key)):
            return False
        return self.rename(i, <object>key, string, strings_of(model))

    cdef inline bint take_plain_key(self, Model model, size_t i, PyObject *key) except -1:
        cdef Py_ssize_t size = 0
        if not is_str(key):
            return False
        cdef const char *text = PyUnicode_AsUTF8AndSize(<object>key, &size)
        if not is_plain_ascii(text, size):
            return False
        cdef uint64_t hashed = bregman_feature_key(DEFAULT_SPACE, text, size)
        if hashed == self.keys[i] and self.sources[i].key and not self.sources[i].name:
            return True  # the same name, whose first object is still held
        if not bregman_linear_is_plain(model.handle, text, NULL, DEFAULT_SPACE):
            return False
        self.set_name(i, source(key, NULL, NULL), text, size, hashed)
        return True

    cdef bint read(self, Model model, row, bregman_row *made) except -1:
        """False if the row is not a dict of plain numbers and categories."""
        cdef Py_ssize_t position = 0
        cdef PyObject *key
        cdef PyObject *value
        cdef size_t i = 0, count
        if type(row) is not dict or bregman_reading_of(model.handle).mark_count > 0:
            return False
        count = PyDict_Size(row)
        if count >= self.room:
            self.make_room(2 * count + 1)
        self.foreseen &= count == self.count
        self.renamed |= count != self.count
        self.count = count
        while i < count and PyDict_Next(row, &position, &key, &value):
            if (is_float(value) and not self.sources[i].string
                    and (self.sources[i].key == key or self.take_plain_key(model, i, key))):
                self.set_value(i, value_of_float(value))
                if isnan(self.values[i]):
                    return False
            elif not self.read_entry(model, i, key, value):
                return False
            i += 1
        made[0] = bregman_row(count, self.values, self.keys, self.names, NULL, NULL)
        if count <= MOST_SORTED:
            self.sort(model, made)
        return True

    cdef inline int sort(self, Model model, bregman_row *made) except -1:
        if self.renamed:
            self.renamed = False
            self.moves = (find_order(self.ranks, self.keys, self.count, self.order)
                          and not strings_of(model).keeps_order)
            for i in range(self.count if self.moves else 0):
                self.sorted_keys[i] = self.keys[self.order[i]]
                self.sorted_names[i] = self.names[self.order[i]]
        if self.moves:
            for i in range(self.count):
                self.sorted_values[i] = self.values[self.order[i]]
            made.values, made.keys = self.sorted_values, self.sorted_keys
            made.names = self.sorted_names
        return 0


cdef inline bint is_plain_ascii(const char *text, size_t size) noexcept:
    """Whether every byte is from 1 to 127. The loads overlap, as those of a feature's key do."""
    cdef uint64_t word = 0, odd = 0, ones = 0x0101010101010101
    cdef uint32_t first = 0, last = 0
    if size < 4:
        return size > 0 and (<signed char>text[0] > 0) & (<signed char>text[size // 2] > 0) & (
            <signed char>text[size - 1] > 0)
    for at in range(0, size, 8):
        memcpy(&first, text + min(at, size - 4), 4)
        memcpy(&last, text + min(at + 4, size - 4), 4)
        word = first | <uint64_t>last << 32
        odd |= word | (word - ones)
    return not odd & ones << 7


cdef inline void forget(source *old) noexcept:
    if old.name:
        Py_XDECREF(old.string)
        Py_XDECREF(old.name)
    Py_XDECREF(old.key)


cdef inline object normal_name(Strings strings, name):
    cdef Py_ssize_t size = 0
    PyUnicode_AsUTF8AndSize(name, &size)
    return name if size == len(name) or strings.reading.as_written else normal_text(name)


cdef inline double unmarked(Strings strings, double number) noexcept:
    return NAN if bregman_marks_number(strings.reading, number) else number


cdef object text_in(value):
    """A time, an interval or the like, as a file would hold it. None for anything else."""
    if value is None or (hasattr(value, "__float__") and not isinstance(value, np.datetime64)):
        return None
    from bregman._cells import as_text
    try:
        return as_text(value) or ""
    except TypeError:
        return None


cdef bint is_plain_json(value, int depth) except -1:
    """Whether it needs no conversion."""
    if type(value) is float:
        return not isnan(value - value)  # finite
    if type(value) is dict and depth > 0:
        for key, item in (<dict>value).items():
            if type(key) is not str or not is_plain_json(item, depth - 1):
                return False
        return True
    if type(value) is list and depth > 0:
        for item in <list>value:
            if not is_plain_json(item, depth - 1):
                return False
        return True
    return type(value) is str or type(value) is int or type(value) is bool or value is None


cpdef bint is_nested(value) except -1:
    return (isinstance(value, (dict, list, tuple, set, frozenset))
            or (value.ndim > 0 if isinstance(value, np.ndarray) else hasattr(value, "items")))


cpdef dict as_dict(row):
    if type(row) is dict:
        return row
    if not hasattr(row, "items"):
        raise TypeError(f"a row is a dict of features, not {type(row).__name__}")
    return dict(row.items())


cdef double number_in(key, value) except? -1:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # pandas' own None
        return NAN
    if isinstance(value, unreal_types) or not hasattr(value, "__float__"):
        raise TypeError(f"the value of {key!r:.80} must be a number or text, not {value!r:.80}")
    return value
