"""Runs `bregman play` on rows of numbers."""

import csv
from dataclasses import dataclass
from typing import Any

import pytest

from support import run_json


@dataclass
class Played:
    """One run: its JSON, the rows of `-o`, and the columns of `--trace` by name."""

    summary: dict[str, Any]
    names: list[str]
    decisions: list[list[float]]
    trace: dict[str, list[float | None]]


@pytest.fixture
def play(tmp_path):
    def play(options, rows, header=None):
        lines = [header] if header else []
        lines += [",".join(map(repr, row)) for row in rows]
        (tmp_path / "rows.csv").write_text("".join(f"{line}\n" for line in lines))
        files = ["rows.csv", "-o", "decisions.csv", "--trace", "trace.csv"]
        summary = run_json("play", *files, *options.split(), cwd=tmp_path)
        names, *decisions = csv.reader((tmp_path / "decisions.csv").read_text().splitlines())
        keys, *trace = csv.reader((tmp_path / "trace.csv").read_text().splitlines())
        return Played(
            summary,
            names,
            [[float(cell) for cell in row] for row in decisions],
            {
                key: [float(row[i]) if row[i] else None for row in trace]
                for i, key in enumerate(keys)
            },
        )

    return play
