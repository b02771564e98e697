"""One column of NumPy's or Python's, as the numbers or the text that the library wants of it."""

import datetime
import decimal
import enum
import functools
import json
import numbers
import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import (
    Model,
    Text,
    as_doubles,
    coded_cells,
    infer_cells,
    is_nested,
    marks_of,
    normal_text,
    reads_as_written,
)

Doubles: TypeAlias = NDArray[np.float64]
Cells: TypeAlias = Doubles | list[str | None]

CATEGORIES = ("category", "dictionary")  # as pandas and Arrow begin the names of such types
LARGEST_EXACT = 2**53


class Use(enum.IntEnum):
    """bregman_use."""

    ANY = 0
    NUMBERS = 1
    TIME = 2
    LABEL = 3
    TEXT = 4
    NOTHING = 5


class Amounts(np.ndarray[Any, np.dtype[np.float64]]):
    """Numbers that a file wrote with a unit, such as %."""

    unit: str | None

    def __array_finalize__(self, whole: object) -> None:
        self.unit = getattr(whole, "unit", None)


def library_of(value: object) -> str:
    """The package that a value's class, or an ancestor of it, comes from."""
    return _library_of_class(type(value))  # type: ignore[arg-type]


@functools.lru_cache(256)
def _library_of_class(own: type) -> str:
    packages = {kind.__module__.partition(".")[0] for kind in own.__mro__}
    return next((name for name in ("pandas", "polars") if name in packages), "")


def is_missing(value: Any) -> bool:
    if value is None or value is np.ma.masked:
        return True
    pandas = sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return True
    return isinstance(value, float | np.floating | np.datetime64) and bool(value != value)


def as_text(value: Any) -> str | None:
    """A value as a file would hold it, with times in ISO 8601 and 3.0 as 3."""
    if isinstance(value, str):
        return str(value)
    if is_missing(value):
        return None
    if isinstance(value, bool | np.bool_ | int | np.integer):
        return str(value)
    if isinstance(value, decimal.Decimal):
        whole, _, fraction = f"{value or 0:f}".partition(".")
        return f"{whole}.{fraction.rstrip('0')}".removesuffix(".")
    if isinstance(value, numbers.Real):
        return repr(float(value) + 0.0).removesuffix(".0")
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto"))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    if library_of(value) == "pandas" and hasattr(value, "start_time"):  # a period
        if value.freqstr == "W-SUN":
            return str(value.start_time.strftime("%G-W%V"))
        return str(value) if value.freqstr[0] in "MQ" else as_text(value.start_time)
    if type(value).__name__ in ("UUID", "Interval") or isinstance(value, enum.Enum):
        return str(value)
    raise TypeError(f"a cell must be a number, text or a time, not {value!r:.80}")


def for_json(value: Any) -> Any:
    """As JSON can hold it."""
    if type(value) in (str, int, bool):
        return value
    if hasattr(value, "items"):
        return {as_text(key): for_json(item) for key, item in value.items()}
    if is_nested(value):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [for_json(item) for item in items]
    if is_missing(value):
        return None
    if isinstance(value, np.bool_ | np.integer):
        return value.item()
    if not isinstance(value, numbers.Real | decimal.Decimal):
        return as_text(value)
    if not np.isfinite(float(value)):
        raise ValueError(f"a feature is {value}, but must be finite; None says that it is missing")
    return float(value)


def as_json(features: Any) -> str:
    return json.dumps(for_json(features), ensure_ascii=False)


def _is_extension(column: Any) -> bool:
    return library_of(column) == "pandas" and not isinstance(column.dtype, np.dtype)


def as_array(column: Any) -> tuple[NDArray[Any], bool]:
    """The column's values, shared if they can be, and whether its type says they are categories."""
    if isinstance(column, list | tuple | np.ma.MaskedArray):
        return np.fromiter(column, object, len(column)), False
    if _is_extension(column):
        # By itself, to_numpy would round large categories that have gaps.
        values = column.astype(object).to_numpy(na_value=None)
        return values, column.dtype.name.startswith(CATEGORIES)
    return np.asarray(column), False


def convert(column: Any, use: Use, truth_as_text: bool, model: Model) -> Cells | Text:
    """Numbers are not copied if they are float64 already."""
    if is_coded(use, model) and (coded := _codes_of(column)):
        return from_codes(*coded, model)
    if use in (Use.ANY, Use.NUMBERS) and _is_extension(column) and column.dtype.kind in "iuf":
        column = column.to_numpy(np.float64, na_value=np.nan)
    values, categories = as_array(column)
    if values.ndim != 1:
        raise ValueError(f"a column has one dimension, not the shape {values.shape}")
    if categories and use == Use.ANY:
        use = Use.LABEL
    truth_as_text = use in (Use.LABEL, Use.TEXT) or (truth_as_text and use == Use.ANY)
    kind = values.dtype.kind
    if kind == "m":
        raise TypeError("it holds durations: give them as numbers, or ignore it")
    if kind == "M":
        texts = np.datetime_as_string(values, "auto").tolist()
        return [None if text == "NaT" else text for text in texts]
    if kind in "iu" and use == Use.LABEL and np.abs(values).max(initial=0) > LARGEST_EXACT:
        use = Use.TEXT
    if (kind in "iuf" and use != Use.TEXT) or (kind == "b" and not truth_as_text):
        return as_doubles(values)
    if kind == "b" and is_coded(use, model):
        return from_codes([False, True], values, model)
    return _from_objects(values.tolist(), use, truth_as_text, model)


def is_coded(use: Use, model: Model) -> bool:
    """Whether categories may stay in C. Other jobs' results repeat their cells."""
    return model.kind == "learn" and use in (Use.ANY, Use.LABEL)


def _codes_of(column: Any) -> tuple[list[Any], NDArray[Any]] | None:
    if not _is_extension(column):
        return None
    if column.dtype.kind == "b":
        return [False, True], np.nan_to_num(column.to_numpy(float, na_value=np.nan), nan=-1)
    if column.dtype.name == "category" and len(column.dtype.categories) < len(column):
        return as_array(column.dtype.categories.astype(object))[0].tolist(), column.array.codes
    return None


def from_codes(values: list[Any], codes: NDArray[Any], model: Model) -> Text:
    """Categories, each of which is read once. A missing cell has the code -1."""
    return coded_cells(_from_objects([None, *values], Use.LABEL, True, model), codes)


def _from_objects(values: list[Any], use: Use, truth_as_text: bool, model: Model) -> Cells:
    types = set(map(type, values)) - {type(None)}
    if types <= {int, float} and use not in (Use.TEXT, Use.LABEL):
        return np.array(values, np.float64)
    if bool in types or np.bool_ in types:
        truth = str if truth_as_text else int
        values = [truth(v) if isinstance(v, bool | np.bool_) else v for v in values]
    texts = values if types <= {str} else [as_text(value) for value in values]
    return infer_cells(in_normal_form(texts, model), use, model)


def in_normal_form(texts: list[Any], model: Model) -> list[Any]:
    """Names or cells, any of which may be None, in the one Unicode form that the model reads."""
    if "".join(filter(None, texts)).isascii() or reads_as_written(model):
        return texts
    normal = {text: normal_text(text) for text in set(texts) if text}
    return [normal.get(text, text) for text in texts]


def without_marks(numbers: NDArray[Any], model: Model) -> NDArray[Any]:
    """A copy with NaN for the numbers that `missing` names, or the array itself if it has none."""
    marks = marks_of(model)
    if not marks or not (marked := np.isin(numbers, np.array(marks, numbers.dtype))).any():
        return numbers
    return np.where(marked, np.nan, numbers)
