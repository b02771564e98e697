# The calls of the bare game.

cdef enum:
    WORTH_RELEASING_THE_GIL = 1 << 12  # numbers
    NUMBERS_BETWEEN_SIGNALS = 1 << 18


def decision(Model model not None):
    model.begin()
    try:
        if bregman_dim(model.handle) == 0:
            raise ValueError("the length of a decision is not known yet: give dim")
        return python_array(bregman_decision(model.handle), bregman_dim(model.handle))
    finally:
        model.end()


def update(Model model not None, row):
    cdef Py_buffer view
    cdef bregman_status status
    if type(row) is not array_type:
        row = as_doubles(row)
    PyObject_GetBuffer(row, &view, PyBUF_STRIDES | PyBUF_FORMAT)
    try:
        if view.ndim != 1:
            raise ValueError(f"a round takes one vector, not the shape {row.shape}: see run")
        if not is_doubles(&view):
            return update(model, np.array(as_doubles(row), np.float64))
        model.begin()
        try:
            if view.shape[0] < WORTH_RELEASING_THE_GIL:
                status = bregman_update(model.handle, 1, view.shape[0], <double *>view.buf, NULL,
                                        &model.error)
            else:
                with nogil:
                    status = bregman_update(model.handle, 1, view.shape[0], <double *>view.buf,
                                            NULL, &model.error)
            model.check(status)
        finally:
            model.end()
    finally:
        PyBuffer_Release(&view)


def hint(Model model not None, guess):
    """Returns a copy of its doubles."""
    cdef Py_buffer view
    guess = as_doubles(guess)
    PyObject_GetBuffer(guess, &view, PyBUF_STRIDES)
    try:
        if view.ndim != 1:
            raise ValueError(f"a hint is one vector, not the shape {guess.shape}")
        model.begin()
        try:
            model.check(bregman_hint(model.handle, view.shape[0], <double *>view.buf, &model.error))
        finally:
            model.end()
        return (<const char *>view.buf)[:view.len]
    finally:
        PyBuffer_Release(&view)


def tell(Model model not None, double value):
    model.begin()
    try:
        model.check(bregman_tell(model.handle, value, &model.error))
    finally:
        model.end()


def compare(Model model not None, u, make_object):
    cdef Pool pool = Pool()
    cdef Py_buffer *view = NULL
    cdef const bregman_value *summary = NULL
    if u is not None:
        view = pool.view(as_doubles(u), 1)
    with Call(model):
        model.check(bregman_compare(model.handle, view.shape[0] if view else 0,
                                    <double *>view.buf if view else NULL, NULL, &summary,
                                    &model.error))
        return python_value(summary, make_object, model, {})["certificate"]


cdef double *room_in(Pool pool, decisions) except? NULL:
    return NULL if decisions is None else <double *>pool.view(decisions, 2, PyBUF_WRITABLE).buf


def play_rows(Model model not None, rows, bint kept):
    cdef Pool pool = Pool()
    cdef Py_buffer *view = pool.view(as_doubles(rows), 2)
    cdef size_t rounds = view.shape[0], dim = view.shape[1]
    decisions = new_array((rounds, dim)) if kept else None
    cdef double *played = room_in(pool, decisions)
    cdef bregman_status status
    with Call(model):
        with nogil:
            status = bregman_update(model.handle, rounds, dim, <double *>view.buf, played,
                                    &model.error)
        model.check(status, (None,) * dim if status != BREGMAN_OK else None, range(rounds))
    return decisions


def play_hinted_rows(Model model not None, rows, hints, bint kept):
    cdef Pool pool = Pool()
    cdef Py_buffer *view = pool.view(as_doubles(rows), 2)
    cdef Py_buffer *guesses = pool.view(as_doubles(hints), 2)
    cdef size_t rounds = view.shape[0], dim = view.shape[1], t = 0
    if (guesses.shape[0], guesses.shape[1]) != (rounds, dim):
        raise ValueError(f"hints needs the shape of the rows, {(rounds, dim)}, not {hints.shape}")
    decisions = new_array((rounds, dim)) if kept else None
    cdef double *played = room_in(pool, decisions)
    cdef bregman_status status = BREGMAN_OK
    cdef size_t end
    with Call(model):
        while t < rounds:
            end = min(rounds, t + 1 + NUMBERS_BETWEEN_SIGNALS // (dim + 1))
            with nogil:
                while t < end and status == BREGMAN_OK:
                    status = bregman_hint(model.handle, dim, <double *>guesses.buf + t * dim,
                                          &model.error)
                    if status == BREGMAN_OK:
                        status = bregman_update(model.handle, 1, dim, <double *>view.buf + t * dim,
                                                played + t * dim if kept else NULL, &model.error)
                    t += 1
            model.error.row = t - 1
            model.check(status, (None,) * dim if status != BREGMAN_OK else None, range(rounds))
            PyErr_CheckSignals()
    return decisions


def play_functions(Model model not None, size_t rounds, bint kept):
    cdef Pool pool = Pool()
    with Call(model):
        dim = bregman_dim(model.handle)
        decisions = new_array((rounds, dim)) if kept else None
        played = room_in(pool, decisions)
        model.check(bregman_run(model.handle, rounds, played, &model.error), None, range(rounds))
        return decisions


def minimize(Model model not None, size_t max_rounds, bint exact, double tolerance):
    cdef bregman_minimum found
    with Call(model):
        model.check(
            bregman_minimize(model.handle, max_rounds, exact, tolerance, &found, &model.error))
        return (python_array(found.point, bregman_dim(model.handle)), found.rounds,
                None if isnan(found.gap.value) else found.gap.value,
                python_text(found.gap.why_missing))
