# Methods that have no time for a Python frame. They are put in plain classes: under the stable ABI
# Cython's own get their arguments in a new tuple, and pickle's first protocols cannot make an object
# with a native base.

cdef extern from "Python.h":
    ctypedef PyObject *(*PyCFunction)(PyObject *, PyObject *)
    ctypedef struct PyTypeObject
    ctypedef struct PyMethodDef:
        const char *ml_name
        PyCFunction ml_meth
        int ml_flags
        const char *ml_doc
    int METH_FASTCALL, METH_KEYWORDS
    object PyDescr_NewMethod(PyTypeObject *owner, PyMethodDef *)
    object PyObject_GenericGetDict(owner, void *)
    PyObject *PyDict_GetItemWithError(names, key) except? NULL

ctypedef PyObject *const *Given
ctypedef object (*Body)(object, Given, Py_ssize_t, PyObject *)


cdef inline object own_attribute(owner, name):
    """None if it is not in the object's own dict."""
    cdef PyObject *found = PyDict_GetItemWithError(PyObject_GenericGetDict(owner, NULL), name)
    return <object>found if found else None


@cython.final
@cython.internal
cdef class Method:
    cdef PyMethodDef definition
    cdef str name, doc
    cdef tuple parameters
    cdef Py_ssize_t required, count

    cdef inline int unpack(self, Given given, Py_ssize_t count, PyObject *keywords,
                           PyObject **arguments) except -1:
        """Borrows one for each parameter."""
        for i in range(self.count):
            arguments[i] = given[i] if i < count else <PyObject *>None
        if keywords or not self.required <= count <= self.count:
            self.add_keywords(given, count, <tuple>keywords if keywords else (), arguments)
        return 0

    cdef int add_keywords(self, Given given, Py_ssize_t count, tuple keywords,
                          PyObject **arguments) except -1:
        cdef Py_ssize_t place, needed = self.required - count, at = count
        if count > self.count:
            raise TypeError(f"{self.name}() takes at most {self.count} arguments, not {count}")
        for keyword in keywords:
            for place in range(count, self.count):
                if self.parameters[place] == keyword:
                    break
            else:
                raise TypeError(f"{self.name}() got an unexpected or repeated argument {keyword!r}")
            arguments[place] = given[at]
            needed -= place < self.required
            at += 1
        if needed > 0:
            raise TypeError(f"{self.name}() needs {' and '.join(self.parameters[:self.required])}")
        return 0


cdef Method add_method(owner, str name, str signature, Body body, str doc):
    """The signature is such as "x, y, w=None". What is returned must be kept for good."""
    cdef Method made = Method()
    made.name, made.doc = name, f"{name}($self, {signature})\n--\n\n{doc}"
    made.parameters = tuple(signature.replace("=None", "").split(", "))
    made.count = len(made.parameters)
    made.required = made.count - signature.count("=None")
    made.definition = PyMethodDef(c_text(name), <PyCFunction><void *>body,
                                  METH_FASTCALL | METH_KEYWORDS, c_text(made.doc))
    setattr(owner, name, PyDescr_NewMethod(<PyTypeObject *>owner, &made.definition))
    return made
