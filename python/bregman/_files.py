"""Tables in files, read by the command's own reader, so that each cell means the same to both."""

import gzip
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import fsspec
import numpy as np
import pandas
from numpy.typing import NDArray

from . import _native
from ._cells import Amounts, Doubles
from ._linear import labels_named, name_of

Table = dict[str, Doubles | _native.Text]
GZIP, ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


@contextmanager
def _plain_file(path: Any) -> Iterator[str]:
    """The file itself or, if it is remote or compressed, a plain copy."""
    path = os.fspath(path)
    compression = fsspec.utils.infer_compression(path)
    with ExitStack() as stack:
        local = os.path.exists(path)  # fsspec would take a * in its name for a pattern
        source = stack.enter_context(open(path, "rb") if local else fsspec.open(path))  # noqa: SIM115
        start = source.read(4)
        source.seek(0)
        if start.startswith(GZIP):
            source = stack.enter_context(gzip.open(source))
        elif start == ZSTD or compression not in (None, "gzip", "zstd"):
            name = "zstd" if start == ZSTD else compression
            if name not in fsspec.available_compressions():
                raise ImportError(f"reading {path} needs `pip install backports.zstd`")
            source = fsspec.compression.compr[name](source, mode="rb")
        elif local:
            yield path
            return
        copy = stack.enter_context(tempfile.NamedTemporaryFile())
        shutil.copyfileobj(source, copy)
        copy.flush()
        yield copy.name


def read_table(path: Any, use: Callable[[str | None, int], int], model: _native.Model) -> Table:
    """Each column as `use(name, index)` wants it. Without a header they are 1, 2, 3 and so on."""
    with _plain_file(path) as plain:
        try:
            columns = _native.read_table(os.fsencode(plain), use, model)
        except ValueError as error:
            cause = str(error).removeprefix(plain).lstrip(":, ")
            raise ValueError(cause + (". Here, read= does that" if "--" in cause else "")) from None
    table: Table = {}
    for number, (name, cells, unit) in enumerate(columns, 1):
        name = str(number) if name is None else name
        if name in table:
            raise ValueError(f"two columns are named {name!r}: rename one")
        if unit and isinstance(cells, np.ndarray):
            cells = cells.view(Amounts)
            cells.unit = unit
        table[name] = cells
    return table


def labelled_rows(table: Table, target: str) -> tuple[Table, NDArray[Any]]:
    """The rows that teach something, and their labels as Python's own values."""
    column = table[target]
    cells = column if isinstance(column, np.ndarray) else np.array(column.tolist(), object)
    rows = np.flatnonzero(~pandas.isna(cells))
    if len(rows) < len(cells):
        table, cells = {name: whole[rows] for name, whole in table.items()}, cells[rows]
    if isinstance(column, np.ndarray):
        counts = (cells == np.trunc(cells)).all() and (np.abs(cells) < 2**53).all()
        return table, cells.astype(np.int64) if counts else cells
    places, texts = pandas.factorize(cells)
    names = [name_of(re.sub(r"^\+(?=[0-9.]+$)", "", text)) for text in texts]
    if {name.lower() for name in names} <= {"true", "false"}:
        names = [name.capitalize() for name in names]
    return table, np.array(labels_named(names))[places]
