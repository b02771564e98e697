"""Runs the two commands on tables, in a folder of the test's own."""

from dataclasses import dataclass
from typing import Any

import pytest

from models.combine.tables import as_text, column, parse
from support import run, run_json


@dataclass
class Result:
    summary: dict[str, Any]
    rows: list[dict[str, str]]

    @property
    def forecasts(self):
        return column(self.rows, "forecast")

    @property
    def warnings(self):
        return " ".join(self.summary["warnings"])


class Command:
    def __init__(self, name, folder):
        self.name, self.folder = name, folder

    def write(self, name, table):
        (self.folder / name).write_text(table if isinstance(table, str) else as_text(table))
        return name

    def read(self, name):
        return parse((self.folder / name).read_text())

    def words(self, table, options):
        files = [] if table is None else [self.write("in.csv", table)]
        return [self.name, *files, "-o", "out.csv", *options.split()]

    def __call__(self, table, options=""):
        summary = run_json(*self.words(table, options), cwd=self.folder)
        return Result(summary, self.read("out.csv"))

    def error(self, table, options="", status=1):
        return run(*self.words(table, options), status=status, cwd=self.folder).stderr


@pytest.fixture
def combine(tmp_path):
    return Command("combine", tmp_path)


@pytest.fixture
def portfolio(tmp_path):
    return Command("portfolio", tmp_path)
