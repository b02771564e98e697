"""Objects with `__arrow_c_stream__`, whose cells the library reads, whole or a batch at a time."""

import datetime
import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._cells import Use, from_codes, in_normal_form, is_coded, library_of
from ._native import Arrow, Model

Found = TypeVar("Found")
CELLS_IN_A_BATCH, LEAST_ROWS = 1 << 19, 4096
TIME_UNITS = {"D": "D", "s": "s", "m": "ms", "u": "us", "n": "ns"}


def is_arrow(data: object) -> bool:
    """pandas would need pyarrow to make a stream."""
    return hasattr(type(data), "__arrow_c_stream__") and library_of(data) != "pandas"


def is_stream(data: object) -> bool:
    """What can be sliced is in memory already."""
    return is_arrow(data) and not hasattr(type(data), "slice")


@dataclass
class Column:
    """Of the reader's latest batch."""

    reader: Arrow
    index: int
    format: str
    rows: int

    def __len__(self) -> int:
        return self.rows

    def __iter__(self) -> Iterator[Any]:
        return iter(self.__array__())

    def cells(self, use: Use, truth_as_text: bool = False, model: Model | None = None) -> Any:
        if self.format == "b" and model and is_coded(use, model):
            truths = np.asarray(self.reader.cells(self.index, Use.NUMBERS, model))
            return from_codes([False, True], np.nan_to_num(truths, nan=-1), model)
        in_words = truth_as_text and use == Use.ANY and self.format == "b"
        cells = self.reader.cells(self.index, Use.LABEL if in_words else use, model)
        return in_normal_form(cells, model) if model and isinstance(cells, list) else cells

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """The values in their own type, for labels, for dicts and for results."""
        if self.format in ("b", "e", "f", "g", "n") or self.format.startswith("d:"):
            numbers = np.array(self.cells(Use.NUMBERS))
            return numbers != 0 if self.format == "b" and not np.isnan(numbers).any() else numbers
        cells = self.cells(Use.LABEL if self.format in "cCsSiIlL" else Use.TEXT)
        if isinstance(cells, np.ndarray):
            return cells if np.isnan(cells).any() else cells.astype(np.int64)
        if self.format.startswith("t"):
            return self.as_times(cells)
        if self.format in ("u", "U", "vu"):
            return np.array(cells, object)
        values = [cell and json.loads(cell) for cell in cells]
        return np.fromiter(values, object) if self.format.startswith("+") else np.array(values)

    def as_times(self, texts: list[str | None]) -> NDArray[Any]:
        """NumPy has no zones, so those times are given in UTC. Nor has it times of day."""
        if self.format[1] == "t":
            return np.array([text and datetime.time.fromisoformat(text) for text in texts], object)
        dtype = f"M8[{TIME_UNITS[self.format[2]]}]"
        if not self.format.partition(":")[2]:
            return np.array(texts, dtype)
        local = np.array([text and text[:-6] for text in texts], dtype)
        ends = [text[-6:] if text else "+00:00" for text in texts]
        ahead = {end: 60 * int(end[:3]) + int(end[0] + end[4:]) for end in set(ends)}
        return np.asarray(local - np.array([ahead[end] for end in ends]).astype("m8[m]"))


class Batch:
    """All the rows of `source` or, with a reader, its next, which begin at the row `first`."""

    def __init__(
        self, source: Any, reader: Arrow | None = None, most: int = sys.maxsize, first: int = 0
    ) -> None:
        reader = reader or Arrow(source.__arrow_c_stream__())
        self.source, self.first, self.rows = source, first, reader.next(most)
        self.columns = [
            (name, self._readable(Column(reader, index, format, self.rows)))
            for index, (name, format) in enumerate(reader.header())
        ]
        self.is_table = all(name is not None for name, _ in self.columns)

    def _readable(self, column: Column) -> Any:
        """Of Python's objects, polars exports only the addresses."""
        if column.format != "w:8" or library_of(self.source) != "polars" or is_stream(self.source):
            return column
        frame = self.source.to_frame() if hasattr(self.source, "to_frame") else self.source
        return frame.to_series(column.index).to_list()


def read_whole(data: Any) -> Any:
    """An Arrow table as one `Batch`. Anything else stays as it is."""
    if not is_arrow(data):
        return data
    batch = Batch(data)
    return batch if batch.columns and batch.is_table else data


def read_column(column: Any) -> Any:
    """An Arrow array as a `Column`. Anything else stays as it is."""
    if type(column).__module__ == "pyarrow.lib" and hasattr(column, "__arrow_c_array__"):
        column = sys.modules["pyarrow"].chunked_array([column])  # which has a stream
    if not is_arrow(column):
        return column
    batch = Batch(column)
    return column if batch.is_table else batch.columns[0][1]


def read_values(values: Any) -> Any:
    """A stream of labels or weights as an array. Anything else stays as it is."""
    if not is_stream(values):
        return values
    columns = Batch(values).columns
    if len(columns) != 1:
        raise ValueError(f"labels or weights are one column, but the stream has {len(columns)}")
    return np.asarray(columns[0][1])


def for_each_batch(data: Any, function: Callable[[Any], Found]) -> list[Found]:
    """A stream is cut anew, so that its own cuts change nothing. Anything else is one batch."""
    if not is_stream(data):
        return [function(read_whole(data))]
    reader = Arrow(data.__arrow_c_stream__())
    most = max(CELLS_IN_A_BATCH // (len(Batch(data, reader, 0).columns) or 1), LEAST_ROWS)
    found: list[Found] = []
    while (batch := Batch(data, reader, most, most * len(found))).rows or not found:
        try:
            found.append(function(batch))
        except ValueError as error:  # whose row counts from the start of the batch
            place = r"^((?:column .+?: )?row )(\d+)"
            message = re.sub(place, lambda at: f"{at[1]}{batch.first + int(at[2])}", str(error))
            raise ValueError(message).with_traceback(error.__traceback__) from None
        if batch.rows < most:
            break
    return found
