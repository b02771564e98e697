"""Every job through every interface, the cliffs, and growth with size: the worst gaps first.

A gap is a cost over that of a peer or a floor, which is measured by turns with it. Times are CPU
times. To run some cases alone, give a regular expression for their names.

A case is a function that takes a folder and yields gaps. A feature adds its own to a table in
width/: JOBS in jobs.py, FEATURES in features.py, VISITS in decisions.py, CASES in cliffs.py, or
GROWTH in growth.py.
"""

import os
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

import bregman
from measure import print_table
from width import cliffs, decisions, features, growth, jobs
from width.meters import Gap

CASES = jobs.CASES | features.CASES | decisions.CASES | cliffs.CASES | growth.CASES
TURNS = 3


def measured(case: str, gaps: list[Gap]) -> Iterator[tuple[float, list[str]]]:
    least = {meter: meter.read() for gap in gaps for meter in (gap.cost, *gap.beside)}
    for _ in range(TURNS - 1):
        for meter in (meter for meter in least if meter.unit == "ms"):
            least[meter] = min(least[meter], meter.read())
    for cost, beside, times in gaps:
        ratio = least[cost] / (times * sum(least[meter] for meter in beside))
        parts = " + ".join(f"{meter.name} ({least[meter]:,.2f})" for meter in beside)
        floor = parts if times == 1 else f"{times} × {parts}"
        yield ratio, [f"{ratio:.2f}", case, cost.name, f"{least[cost]:,.2f} {cost.unit}", floor]


def main(pattern: str = "") -> None:
    warnings.simplefilter("ignore", bregman.BregmanWarning)
    pa.set_cpu_count(1)
    os.environ["PATH"] += f"{os.pathsep}{Path(sys.executable).parent}"  # for DuckDB
    rows: list[tuple[float, list[str]]] = []
    for name in (name for name in CASES if re.search(pattern, name)):
        with tempfile.TemporaryDirectory() as folder:
            rows += measured(name, list(CASES[name](Path(folder))))
    header = ["Gap", "Case", "Work", "Cost", "Beside"]
    print_table("Gaps, the worst first", header, (row for _, row in sorted(rows, reverse=True)))


if __name__ == "__main__":
    main(*sys.argv[1:])
