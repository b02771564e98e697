# The library calls back into Python. An exception stops its call, and is raised again afterwards.


cdef struct call:
    const char *name
    size_t round, dim
    const double *point
    double *value
    double *vector


cdef int take_vector(found, call *c) except -1:
    cdef Py_buffer view
    array = as_doubles(found)
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef bint fits = view.ndim == 1 and <size_t>view.shape[0] == c.dim
    if fits:
        memcpy(c.vector, view.buf, c.dim * sizeof(double))
    PyBuffer_Release(&view)
    if not fits:
        raise ValueError(f"the {c.name.decode()} function must give a vector of {c.dim} numbers, "
                         f"not the shape {array.shape}")
    return 0


cdef tuple as_pair(found):
    if not isinstance(found, (tuple, list)) or len(found) != 2:
        raise TypeError(f"a loss function must give the pair (loss, gradient), not {found!r:.80}")
    return tuple(found)


cdef int call_on_point(void *user, call *c) noexcept with gil:
    """Each function gets a copy of the point, so it may keep it or change it."""
    cdef Model model = <Model>user
    try:
        function = model.own[c.name.decode()]
        point = python_array(c.point, c.dim)
        found = function(c.round, point) if c.round else function(point)
        if c.value:
            c.value[0], found = as_pair(found)
        take_vector(found, c)
    except BaseException as exception:
        return model.stop(exception)
    return 0


cdef int on_map(void *user, size_t dim, const double *w, double *value,
                double *theta) noexcept nogil:
    cdef call c = call("map", 0, dim, w, value, theta)
    return call_on_point(user, &c)


cdef int on_inverse(void *user, size_t dim, const double *theta, double *w) noexcept nogil:
    cdef call c = call("inverse", 0, dim, theta, NULL, w)
    return call_on_point(user, &c)


cdef int on_project(void *user, size_t dim, const double *theta, double *w) noexcept nogil:
    cdef call c = call("project", 0, dim, theta, NULL, w)
    return call_on_point(user, &c)


cdef int on_extreme(void *user, size_t dim, const double *z, double *u) noexcept nogil:
    cdef call c = call("minimize_linear", 0, dim, z, NULL, u)
    return call_on_point(user, &c)


cdef int on_objective(void *user, size_t round, size_t dim, const double *w, double *value,
                      double *gradient) noexcept nogil:
    cdef call c = call("gradient", round, dim, w, value, gradient)
    return call_on_point(user, &c)


cdef int on_step(void *user, size_t round, double *step) noexcept with gil:
    try:
        step[0] = (<Model>user).own["step"](round)
    except BaseException as exception:
        return (<Model>user).stop(exception)
    return 0


cdef int on_loss(void *user, double forecast, double outcome, double *value,
                 double *slope) noexcept with gil:
    try:
        value[0], slope[0] = as_pair((<Model>user).own["loss"](forecast, outcome))
    except BaseException as exception:
        return (<Model>user).stop(exception)
    return 0


cdef int on_progress(void *user, size_t done, size_t total) noexcept with gil:
    try:
        PyErr_CheckSignals()
    except BaseException as exception:
        return (<Model>user).stop(exception)
    return 0


cdef bregman_callbacks callbacks_for(Model model) except *:
    cdef bregman_callbacks callbacks
    memset(&callbacks, 0, sizeof(callbacks))
    callbacks.size = sizeof(callbacks)
    callbacks.user = <void *>model
    callbacks.progress = on_progress
    callbacks.diameter = model.own.get("diameter", 0)
    if "map" in model.own:
        callbacks.map = on_map
    if "inverse" in model.own:
        callbacks.inverse = on_inverse
    if "project" in model.own:
        callbacks.project = on_project
    if "minimize_linear" in model.own:
        callbacks.extreme = on_extreme
    if "step" in model.own:
        callbacks.step = on_step
    if "gradient" in model.own:
        callbacks.objective = on_objective
    if "loss" in model.own:
        callbacks.loss = on_loss
    return callbacks
