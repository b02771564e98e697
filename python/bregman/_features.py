"""Rows for a linear model, from matrices, frames and dicts, in the form that it first learned."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _native
from ._arrow import read_whole
from ._cells import Use, is_missing, library_of, without_marks
from ._frames import Frame, column_names, columns_of_records, is_records, named_columns
from ._results import Summary, warn

Order: TypeAlias = NDArray[np.intp] | None
Batch: TypeAlias = tuple[_native.Examples, range | NDArray[np.intp]]

BIAS = "(bias)"
CELLS_IN_A_BATCH = 1 << 16
COLUMN_OPTIONS = ("categorical", "text", "ignore", "id", "weight")


@dataclass(frozen=True)
class Layout:
    """How features are told apart.

    By "position", as in a matrix or a LIBSVM file; by "column", as in a frame or a CSV file, where
    every row needs the same ones; or by "name", as in dicts or VW text, where they come and go. A
    model whose names are `numbered` can take a matrix too. One of a LIBSVM file has no width, but
    knows the least and the greatest of its `indices`.
    """

    by: Literal["position", "column", "name"]
    width: int | None = None
    names: tuple[str, ...] | None = None
    numbered: bool = False
    indices: tuple[int, int] | None = None


def read_input(X: Any, owner: object) -> Any:
    """A list of dicts, a frame whose columns have names, or else a dense or CSR matrix."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype == np.float64:
        return np.require(X, requirements="A")  # the checks take as long as a thousand rows
    X = read_whole(X)
    if is_records(X) or any(isinstance(name, str) for name in column_names(X) or ()):
        return X
    if isinstance(X, np.ma.MaskedArray):
        X = _native.as_doubles(X)
    matrix = check_array(
        X, "csr", dtype=[np.float64, np.float32], ensure_all_finite=False, estimator=owner
    )
    return np.require(matrix, requirements="A") if isinstance(matrix, np.ndarray) else matrix


def layout_of(X: Any, options: Mapping[str, Any]) -> Layout:
    by_column = [name for name in COLUMN_OPTIONS if options.get(name) is not None]
    if is_records(X) and not by_column:
        numbered = len(X[0]) > 0 and all(isinstance(key, int | np.integer) for key in X[0])
        return Layout("name", numbered=numbered)
    columns = named_columns(columns_of_records(X) if is_records(X) else X)
    if columns:
        return Layout("column", len(columns), tuple(str(name) for name, _ in columns))
    if by_column:
        raise ValueError(f"{by_column[0]} names columns, so X must be a frame with named columns")
    return Layout("position", X.shape[1])


def layout_in(model: _native.Model) -> Layout:
    """The layout of a model that was saved."""
    summary, width = model.summary(Summary), model.option("width")
    roles = summary["columns"]
    if roles:
        names = tuple(name for name, role in roles.items() if role != "target" and name)
        return Layout("column", len(names), names)
    if width is not None:
        return Layout("position", int(width))
    features = {feature["name"].replace("*", "") for feature in summary["heaviest"]} - {BIAS}
    numbered = {name for name in features if name.isdigit()}
    if features and numbered == features:
        return Layout("position", indices=_native.indices(model))
    return Layout("name", numbered=bool(numbered) or not features)


class Rows:
    """Use these within one `with model`, as a table's examples borrow from the model."""

    def __init__(self, X: Any, layout: Layout, model: _native.Model, owner: object) -> None:
        self.model = model
        self.frame = self.records = self.matrix = None
        if layout.by == "name" and (names := column_names(X)):
            _warn_of_renaming(list(map(str, names)), model)
            X = _as_records(X, names)
        else:
            X = _in_layout(X, layout, owner)
        if layout.by == "column":
            self.frame = Frame(X, model, with_index=False)
            self.count = self.frame.rows
        elif isinstance(X, list | tuple):
            self.records, self.count = X, len(X)
        else:
            self.matrix, self.count = _unmarked(X, model), X.shape[0]
        if self.count == 0:
            raise ValueError("X has no rows")

    def strangers(self, layout: Layout) -> bool:
        """Whether there may be columns that the model does not know."""
        columns = zip(self.frame.names, self.frame.uses, strict=True) if self.frame else ()
        return any(use == Use.NOTHING and name not in (layout.names or ()) for name, use in columns)

    def batches(self, action: int, order: Order = None) -> Iterator[Batch]:
        places = range(self.count) if order is None else order
        if self.matrix is not None:
            yield _native.Matrix(self.model, self.matrix, order), places
            return
        width = len(self.frame.names) if self.frame else 64
        size = CELLS_IN_A_BATCH // (width + 1) + 1
        for start in range(0, self.count, size):
            rows = places[start : start + size]
            if self.records is not None:
                yield (
                    _native.dict_examples(self.model, [self.records[row] for row in rows], action),
                    rows,
                )
            else:
                yield _native.table_examples(self.model, self._table(rows), action, rows), rows

    def _table(self, rows: range | NDArray[np.intp]) -> _native.Table:
        assert self.frame
        names = list(self.frame.names)
        columns = [take(cells, rows) for cells in self.frame.columns]
        # The library wants these columns to be there. Labels and weights are filled in later.
        for option, filler in ("target", np.nan), ("weight", 1.0):
            name = self.model.option(option)
            absent = name and name.strip().lower() not in (own.strip().lower() for own in names)
            if name and absent and (option == "target" or self._has_learned_columns(name)):
                names.append(name)
                columns.append(np.full(len(rows), filler))
        return _native.Table(names, columns, len(rows))

    def _has_learned_columns(self, name: str) -> bool:
        """Until then a missing column of weights is a misspelling, for the library to refuse."""
        return self.model.column_use(f"not {name}", 1) == Use.NOTHING


def _unmarked(matrix: Any, model: _native.Model) -> Any:
    if isinstance(matrix, np.ndarray):
        return without_marks(matrix, model)
    values = without_marks(matrix.data, model)
    if values is matrix.data:
        return matrix
    return type(matrix)((values, matrix.indices, matrix.indptr), matrix.shape)


def take(cells: Any, rows: range | NDArray[np.intp]) -> Any:
    if isinstance(rows, range):
        return cells[rows.start : rows.stop]
    return [cells[row] for row in rows.tolist()] if isinstance(cells, list) else cells[rows]


def check_keys(row: Mapping[Any, Any], width: int | None) -> None:
    for key in row:
        if not str(key).isdigit() or (width is not None and int(key) >= width):
            raise ValueError(
                f"the model learned from a matrix, so a row's keys are the numbers of its "
                f"columns, not {key!r}"
            )


def _in_layout(X: Any, layout: Layout, owner: object) -> Any:
    name = type(owner).__name__
    if is_records(X):
        for row in X if layout.by == "position" else ():
            check_keys(row, layout.width)
        return X
    if layout.by == "column" and column_names(X):
        return X
    if columns := named_columns(X):
        warn(f"X has feature names, but {name} was fitted without: its columns count by position")
        X = read_input(np.column_stack([column for _, column in columns]), owner)
    if layout.by == "name" and not layout.numbered:
        raise ValueError(f"{name} learned features by name, so X must be dicts or a frame")
    if layout.width not in (None, X.shape[1]):
        raise ValueError(
            f"X has {X.shape[1]} features, but {name} is expecting {layout.width} features as input"
        )
    if layout.indices:
        _refuse_shift(X, *layout.indices)
    if layout.names is None:
        return X
    warn(f"X has no feature names, but {name} was fitted with them: its columns count by position")
    dense = X if isinstance(X, np.ndarray) else X.toarray()
    return dict(zip(layout.names, dense.T, strict=True))


def _refuse_shift(X: Any, least: int, most: int) -> None:
    """A file without an index 0 is usually loaded with each index one less."""
    if least == 0:
        return
    first = X[:, 0] if isinstance(X, np.ndarray) else X.data[X.indices == 0]
    narrow = X.shape[1] <= most
    if narrow or (least == 1 and first.any()):
        sign = f"has only {X.shape[1]} columns" if narrow else "has values in column 0"
        raise ValueError(
            f"the model learned from the LIBSVM indices {least} to {most}, but X {sign}, so it "
            "seems shifted by one: index i must be column i, as with "
            f"load_svmlight_file(..., zero_based=True, n_features={max(most, X.shape[1]) + 1})"
        )


def _warn_of_renaming(columns: list[str], model: _native.Model) -> None:
    """Dicts may add and omit features, but a frame that does both has probably been renamed."""
    if all(_native.may_know(model, name) for name in columns) or _native.seen_last(model, columns):
        return
    features = [name for name, *_ in _native.coefficients(model, 2**62) if "*" not in name]
    known = {name.partition("=")[0] for name in features} - {BIAS}
    given = {name.partition("=")[0] for name in columns}
    if given - known and known - given:
        warn(
            f"X has the column {min(given - known)!r}, for which the model has no weight, and "
            f"lacks {min(known - given)!r}: if it was renamed, name it as before"
        )


def _as_records(frame: Any, names: list[Any]) -> list[dict[Any, Any]]:
    values = frame.to_numpy() if library_of(frame) == "pandas" else None
    if values is not None and values.dtype.kind in "biuf":
        rows = values.tolist()
    else:
        if values is None or values.dtype.kind != "O":
            values = zip(*(column for _, column in named_columns(frame) or ()), strict=True)
        rows = [[None if is_missing(cell) else cell for cell in row] for row in values]
    return [dict(zip(names, row, strict=True)) for row in rows]
