"""A frame's last row is left out if it sums the others, by the rule for files."""

import datetime

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._cells import as_text, library_of
from ._frames import Frame
from ._results import warn

FEWEST_ROWS = 3


def ends_with_total(frame: Frame, labels: NDArray[np.float64] | None = None) -> bool:
    """It warns if so. `labels` are one more column."""
    if not frame.has_header or frame.rows < FEWEST_ROWS:
        return False
    columns = frame.columns if labels is None else [*frame.columns, labels]
    name = frame.data.index[-1] if library_of(frame.data) == "pandas" else None
    name = name[0] if isinstance(name, tuple) else name
    name = as_text(name) if isinstance(name, str | datetime.date) else None
    found = _native.ends_with_total(_native.Table(None, columns, frame.rows), name)
    if found:
        warn(f"the last row, {frame.rows - 1}, holds the sums of the others, so it was left out")
    return found


def without_total(frame: Frame) -> Frame:
    if ends_with_total(frame):
        frame.rows -= 1
        frame.columns = [cells[: frame.rows] for cells in frame.columns]
        if library_of(frame.data) == "pandas":
            frame.data = frame.data.iloc[: frame.rows]
    return frame
