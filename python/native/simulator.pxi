# The simulator's call.


def simulate(Model model not None, str scenario not None):
    cdef const char *name = c_text(scenario)
    cdef bregman_table curves
    cdef bregman_status status
    with Call(model):
        with nogil:
            status = bregman_simulate(model.handle, name, &curves, &model.error)
        model.check(status)
        return python_columns(&curves)
