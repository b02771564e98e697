# The handle, and the calls that any kind of model answers.
#
# Every call lies between `begin` and `end`, and copies its results out before `end`. So threads
# take turns, and a callback or a signal handler cannot enter a model that is in mid-call.

cdef extern from "pythread.h" nogil:
    ctypedef void *PyThread_type_lock
    PyThread_type_lock PyThread_allocate_lock()
    void PyThread_free_lock(PyThread_type_lock)
    int PyThread_acquire_lock(PyThread_type_lock, int wait)
    int PyThread_acquire_lock_timed(PyThread_type_lock, long long microseconds, int interruptible)
    void PyThread_release_lock(PyThread_type_lock)
    unsigned long PyThread_get_thread_ident()
    int PY_LOCK_ACQUIRED


@cython.final
cdef class Model:
    cdef bregman_model *handle
    cdef bregman_scratch *scratch
    cdef bregman_error error
    cdef LastRow last_row
    cdef Offer offer  # a bandit's latest without features
    cdef readonly dict own
    cdef object stopped_by
    cdef PyThread_type_lock lock
    cdef unsigned long owner
    cdef size_t depth, waiting
    cdef bint calling, locked

    def __cinit__(self):
        self.lock = PyThread_allocate_lock()
        self.scratch = bregman_scratch_create()
        self.own, self.last_row = {}, LastRow()
        if not self.lock or not self.scratch:
            raise MemoryError

    def __init__(self, kind, options=(), own=None, bytes state=None, path=None):
        if self.handle:
            raise RuntimeError("the model is already open")
        self.open(kind, options, own, state, None if path is None else fsencode(path))

    cdef int open(self, kind, options, own, bytes state, bytes path) except -1:
        cdef bregman_model *opened = NULL
        cdef Pool pool = Pool()
        cdef const char *c_kind = c_text(kind)
        cdef const char **c_options = pool.texts(options)
        cdef const char *c_state = NULL if state is None else <const char *>state
        cdef const char *c_path = NULL if path is None else c_path_of(path)
        cdef size_t size = len(state or b"")
        cdef bregman_status status
        self.own = dict(own or {})
        cdef bregman_callbacks callbacks = callbacks_for(self)
        with nogil:
            if c_path:
                status = bregman_load(c_path, c_kind, c_options, &callbacks, &opened,
                                      &self.error)
            elif c_state:
                status = bregman_from_bytes(c_state, size, c_kind, c_options, &callbacks,
                                            &opened, &self.error)
            else:
                status = bregman_create(c_kind, c_options, &callbacks, &opened, &self.error)
        if opened and self.handle:  # whose place it takes
            status = bregman_inherit_files(opened, self.handle, &self.error)
            if status != BREGMAN_OK:
                bregman_destroy(opened)
        self.check(status)
        self.handle = opened
        return 0

    def __dealloc__(self):
        bregman_destroy(self.handle)
        bregman_scratch_destroy(self.scratch)
        if self.lock:
            PyThread_free_lock(self.lock)

    # ---- Taking turns ----

    cdef inline int acquire(self) except -1:
        """The GIL guards these fields, so the lock is needed only to sleep on."""
        cdef unsigned long thread = PyThread_get_thread_ident()
        if self.depth > 0 and self.owner == thread:
            if self.calling:
                raise RuntimeError("a callback cannot use the model that called it")
        elif self.depth > 0 or self.waiting > 0:
            self.wait()
        self.owner = thread
        self.depth += 1
        return 0

    cdef int wait(self) except -1:
        cdef bint held = False
        if self.depth > 0 and not self.locked:  # for the owner, who will release it
            self.locked = PyThread_acquire_lock(self.lock, 0)
        self.waiting += 1
        try:
            while not held:
                with nogil:
                    held = PyThread_acquire_lock_timed(self.lock, 100_000, 1) == PY_LOCK_ACQUIRED
                if not held:
                    PyErr_CheckSignals()
        finally:
            self.waiting -= 1
        self.locked = True
        return 0

    cdef inline void release(self) noexcept:
        self.depth -= 1
        if self.depth == 0 and self.locked:
            self.locked = False
            PyThread_release_lock(self.lock)

    cdef int begin(self) except -1:
        if not self.handle:
            raise RuntimeError("the model is not open")
        self.acquire()
        self.calling = True
        return 0

    cdef void end(self) noexcept:
        self.calling = False
        self.release()

    def __enter__(self):
        self.acquire()
        return self

    def __exit__(self, *exception):
        self.release()

    # ---- Errors ----

    cdef int stop(self, exception) noexcept:
        if self.stopped_by is None:
            self.stopped_by = exception
        return 1

    cdef inline int check(self, bregman_status status, names=None, rows=None) except -1:
        """`names` are those of the call's columns, and `rows` the caller's numbers for its rows."""
        cdef int number = errno
        if status == BREGMAN_OK and self.stopped_by is None:
            return 0
        exception, self.stopped_by = self.stopped_by, None
        if exception is not None:
            raise exception
        place = []
        if rows is not None and self.error.row < <size_t>len(rows):
            place.append(f"row {rows[self.error.row]}")
        if names is not None and self.error.column < <size_t>len(names):
            place.append(f"column {names[self.error.column] or self.error.column!r}")
        message = (", ".join(place) + ": " if place else "") + python_text(self.error.message)
        raise exception_for(status, number, message)

    cdef int check_table(self, bregman_status status, Table table) except -1:
        return self.check(status, table.names, range(table.table.rows))

    # ---- Calls ----

    @property
    def kind(self):
        return python_text(bregman_kind(self.handle)) if self.handle else None

    def option(self, name):
        with Call(self):
            return python_text(bregman_option_value(self.handle, c_text(name)))

    def note_header(self, names):
        cdef Table header = Table(names, [np.empty(0)] * len(names), 0)
        with Call(self):
            bregman_note_header(self.handle, &header.table)

    def column_use(self, name, size_t index):
        with Call(self):
            return bregman_column_use(self.handle, c_text(name), index)

    def column_has_role(self, name):
        with Call(self):
            return bregman_column_has_role(self.handle, c_text(name))

    def guess(self, Table table not None):
        cdef bregman_status status
        with Call(self):
            with nogil:
                status = bregman_guess(self.handle, &table.table, &self.error)
            self.check_table(status, table)

    def feed(self, Table table not None, bint traced, bint kept=True):
        cdef bregman_table results = bregman_table(0, 0, NULL), trace = bregman_table(0, 0, NULL)
        cdef bregman_status status
        with Call(self):
            with nogil:
                status = bregman_feed(self.handle, &table.table, &results if kept else NULL,
                                      &trace if traced else NULL, &self.error)
            self.check_table(status, table)
            return python_columns(&results), python_columns(&trace)

    def trace_open_round(self):
        cdef bregman_table trace
        with Call(self):
            self.check(bregman_trace_open_round(self.handle, &trace, &self.error))
            return python_columns(&trace)

    def summary(self, make_object):
        cdef const bregman_value *summary = NULL
        cdef bregman_status status
        with Call(self):
            with nogil:
                status = bregman_brief_summary(self.handle, &summary, &self.error)
            self.check(status)
            return python_value(summary, make_object, self, {})

    def finish(self, make_object, dict notes not None, bytes note not None, key):
        cdef const bregman_value *values = NULL
        cdef const double *numbers = <const double *><const char *>note
        cdef size_t count = len(note) // sizeof(double)
        cdef bregman_status status
        with Call(self):
            if note not in notes:
                with nogil:
                    status = bregman_finish_summary(self.handle, numbers, count, &values,
                                                    &self.error)
                self.check(status)
                notes[note] = python_value(values, make_object, self, notes)
            return notes[note][key]

    def to_bytes(self):
        cdef const void *state = NULL
        cdef size_t size = 0
        cdef bregman_status status
        with Call(self):
            with nogil:
                status = bregman_to_bytes(self.handle, &state, &size, &self.error)
            self.check(status)
            return (<const char *>state)[:size]

    def save(self, path):
        path = fsencode(path)
        cdef const char *c_path = c_path_of(path)
        cdef bregman_status status
        with Call(self):
            with nogil:
                status = bregman_save(self.handle, c_path, &self.error)
            self.check(status)

    def reopen(self, options, own, bint afresh):
        with self:
            state = None if afresh else self.to_bytes()
            old, old_own = self.handle, self.own
            try:
                with Call(self):
                    self.open(python_text(bregman_kind(old)), options, own, state, None)
                    bregman_destroy(old)
            except BaseException:
                self.own = old_own
                raise


@cython.final
@cython.internal
cdef class Call:
    """`begin` and `end` around a block. The calls of a single round have no time to make one."""

    cdef Model model

    def __cinit__(self, Model model not None):
        self.model = model

    def __enter__(self):
        self.model.begin()

    def __exit__(self, *exception):
        self.model.end()


cdef object exception_for(bregman_status status, int number, message):
    if status == BREGMAN_IO:
        return OSError(number, message)
    if status == BREGMAN_NO_MEMORY:
        return MemoryError(message)
    return (TypeError if status == BREGMAN_UNSUPPORTED else ValueError)(message)


cdef const char *c_path_of(bytes path) except NULL:
    if b"\0" in path:
        raise ValueError("the path holds a NUL character")
    return path
