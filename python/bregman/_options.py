"""Keywords, written as the library's options. The library itself checks their values."""

import difflib
import inspect
import numbers
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import numpy as np

from . import _native

Documented = TypeVar("Documented")
SET_BY_THE_PACKAGE = {"log", "width"}
OF_EVERY_COMMAND = {"seed", "threads"}  # which a job may have no use for
MAY_BE_EMPTY = {"categorical", "ignore", "missing", "quadratic", "text"}


def keywords_of(kind: str) -> list[str]:
    return [name.replace("-", "_") for name, *_ in _native.options_of(kind)]


def format_options(kind: str | None, keywords: Mapping[str, Any]) -> list[str]:
    """Turn no_bias=True into "no-bias=yes". None leaves an option at its default."""
    known = keywords_of(kind) if kind else list(keywords)
    for keyword in keywords:
        if keyword not in known and keyword not in OF_EVERY_COMMAND:
            near = difflib.get_close_matches(keyword, known, 1)
            hint = f"did you mean {near[0]!r}?" if near else f"the options are {', '.join(known)}"
            raise TypeError(f"there is no option {keyword!r}: {hint}")
    given = [name for name, value in keywords.items() if name in known and value is not None]
    formatted = {name: _format(name, keywords[name]) for name in given}
    return [
        f"{name.replace('_', '-')}={text}"
        for name, text in formatted.items()
        if text or name not in MAY_BE_EMPTY
    ]


def _format(keyword: str, value: Any) -> str:
    if isinstance(value, str):
        return _native.normal_text(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, numbers.Real):
        return str(value) if isinstance(value, int | np.integer) else repr(float(value))
    if not isinstance(value, Iterable) or isinstance(value, bytes | Mapping):
        raise TypeError(f"{keyword} takes text, a number or a list, not {value!r:.80}")
    if keyword == "quadratic":  # each item is a cross, which may itself be a pair
        return ";".join(_format("a cross", cross) for cross in value)
    items = [_format(keyword, item) for item in value]
    if any("," in item for item in items):
        raise ValueError(f"a name in {keyword} cannot hold a comma: write * in its place")
    return ",".join(items)


def with_options_of(kind: str) -> Callable[[Documented], Documented]:
    """End a docstring with the library's own account of its options."""
    lines = ["", "", "Options:"]
    for name, accepts, preset, text in _native.options_of(kind):
        if name in SET_BY_THE_PACKAGE:
            continue
        default = f" (default: {preset})" if preset else ""
        lines.append(f"    {name.replace('-', '_')}: {accepts or 'True | False'}")
        lines.append(textwrap.indent(textwrap.fill(text + default, 80), " " * 8))

    def document(target: Documented) -> Documented:
        target.__doc__ = inspect.cleandoc(target.__doc__ or "") + "\n".join(lines)
        return target

    return document
