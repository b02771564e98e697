"""The intervals of `combine` beside split conformal's, and its verdicts against the median."""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from measure import COMMAND, DATA, print_table

ALPHA = 0.1
POINTS = {
    "panels/m3_monthly.csv.gz": "",
    "panels/m3_yearly.csv.gz": "",
    "panels/tourism_quarterly.csv.gz": "",
    "combine/epf_NP.csv": "--block day",
    "combine/epf_BE.csv": "--block day",
    "combine/epf_FR.csv": "--block day",
    "combine/load_weekly.csv": "",
    "combine/load_covid.csv": "",
    "combine/odds_eng.csv": "--ignore date",
    "combine/spf_unemp.csv": "",
}
HUBS = {
    "panels/flusight_2023-24.csv.gz": "--series location",
    "panels/metrocast_2025-26.csv.gz": "--series location",
}


def combine(file: str, options: str) -> tuple[Any, pd.DataFrame]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "forecasts.csv"
        words = [str(COMMAND), "combine", str(DATA / file), *options.split(), "-o", str(output)]
        done = subprocess.run([*words, "--json"], capture_output=True, check=True)
        return json.loads(done.stdout), pd.read_csv(output)


def name_of(file: str) -> str:
    return Path(file).name.partition(".")[0]


def conformal_radius(errors: Any) -> float:
    """Where too few errors make the exact quantile infinite, it is the greatest of them."""
    rank = min(int(np.ceil((len(errors) + 1) * (1 - ALPHA))), len(errors))
    return float(np.sort(errors)[rank - 1]) if len(errors) >= 2 else np.nan


def split_radii(rows: pd.DataFrame, by_hour: bool) -> Any:
    """From each series' and step's own errors: all known ones on panels, else the first fifth."""
    errors, radii = (rows.y - rows.forecast).abs(), pd.Series(np.nan, rows.index)
    if "cutoff" in rows:
        steps = rows.groupby(["unique_id", "cutoff"]).ds.rank()
        for _, same in rows.groupby([rows.unique_id, steps]):
            for i, origin in same.cutoff.items():
                radii[i] = conformal_radius(errors[same.index[same.ds <= origin]])
        return radii
    steps = rows.groupby(rows.date.str[:10]).cumcount() if by_hour else np.zeros(len(rows))
    for _, own in errors.groupby(steps):
        radii[own.index[len(own) // 5 :]] = conformal_radius(own[: len(own) // 5])
    return radii


def coverages() -> Iterator[list[str]]:
    """Both are scored on the rows that have both. A panel's series count by their MASE scale."""
    ratios = []
    for file, options in POINTS.items():
        summary, rows = combine(file, f"{options} --interval {1 - ALPHA}")
        ours, split = (rows.upper - rows.lower) / 2, split_radii(rows, "day" in options)
        errors, scale = (rows.y - rows.forecast).abs(), pd.Series(1.0, rows.index)
        if "unique_id" in rows:
            scales = pd.read_csv(DATA / file.replace(".csv.gz", ".scale.csv"), index_col=0)
            scale = rows.unique_id.map(scales.mase_scale)
        both = (ours + split + errors).notna()
        covers = [(errors <= radius)[both].mean() for radius in (ours, split)]
        scores = [((r + (errors - r).clip(0) / ALPHA) / scale)[both].mean() for r in (ours, split)]
        ratios.append(scores[0] / scores[1])
        figures = summary["intervals"][0]["coverage"], *covers, ratios[-1]
        yield [name_of(file), *(f"{figure:.3f}" for figure in figures)]
    yield ["geometric mean", "", "", "", f"{statistics.geometric_mean(ratios):.3f}"]


def calibrations() -> Iterator[list[str]]:
    for file, options in HUBS.items():
        cells = []
        for more in "", "--calibrate":
            summary, rows = combine(file, f"{options} {more}")
            keys = ["reference_date", "target_end_date", "location", "observed"]
            wide = rows.pivot_table("forecast", keys, "quantile").reset_index()
            cover = wide.observed.between(wide[0.025], wide[0.975]).mean()
            cells += [f"{cover:.3f}", f"{summary['evidence']['ratio']:.3f}"]
        yield [name_of(file), *cells]


def verdicts() -> Iterator[list[str]]:
    for file, options in (POINTS | HUBS).items():
        found = combine(file, options)[0]["evidence"]
        figures = f"{found['rounds']:,}", f"{found['ratio']:.3f}", f"{found['p_value']:.2g}"
        yield [name_of(file), *figures, found["verdict"], f"{found['series_p_value']:.2g}"]


def main() -> None:
    if not DATA.is_dir():
        print(f"\nThe intervals are skipped: {DATA} is absent.")
        return
    header = ["Set", "Cover, all rows", "Cover", "Split's cover", "Interval score ÷ split's"]
    print_table("90% intervals beside split conformal", header, coverages())
    header = ["Hub", "95% cover", "Loss ÷ median's", "Calibrated: cover", "Loss ÷ median's"]
    print_table("Quantiles, without and with --calibrate", header, calibrations())
    header = ["Set", "Rounds", "Loss ÷ median's", "p", "Verdict", "p of the series' signs"]
    print_table("Against the median", header, verdicts())


if __name__ == "__main__":
    main()
