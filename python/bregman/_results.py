"""What a run gives back."""

import reprlib
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

from . import _native


class BregmanWarning(UserWarning):
    """What the command prints as a warning. An "error" filter does what --strict does."""


def _built(method: Callable[..., Any]) -> Callable[..., Any]:
    """A method of dict that first builds the values that it would read."""

    @wraps(method)
    def build_and_call(*operands: Any) -> Any:
        for summary in operands:
            for key in summary if isinstance(summary, Summary) else ():
                summary[key]
        return method(*operands)

    return build_and_call


class Summary(dict[str, Any]):
    """An object of the command's JSON. Its keys are attributes too.

    A value that is costly to make is built when it is first read.
    """

    def __getitem__(self, key: str) -> Any:
        value = super().__getitem__(key)
        if isinstance(value, _native.PutOff):
            value = self[key] = value()
        return value

    def get(self, key: str, default: Any = None, /) -> Any:
        return self[key] if key in self else default  # noqa: SIM401

    def __iter__(self) -> Iterator[str]:
        """With this, dict() and ** go through __getitem__."""
        return super().__iter__()

    items, values, copy = _built(dict.items), _built(dict.values), _built(dict.copy)
    pop, popitem, setdefault = _built(dict.pop), _built(dict.popitem), _built(dict.setdefault)
    __eq__, __ne__, __repr__ = _built(dict.__eq__), _built(dict.__ne__), _built(dict.__repr__)

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"there is no {name!r} among {', '.join(self)}") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Result(Summary):
    """The summary after a run, and the run's tables.

    `frame` is what the command's -o writes, and `trace` what --trace does, if it was asked for.
    Both are pandas, polars, dicts of columns or arrays, like the input.
    """

    frame: Any
    trace: Any

    def __init__(self, summary: Summary, **tables: Any) -> None:
        super().__init__(dict.items(summary))  # as they are, built or not
        vars(self).update(tables)

    def __repr__(self) -> str:
        lines = [f"    {key}={_brief(value)}," for key, value in self.items()]
        lines += [f"    {key}=...," for key, table in vars(self).items() if table is not None]
        return "\n".join(["Result(", *lines, ")"])


def _brief(value: object) -> str:
    return repr(value) if isinstance(value, str | dict) else reprlib.repr(value)


def warn(message: str) -> None:
    """Warn, and blame the first line outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, BregmanWarning, stacklevel=level)
