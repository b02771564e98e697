# The calls that combine forecasts.


def combine(Model model not None, list tables not None, Table outcomes, bint traced):
    cdef bregman_table results, weights, trace = bregman_table(0, 0, NULL)
    cdef bregman_combination combination
    cdef bregman_status status
    cdef Pool pool = Pool()
    cdef tuple fixed = tuple(tables)  # another thread could change a list
    cdef bregman_table *given = <bregman_table *>pool.allocate(len(fixed), sizeof(bregman_table))
    if not fixed and outcomes is None:
        raise TypeError("give a frame of forecasts, of outcomes, or both")
    memset(&combination, 0, sizeof(combination))
    combination.results, combination.weights = &results, &weights
    for i in range(len(fixed)):
        given[i] = (<Table?>fixed[i]).table
    combination.count, combination.tables = len(fixed), given
    if outcomes is not None:
        combination.outcomes = &outcomes.table
    if traced:
        combination.trace = &trace
    with Call(model):
        with nogil:
            status = bregman_combine(model.handle, &combination, &model.error)
        blames_outcomes = outcomes is not None and combination.culprit >= combination.count
        model.check_table(status, outcomes if blames_outcomes else fixed[combination.culprit])
        return python_columns(&results), python_columns(&weights), python_columns(&trace)


def forecast(Model model not None, time, names, forecasts):
    cdef Pool pool = Pool()
    cdef size_t count = len(forecasts)
    cdef const double *values = pool.doubles(as_doubles(forecasts), count)
    cdef const char **c_names = NULL
    cdef double combined = NAN
    if names is not None:
        if len(names) != count or not all(names):
            raise ValueError("every expert needs a name")
        c_names = pool.texts(names)
    model.begin()
    try:
        model.check(bregman_forecast(model.handle, c_text(time), count, c_names, values, &combined,
                                     &model.error), names)
    finally:
        model.end()
    return combined


def interval(Model model not None, time):
    cdef double lower = NAN, upper = NAN
    model.begin()
    try:
        model.check(bregman_interval(model.handle, c_text(time), &lower, &upper, &model.error))
    finally:
        model.end()
    return lower, upper


def observe(Model model not None, time, double outcome):
    model.begin()
    try:
        model.check(bregman_observe(model.handle, c_text(time), outcome, &model.error))
    finally:
        model.end()
