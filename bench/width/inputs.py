"""Seeded inputs, and the formats in which they are written."""

import json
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


def slate_log(rows: int, slots: int = 3) -> pd.DataFrame:
    decision, slot = np.divmod(np.arange(rows - rows % slots), slots)
    first = np.random.default_rng(rows).integers(slots + 1, size=rows)[decision]
    arm = np.char.add("arm", ((first + slot) % (slots + 1)).astype(str))
    frame = log(len(slot), visitors(rows).iloc[decision].reset_index(drop=True))
    return frame.assign(arm=arm, probability=1 / (slots + 1), id=decision, slot=slot, slots=slots)


def changing_tastes(rows: int) -> pd.DataFrame:
    """They change ten times."""
    frame = tastes(rows)
    return frame.assign(y=(frame.y + 11 * frame.index // rows) % ARMS)


def reviews(rows: int) -> pd.DataFrame:
    """Of 12 words each, by Zipf's law."""
    words = np.random.default_rng(rows).zipf(1.2, (rows, 12)) % 20_000
    return buyers(rows).assign(review=[f"w{' w'.join(map(str, x))}" for x in words.tolist()])


def members(rows: int) -> pd.DataFrame:
    days = np.random.default_rng(rows).integers(3000, size=rows)
    return buyers(rows).assign(joined=(np.datetime64("2015-01-01") + days).astype(str))


def with_blanks(rows: int) -> pd.DataFrame:
    frame = buyers(rows)
    return frame.assign(
        **{f"x{i}": frame[f"x{i}"].mask(noise(rows + i)[i:] > 0.5) for i in range(5)}
    )


def quantiles(rows: int) -> pd.DataFrame:
    """Five levels for each time."""
    frame = forecasts(rows // 5).merge(pd.Series([0.1, 0.3, 0.5, 0.7, 0.9], name="tau"), "cross")
    experts = frame.filter(like="x")
    return frame.assign(**experts.add(4 * (frame.tau - 0.5), axis=0).round(3))


def long_prices(rows: int) -> pd.DataFrame:
    frame = prices(rows // 15).melt("time", var_name="asset", value_name="price")
    return frame.sort_values("time", kind="stable", ignore_index=True)


def hub(rows: int, models: int = 10) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Weekly forecasts of two horizons and five levels, and their outcomes."""
    places = max(1, round((rows / 1000) ** 0.5))
    weeks = rows // (10 * models * places)
    model, week, place, ahead, level = np.indices((models, weeks, places, 2, 5)).reshape(5, -1)
    day = (np.datetime64("2020-01-04") + 7 * np.arange(weeks + 2)).astype(str)
    truth, location = (100 + 10 * noise(weeks + 2, places)).round(), np.arange(places).astype(str)
    value = truth[week + ahead + 1, place] + 3 * level + noise(len(model) // 5).repeat(5) * 5
    table = {
        "model_id": np.char.add("m", model.astype(str)),
        "reference_date": day[week],
        "target_end_date": day[week + ahead + 1],
        "location": np.char.add("L", location)[place],
        "output_type": "quantile",
        "output_type_id": (2 * level + 1) / 10,
        "value": value.round(2),
    }
    known = {"date": day.repeat(places), "location": np.tile(np.char.add("L", location), weeks + 2)}
    return pd.DataFrame(table), pd.DataFrame(known | {"observation": truth.ravel()})


def nested(context: dict[str, Any]) -> list[dict[str, Any]]:
    """A row of `visitors`, as Personalizer would have it."""
    numeric = [context[f"x{i}"] for i in range(5)]
    return [{"at": numeric}, {"user": {k: v for k, v in context.items() if k[0] != "x"}}]


def write_dsjson(frame: pd.DataFrame, path: Path) -> Path:
    """The frame is a `log` of `visitors`."""
    offer = [{"i": {"id": f"arm{arm}"}} for arm in range(ARMS)]
    with path.open("w") as file:
        for number, row in enumerate(frame.to_dict("records")):
            arm, reward, chance = int(row.pop("arm")[3:]), row.pop("reward"), row.pop("probability")
            event = {
                "_label_cost": -reward,
                "_label_probability": chance,
                "_label_Action": arm + 1,
                "_labelIndex": arm,
                "EventId": f"e{number}",
                "a": [(arm + i) % ARMS + 1 for i in range(ARMS)],
                "c": {"FromUrl": nested(row), "_multi": offer},
                "p": [chance] * ARMS,
            }
            print(json.dumps(event, separators=(",", ":")), file=file)
    return path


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
