# cython: language_level=3, auto_pickle=False, binding=False, cdivision=True, infer_types=True
"""The C library's calls, made safe for Python. _native.pyi describes them."""

cimport cython
from cpython.buffer cimport (PyBUF_FORMAT, PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_IsContiguous,
                             PyBuffer_Release, PyObject_GetBuffer)
from cpython.dict cimport PyDict_GetItem, PyDict_Next, PyDict_Size
from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AsDouble, PyFloat_Check, PyFloat_CheckExact
from cpython.long cimport PyLong_AsDouble
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.ref cimport Py_XDECREF, Py_XINCREF, PyObject
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_GetLength
from libc.errno cimport errno
from libc.math cimport NAN, isnan
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcpy, memset, strlen

from library cimport *
from rows cimport *

from contextlib import ExitStack
from datetime import datetime
from functools import partial
from os import fsencode
from types import SimpleNamespace
from unicodedata import normalize
from zoneinfo import ZoneInfo

import numpy as np

include "memory.pxi"
include "tables.pxi"
include "cells.pxi"
include "features.pxi"
include "examples.pxi"
include "callbacks.pxi"
include "model.pxi"
include "methods.pxi"
include "arrow.pxi"
include "reader.pxi"
include "play.pxi"
include "experts.pxi"
include "linear.pxi"
include "one_row.pxi"
include "bandit.pxi"
include "simulator.pxi"

VERSION = BREGMAN_VERSION.decode()
LEVEL_JOINT = BREGMAN_LEVEL_JOINT.decode()
JSON_COLUMNS = []
while bregman_json_columns()[len(JSON_COLUMNS)]:
    JSON_COLUMNS.append(python_text(bregman_json_columns()[len(JSON_COLUMNS)]))
