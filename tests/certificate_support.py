"""The property that every job's certificate has: no regret is printed above its bound."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from report_support import Report, make_report

FIGURES = "regret", "linearized_regret", "bound", "worst_case_bound"
GUARDS_REASON = "came out above its bound"


def certificates_of(report: Report, trace: Path | None) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each certificate that a run printed, with its place. A figure that is absent is None."""
    yield "the summary", report.summary["certificate"]
    if trace:
        for row in csv.DictReader(trace.read_text().splitlines()):
            found = {name: float(row[name]) if row[name] else None for name in FIGURES}
            yield f"round {row['round']} of the trace", found
    figures = report.course["figures"]
    for mark, number in enumerate(figures["round"]):
        found = {name: figures[name][mark] if name in figures else None for name in FIGURES}
        yield f"round {number} of the chart", found


def check_certificates(
    folder: Path,
    *arguments: object,
    stdin: str = "",
    on_average: bool = False,
    ordinary: bool = True,
    traced: bool = True,
) -> Report:
    """Run the command with a trace and a report, and hold each regret against each bound, exactly.

    Bounds that hold `on_average` cover only `linearized_regret`. On `ordinary` numbers the job must
    be right by itself: the library's last guard may withhold nothing. A trace and a chart give no
    reasons, so there that shows as a bound which is absent though the summary has it.
    """
    trace = folder / "trace.csv" if traced else None
    report = make_report(folder, *arguments, *(["--trace", trace] if trace else []), stdin=stdin)
    last, run = report.summary["certificate"], " ".join(map(str, arguments))
    assert None not in map(last.get, FIGURES) or last["reason"], f"{run}: a null has no reason"
    assert not ordinary or GUARDS_REASON not in (last["reason"] or ""), f"{run}: {last}"
    for place, found in certificates_of(report, trace):
        regrets = [found[name] for name in FIGURES[on_average:2] if found[name] is not None]
        bounds = [found[name] for name in FIGURES[2:] if found[name] is not None]
        where = f"{run}: {place} has {found}"
        assert all(regret <= bound for regret in regrets for bound in bounds), where
        assert not ordinary or last["bound"] is None or found["bound"] is not None, where
    return report
