"""Data frames of every kind as the library's tables, and its tables as frames of the same kind."""

import sys
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrow import Batch, Column, is_arrow, read_column, read_whole
from ._cells import (
    CATEGORIES,
    Amounts,
    Cells,
    Use,
    as_array,
    as_json,
    as_text,
    convert,
    in_normal_form,
    is_missing,
    library_of,
)

Columns = list[tuple[str, Cells]]
MANY_COLUMNS = 30
SORTERS = ("combine", "portfolio")  # which take a column of dates for the time under any name


def is_records(data: object) -> bool:
    return isinstance(data, list | tuple) and len(data) > 0 and isinstance(data[0], Mapping)


def is_list_of_frames(data: object) -> bool:
    return (
        isinstance(data, list | tuple)
        and len(data) > 0
        and all(is_arrow(item) or library_of(item) == "pandas" for item in data)
    )


def named_columns(data: Any) -> list[tuple[Any, Any]] | None:
    """The columns of a frame, a dict of columns or a structured array; None for anything else."""
    if isinstance(data, Batch):
        return data.columns
    if isinstance(data, Mapping):
        return list(data.items())
    if library_of(data) == "pandas" and data.ndim == 2:
        wide = data.shape[1] > MANY_COLUMNS and len(data) < data.shape[1]
        return _columns_of_wide(data) if wide else list(data.items())
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    return None


def column_names(data: Any) -> list[Any] | None:
    """Those of `named_columns`, which pandas can tell far sooner than it gives the columns."""
    if library_of(data) == "pandas" and data.ndim == 2:
        return list(data.columns.tolist())
    columns = named_columns(data)
    return None if columns is None else [name for name, _ in columns]


def _columns_of_wide(data: Any) -> list[tuple[Any, Any]]:
    """pandas is slow to give a column, so plain numbers are taken a type at a time."""
    columns: list[Any] = [None] * data.shape[1]
    places: dict[Any, list[int]] = {}
    for place, dtype in enumerate(data.dtypes.tolist()):
        plain = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        places.setdefault(dtype if plain else None, []).append(place)
    for dtype, own in places.items():
        part = data if len(places) == 1 else data.iloc[:, own]
        cells = (column for _, column in part.items()) if dtype is None else part.to_numpy().T
        for place, column in zip(own, cells, strict=True):
            columns[place] = column
    return list(zip(data.columns.tolist(), columns, strict=True))


def columns_of_records(records: Any) -> dict[Any, list[Any]]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


class Frame:
    """A user's table, with each column converted for the use that a model has for it."""

    def __init__(self, data: Any, model: _native.Model, with_index: bool = True) -> None:
        data = columns_of_records(data) if is_records(data) else read_whole(data)
        self.data: Any = data.source if isinstance(data, Batch) else data
        columns = named_columns(data)
        self.has_header = columns is not None
        if columns is None:
            columns = list(enumerate(_as_matrix(data).T))
        elif model.kind == "learn" and any(isinstance(name, tuple) for name, _ in columns):
            raise ValueError("the columns have several levels of names: keep one")
        names = in_normal_form([_name_of(name) for name, _ in columns], model)
        self.index = _index_columns(data, names, model) if with_index else []
        self.names = in_normal_form([name for name, _ in self.index], model) + names
        self.sources = [read_column(source) for _, source in self.index + columns]
        self.rows = _count_rows(self.names, self.sources)
        if model.kind == "combine" and self.has_header:
            model.note_header(self.names)
        self.uses = [
            Use(model.column_use(name if self.has_header else None, place))
            for place, name in enumerate(self.names)
        ]
        # The command reads True and False as categories, where a model has such things.
        is_log = model.kind == "evaluate" or (model.kind == "bandit" and model.option("log"))
        has_categories = model.kind == "learn" or model.option("target") is not None
        truth_as_text = has_categories and model.kind != "combine"
        truth_as_text |= bool(is_log) and not _native.reads_as_written(model)
        unread = np.full(self.rows if Use.NOTHING in self.uses else 0, np.nan)
        self.columns: list[Any] = [unread] * len(self.names)
        for place, (name, source, use) in enumerate(
            zip(self.names, self.sources, self.uses, strict=True)
        ):
            if use == Use.NOTHING:
                continue
            column = _in_json(name, source, model) if is_log else source
            try:
                cells, unit = _cells(name, column, use, truth_as_text, model)
            except (TypeError, ValueError):
                if not self._is_only_looked_at(place, model):
                    raise
                self.columns[place] = np.full(self.rows, np.nan)
                continue
            if use in (Use.ANY, Use.NUMBERS) and _has_numbers(cells):
                _native.check_unit(model, name if self.has_header else None, place, unit)
            self.columns[place] = cells

    def _is_only_looked_at(self, place: int, model: _native.Model) -> bool:
        """Labels, and columns that are no experts, are read only in case they hold times."""
        name = self.names[place]
        if place < len(self.index) and name.partition(",")[0] in ("", "Unnamed: 0"):
            return True
        is_spare = model.kind == "combine" and self.uses[place] == Use.LABEL
        return is_spare and "horizon" not in name.lower()

    def table(self) -> _native.Table:
        return _native.Table(self.names if self.has_header else None, self.columns, self.rows)

    def like(self, columns: Columns, keep_shape: bool = True) -> Any:
        """Results as the same kind of frame, with times and names of their old types.

        Without `keep_shape` the rows are not the input's, so get no index and no bare array.
        """
        library = library_of(self.data)
        numeric = all(isinstance(cells, np.ndarray) for _, cells in columns)
        if keep_shape and numeric and not self.has_header:
            return stack(columns)
        restored = [(name, self._restore(name, cells)) for name, cells in columns]
        if library == "polars":
            polars = sys.modules["polars"]
            return polars.DataFrame(
                [polars.Series(name, cells, nan_to_null=True) for name, cells in restored]
            )
        if library == "pandas":
            return self._as_pandas(columns, restored, keep_shape)
        return dict(restored)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name.strip().lower(): place for place, name in reversed([*enumerate(self.names)])}

    def _place_of(self, name: str) -> int | None:
        return self._places.get(name.strip().lower())

    def _restore(self, name: str, cells: Cells) -> Any:
        place = self._place_of(name)
        given = None if place is None else self.columns[place]
        if place is None or not isinstance(cells, list) or not isinstance(given, list):
            return cells
        chosen, source = _rows_of(cells, given), self.sources[place]
        if chosen is None:
            return cells
        if library_of(source) == "pandas":
            return source.array.take(chosen)
        if library_of(self.data) == "polars":
            return self.data.to_series(place).gather(chosen)
        if isinstance(source, Column) and source.format.startswith("t"):
            return source.as_times(cells)  # which spares a second look at each time's zone
        return as_array(source)[0][chosen]

    def _as_pandas(self, columns: Columns, restored: list[tuple[str, Any]], indexed: bool) -> Any:
        pandas = sys.modules["pandas"]
        places = [self._place_of(name) for name, _ in columns]
        levels = {
            place: pandas.Index(cells, name=self.index[place][1].name)
            for place, (_, cells) in zip(places, restored, strict=True)
            if place is not None and place < len(self.index)
        }
        kept = [
            column for place, column in zip(places, restored, strict=True) if place not in levels
        ]
        frame = pandas.DataFrame(dict(enumerate(cells for _, cells in kept)), copy=False)
        frame.columns = [name for name, _ in kept]
        if indexed and self._is_row_for_row(columns, places):
            frame.index = self.data.index
        elif levels:
            ordered = [levels[place] for place in sorted(levels)]
            frame.index = ordered[0] if len(levels) == 1 else pandas.MultiIndex.from_arrays(ordered)
        return frame

    def _is_row_for_row(self, columns: Columns, places: list[int | None]) -> bool:
        """Results may have fewer rows than the input, or be in order of time."""
        if not columns or len(columns[0][1]) != self.rows:
            return False
        return all(
            _are_equal(cells, self.columns[place])
            for (_, cells), place in zip(columns, places, strict=True)
            if place is not None and (isinstance(cells, list) or self.uses[place] == Use.TIME)
        )


def _rows_of(cells: list[Any], given: list[Any]) -> NDArray[np.intp] | None:
    """A row of `given` that has each cell, unless some cell is in none."""
    if cells == given:
        return np.arange(len(cells))
    rows = dict(zip(given, range(len(given)), strict=True))
    try:
        return np.fromiter(map(rows.__getitem__, cells), np.intp, len(cells))
    except KeyError:
        return None


def _are_equal(first: Cells, second: Cells) -> bool:
    if isinstance(first, list) and isinstance(second, list):
        return first == second
    return np.array_equal(np.asarray(first, object), np.asarray(second, object))


def _has_numbers(cells: Any) -> bool:
    if not isinstance(cells, np.ndarray) or len(cells) == 0:
        return False
    return bool(cells[0] == cells[0]) or not np.isnan(cells).all()


def _name_of(name: Any) -> str:
    """Levels are joined as those of a file's header are."""
    if type(name) is str:
        return name
    levels = map(as_text, name if isinstance(name, tuple) else (name,))
    return _native.LEVEL_JOINT.join(level for level in levels if level)


def _cells(
    name: str, column: Any, use: Use, truth_as_text: bool, model: _native.Model
) -> tuple[Any, str | None]:
    """The cells, and the unit with which their numbers were written, such as %."""
    if isinstance(column, _native.Text):  # only a linear model is given one, and it reads no cell
        return column, None
    if isinstance(column, Amounts):
        return np.asarray(column), column.unit
    read = Column.cells if isinstance(column, Column) else convert
    try:
        try:
            cells = read(column, use, truth_as_text, model)
        except ValueError:
            texts = read(column, Use.LABEL, truth_as_text, model) if use == Use.NUMBERS else None
            if isinstance(texts, list) and (amounts := _native.read_amounts(texts)):
                return amounts
            raise
        if use == Use.ANY and isinstance(cells, list) and not _is_categorical(column):
            return _native.read_amounts(cells) or (cells, None)
        return cells, None
    except (TypeError, ValueError) as error:
        raise (TypeError if isinstance(error, TypeError) else ValueError)(
            f"column {name!r}: {error}"
        ) from None


def _is_categorical(column: Any) -> bool:
    return str(getattr(column, "dtype", "")).startswith(CATEGORIES)


def _in_json(name: str, column: Any, model: _native.Model) -> Any:
    """A log's features may be dicts, which the library reads as it does those of a file."""
    if name.strip().lower() not in _native.JSON_COLUMNS:
        return column
    cells: Any = as_array(column)[0]
    if not any(map(_native.is_nested, cells)):
        return column
    if _native.reads_as_written(model):
        cells = [_plain(cell, 1 if name.strip().lower() == "context" else 2) for cell in cells]
    return [as_json(cell) if _native.is_nested(cell) else cell for cell in cells]


def _plain(value: Any, levels: int) -> Any:
    """To a model that began in version 1, True is 1 among the outermost features."""
    if levels > 0 and isinstance(value, Mapping):
        return {key: _plain(item, levels - 1) for key, item in value.items()}
    return int(value) if isinstance(value, bool | np.bool_) else value


def join(parts: list[Any]) -> Any:
    """Dicts of columns, one after the other. A single part may be anything."""
    if len(parts) == 1 or not parts[0]:
        return parts[0]
    return {name: _join_cells([part[name] for part in parts]) for name in parts[0]}


def _join_cells(parts: list[Any]) -> Any:
    """A batch that has no value in a column of text gives NaN."""
    if all(isinstance(part, np.ndarray) and part.dtype == parts[0].dtype for part in parts):
        return np.concatenate(parts)
    return [None if is_missing(cell) else cell for part in parts for cell in part]


def stack(columns: Columns) -> Any:
    return (
        np.column_stack([np.asarray(cells) for _, cells in columns])
        if columns
        else np.empty((0, 0))
    )


def _as_matrix(data: Any) -> Any:
    matrix = np.asanyarray(data)
    if matrix.ndim != 2:
        raise (ValueError if matrix.ndim else TypeError)(
            "expected a frame, an Arrow stream, a dict of columns, a list of dicts or a 2-D array, "
            f"not {type(data).__name__}" + (f" of the shape {matrix.shape}" if matrix.ndim else "")
        )
    return np.asarray(matrix) if isinstance(matrix, np.matrix) else matrix


def _count_rows(names: list[str], sources: list[Any]) -> int:
    for name, source in zip(names, sources, strict=True):
        if isinstance(source, str | bytes | Mapping) or not hasattr(source, "__len__"):
            raise TypeError(f"column {name!r} must be a sequence, not {source!r:.80}")
        if len(source) != len(sources[0]):
            raise ValueError(
                f"column {name!r} has {len(source)} rows, but {names[0]!r} has {len(sources[0])}"
            )
    return len(sources[0]) if sources else 0


def _index_columns(data: Any, names: list[str], model: _native.Model) -> list[tuple[str, Any]]:
    """The levels of a pandas index, in which the library may find the time.

    One without a role of its own goes as a file's row labels do, and so is never taken for data.
    """
    if library_of(data) != "pandas" or not names:
        return []
    time = model.option("time") if model.kind == "combine" else None
    taken = ["(unnamed)", "none", *(own.strip().lower() for own in names)]
    named, labels = [], []
    for level in map(data.index.get_level_values, range(data.index.nlevels)):
        name = "" if level.name is None else str(level.name)
        is_count = type(level).__name__ == "RangeIndex" and level.start == 0
        if name in names or (is_count and not name):
            continue
        has_role = name and (
            model.column_has_role(name) or model.column_use(name, 0) not in (Use.ANY, Use.NOTHING)
        )
        if not has_role and time and time.lower() not in taken and level.dtype.kind in "MO":
            name, time, has_role = time, None, True
        if has_role or (name and level.dtype.kind == "M" and model.kind in SORTERS and not time):
            named.append((name, level))
            taken.append(name.strip().lower())
        else:
            labels.append(level)
    labels.sort(key=lambda level: level.dtype.kind != "M")  # an option can name only the first
    return [
        (f"Unnamed: 0, level {i}" if i else "", level) for i, level in enumerate(labels)
    ] + named
