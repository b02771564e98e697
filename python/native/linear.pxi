# The calls of linear models.

cdef enum:
    WORK_BETWEEN_REPORTS = 1 << 18  # rows and features

LEARN, RELEARN, SURVEY, PREDICT = BREGMAN_LEARN, BREGMAN_RELEARN, BREGMAN_SURVEY, BREGMAN_PREDICT


def table_examples(Model model not None, Table table not None, bregman_action action, rows):
    """The examples borrow from the model: use them within the same `with model`."""
    cdef Examples examples = Examples()
    cdef const bregman_example *made = NULL
    cdef const bregman_row *made_rows = NULL
    cdef bregman_status status
    examples.make_room(table.table.rows)
    examples.table = table
    examples.pool.kept.append(model)
    with Call(model):
        with nogil:
            status = bregman_linear_rows(model.handle, action, &table.table, &made, &made_rows,
                                         &model.error)
        model.check(status, table.names, rows)
        memcpy(examples.all, made, examples.count * sizeof(bregman_example))
        examples.rows = <bregman_row *>made_rows
    return examples


@cython.internal
cdef class Pass:
    """One walk through a batch of examples, without the GIL, that Ctrl-C can stop."""

    cdef Model model
    cdef Pool pool

    cdef bregman_status visit(self, bregman_example *batch, const bregman_row *rows, size_t start,
                              size_t count) noexcept nogil:
        """An error's row counts from `start`."""
        return BREGMAN_OK

    cdef int walk(self, Examples examples, rows) except -1:
        cdef bregman_example batch[BATCH_ROWS]
        cdef const bregman_row *given = NULL
        cdef bregman_status status = BREGMAN_OK
        cdef size_t start = 0, count = 1, work = 0
        with Call(self.model):
            with nogil:
                while start < examples.count and (count := examples.take(start, batch, &given)) > 0:
                    status = self.visit(batch, given, start, count)
                    if status != BREGMAN_OK:
                        break
                    start += count
                    for i in range(count):
                        work += 1 + (given[i].count if given else batch[i].count)
                    if work >= WORK_BETWEEN_REPORTS:
                        work = 0
                        if on_progress(<void *>self.model, start, examples.count) != 0:
                            break
            self.model.check(status, None, rows[start:])
        if start < examples.count:
            raise ValueError(f"row {rows[start]}: the matrix is damaged: an index is out of range")
        return 0


@cython.final
@cython.internal
cdef class Learning(Pass):
    cdef bregman_action action
    cdef const double *labels
    cdef const double *weights
    cdef const char **classes
    cdef size_t class_count

    cdef bregman_status visit(self, bregman_example *batch, const bregman_row *rows, size_t start,
                              size_t count) noexcept nogil:
        cdef double label
        for i in range(count):
            label = self.labels[start + i]
            batch[i].label = NAN if self.classes else label
            batch[i].label_text = (self.classes[<size_t>label]
                                   if 0 <= label < self.class_count else NULL)
            if self.weights:
                batch[i].weight = self.weights[start + i]
        return bregman_linear_feed_rows(self.model.handle, self.action, batch, rows, count, NULL,
                                        NULL, &self.model.error)


@cython.final
@cython.internal
cdef class Predicting(Pass):
    cdef bint scores
    cdef size_t width
    cdef double *results

    cdef bregman_status visit(self, bregman_example *batch, const bregman_row *rows, size_t start,
                              size_t count) noexcept nogil:
        cdef bregman_prediction made
        cdef bregman_status status
        cdef const double *found
        for i in range(count):
            status = bregman_linear_predict_row(self.model.handle, &batch[i],
                                                &rows[i] if rows else NULL, BREGMAN_SAVED_WEIGHTS,
                                                self.model.scratch, &made, &self.model.error)
            if status != BREGMAN_OK:
                self.model.error.row = i
                return status
            found = made.scores if self.scores else (made.probabilities or &made.value)
            memcpy(self.results + (start + i) * self.width, found, self.width * sizeof(double))
        return BREGMAN_OK


def learn(Model model not None, int action, Examples examples not None, labels, classes, weights,
          rows):
    cdef Learning learning = Learning()
    learning.model, learning.pool, learning.action = model, Pool(), <bregman_action>action
    learning.labels = learning.pool.doubles(labels, examples.count)
    if weights is not None:
        learning.weights = learning.pool.doubles(weights, examples.count)
    if classes is not None:
        classes = tuple(classes)
        learning.classes, learning.class_count = learning.pool.texts(classes), len(classes)
    learning.walk(examples, rows)


def predict(Model model not None, Examples examples not None, bint scores, rows):
    cdef Predicting predicting = Predicting()
    cdef bregman_prediction blank
    predicting.model, predicting.pool, predicting.scores = model, Pool(), scores
    with model:
        one_score = scores and model.option("loss") != "softmax"
        with Call(model):
            model.check(bregman_linear_predict(model.handle, &UNLABELLED, BREGMAN_SAVED_WEIGHTS,
                                               model.scratch, &blank, &model.error))
        predicting.width = 1 if one_score or not blank.probabilities else blank.classes
        results = new_array((examples.count, predicting.width))
        predicting.results = <double *>predicting.pool.view(results, 2, PyBUF_WRITABLE).buf
        predicting.walk(examples, rows)
    return results


def may_know(Model model not None, name):
    """Whether a dict's feature of that name has a weight. In a shared slot it may be another's."""
    cdef Py_ssize_t size = 0
    cdef const char *text = sized_text(name, &size)
    with Call(model):
        return bregman_linear_may_know(model.handle, bregman_feature_key(DEFAULT_SPACE, text, size))


def seen_last(Model model not None, list header):
    """Whether the last call had the same names."""
    before, model.last_row.header = model.last_row.header, header
    return before == header


def classes_of(Model model not None):
    with Call(model):
        classes = [python_text(bregman_linear_class(model.handle, c)) for c in range(2)]
        while bregman_linear_class(model.handle, len(classes)):
            classes.append(python_text(bregman_linear_class(model.handle, len(classes))))
        return classes


def is_sorted(Model model not None):
    with Call(model):
        return bregman_linear_labels(model.handle).sorted


def expect_stream(Model model not None):
    with Call(model):
        bregman_linear_expect_stream(model.handle)


def restart_if_spoiled(Model model not None):
    cdef c_bool restarted = False
    with Call(model):
        model.check(bregman_linear_restart_if_spoiled(model.handle, &restarted, &model.error))
        return restarted


def shuffled(size_t count, uint64_t seed, uint64_t number):
    cdef Pool pool = Pool()
    order = new_array(count, np.intp)
    cdef size_t *places = <size_t *>pool.view(order, 1, PyBUF_WRITABLE).buf
    with nogil:
        bregman_shuffle(places, count, seed, number)
    return order


def coefficients(Model model not None, size_t most):
    cdef const bregman_coefficient *found = NULL
    cdef size_t count = 0
    with Call(model):
        model.check(bregman_linear_coefficients(model.handle, most, &found, &count, &model.error))
        return [(python_text(found[i].name), python_text(found[i].of_class), found[i].weight,
                 found[i].effect) for i in range(count)]


def indices(Model model not None):
    cdef size_t least = 0, most = 0
    with Call(model):
        return (least, most) if bregman_linear_indices(model.handle, &least, &most) else None


def borrow_tiles(Model model not None, Model lender not None):
    with Call(lender), Call(model):  # no other thread has the new model yet
        model.check(bregman_linear_borrow_tiles(model.handle, lender.handle, &model.error))


def merge(shards):
    cdef Pool pool = Pool()
    cdef tuple models = tuple(shards)
    cdef size_t count = len(models)
    cdef const bregman_model **handles = <const bregman_model **>pool.allocate(count,
                                                                               sizeof(void *))
    cdef Model merged = Model.__new__(Model)
    cdef bregman_status status
    with ExitStack() as calls:
        for model in sorted(set(models), key=id):  # one order for all threads, so none deadlock
            calls.enter_context(Call(model))
        for i in range(count):
            handles[i] = (<Model>models[i]).handle
        with nogil:
            status = bregman_linear_merge(handles, count, &merged.handle, &merged.error)
        merged.check(status)
        for i in range(count):
            merged.check(bregman_inherit_files(merged.handle, handles[i], &merged.error))
    return merged
