"""Seeded inputs, and the formats in which they are written."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet

ARMS = 4


def noise(*shape: int) -> Any:
    return np.random.default_rng(shape).normal(size=shape)


def numbers(rows: int, columns: int, centre: float = 0, spread: float = 1) -> pd.DataFrame:
    return pd.DataFrame((centre + spread * noise(rows, columns)).round(4)).add_prefix("x")


def dated(frame: pd.DataFrame) -> pd.DataFrame:
    frame.insert(0, "time", pd.date_range("2001-01-01", periods=len(frame), freq="h", unit="s"))
    return frame


def forecasts(rows: int, experts: int = 12) -> pd.DataFrame:
    """Of a daily cycle, by experts whose errors differ in size."""
    truth = 50 + 10 * np.sin(np.arange(rows) * np.pi / 12) + noise(rows)
    frame = (numbers(rows, experts) * np.linspace(1, 4, experts)).add(truth, axis=0)
    return dated(frame.assign(y=truth).round(3))


def prices(rows: int, assets: int = 15) -> pd.DataFrame:
    return dated((100 * np.exp(numbers(rows, assets, 0, 0.004).cumsum())).round(4))


def labelled(rows: int, columns: int) -> pd.DataFrame:
    frame = numbers(rows, columns)
    return frame.assign(y=(frame.x0 + noise(rows)).round(4))


def visitors(rows: int) -> pd.DataFrame:
    """Amounts with gaps, counts, and categories of few and of many values."""
    rng = np.random.default_rng(rows)
    frame = numbers(rows, 5)
    return frame.assign(
        income=rng.lognormal(10, 1, rows).round(2) * np.where(frame.x4 > 1.5, np.nan, 1),
        visits=rng.poisson(3, rows),
        device=rng.choice(["phone", "desk", "tablet"], rows),
        town=np.char.add("town", (rng.zipf(1.3, rows) % 5000).astype(str)),
    )


def buyers(rows: int) -> pd.DataFrame:
    frame = visitors(rows)
    frame.insert(0, "y", (frame.x0 + (frame.device == "desk") > noise(rows)).astype(int))
    return frame


def tastes(rows: int) -> pd.DataFrame:
    """The first column is the arm that pays."""
    frame = visitors(rows)
    frame.insert(0, "y", (frame.iloc[:, :ARMS] + noise(rows, ARMS)).to_numpy().argmax(1))
    return frame


def log(rows: int, context: pd.DataFrame) -> pd.DataFrame:
    rng = np.random.default_rng(rows + 1)
    arm = rng.integers(ARMS, size=rows)
    reward = (rng.random(rows) < 0.1 + 0.05 * arm).astype(int)
    drawn = pd.DataFrame({"arm": np.char.add("arm", arm.astype(str)), "reward": reward})
    return drawn.assign(probability=1 / ARMS).join(context)


def write_csv(frame: pd.DataFrame, path: Path) -> Path:
    with pa.output_stream(path) as stream:
        table = pa.Table.from_pandas(frame, preserve_index=False)
        pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path


def write_json(frame: pd.DataFrame, path: Path) -> None:
    frame.to_json(path, orient="records", lines=True, date_format="iso", date_unit="s")


def write_vw(labels: "pd.Series[str]", features: pd.DataFrame, path: Path) -> Path:
    words = [
        (f"{name}{':' if cells.dtype.kind in 'if' else '='}" + cells.astype(str)).where(
            cells.notna(), ""
        )
        for name, cells in features.items()
    ]
    path.write_text("\n".join((labels + " |").str.cat(words, sep=" ")) + "\n")
    return path


# By suffix: how to write a table, and how pyarrow reads it.
FORMATS: dict[str, tuple[Callable[[pd.DataFrame, Path], object], Callable[[Path], object]]] = {
    "csv": (write_csv, pyarrow.csv.read_csv),
    "csv.gz": (write_csv, pyarrow.csv.read_csv),
    "jsonl": (write_json, pyarrow.json.read_json),
    "parquet": (pd.DataFrame.to_parquet, pyarrow.parquet.read_table),
}
