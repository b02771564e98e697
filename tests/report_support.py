"""Making a report, and reading the words and figures that it holds."""

import html
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from support import REPOSITORY, run_json

EXAMPLES = REPOSITORY / "examples"


@dataclass
class Report:
    path: Path
    summary: Any  # as --json printed it
    course: Any
    headline: str

    def figure(self, name: str) -> np.ndarray:
        return np.array(self.course["figures"][name], dtype=float)

    def at_marks(self, by_round: Any) -> np.ndarray:
        """The rows of an array, which has one for each round, that the report should show."""
        return np.asarray(by_round)[np.array(self.course["figures"]["round"]) - 1]

    def shares(self, names: Any) -> np.ndarray:
        shares = dict(zip(*map(self.course["shares"].get, ["names", "values"]), strict=True))
        return np.array([shares[name] for name in names], dtype=float).T


def make_report(folder: Path, *arguments: object, stdin: str = "") -> Report:
    path = folder / "report.html"
    summary = run_json(*arguments, "--report", path, stdin=stdin, cwd=folder)
    page = path.read_text(encoding="utf-8")
    (course,) = re.findall(r'id="course">(.*?)</script>', page)
    (headline,) = re.findall(r"(?s)<h1>(.*?)</h1>", page)
    return Report(path, summary, json.loads(course), html.unescape(headline))


def as_csv(names: Any, rows: Any) -> str:
    quoted = ['"' + str(name).replace('"', '""') + '"' for name in names]
    lines = [",".join(map(repr, row)).replace("nan", "") for row in np.asarray(rows).tolist()]
    return "\n".join([",".join(quoted), *lines, ""])
