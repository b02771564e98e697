"""Labels that differ only in form, and labels that mean missing."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._cells import Doubles, as_text
from ._learner import Learner
from ._options import format_options

Spelling = Callable[[str], str]  # the same for labels that are one class


def known_label(label: Any, known: list[Any], spelling: Spelling) -> Any:
    """The first of the known labels that is this one in another form, or else the label itself."""
    if not isinstance(label, str) or label in known:
        return label
    key = spelling(label)
    return next((own for own in known if isinstance(own, str) and spelling(own) == key), label)


def join_spellings(
    places: Doubles, classes: Any, known: Iterable[Any], spelling: Spelling
) -> tuple[Doubles, NDArray[Any]]:
    """The places and the classes, once labels that are one are spelled as they first came."""
    labels, known = classes.tolist(), [label for label in known if isinstance(label, str)]
    if not all(isinstance(label, str) for label in labels):
        return places, classes
    every = {*labels, *known}
    if len({spelling(label) for label in every}) == len(every):
        return places, classes
    labelled = ~np.isnan(places)
    rows = places[labelled].astype(np.intp)
    first: dict[str, str] = {}
    for label in [*known, *(labels[place] for place in dict.fromkeys(rows.tolist()))]:
        first.setdefault(spelling(label), label)
    joined = [label if label in known else first[spelling(label)] for label in labels]
    classes, moved = np.unique(np.array(joined, object), return_inverse=True)
    places = places.copy()
    places[labelled] = moved[rows]
    return places, classes


def marked_labels(y: NDArray[Any], missing: Any, fitted: Learner | None) -> NDArray[np.bool_]:
    options = format_options("learn", {"missing": missing})
    model = fitted._model if fitted else _native.Model("learn", options)
    numbers = _native.marks_of(model)
    if y.dtype.kind in "iuf":
        return np.isin(y, numbers)
    texts = {mark.lower() for mark in (model.option("missing") or "").split(",") if mark}
    return np.array(
        [label in numbers or (as_text(label) or "").lower() in texts for label in y], bool
    )
