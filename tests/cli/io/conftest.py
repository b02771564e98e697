"""Runs the table reader through the program dump_table, whose options dump_table.c lists."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from support import BUILD


@dataclass
class Table:
    batches: list[list[dict[str, Any]]]
    facts: dict[str, Any]

    @property
    def names(self) -> list[str | None]:
        return [column["name"] for column in self.batches[0]]

    @property
    def rows(self) -> list[list[Any]]:
        columns = ([column["cells"] for column in batch] for batch in self.batches)
        return [list(row) for cells in columns for row in zip(*cells, strict=True)]

    def column(self, index: int = 0) -> list[Any]:
        return [row[index] for row in self.rows]


class Reader:
    """Each method takes the bytes or text of standard input, or a file's path."""

    def command(self, path: Path | str = "-", **options: str) -> list[str]:
        settings = (f"{name}={value}" for name, value in options.items())
        return [str(BUILD / "tests/dump_table"), str(path), *settings]

    def run(self, data: str | bytes | Path, **options: str) -> subprocess.CompletedProcess[bytes]:
        path, piped = (data, b"") if isinstance(data, Path) else ("-", data)
        piped = piped.encode() if isinstance(piped, str) else piped
        words = self.command(path, **options)
        return subprocess.run(words, input=piped, capture_output=True, check=False)

    def output(self, data: str | bytes | Path, **options: str) -> bytes:
        done = self.run(data, **options)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def read(self, data: str | bytes | Path, **options: str) -> Table:
        *batches, facts = map(json.loads, self.output(data, **options).splitlines())
        return Table(batches, facts)

    def rewrite(self, data: str | bytes | Path, **options: str) -> str:
        """What the table writer makes of what was read."""
        return self.output(data, print="csv", **options).decode()

    def error(self, data: str | bytes | Path, status: int = 1, **options: str) -> str:
        done = self.run(data, **options)
        assert done.returncode == status, done.stdout[:1000] + done.stderr
        return done.stderr.decode().strip()


@pytest.fixture(scope="session")
def reader() -> Reader:
    return Reader()
