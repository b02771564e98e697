# Python's strings, read as the cells of a file are.

cdef object NO_BREAK_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ")

cdef enum:
    ROWS_TO_TYPE_A_KEY = 100


cpdef normal_text(text):
    """With accents composed and no-break spaces made plain, as the command has it."""
    if text.isascii():
        return text
    spaced = text.translate(NO_BREAK_SPACES)
    return normalize("NFC", text if spaced == text else spaced.strip(" "))


def fold_case(str text not None):
    folded = bytearray(text.encode())
    return folded[:bregman_fold_case(folded, len(folded))].decode()


cdef bregman_use read_string(const bregman_reading *reading, string, double *number) except *:
    """NUMBERS, LABEL for other text, or ANY for a mark, whose number is NaN."""
    cdef Py_ssize_t size = 0
    cdef const char *text = sized_text(string, &size)
    cdef const char *unit = NULL
    cdef bregman_use use = BREGMAN_USE_ANY
    if c"a" <= text[0] | 32 <= c"z":
        number[0] = NAN
        return use if bregman_marks_text(reading, text, size, False) else BREGMAN_USE_LABEL
    bregman_infer_cells(reading, &text, 1, &use, number, NULL)
    if use == BREGMAN_USE_LABEL and read_amount(text, number, &unit):
        return BREGMAN_USE_NUMBERS
    return use


@cython.final
@cython.internal
cdef class Strings:
    """Whether the strings under each key of an estimator's dicts are numbers or categories.

    As in a file, most of a key's first values decide, so that a code such as 123e4567 among
    others stays one. A saved model tells by the names of its features.
    """

    cdef const bregman_reading *reading
    cdef bregman_model *model
    cdef bint recalled
    cdef bint keeps_order  # of a dict's keys, which crosses and n-grams go by
    cdef dict is_number

    def __cinit__(self):
        self.is_number = {}

    cdef int recall(self) except -1:
        cdef const bregman_coefficient *found = NULL
        cdef size_t count = 0
        if bregman_linear_coefficients(self.model, 1 << 20, &found, &count, NULL):
            raise MemoryError
        self.recalled = True
        for i in range(count):
            name = python_text(found[i].name)
            key, equals, _ = name.rpartition("^")[2].partition("=")
            if name.endswith("=(missing)"):
                continue
            if "*" not in name and (not equals or key not in self.is_number):
                self.is_number[key] = not equals
        return 0

    cdef bint settle(self, key, name, bint is_number, list rows, size_t start) except -1:
        cdef double number
        cdef int lead = 1 if is_number else -1
        for row in rows[start:start + ROWS_TO_TYPE_A_KEY] if rows else ():
            value = row.get(key) if isinstance(row, dict) else None
            use = read_string(self.reading, value, &number) if isinstance(value, str) else BREGMAN_USE_ANY
            lead += (use == BREGMAN_USE_NUMBERS) - (use == BREGMAN_USE_LABEL)
        if not self.recalled:
            self.recall()
        if not bregman_linear_is_plain(self.model, c_text(name), NULL, DEFAULT_SPACE):
            lead = 0  # an id's digits are no quantity
        return self.is_number.setdefault(name, lead > 0)

    cdef bint read(self, key, name, string, double *number, list rows=None,
                   size_t start=0) except -1:
        """Whether the string is a number or is missing. `rows` from `start` on are those to come."""
        if self.reading.as_written:
            return False
        use = read_string(self.reading, string, number)
        if use == BREGMAN_USE_ANY:
            return True
        known = self.is_number.get(name)
        if known is None:
            known = self.settle(key, name, use == BREGMAN_USE_NUMBERS, rows, start)
        return use == BREGMAN_USE_NUMBERS and known is True


cdef inline Strings strings_of(Model model):
    cdef Strings strings = model.last_row.strings
    if not model.handle:
        raise RuntimeError("the model is not open")
    if strings is None or strings.model != model.handle:
        model.last_row.strings = strings = Strings()
        strings.model, strings.reading = model.handle, bregman_reading_of(model.handle)
        strings.keeps_order = (
            strings.reading.as_written or bregman_option_value(model.handle, "quadratic") != NULL
            or python_text(bregman_option_value(model.handle, "ngram")) != "1")
    return strings


def reads_as_written(Model model not None):
    return strings_of(model).reading.as_written


def marks_of(Model model not None):
    """The numbers that mean missing."""
    cdef const bregman_reading *reading = strings_of(model).reading
    numbers = [reading.marks[i].number for i in range(reading.mark_count)]
    return [number for number in numbers if not isnan(number)]


def check_unit(Model model not None, name, size_t index, unit):
    with Call(model):
        model.check(bregman_check_unit(model.handle, c_text(name), index, c_text(unit),
                                       &model.error))


def watch_numbers(Model model not None, str name not None, numbers):
    cdef Pool pool = Pool()
    cdef size_t count = len(numbers)
    with Call(model):
        model.check(bregman_watch_numbers(model.handle, c_text(name), pool.doubles(numbers, count),
                                          count, &model.error))


def infer_cells(list texts not None, bregman_use use, Model model not None):
    cdef Pool pool = Pool()
    cdef bregman_error error
    cdef size_t rows = len(texts)
    cdef const char **cells = pool.texts(texts)
    numbers = new_array(rows)
    if bregman_infer_cells(strings_of(model).reading, cells, rows, &use,
                           pool.doubles(numbers, rows, PyBUF_WRITABLE), &error):
        raise ValueError(python_text(error.message))
    if use != BREGMAN_USE_LABEL and use != BREGMAN_USE_TEXT:
        return numbers
    return [texts[row] if cells[row] else None for row in range(rows)]


def read_amounts(list texts not None):
    """The numbers and their unit, if the first text has one, as 12% and $5 do; else None."""
    cdef const char *unit = NULL
    cdef const char *first = NULL
    cdef size_t rows = len(texts), amounts = 0, others = 0, odd = 0
    cdef Pool pool = Pool()
    numbers = new_array(rows)
    cdef double *values = pool.doubles(numbers, rows, PyBUF_WRITABLE)
    for row in range(rows):
        values[row] = NAN
        if texts[row] is None or texts[row] == ".":
            continue
        if read_amount(c_text(texts[row]), &values[row], &unit) and (not first or unit == first):
            first, amounts = unit, amounts + 1
        elif not first:
            return None
        else:
            odd, others = odd if others else row, others + 1
    if others >= amounts:
        return None
    if others:
        raise ValueError(f"row {odd} holds {texts[odd]!r:.80} among numbers with "
                         f"{python_text(first)}: give them all one unit, or none")
    return numbers, python_text(first)
