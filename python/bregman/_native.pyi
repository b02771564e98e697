"""The extension module: the C library's calls, with no decisions of their own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

_Doubles: TypeAlias = NDArray[np.float64]
_Cells: TypeAlias = _Doubles | list[str | None]
_Columns: TypeAlias = list[tuple[str, _Cells]]
_Path: TypeAlias = str | bytes | PathLike[str] | PathLike[bytes]
_Row: TypeAlias = Mapping[Any, Any]
_Places: TypeAlias = range | NDArray[np.intp]  # what errors call each row
_Object = TypeVar("_Object")

VERSION: str
JSON_COLUMNS: list[str]
LEVEL_JOINT: str
LEARN: int
RELEARN: int
SURVEY: int

def as_doubles(values: object) -> _Doubles:
    """The values as a C-ordered array: the same one, if they are that already."""

def as_dict(row: object) -> dict[Any, Any]: ...
def options_of(kind: str) -> list[tuple[str, str, str | None, str]]:
    """Each option's name, what it accepts, its preset and its help."""

class Text:
    """A column that `read_table` has found to be text, whatever its cells look like."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice | NDArray[np.intp]) -> Text: ...
    def tolist(self) -> list[str | None]: ...

class PutOff:
    """Holds the place of a summary's value, and gives it when called."""

    def __call__(self) -> Any: ...

class Table:
    """Borrows columns of numbers, in which NaN is missing, or of text, in which None is."""

    def __init__(
        self, names: Sequence[str] | None, columns: Sequence[_Cells | Text], rows: int
    ) -> None: ...

class Arrow:
    """Takes over the stream in a capsule, and holds one batch of it."""

    def __init__(self, capsule: object) -> None: ...
    def next(self, rows: int) -> int: ...
    def header(self) -> list[tuple[str | None, str]]:
        """Each column's name and Arrow format."""

    def cells(self, index: int, use: int, model: Model | None = None) -> _Cells: ...

def normal_text(text: str) -> str: ...
def fold_case(text: str) -> str: ...
def reads_as_written(model: Model) -> bool: ...
def marks_of(model: Model) -> list[float]: ...
def check_unit(model: Model, name: str | None, index: int, unit: str | None) -> None: ...
def infer_cells(texts: list[str | None], use: int, model: Model) -> _Cells: ...
def read_amounts(texts: list[str | None]) -> tuple[NDArray[np.float64], str] | None: ...

class Model:
    """A new model, or one from `state` or `path`. `with model:` keeps other threads out."""

    def __init__(
        self,
        kind: str | None,
        options: Iterable[str] = (),
        own: Mapping[str, Any] | None = None,
        state: bytes | None = None,
        path: _Path | None = None,
    ) -> None: ...
    def __enter__(self) -> Model: ...
    def __exit__(self, *exception: object) -> None: ...
    @property
    def own(self) -> dict[str, Any]: ...
    @property
    def kind(self) -> str: ...
    def option(self, name: str) -> str | None: ...
    def column_has_role(self, name: str) -> bool: ...
    def column_use(self, name: str | None, index: int) -> int: ...
    def guess(self, table: Table) -> None: ...
    def feed(self, table: Table, traced: bool, kept: bool = True) -> tuple[_Columns, _Columns]: ...
    def trace_open_round(self) -> _Columns: ...
    def summary(self, make_object: Callable[..., _Object]) -> _Object: ...
    def reopen(self, options: Iterable[str], own: Mapping[str, Any], afresh: bool) -> None:
        """Take other options or callbacks, with the state so far or, `afresh`, with none."""

    def to_bytes(self) -> bytes: ...
    def save(self, path: _Path) -> None: ...

# ---- The bare game ----

def decision(model: Model) -> _Doubles: ...
def update(model: Model, row: object) -> None: ...
def play_rows(model: Model, rows: object, kept: bool) -> _Doubles | None: ...
def play_functions(model: Model, rounds: int, kept: bool) -> _Doubles | None: ...
def minimize(
    model: Model, max_rounds: int, exact: bool, tolerance: float
) -> tuple[_Doubles, int, float | None, str | None]:
    """The average decision, the rounds so far, and the gap or why it is missing."""

# ---- Experts ----

def combine(
    model: Model, tables: list[Table], outcomes: Table | None, traced: bool
) -> tuple[_Columns, _Columns, _Columns]:
    """The results, the weights and the trace."""

def forecast(
    model: Model, time: str | None, names: Sequence[str] | None, forecasts: object
) -> float: ...
def observe(model: Model, time: str | None, outcome: float) -> None: ...

# ---- Linear models ----

class Examples:
    @property
    def count(self) -> int: ...

class Matrix(Examples):
    def __init__(self, matrix: object, order: NDArray[np.intp] | None) -> None: ...

def dict_examples(model: Model, rows: list[_Row]) -> Examples: ...
def table_examples(model: Model, table: Table, learning: bool, rows: _Places) -> Examples: ...
def learn(
    model: Model,
    action: int,
    examples: Examples,
    labels: _Doubles,
    classes: Sequence[str] | None,
    weights: _Doubles | None,
    rows: _Places,
) -> None:
    """With `classes`, each label is a place in that list."""

def predict(model: Model, examples: Examples, scores: bool, rows: _Places) -> _Doubles:
    """For each example a row of scores, or else of probabilities, or else its value."""

def learn_one(
    model: Model, row: _Row | Examples, label: float | str, weight: float | None
) -> None: ...
def predict_one(model: Model, row: _Row | Examples, live: bool) -> Any:
    """A list of probabilities, or else the value."""

def classes_of(model: Model) -> list[str | None]: ...
def is_sorted(model: Model) -> bool: ...
def restart_if_spoiled(model: Model) -> bool: ...
def shuffled(count: int, seed: int, number: int) -> NDArray[np.intp]: ...
def coefficients(model: Model, most: int) -> list[tuple[str, str | None, float, float]]: ...
def indices(model: Model) -> tuple[int, int] | None: ...
def read_table(
    path: bytes, use: Callable[[str | None, int], int]
) -> list[tuple[str | None, _Doubles | Text]]: ...
def merge(shards: Iterable[Model]) -> Model: ...

# ---- Bandits ----

def decide(
    model: Model,
    names: Sequence[str],
    arm_features: Sequence[_Row | None],
    context: _Row | None,
    id: str | None,
) -> tuple[str, int, list[float]]:
    """The id, the chosen arm's place, and every arm's probability."""

def reward(model: Model, id: str, value: float) -> None: ...
def expire(model: Model, id: str) -> None: ...
def set_policy(evaluation: Model, bandit: Model) -> None: ...

# ---- The simulator ----

def simulate(model: Model, scenario: str) -> _Columns: ...
